"""`conflictgis forecast`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from conflictgis import connect
from conflictgis.cli._selecting import selects
from conflictgis.cli._shared import Database, ReportFile, keywords, print_result

commands = typer.Typer()


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


@commands.command("forecast")
@selects
def forecast_command(
    backtest: Annotated[
        str | None, _option("PERIOD", "Score past months, such as 2017-2019 or 2017-07:2019-06.")
    ] = None,
    origin: Annotated[
        str | None, _option("YYYY-MM", "Forecast from this month. Default: the last complete one.")
    ] = None,
    steps: Annotated[str | None, _option("FROM-TO", "Months ahead. Default: 1-7.")] = None,
    violence: Annotated[
        str | None, _option("KIND", "state-based (GED's default), non-state, one-sided or all.")
    ] = None,
    cells: Annotated[
        Path | None, _option("FILE", "A CSV file with a gid column. Default: the cells near past events.")
    ] = None,
    box: Annotated[str | None, _option("W,S,E,N", "The cells in a box of degrees.")] = None,
    country: Annotated[
        list[str] | None, _option("NAME", "Only this country, by name, ISO letters or code. Repeatable.")
    ] = None,
    layer: Annotated[str | None, _option("NAME", "The cells that overlap a loaded layer.")] = None,
    area: Annotated[list[str] | None, _option("CODE", "Only this area of the layer. Repeatable.")] = None,
    unit: Annotated[
        str, _option("NAME", "What to forecast: priogrid cells, each country, or a layer's areas.")
    ] = "priogrid",
    places: Annotated[
        str | None, _option("RULE", "precise (for cells), spread (for admin areas), views, views2020 or all.")
    ] = None,
    variable: Annotated[
        list[str] | None, _option("NAME", "A grid variable. Repeatable. Default: the paper's, where loaded.")
    ] = None,
    model: Annotated[str | None, _option("NAME", "trees (the default) or convlstm.")] = None,
    preset: Annotated[str | None, _option("paper", "Radford's ConvLSTM with his own long schedule.")] = None,
    variant: Annotated[
        str, _option("NAME", "Of the ConvLSTM: standard, single, expanded or attention.")
    ] = "standard",
    updates: Annotated[int | None, _option("N", "The most training updates of the ConvLSTM.")] = None,
    occlusion: Annotated[
        bool, typer.Option("--occlusion", help="Add the ConvLSTM's occlusion analysis.")
    ] = False,
    block: Annotated[
        list[int] | None, _option("GID", "South-west cell of a 5 by 5 block to occlude. Repeatable.")
    ] = None,
    draws: Annotated[int, _option("N", "Draws of deaths per place and month.")] = 300,
    track_record: Annotated[bool, typer.Option(help="Score the 12 months up to a forecast's origin.")] = True,
    forest: Annotated[
        bool, typer.Option(help="Score the VIEWS random forest, the one slow baseline.")
    ] = True,
    seed: Annotated[int, _option("N", "Seed of everything random.")] = 0,
    views: Annotated[Path | None, _option("FOLDER", "Write the draws as a VIEWS submission.")] = None,
    report: ReportFile = Path("forecast.html"),
    source: str = "ged",
    db: Database = None,
) -> None:
    """Forecast monthly deaths per grid cell, area or country, or back-test such forecasts."""
    options = keywords(locals())
    with connect(db) as database:
        view = "forecast" if unit == "priogrid" else "forecast_unit"
        print_result(database.forecast(**options), f"conflict.{view} and conflict.score")

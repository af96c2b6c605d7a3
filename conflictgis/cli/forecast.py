"""`conflictgis forecast`."""

from pathlib import Path
from typing import Annotated

import typer

from conflictgis import connect
from conflictgis.cli._selecting import selects
from conflictgis.cli._shared import Database, ReportFile, keywords, option, print_result

commands = typer.Typer()


@commands.command("forecast")
@selects
def forecast_command(
    backtest: Annotated[
        str | None, option("PERIOD", "Score past months, such as 2017-2019 or 2017-07:2019-06.")
    ] = None,
    origin: Annotated[
        str | None, option("YYYY-MM", "Forecast from this month. Default: the last complete one.")
    ] = None,
    steps: Annotated[str | None, option("FROM-TO", "Months ahead. Default: 1-7.")] = None,
    violence: Annotated[
        str | None, option("KIND", "state-based (GED's default), non-state, one-sided or all.")
    ] = None,
    cells: Annotated[
        Path | None, option("FILE", "A CSV file with a gid column. Default: the cells near past events.")
    ] = None,
    box: Annotated[str | None, option("W,S,E,N", "The cells in a box of degrees.")] = None,
    country: Annotated[
        list[str] | None,
        option("NAME", "Forecast only this country. Events abroad stay predictors. Repeatable."),
    ] = None,
    layer: Annotated[str | None, option("NAME", "The cells that overlap a loaded layer.")] = None,
    area: Annotated[list[str] | None, option("CODE", "Only this area of the layer. Repeatable.")] = None,
    unit: Annotated[
        str, option("NAME", "What to forecast: priogrid cells, each country, or a layer's areas.")
    ] = "priogrid",
    places: Annotated[
        str | None, option("RULE", "precise (for cells), spread (for admin areas), views, views2020 or all.")
    ] = None,
    variable: Annotated[
        list[str] | None, option("NAME", "A grid variable. Repeatable. Default: the paper's, where loaded.")
    ] = None,
    model: Annotated[str | None, option("NAME", "trees (the default) or convlstm.")] = None,
    preset: Annotated[str | None, option("paper", "Radford's ConvLSTM with his own long schedule.")] = None,
    variant: Annotated[
        str, option("NAME", "Of the ConvLSTM: standard, single, expanded or attention.")
    ] = "standard",
    updates: Annotated[int | None, option("N", "The most training updates of the ConvLSTM.")] = None,
    occlusion: Annotated[
        bool, typer.Option("--occlusion", help="Add the ConvLSTM's occlusion analysis.")
    ] = False,
    block: Annotated[
        list[int] | None, option("GID", "South-west cell of a 5 by 5 block to occlude. Repeatable.")
    ] = None,
    draws: Annotated[int, option("N", "Draws of deaths per place and month.")] = 300,
    track_record: Annotated[bool, typer.Option(help="Score the 12 months up to a forecast's origin.")] = True,
    forest: Annotated[
        bool, typer.Option(help="Score the VIEWS random forest, the one slow baseline.")
    ] = True,
    seed: Annotated[int, option("N", "Seed of everything random.")] = 0,
    views: Annotated[Path | None, option("FOLDER", "Write the draws as a VIEWS submission.")] = None,
    report: ReportFile = Path("forecast.html"),
    source: str = "ged",
    db: Database = None,
) -> None:
    """Forecast monthly deaths per grid cell, area or country, or back-test such forecasts."""
    options = keywords(locals())
    with connect(db) as database:
        view = "forecast" if unit == "priogrid" else "forecast_unit"
        print_result(database.forecast(**options), f"conflict.{view} and conflict.score")

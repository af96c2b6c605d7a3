"""`conflictgis onset`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from conflictgis import connect
from conflictgis.cli._selecting import selects
from conflictgis.cli._shared import Database, ReportFile, keywords, print_result
from conflictgis.selection import with_default_source

commands = typer.Typer()


@commands.command("onset")
@selects
def onset_command(
    preset: Annotated[
        Literal["default", "paper"],
        typer.Option(
            help="default: lagged predictors, tested on later years. paper: Sambanis's file, which leaks."
        ),
    ] = "default",
    wars: Annotated[
        str | None,
        typer.Option(help="Event source or country variable. Default: the UCDP/PRIO table, else ged."),
    ] = None,
    onsets: Annotated[str | None, typer.Option(help="A country variable that marks onsets.")] = None,
    threshold: Annotated[
        float | None, typer.Option(help="What makes a year at war. Default: 25 deaths, or a value of 1.")
    ] = None,
    peace_years: Annotated[int, typer.Option(min=1, max=50, help="Years of peace before an onset.")] = 2,
    growth: Annotated[str | None, typer.Option(help="The variable of GDP growth, in percent.")] = None,
    predictor: Annotated[
        list[str] | None, typer.Option(help="A further variable, lagged a year. Repeatable.")
    ] = None,
    test_from: Annotated[
        int | None, typer.Option(metavar="YEAR", help="Default: test on the last third.")
    ] = None,
    caliper: Annotated[
        float | None, typer.Option(min=1e-9, max=1, help="Largest gap in a matched pair.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=1000000)] = 0,
    report: ReportFile = Path("onset.html"),
    source: str | None = None,
    db: Database = None,
) -> None:
    """Predict civil war onset by country and year, and relate it to economic growth."""
    options = keywords(locals(), "source")
    if source:
        options["wars"] = with_default_source(source, wars or "ged")
        if wars and options["wars"] == source:
            raise typer.BadParameter("--wars and --source both name the events. Give one of them.")
    with connect(db) as database:
        print_result(database.onset(**options), "conflict.score, estimate and onset_prediction")

"""`conflictgis severity`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from conflictgis import connect
from conflictgis.cli._selecting import selects
from conflictgis.cli._shared import Database, ReportFile, keywords, print_result

commands = typer.Typer()


@commands.command("severity")
@selects
def severity_command(
    preset: Annotated[
        Literal["default", "paper"],
        typer.Option(help="default: an early warning. paper: the paper's design, which leaks."),
    ] = "default",
    km: Annotated[float, typer.Option(min=0, max=20100, help="The spillover flag's distance.")] = 250,
    days: Annotated[int, typer.Option(min=1, max=100000, help="The spillover flag's window.")] = 90,
    test_from: Annotated[
        int | None,
        typer.Option(metavar="YEAR", help="The early warning's first test year. Default: test on a quarter."),
    ] = None,
    recall: Annotated[
        float, typer.Option(min=0.01, max=1, help="The recall that the early warning's threshold aims for.")
    ] = 0.75,
    seed: Annotated[
        int, typer.Option(min=0, max=1000000, help="Seed of the forests and the random split.")
    ] = 0,
    report: ReportFile = Path("severity.html"),
    source: str = "scad",
    db: Database = None,
) -> None:
    """Model the deaths of SCAD events: count regressions, and a forest that warns of 10 or more."""
    options = keywords(locals())
    with connect(db) as database:
        print_result(
            database.severity(**options), "conflict.estimate, conflict.score and conflict.severity_prediction"
        )

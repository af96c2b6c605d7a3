"""`conflictgis spillover report`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from conflictgis import connect
from conflictgis.cli._selecting import selects
from conflictgis.cli._shared import Database, ReportFile, keywords, print_result

commands = typer.Typer()
spillover = typer.Typer(no_args_is_help=True, help="How often events follow others nearby.")
commands.add_typer(spillover, name="spillover")


@spillover.command("report")
@selects
def report_command(
    preset: Annotated[
        Literal["default", "paper"], typer.Option(help="paper: only SCAD's complete cases, within regions.")
    ] = "default",
    km: Annotated[float, typer.Option(min=0, max=20100, help="The distance.")] = 250,
    days: Annotated[int, typer.Option(min=1, max=100000, help="The window.")] = 90,
    within: Annotated[
        Literal["world", "region", "country"] | None,
        typer.Option(help="Where earlier events count. Default: world."),
    ] = None,
    grid_km: Annotated[
        str, typer.Option(metavar="LIST", help="The grid's distances.")
    ] = "50,100,250,500,1000",
    grid_days: Annotated[str, typer.Option(metavar="LIST", help="The grid's windows.")] = "30,60,90,180,365",
    shuffles: Annotated[
        int | None, typer.Option(min=1, max=1000, help="Default: 20, and down to 3 for a large source.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=1000000, help="Seed of the shuffles.")] = 0,
    report: ReportFile = Path("spillover.html"),
    source: str | None = None,
    db: Database = None,
) -> None:
    """Flag rates by region, across distances and windows, without centroids, and with shuffled dates.

    The default source is scad if it is loaded, else the only one.
    """
    options = keywords(locals())
    with connect(db) as database:
        print_result(database.spillover(**options), "conflict.score")

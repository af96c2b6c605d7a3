"""`conflictgis refresh`."""

from typing import Annotated

import typer

from conflictgis import connect
from conflictgis.cli._shared import Database

commands = typer.Typer()


@commands.command("refresh")
def refresh_command(
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="Redo everything, not only what changed.")
    ] = False,
    db: Database = None,
) -> None:
    """After a load, bring spillover flags and zones up to date."""
    with connect(db) as database:
        print(*database.refresh(rebuild) or ["Everything is up to date."], sep="\n")

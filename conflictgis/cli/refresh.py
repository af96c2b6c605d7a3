"""`conflictgis refresh`."""

from typing import Annotated

import typer

from conflictgis.cli._shared import Database

commands = typer.Typer()


@commands.command("refresh")
def refresh_command(
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="Redo everything, not only what changed.")
    ] = False,
    db: Database = None,
) -> None:
    """Bring spillover, zones and overlays up to date."""
    from conflictgis.cli._progress import progress
    from conflictgis.db.connection import connect
    from conflictgis.refresh import refresh

    with connect(db) as connection, progress("Refreshing"):
        lines = refresh(connection, rebuild)
    print(*lines or ["Everything is up to date."], sep="\n")

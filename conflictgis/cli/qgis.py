"""`conflictgis qgis`."""

from pathlib import Path
from typing import Annotated

import typer

from conflictgis.cli._shared import Database

commands = typer.Typer()


@commands.command()
def qgis(
    file: Annotated[Path, typer.Argument(help="The project to write.")] = Path("conflictgis.qgs"),
    service: Annotated[
        str | None, typer.Option(metavar="NAME", help="Name of the service entry. Default: the database's.")
    ] = None,
    user: Annotated[
        str | None, typer.Option(metavar="ROLE", help="The role that QGIS uses. Default: the read-only one.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace a project that QGIS has saved.")] = False,
    db: Database = None,
) -> None:
    """Write a styled QGIS project that reads the database."""
    from conflictgis import connect

    with connect(db) as database:
        written = database.qgis(file, service=service, user=user, force=force)
    print(f"Wrote {file}, with {written.summary}.")
    for hint in written.hints:
        typer.echo(hint, err=True)

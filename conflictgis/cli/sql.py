"""`conflictgis sql`."""

import sys
from typing import Annotated

import typer

from conflictgis.cli._shared import Database

commands = typer.Typer()


@commands.command()
def sql(
    query: Annotated[str, typer.Argument(help="SQL, or - to read it from stdin.")], db: Database = None
) -> None:
    """Run SQL. The result is a table on a terminal, and CSV in a pipe."""
    from conflictgis.cli._table import print_results
    from conflictgis.db.connection import connect

    with connect() as connection:
        print_results(connection.execute((sys.stdin.read() if query == "-" else query).encode()))

"""`conflictgis sql`."""

import re
import sys
from typing import Annotated

import typer

from conflictgis.cli._shared import Database
from conflictgis.errors import UsageError

commands = typer.Typer()

_IS_OURS = "SELECT to_regclass(%(name)s) IS NOT NULL OR to_regproc(%(name)s) IS NOT NULL"


@commands.command()
def sql(
    query: Annotated[str, typer.Argument(help="SQL, or - to read it from stdin.")], db: Database = None
) -> None:
    """Run SQL. The result is a table on a terminal, and CSV in a pipe."""
    from psycopg.errors import UndefinedFunction, UndefinedTable

    from conflictgis.cli._table import print_results
    from conflictgis.db.connection import connect
    from conflictgis.db.query import scalar

    with connect(db) as connection:
        try:
            print_results(connection.execute((sys.stdin.read() if query == "-" else query).encode()))
        except (UndefinedFunction, UndefinedTable) as error:
            connection.rollback()
            bare = re.match(r'\w+ "?(\w+)["(]', str(error))
            if bare and scalar(connection, _IS_OURS, {"name": f"conflict.{bare[1]}"}):
                raise UsageError(f"{bare[1]} is in the schema conflict. Write conflict.{bare[1]}.") from None
            raise

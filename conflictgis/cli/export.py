"""`conflictgis export`."""

import sys
from typing import Annotated

import typer

from conflictgis.cli._selecting import selects
from conflictgis.cli._shared import Database, OutFile, Overwrite

commands = typer.Typer()


@commands.command()
@selects
def export(
    table_or_query: Annotated[
        str, typer.Argument(help="A table or view, a SELECT, or - to read one from stdin.")
    ],
    file: OutFile,
    overwrite: Overwrite = False,
    source: str | None = None,
    db: Database = None,
) -> None:
    """Write a table or query to CSV, (Geo)Parquet, GeoPackage, Stata, R or Excel, with its citations.

    The options that choose events narrow event, event_location or event_actor.
    """
    from conflictgis import export as exports
    from conflictgis.db.connection import connect

    with connect(db) as connection:
        query = sys.stdin.read() if table_or_query == "-" else table_or_query
        n_rows = exports.export(connection, query, file, overwrite=overwrite, source=source)
    rows = f"{n_rows:,} {'row' if n_rows == 1 else 'rows'}"
    print(f"Wrote {rows} to {file}, and the citations to {exports.citation_path(file)}.", file=sys.stderr)

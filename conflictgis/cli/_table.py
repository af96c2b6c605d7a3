"""Printing a query's rows as the server spells them."""

import csv
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import psycopg
from psycopg.types.string import TextLoader

from conflictgis.db.connection import Connection
from conflictgis.db.query import Parameters
from conflictgis.text import aligned, spreadsheet_safe

NUMERIC_TYPES = {
    psycopg.postgres.types[name].oid for name in ["int2", "int4", "int8", "float4", "float8", "numeric"]
}
MAX_ROWS_SHOWN = 1000


def print_query(connection: Connection, query: str, parameters: Parameters = None) -> None:
    print_results(connection.execute(query.encode(), parameters))


def print_results(cursor: psycopg.Cursor[tuple[Any, ...]], as_table: bool = False) -> None:
    """Print each result of an executed cursor: a table on a terminal, CSV otherwise."""
    for result in cursor.results():
        if result.description is None:
            print(result.statusmessage, file=sys.stderr)
            continue
        for column in result.description:
            result.adapters.register_loader(column.type_code, TextLoader)
        names = [column.name for column in result.description]
        is_numeric = [column.type_code in NUMERIC_TYPES for column in result.description]
        (_print_table if as_table or sys.stdout.isatty() else _print_csv)(
            names, is_numeric, result.fetchall()
        )


def _print_csv(names: list[str], is_numeric: list[bool], rows: Iterable[Sequence[Any]]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(spreadsheet_safe, names))
    if not all(is_numeric):
        rows = (
            [
                value if numeric or not value else spreadsheet_safe(value)
                for value, numeric in zip(row, is_numeric, strict=True)
            ]
            for row in rows
        )
    writer.writerows(rows)


def _print_table(names: list[str], is_numeric: list[bool], rows: Sequence[Sequence[Any]]) -> None:
    print(aligned(names, is_numeric, ([value or "" for value in row] for row in rows[:MAX_ROWS_SHOWN])))
    rest = f"; the first {MAX_ROWS_SHOWN:,} are shown, and a pipe or file gets all" * (
        len(rows) > MAX_ROWS_SHOWN
    )
    print(f"({len(rows):,} {'row' if len(rows) == 1 else 'rows'}{rest})", file=sys.stderr)

"""What every command shares: the --db option and one-line failures."""

from pathlib import Path
from typing import Annotated

import typer

from conflictgis.errors import UsageError


def _choose_database(context: typer.Context, url: str | None) -> str | None:
    """The option works before the command too: a command's context shares `meta` with the root's."""
    chosen: str | None = url or context.meta.get("db")
    context.meta["db"] = chosen
    return chosen


Database = Annotated[
    str | None,
    typer.Option(
        "--db",
        metavar="URL",
        callback=_choose_database,
        help="PostgreSQL URL or libpq string. Default: CONFLICTGIS_DB, else the embedded server.",
    ),
]


def input_file(location: str) -> Path:
    """The parser of every FILE_OR_URL argument."""
    from conflictgis.etl.download import local_file

    return local_file(location)


def describe_failure(error: Exception) -> str | None:
    """One line for a failure that the user can act on; None for a bug, which keeps its traceback."""
    import psycopg

    if isinstance(error, psycopg.Error):
        parts = (error.diag.message_primary or str(error), error.diag.message_hint)
        return " ".join(". ".join(part for part in parts if part).split())
    if isinstance(error, UsageError | OSError):
        return str(error)
    return None

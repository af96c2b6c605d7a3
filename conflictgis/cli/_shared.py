"""What every command shares: the --db option and one-line failures."""

import os
from pathlib import Path
from typing import Annotated

import typer

from conflictgis.errors import UsageError


def _choose_database(url: str | None) -> str | None:
    # Through the environment, so that the option works before or after the command and reaches workers.
    if url:
        os.environ["CONFLICTGIS_DB"] = url
    return url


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

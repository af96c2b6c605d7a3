"""Connecting to the user's server or the embedded one, with the schema ready."""

import os
from typing import Any, TypeAlias

import psycopg

from conflictgis.errors import UsageError

Connection: TypeAlias = psycopg.Connection[tuple[Any, ...]]


def database_url(url: str | None = None) -> str:
    """The given URL, else CONFLICTGIS_DB, else that of the embedded server, which is started if need be."""
    if chosen := url or os.environ.get("CONFLICTGIS_DB"):
        return chosen
    from conflictgis.db import embedded

    return embedded.ensure_running()


def connect_bare(url: str | None = None) -> Connection:
    """An autocommit connection, whatever the state of the schema."""
    try:
        return psycopg.connect(
            database_url(url),
            autocommit=True,
            client_encoding="utf8",
            fallback_application_name="conflictgis",
        )
    except psycopg.ProgrammingError:
        # libpq's own message quotes the string, password included.
        raise UsageError(
            "The database URL is malformed. Write it as postgresql://USER@HOST:PORT/NAME."
        ) from None


def connect(url: str | None = None) -> Connection:
    """An autocommit connection to a database whose schema is up to date, with PostGIS on the search path."""
    from conflictgis.db import schema

    connection = connect_bare(url)
    try:
        schema.ensure_current(connection)
    except BaseException:
        connection.close()
        raise
    return connection

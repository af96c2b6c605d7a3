"""Connecting to the user's server or the embedded one, with the schema ready."""

import os
import re
import sys
import time
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from conflictgis.db import session
from conflictgis.db.query import Connection as Connection
from conflictgis.errors import UsageError

_CONNECT_TIMEOUT_S = 30
# How long to wait for a server that says it is starting up or recovering from a crash.
_RECOVERY_WAIT_S = 300
# A server that has vanished is noticed within three minutes, and routers keep a quiet connection open.
_KEEPALIVES: dict[str, Any] = {"keepalives_idle": 60, "keepalives_interval": 20, "keepalives_count": 6}


def database_url(url: str | None = None) -> str:
    """The given URL, else CONFLICTGIS_DB, else that of the embedded server, which is started if need be."""
    if chosen := url or os.environ.get("CONFLICTGIS_DB"):
        return chosen
    from conflictgis.db import embedded

    return embedded.ensure_running()


def connect_bare(url: str | None = None) -> Connection:
    """An autocommit connection, whatever the state of the schema."""
    deadline = time.monotonic() + _RECOVERY_WAIT_S
    is_announced = False
    while True:
        try:
            return _open(database_url(url))
        except psycopg.OperationalError as error:
            if "the database system is" not in str(error) or time.monotonic() > deadline:
                cause = str(error).removeprefix("connection failed: ").splitlines()[0].rstrip(".")
                raise UsageError(
                    f"Could not connect to the database: {' '.join(cause.split())}. "
                    "Check that its server is up, and the URL in --db or CONFLICTGIS_DB."
                ) from None
        if not is_announced:
            print("Waiting for the server, which is starting up or shutting down...", file=sys.stderr)
            is_announced = True
        time.sleep(0.2)


def _open(url: str) -> Connection:
    # libpq's own messages quote the string, or a piece of the password that it took for a host or port.
    malformed = UsageError(
        "The database URL is malformed. Write it as postgresql://USER@HOST:PORT/NAME, and put the password "
        "in PGPASSWORD or ~/.pgpass, or percent-encode it."
    )
    if re.match(r"\w+://[^/@]*[/@][^?]*@", url):
        raise malformed
    try:
        given = conninfo_to_dict(url)
    except psycopg.ProgrammingError:
        raise malformed from None
    from conflictgis.db import embedded

    if embedded.serves(url):
        # A URL saved from `db url` keeps working after a reboot.
        embedded.admin_url()
        # Whatever PGSSLMODE asks of the user's other servers.
        url = make_conninfo(url, sslmode="disable")
    is_timeout_set = "connect_timeout" in given or "PGCONNECT_TIMEOUT" in os.environ
    connection = psycopg.connect(
        url,
        autocommit=True,
        client_encoding="utf8",
        fallback_application_name="conflictgis",
        connect_timeout=None if is_timeout_set else _CONNECT_TIMEOUT_S,
        **{name: value for name, value in _KEEPALIVES.items() if name not in given},
    )
    session.prepare(connection)
    return connection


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

"""Checks of an installation. None changes the database, and each failure says what to do."""

import os
import shutil
from collections.abc import Callable, Iterator
from typing import NamedTuple

import psycopg

from conflictgis.db import client_tools, embedded, schema, status
from conflictgis.db.administrator import administrator
from conflictgis.db.backup import obstacles
from conflictgis.db.connection import Connection, connect_bare, database_url
from conflictgis.db.embedded.cluster import Cluster
from conflictgis.db.query import scalar
from conflictgis.errors import UsageError

MIN_FREE_BYTES = 2 * 2**30


class Finding(NamedTuple):
    check: str
    is_ok: bool
    text: str


def examine(url: str | None = None) -> Iterator[Finding]:
    is_embedded = not (url or os.environ.get("CONFLICTGIS_DB")) or embedded.serves(database_url(url))
    if is_embedded:
        yield _try("disk", _disk)
        yield _try("passwords", _passwords)
    try:
        connection = connect_bare(url)
    except (UsageError, OSError) as error:
        yield Finding("connection", False, str(error))
        return
    with connection:
        yield Finding("connection", True, status.address(connection))
        for name, check in (("server", _server), ("durability", _durability), ("schema", _schema)):
            finding = _try(name, check, connection)
            yield finding
        if finding.is_ok and schema.stored_stamp(connection):
            for name, check in (
                ("functions", _functions),
                ("reader", _reader),
                ("backup", _backup),
                ("layers", _layers),
                ("jobs", _jobs),
            ):
                yield _try(name, check, connection)


def _try(name: str, check: Callable[..., str], *arguments: Connection) -> Finding:
    try:
        return Finding(name, True, check(*arguments))
    except UsageError as error:
        return Finding(name, False, str(error))
    except psycopg.Error as error:
        cause = error.diag.message_primary or error
        return Finding(
            name, False, f"{cause}. Run `conflictgis db upgrade` as the owner, to put back SQL and grants."
        )


def _disk() -> str:
    folder = Cluster.at(None).folder
    free = shutil.disk_usage(next(path for path in (folder, *folder.parents) if path.exists())).free
    text = f"{free / 2**30:.1f} GiB free for {folder}"
    if free < MIN_FREE_BYTES:
        raise UsageError(f"Only {text}. Free some space, or move CONFLICTGIS_HOME to a larger disk.")
    return text


def _passwords() -> str:
    path = Cluster.at(None).state_file
    if path.exists() and path.stat().st_mode & 0o077:
        raise UsageError(f"{path} is open to other users. Run chmod 600 on it.")
    return f"{path} is private"


def _server(connection: Connection) -> str:
    with connection.transaction(force_rollback=True):
        schema.require_postgis(connection)
    return status.server_versions(connection)


def _durability(connection: Connection) -> str:
    if scalar(connection, "SHOW fsync") != "on":
        raise UsageError("fsync is off, so a power cut can ruin the data. Have a superuser turn it on.")
    return "fsync is on"


def _schema(connection: Connection) -> str:
    stored = schema.stored_stamp(connection)
    if stored is None:
        return "not created yet; the first load does that"
    schema.refuse_newer(stored)
    if not schema.expected_stamp().matches(stored):
        raise UsageError("The schema is older than this program. Run `conflictgis db upgrade` as its owner.")
    return f"{stored.revision}, current"


def _functions(connection: Connection) -> str:
    connection.execute("""
        SELECT conflict.haversine_km(0, 0, 1, 1), conflict.area_km2(geom), (SELECT 1 FROM conflict.spillover LIMIT 1)
        FROM conflict.priogrid WHERE gid = conflict.priogrid_gid(0, 0)
    """)
    return "they answer"


def _reader(connection: Connection) -> str:
    row = connection.execute("""
        SELECT rolname, bool_and(has_table_privilege(r.oid, c.oid, 'SELECT')),
               min(c.oid::regclass::text) FILTER (
                   WHERE has_table_privilege(r.oid, c.oid, 'INSERT, UPDATE, DELETE, TRUNCATE'))
        FROM pg_namespace AS n
        JOIN pg_roles AS r ON rolname = pg_get_userbyid(nspowner) || '_reader'
        JOIN pg_class AS c ON relnamespace = n.oid AND relkind IN ('r', 'p', 'v') AND relowner = nspowner
        WHERE nspname IN ('conflict', 'conflict_store') GROUP BY rolname
    """).fetchone()
    if row is None:
        return "this server has no read-only role, which is optional"
    role, reads_all, writable = row
    if writable:
        raise UsageError(f"{role} can write to {writable}. Revoke that right, or the role that gives it.")
    if not reads_all:
        raise UsageError(f"{role} cannot read every table. Run `conflictgis db upgrade` as the owner.")
    return f"{role} reads everything and writes nothing"


def _backup(connection: Connection) -> str:
    with administrator(connection) as admin:
        obstacles.require_none(admin)
    return f"everything can be read, with {client_tools.folder_for(connection) / 'pg_dump'}"


def _layers(connection: Connection) -> str:
    if stale := status.stale(connection):
        raise UsageError(f"Stale: {'; '.join(stale)}. Run `conflictgis refresh`.")
    return "up to date"


def _jobs(connection: Connection) -> str:
    latest = [job for job in (status.last_job(connection), status.last_job(connection, "run")) if job]
    for outcome, line in latest:
        if outcome in ("failed", "interrupted"):
            raise UsageError(
                f"{line.rstrip('.')}. Mend the cause and run it again; the data is as it was before."
            )
    return latest[0][1] if latest else "none yet"

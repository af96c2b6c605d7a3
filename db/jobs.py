"""Jobs: their turns at writing, and their rows in conflict.run."""

import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.metadata import version
from typing import Any

import psycopg

from conflictgis.db import waiting
from conflictgis.db.query import Connection, scalar
from conflictgis.errors import UsageError

WRITER_LOCK = 0x636F6E66_02
SCHEDULE_LOCK = 0x636F6E66_03
# With a run_id, the lock that its session holds for as long as the job lives.
_RUN_LOCK = 0x636F6E66
_LIVE_RUNS = f"""
    SELECT objid::bigint FROM pg_locks WHERE locktype = 'advisory' AND classid = {_RUN_LOCK} AND objsubid = 2
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
"""
_HOLDERS = """
    SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND granted AND (classid::bigint << 32) + objid::bigint = %s
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
"""


@contextmanager
def turn(connection: Connection, lock: int = WRITER_LOCK) -> Iterator[None]:
    """Wait for the other holders of a lock. The server frees it when a session ends, however it ends."""
    with waiting.watched(connection):
        if not scalar(connection, "SELECT pg_try_advisory_lock(%s)", [lock]):
            holders = waiting.named(waiting.sessions(connection, _HOLDERS, lock))
            print(
                f"Waiting for another conflictgis job on this database to finish: {holders}...",
                file=sys.stderr,
            )
            connection.execute("SELECT pg_advisory_lock(%s)", [lock])
        try:
            yield
        finally:
            if not connection.closed:
                connection.execute("SELECT pg_advisory_unlock(%s)", [lock])


def is_alive(connection: Connection, run_id: int) -> bool:
    return bool(scalar(connection, f"SELECT %s IN ({_LIVE_RUNS})", [run_id]))


@contextmanager
def job(connection: Connection, name: str, parameters: Mapping[str, Any] | None = None) -> Iterator[int]:
    """Run the block as one transaction and give it a run_id. Jobs take turns, so inputs hold still."""
    _require_writer(connection)
    with turn(connection), recorded(connection, name, parameters or {}) as run_id, connection.transaction():
        yield run_id
        finish(connection, run_id, "succeeded")


@contextmanager
def recorded(connection: Connection, name: str, parameters: Mapping[str, Any]) -> Iterator[int]:
    """Give the block a row in conflict.run, which says why if it fails. The block finishes it otherwise."""
    _require_writer(connection)
    connection.execute(
        f"""UPDATE conflict.run SET outcome = 'interrupted'
            WHERE outcome = 'running' AND run_id NOT IN ({_LIVE_RUNS})"""
    )
    run_id: int = scalar(
        connection,
        f"""INSERT INTO conflict.run (job, parameters, release_ids, product_version, outcome)
            VALUES (%s, %s, ARRAY(SELECT release_id FROM conflict.release WHERE is_active ORDER BY 1), %s, 'running')
            RETURNING run_id, pg_advisory_lock({_RUN_LOCK}, run_id)""",
        [name, as_json(parameters), version("conflictgis")],
    )
    try:
        with waiting.watched(connection):
            yield run_id
    except BaseException as error:
        # With the server gone or its disk full, the next job marks this one as interrupted.
        with suppress(psycopg.Error):
            outcome = "failed" if isinstance(error, Exception) else "interrupted"
            finish(connection, run_id, outcome, str(error).replace("\0", "") or type(error).__name__)
        raise
    finally:
        with suppress(psycopg.Error):
            connection.execute(f"SELECT pg_advisory_unlock({_RUN_LOCK}, %s::integer)", [run_id])


def as_json(parameters: Mapping[str, Any]) -> str:
    return json.dumps(dict(parameters), default=str, ensure_ascii=False)


def _require_writer(connection: Connection) -> None:
    if not scalar(connection, "SELECT has_table_privilege('conflict.run', 'INSERT')"):
        raise UsageError(
            f"The role {connection.info.user} can only read. Connect as the owner or the loader."
        )


def finish(connection: Connection, run_id: int, outcome: str, message: str | None = None) -> None:
    connection.execute(
        """UPDATE conflict.run SET outcome = %s, message = %s, finished_at = clock_timestamp()
           WHERE run_id = %s AND outcome = 'running'""",
        [outcome, message, run_id],
    )

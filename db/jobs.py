"""Jobs: one transaction each, recorded in conflict.run."""

import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.metadata import version
from typing import Any

import psycopg

from conflictgis.db.connection import Connection
from conflictgis.db.query import scalar
from conflictgis.errors import UsageError

WRITER_LOCK = 0x636F6E66_02
SCHEDULE_LOCK = 0x636F6E66_03
ACTIVE_RELEASES = "ARRAY(SELECT release_id FROM conflict.release WHERE is_active ORDER BY 1)"


@contextmanager
def turn(connection: Connection, lock: int = WRITER_LOCK) -> Iterator[None]:
    """Wait for the other holders of a lock. The server frees it when a session ends, however it ends."""
    if not scalar(connection, "SELECT pg_try_advisory_lock(%s)", [lock]):
        print("Waiting for another conflictgis job on this database to finish...", file=sys.stderr)
        connection.execute("SELECT pg_advisory_lock(%s)", [lock])
    try:
        yield
    finally:
        if not connection.closed:
            connection.execute("SELECT pg_advisory_unlock(%s)", [lock])


def is_busy(connection: Connection) -> bool:
    query = """
        SELECT count(*) > 0 FROM pg_locks
        WHERE locktype = 'advisory' AND granted AND (classid::bigint << 32) + objid::bigint = %s
          AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
    """
    return bool(scalar(connection, query, [WRITER_LOCK]))


@contextmanager
def job(connection: Connection, name: str, parameters: Mapping[str, Any] | None = None) -> Iterator[int]:
    """Run the block as one transaction and give it a run_id. Jobs take turns, so inputs hold still."""
    if not scalar(connection, "SELECT has_table_privilege('conflict.run', 'INSERT')"):
        raise UsageError(
            f"The role {connection.info.user} can only read. Connect as the owner or the loader."
        )
    with turn(connection):
        run_id = _start(connection, name, parameters or {})
        try:
            with connection.transaction():
                yield run_id
                finish(connection, run_id, "succeeded")
        except BaseException as error:
            # With the server gone or its disk full, the next job marks this one as interrupted.
            with suppress(psycopg.Error):
                outcome = "failed" if isinstance(error, Exception) else "interrupted"
                finish(connection, run_id, outcome, str(error).replace("\0", "") or type(error).__name__)
            raise


def _start(connection: Connection, name: str, parameters: Mapping[str, Any]) -> int:
    # We hold the lock, so whatever still claims to be running was killed.
    connection.execute("UPDATE conflict.run SET outcome = 'interrupted' WHERE outcome = 'running'")
    run_id: int = scalar(
        connection,
        f"""INSERT INTO conflict.run (job, parameters, release_ids, product_version, outcome)
            VALUES (%s, %s, {ACTIVE_RELEASES}, %s, 'running') RETURNING run_id""",
        [name, json.dumps(dict(parameters), default=str), version("conflictgis")],
    )
    return run_id


def finish(connection: Connection, run_id: int, outcome: str, message: str | None = None) -> None:
    connection.execute(
        """UPDATE conflict.run SET outcome = %s, message = %s, finished_at = clock_timestamp()
           WHERE run_id = %s AND outcome = 'running'""",
        [outcome, message, run_id],
    )

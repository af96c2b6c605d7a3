"""Jobs: one transaction each, recorded in conflict.run."""

import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

from conflictgis.db.connection import Connection
from conflictgis.db.query import scalar

WRITER_LOCK = 0x636F6E66_02


@contextmanager
def job(connection: Connection, name: str, parameters: Mapping[str, Any] | None = None) -> Iterator[int]:
    """Run the block as one transaction and give it a run_id. Jobs take turns, so inputs hold still."""
    if not scalar(connection, "SELECT pg_try_advisory_lock(%s)", [WRITER_LOCK]):
        print("Waiting for another conflictgis job on this database to finish...", file=sys.stderr)
        connection.execute("SELECT pg_advisory_lock(%s)", [WRITER_LOCK])
    try:
        run_id = _start(connection, name, parameters or {})
        try:
            with connection.transaction():
                yield run_id
                _finish(connection, run_id, "succeeded")
        except BaseException as error:
            if not connection.closed:
                _finish(connection, run_id, "failed", str(error) or type(error).__name__)
            raise
    finally:
        if not connection.closed:
            connection.execute("SELECT pg_advisory_unlock(%s)", [WRITER_LOCK])


def _start(connection: Connection, name: str, parameters: Mapping[str, Any]) -> int:
    # We hold the lock, so whatever still claims to be running was killed.
    connection.execute("UPDATE conflict.run SET outcome = 'interrupted' WHERE outcome = 'running'")
    run_id: int = scalar(
        connection,
        """INSERT INTO conflict.run (job, parameters, release_ids, product_version, outcome)
           VALUES (%s, %s, ARRAY(SELECT release_id FROM conflict.release WHERE is_active ORDER BY 1), %s, 'running')
           RETURNING run_id""",
        [name, json.dumps(dict(parameters), default=str), version("conflictgis")],
    )
    return run_id


def _finish(connection: Connection, run_id: int, outcome: str, message: str | None = None) -> None:
    connection.execute(
        "UPDATE conflict.run SET outcome = %s, message = %s, finished_at = clock_timestamp() WHERE run_id = %s",
        [outcome, message, run_id],
    )

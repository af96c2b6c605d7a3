"""Taking an upgrade's locks. Readers queue behind a request for one, so it never stands for long."""

import sys
import time
from collections.abc import Callable

import psycopg

from conflictgis.db import waiting
from conflictgis.db.query import Connection, scalar

_PATIENCE_S = 60
_OURS = """
    SELECT oid FROM pg_class
    WHERE relnamespace IN (to_regnamespace('conflict'), to_regnamespace('conflict_store'))
      AND relkind IN ('r', 'p', 'v') AND pg_has_role(relowner, 'USAGE')
"""
# Autovacuum has no role, and gives way by itself to a request that has stood for a second.
_HOLDING = f"""
    FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE relation IN ({_OURS}) AND datname = current_database() AND usename IS NOT NULL
"""


def when_free(connection: Connection, attempt: Callable[[str], None]) -> None:
    """Repeat a transaction, which is given its lock_timeout, until nobody is in its way."""
    patience_s = min(_PATIENCE_S, waiting.limit_s())
    deadline, lock_timeout = time.monotonic() + patience_s, "400ms"
    while True:
        try:
            return attempt(lock_timeout)
        except psycopg.errors.LockNotAvailable, psycopg.errors.DeadlockDetected:
            transactions = scalar(connection, f"SELECT array_agg(DISTINCT virtualtransaction) {_HOLDING}")
        lock_timeout = "400ms" if transactions else "1500ms"
        still_open = f"SELECT pid {_HOLDING} AND virtualtransaction = ANY (%s)"
        blockers = waiting.sessions(connection, still_open, transactions)
        print(
            f"The upgrade is waiting for {waiting.named(blockers)}. Others can read meanwhile...",
            file=sys.stderr,
        )
        while True:
            if time.monotonic() > deadline:
                raise waiting.gave_up(blockers, patience_s)
            time.sleep(0.5)
            if not (blockers := waiting.sessions(connection, still_open, transactions)):
                break


def lock_everything(connection: Connection, lock_timeout: str) -> None:
    """At the start, so that no work is done in vain. Whoever reads a view holds its tables too."""
    connection.execute("SELECT set_config('lock_timeout', %s, true)", [lock_timeout])
    query = f"SELECT string_agg(oid::regclass::text, ', ') FROM pg_class WHERE oid IN ({_OURS}) AND relkind <> 'v'"
    if tables := scalar(connection, query):
        connection.execute(f"LOCK {tables}".encode())

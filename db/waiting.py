"""Waiting for other sessions' locks: aloud, and up to a limit."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple
from weakref import WeakSet

import psycopg
from psycopg.rows import args_row

from conflictgis.db.query import Connection, scalar
from conflictgis.errors import UsageError

LOOK_EVERY_S = 1.0
_DEFAULT_LIMIT_S = 3600
_LONGEST_LIMIT_S = 1_000_000
_SESSIONS = """
    SELECT pid, coalesce(usename, 'the server'), nullif(application_name, ''), state,
           NOT has_table_privilege(usesysid, (SELECT oid FROM pg_class WHERE relname = 'run' AND
                                              relnamespace = to_regnamespace('conflict')), 'INSERT')
    FROM pg_stat_activity WHERE pid IN ({pids}) ORDER BY pid
"""
_BLOCKERS = (
    "SELECT unnest(pg_blocking_pids(pid)) FROM pg_stat_activity WHERE %s IN (pid::text, application_name)"
)
_watched: WeakSet[Connection] = WeakSet()


class Session(NamedTuple):
    pid: int
    role: str
    application: str | None
    state: str | None
    only_reads: bool | None

    def __str__(self) -> str:
        return f"process {self.pid} ({', '.join(filter(None, (self.role, self.application, self.state)))})"


def limit_s() -> int:
    given = os.environ.get("CONFLICTGIS_WAIT") or str(_DEFAULT_LIMIT_S)
    if not (given.isascii() and given.isdigit() and len(given) < 10 and 0 < int(given) <= _LONGEST_LIMIT_S):
        raise UsageError(f"CONFLICTGIS_WAIT must be a number of seconds from 1 to {_LONGEST_LIMIT_S}.")
    return int(given)


def sessions(connection: Connection, pids_query: str, *parameters: object) -> list[Session]:
    cursor = connection.cursor(row_factory=args_row(Session))
    return cursor.execute(_SESSIONS.format(pids=pids_query).encode(), parameters or None).fetchall()


def named(blockers: list[Session]) -> str:
    return " and ".join(map(str, blockers)) or "another session"


def gave_up(blockers: list[Session], seconds: float) -> UsageError:
    ending = f" SELECT pg_terminate_backend({blockers[0].pid}) ends it." if blockers else ""
    return UsageError(
        f"Gave up after {seconds:g} s of waiting for a lock of {named(blockers)}. Try again once it has ended.{ending}"
    )


class Watcher:
    """Names whoever blocks a session, which is given by its process id or its application's name.

    A blocker that can only read is ended halfway to the limit.
    """

    def __init__(self, like: Connection, session: str) -> None:
        self.blockers: list[Session] = []
        self._url, self._password, self._session = like.info.dsn, like.info.password, session
        self._patience_s = limit_s() / 2
        self._is_over = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> Watcher:
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._is_over.set()
        self._thread.join()

    def _watch(self) -> None:
        first_seen: dict[int, float] = {}
        if self._is_over.wait(LOOK_EVERY_S):
            return
        # A server with no connection to spare costs the names, not the limit.
        with (
            suppress(psycopg.Error),
            psycopg.connect(self._url, password=self._password, autocommit=True) as side,
        ):
            side.execute("SET idle_session_timeout = 0")
            while True:
                found = sessions(side, _BLOCKERS, self._session)
                if new := [blocker for blocker in found if blocker.pid not in first_seen]:
                    print(f"Waiting for a lock of {named(new)}...", file=sys.stderr)
                self.blockers = found or self.blockers
                first_seen = {blocker.pid: first_seen.get(blocker.pid, time.monotonic()) for blocker in found}
                for blocker in found:
                    if blocker.only_reads and time.monotonic() - first_seen[blocker.pid] >= self._patience_s:
                        _end(side, blocker)
                if self._is_over.wait(LOOK_EVERY_S):
                    return


def _end(connection: Connection, blocker: Session) -> None:
    with suppress(psycopg.errors.InsufficientPrivilege):
        connection.execute("SELECT pg_terminate_backend(%s)", [blocker.pid])
        print(f"Ended {blocker}, which was in the way.", file=sys.stderr)


@contextmanager
def watched(connection: Connection) -> Iterator[None]:
    """Within the block, every wait for a lock is named on stderr, and fails at the limit."""
    if connection in _watched:
        yield
        return
    with ExitStack() as stack:
        before = scalar(connection, "SHOW lock_timeout")
        _set_lock_timeout(connection, f"{limit_s()}s")
        stack.callback(_set_lock_timeout, connection, before)
        _watched.add(connection)
        stack.callback(_watched.discard, connection)
        watcher = stack.enter_context(Watcher(connection, str(connection.info.backend_pid)))
        try:
            yield
        except psycopg.errors.LockNotAvailable:
            raise gave_up(watcher.blockers, limit_s()) from None


def _set_lock_timeout(connection: Connection, value: str) -> None:
    with suppress(psycopg.OperationalError, psycopg.errors.InFailedSqlTransaction):
        connection.execute("SELECT set_config('lock_timeout', %s, false)", [value])

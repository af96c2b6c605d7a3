"""One scheduled run. A source that fails does not hold back the others, or the refresh."""

import glob
import hashlib
import sys
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

import psycopg

from conflictgis.db import jobs, status
from conflictgis.db.connection import Connection
from conflictgis.db.query import scalar
from conflictgis.errors import UsageError
from conflictgis.schedule.config import Source

# Runs a conflictgis command, given as its words.
Command = Callable[[list[str]], None]
_EXPECTED_FAILURES = (UsageError, OSError, psycopg.Error)


def run(connection: Connection, sources: list[Source], command: Command, config: Path | None) -> None:
    with jobs.turn(connection, jobs.SCHEDULE_LOCK):
        started_at: datetime = scalar(connection, "SELECT now()")
        known = _loaded_by_last_run(connection)
        loaded: list[str] = []
        failures: list[str] = []

        def note_failure(subject: str, error: Exception) -> None:
            if isinstance(error, psycopg.Error):
                # Raises if it was the server that failed, since then nothing else can succeed.
                connection.execute("SELECT")
            failures.append(f"{subject}: {' '.join(str(error).split())}")
            print(f"Failed: {failures[-1]}", file=sys.stderr)

        for source in sources:
            for fetch in source.fetches:
                try:
                    for path, options in fetch():
                        words = ["load", source.kind, *source.options, *options, str(path)]
                        fingerprint = _fingerprint(words, path)
                        try:
                            if fingerprint not in known:
                                command(words)
                            loaded.append(fingerprint)
                        except _EXPECTED_FAILURES as error:
                            note_failure(path.name, error)
                except _EXPECTED_FAILURES as error:
                    note_failure(source.kind, error)

        if status.stale(connection):
            try:
                command(["refresh"])
            except _EXPECTED_FAILURES as error:
                note_failure("refresh", error)
        elif not failures and known.issuperset(loaded):
            print("Nothing new.")

        with jobs.job(connection, "run", {"config": config and config.name, "loaded": loaded}) as run_id:
            connection.execute(
                "UPDATE conflict.run SET started_at = %s WHERE run_id = %s", [started_at, run_id]
            )
            if failures:
                jobs.finish(connection, run_id, "failed", "\n".join(failures))
    if failures:
        raise UsageError(
            f"{len(failures)} of the run's steps failed, as listed above. The others are stored."
        )


def _loaded_by_last_run(connection: Connection) -> set[str]:
    """Empty if anything was loaded by hand since: the loaders then judge each file by its content."""
    query = """
        SELECT parameters -> 'loaded' FROM conflict.run
        WHERE job = 'run' OR job LIKE 'load %' AND outcome = 'succeeded' ORDER BY run_id DESC LIMIT 1
    """
    return set(scalar(connection, query) or [])


def _fingerprint(words: list[str], path: Path) -> str:
    """Changes with the command, the file, or a file that belongs to it, as a shapefile's .dbf does."""
    parts = path.rglob("*") if path.is_dir() else [path, *path.parent.glob(f"{glob.escape(path.stem)}.*")]
    facts = [(part.name, (s := part.stat()).st_size, s.st_mtime_ns, s.st_ctime_ns) for part in sorted(parts)]
    return hashlib.sha256(repr([words, facts]).encode()).hexdigest()[:16]

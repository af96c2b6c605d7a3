"""One scheduled run. A step that fails does not hold back the others."""

import glob
import hashlib
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from conflictgis.db import jobs, status
from conflictgis.db.connection import Connection
from conflictgis.db.query import scalar
from conflictgis.errors import UsageError, describe_failure
from conflictgis.schedule.config import Config, Source
from conflictgis.schedule.outputs import Output
from conflictgis.text import printable

if TYPE_CHECKING:
    from conflictgis.api import Database


def run(database: Database, config: Config) -> None:
    with jobs.turn(database.connection, jobs.SCHEDULE_LOCK):
        this = _Run(database)
        for source in config.sources:
            this.load(source)
        this.refresh()
        for output in config.outputs:
            this.write(output)
        this.record(config)
    if this.failures:
        raise UsageError(
            f"{len(this.failures)} of the run's steps failed, as listed above. The others are stored."
        )


class _Run:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.connection = database.connection
        self.started_at: datetime = scalar(self.connection, "SELECT now()")
        self.known = _loaded_by_last_run(self.connection)
        self.loaded: list[str] = []
        self.failures: list[str] = []
        self.written: dict[str, Any] = {}

    @contextmanager
    def step(self, subject: str) -> Iterator[None]:
        """Notes a failure, and goes on."""
        try:
            yield
        except Exception as error:
            # Raises if it was the server that failed, since then nothing else can succeed.
            self.connection.execute("SELECT")
            if (cause := describe_failure(error)) is None:
                traceback.print_exc()
            self.failures.append(printable(f"{subject}: {cause or repr(error)}"))
            print(f"Failed: {self.failures[-1]}", file=sys.stderr)

    def load(self, source: Source) -> None:
        for feed in source.feeds:
            with self.step(source.kind):
                for path, options in feed(self.connection):
                    with self.step(path.name):
                        self._load_file(source.kind, path, source.options | options)

    def refresh(self) -> None:
        if status.stale(self.connection):
            with self.step("refresh"):
                print(*self.database.refresh() or ["Everything is up to date."], sep="\n", flush=True)
        elif not self.failures and self.known.issuperset(self.loaded):
            print("Nothing new.")

    def write(self, output: Output) -> None:
        """Leaves the files alone while they are as a run wrote them, from the same data."""
        with self.step(output.files[0].name):
            key, digest = str(output.files[0]), output.digest(self.connection)
            last = _last_written(self.connection, key)
            if last and last == {"digest": digest, "files": _stamps(map(Path, last["files"]))}:
                return
            files = output.write(self.connection)
            self.written[key] = {"digest": digest, "files": _stamps(files)}
            print(f"Wrote {', '.join(map(str, files))}.", flush=True)

    def record(self, config: Config) -> None:
        parameters = {"config": config.name, "loaded": self.loaded, "written": self.written}
        with jobs.job(self.connection, "run", parameters) as run_id:
            self.connection.execute(
                "UPDATE conflict.run SET started_at = %s WHERE run_id = %s", [self.started_at, run_id]
            )
            if self.failures:
                jobs.finish(self.connection, run_id, "failed", "\n".join(self.failures))

    def _load_file(self, kind: str, path: Path, options: dict[str, Any]) -> None:
        fingerprint = _fingerprint(kind, path, options)
        if fingerprint not in self.known:
            print(*self.database.load(kind, path, **options).lines(), sep="\n", flush=True)
        self.loaded.append(fingerprint)


def _loaded_by_last_run(connection: Connection) -> set[str]:
    """Empty if anything was loaded by hand since: the loaders then judge each file by its content."""
    query = """
        SELECT parameters -> 'loaded' FROM conflict.run
        WHERE job = 'run' OR job LIKE 'load %' AND outcome = 'succeeded' ORDER BY run_id DESC LIMIT 1
    """
    return set(scalar(connection, query) or [])


def _last_written(connection: Connection, key: str) -> Any:
    query = """
        SELECT parameters -> 'written' -> %(key)s::text FROM conflict.run
        WHERE job = 'run' AND parameters -> 'written' ? %(key)s::text ORDER BY run_id DESC LIMIT 1
    """
    return scalar(connection, query, {"key": key})


def _stamps(files: Iterable[Path]) -> dict[str, int]:
    return {str(file): file.stat().st_mtime_ns for file in files if file.exists()}


def _fingerprint(kind: str, path: Path, options: dict[str, Any]) -> str:
    """Changes with the options, the file, or a file that belongs to it, as a shapefile's .dbf does."""
    parts = path.rglob("*") if path.is_dir() else [path, *path.parent.glob(f"{glob.escape(path.stem)}.*")]
    facts = [(part.name, (s := part.stat()).st_size, s.st_mtime_ns, s.st_ctime_ns) for part in sorted(parts)]
    return hashlib.sha256(ascii([kind, str(path), options, facts]).encode()).hexdigest()[:16]

"""Running an analysis: read in one snapshot, fit with the database free, write in one transaction, report."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from psycopg.rows import dict_row
from psycopg.types.json import Jsonb

from conflictgis.db import jobs
from conflictgis.db.connection import Connection
from conflictgis.db.query import scalar

if TYPE_CHECKING:
    from conflictgis.analytics.report import Report


@dataclass
class Snapshot:
    """The database at one moment, and a note of what a method takes from it."""

    connection: Connection
    run_id: int
    # The run's settings. A method fills in those that depend on the data.
    parameters: dict[str, Any]
    releases: dict[int, dict[str, Any]] = field(default_factory=dict)
    # For each selection, what tells later whether the results are stale.
    stamps: dict[str, dict[str, Any]] = field(default_factory=dict)

    def use(self, source: str) -> list[str]:
        """Check a selection, and record that the results rest on it. Returns the names of its sources."""
        if source not in self.stamps:
            self.stamps[source] = scalar(self.connection, "SELECT conflict_store.stamp(%s)", [source])
            cursor = self.connection.cursor(row_factory=dict_row)
            rows = cursor.execute(
                "SELECT * FROM conflict.selected_releases(%s) ORDER BY release_id", [source]
            )
            self.releases |= {row["release_id"]: row for row in rows}
        return list(scalar(self.connection, "SELECT (conflict_store.selection(%s)).sources", [source]))


@dataclass(frozen=True)
class Method[Inputs, Findings]:
    """`job` is its name in conflict.run. `write` takes the connection, the run_id and the findings."""

    job: str
    read: Callable[[Snapshot], Inputs]
    fit: Callable[[Inputs], Findings]
    write: Callable[[Connection, int, Findings], None]
    report: Callable[[Findings], Report] | None = None


def run_method[Inputs, Findings](
    connection: Connection,
    method: Method[Inputs, Findings],
    parameters: Mapping[str, Any],
    report_path: Path | None = None,
) -> tuple[int, Findings]:
    """Returns the run_id and the findings. Loads wait only while the findings are written."""
    if report_path:
        from conflictgis.analytics.report import check_writable

        check_writable(report_path)
    with jobs.recorded(connection, method.job, parameters) as run_id:
        snapshot = Snapshot(connection, run_id, dict(parameters))
        with connection.transaction():
            connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            inputs = method.read(snapshot)
        _record_inputs(snapshot)
        findings = method.fit(inputs)
        with jobs.turn(connection), connection.transaction():
            method.write(connection, run_id, findings)
            jobs.finish(connection, run_id, "succeeded")
    if report_path and method.report:
        report = method.report(findings)
        report.describe_run(connection, run_id, list(snapshot.releases.values()))
        report.write(report_path)
    return run_id, findings


def _record_inputs(snapshot: Snapshot) -> None:
    selections = list(snapshot.stamps.values())
    snapshot.connection.execute(
        "UPDATE conflict.run SET parameters = %s, release_ids = %s, selections = %s WHERE run_id = %s",
        [jobs.as_json(snapshot.parameters), sorted(snapshot.releases), Jsonb(selections), snapshot.run_id],
    )

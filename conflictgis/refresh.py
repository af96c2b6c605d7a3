"""Bringing the derived layers up to date."""

from dataclasses import dataclass, field

from conflictgis.analytics.runner import Method, Snapshot, run_method
from conflictgis.analytics.spillover.flags import refresh_spillover
from conflictgis.analytics.zones import job as zones
from conflictgis.analytics.zones.plan import Plan
from conflictgis.analytics.zones.settings import DEFAULT_FIT
from conflictgis.db.connection import Connection


@dataclass
class _Work:
    # Each source's revision when it was read. A load that lands later leaves the layers stale.
    revisions: dict[str, int]
    plan: Plan | None
    fitted: zones.Fitted | None = None
    lines: list[str] = field(default_factory=list)


def refresh(connection: Connection, rebuild: bool = False) -> list[str]:
    """Returns a line for each thing done."""

    def read(snapshot: Snapshot) -> _Work:
        rows = connection.execute("SELECT source, revision FROM conflict_store.source")
        revisions: dict[str, int] = dict(rows.fetchall())
        for source in revisions:
            snapshot.use(source)
        return _Work(revisions, zones.plan_refresh(snapshot, rebuild))

    def fit(work: _Work) -> _Work:
        work.fitted = zones.fit_plan(connection, work.plan) if work.plan else None
        return work

    def write(connection: Connection, run_id: int, work: _Work) -> None:
        work.lines += refresh_spillover(connection, rebuild)
        if work.fitted:
            zones.write_fit(connection, run_id, work.fitted)
            _mark(connection, zones.REFRESH_STEP, {"ged": work.revisions["ged"]})
            work.lines += work.fitted.summary.lines() if work.fitted.summary.n_changed else []
        work.lines += zones.refresh_overlays(connection, rebuild)
        _mark(connection, "all", work.revisions)

    with zones.claim_fit(connection, DEFAULT_FIT):
        return run_method(connection, Method("refresh", read, fit, write), {"rebuild": rebuild})[1].lines


def _mark(connection: Connection, step: str, revisions: dict[str, int]) -> None:
    connection.cursor().executemany(
        """INSERT INTO conflict_store.refreshed (step, source, revision) VALUES (%s, %s, %s)
           ON CONFLICT (step, source) DO UPDATE SET revision = excluded.revision""",
        [(step, *revision) for revision in revisions.items()],
    )

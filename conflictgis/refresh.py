"""Bringing the derived layers up to date."""

from dataclasses import dataclass, field

from psycopg.errors import InvalidParameterValue

from conflictgis.analytics.runner import Method, Snapshot, run_method
from conflictgis.analytics.spillover.flags import refresh_spillover
from conflictgis.analytics.zones import job as zones
from conflictgis.analytics.zones.plan import Plan
from conflictgis.analytics.zones.settings import DEFAULT_FIT
from conflictgis.analytics.zones.store import read_settings
from conflictgis.db.connection import Connection
from conflictgis.errors import UsageError, describe_failure

_STALE_FITS = """
    SELECT name FROM conflict.zone_fit
    WHERE name <> %s AND conflict_store.staleness(run_id, source) IS NOT NULL ORDER BY 1
"""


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
        _, work = run_method(connection, Method("refresh", read, fit, write), {"rebuild": rebuild})
    return work.lines + _refit_named(connection)


def _refit_named(connection: Connection) -> list[str]:
    """A fit whose selection no longer gives zones stays stale, and does not hold back the others."""
    lines = []
    for (name,) in connection.execute(_STALE_FITS, [DEFAULT_FIT]).fetchall():
        try:
            lines += zones.fit_zones(connection, read_settings(connection, name), name).lines()
        except (UsageError, InvalidParameterValue) as error:
            cause = str(describe_failure(error)).rstrip(".")
            lines.append(f"Zones {name!r} stay stale: {cause}. `conflictgis zones drop` removes them.")
    return lines


def _mark(connection: Connection, step: str, revisions: dict[str, int]) -> None:
    connection.cursor().executemany(
        """INSERT INTO conflict_store.refreshed (step, source, revision) VALUES (%s, %s, %s)
           ON CONFLICT (step, source) DO UPDATE SET revision = excluded.revision""",
        [(step, *revision) for revision in revisions.items()],
    )

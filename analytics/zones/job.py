"""Fitting a named set of zones, and keeping the default one and its overlays up to date."""

import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass

import psycopg

from conflictgis.analytics.labels import short_name
from conflictgis.analytics.runner import Method, Snapshot, run_method
from conflictgis.analytics.zones import staging, store
from conflictgis.analytics.zones.groups import require_grouping
from conflictgis.analytics.zones.plan import Plan, plan_fit
from conflictgis.analytics.zones.settings import DEFAULT_FIT, ZoneSettings
from conflictgis.analytics.zones.workers import run_tasks
from conflictgis.db.connection import Connection
from conflictgis.db.jobs import job, turn
from conflictgis.db.query import scalar
from conflictgis.errors import UsageError

REFRESH_STEP = f"zones {store.METHOD_VERSION}"
_FIT_LOCKS = 0x636F6E67 << 32
_IS_STALE = """
    SELECT %(rebuild)s OR r.revision IS DISTINCT FROM s.revision OR f.fit_id IS NULL
           OR EXISTS (SELECT FROM conflict.zone_group AS g WHERE g.fit_id = f.fit_id AND g.outcome = 'failed')
    FROM conflict_store.source AS s
    LEFT JOIN conflict_store.refreshed AS r ON r.step = %(step)s AND r.source = s.source
    LEFT JOIN conflict.zone_fit AS f ON f.name = 'default'
    WHERE s.source = 'ged'
"""


@dataclass(frozen=True)
class FitSummary:
    name: str
    settings: ZoneSettings
    n_changed: int
    n_fitted: int
    n_unchanged: int
    n_skipped: int
    n_imprecise: int
    n_polygons: int
    failures: dict[str, str]

    def lines(self) -> list[str]:
        settings = self.settings
        text = (
            f"Zones {self.name!r} of {short_name(settings.source)} by {settings.grouping}: {self.n_fitted:,} fitted "
            f"({self.n_polygons:,} polygons, step {settings.step}), {self.n_unchanged:,} unchanged."
        )
        if self.n_skipped:
            text += (
                f" {self.n_skipped:,} with under {settings.min_events} events or an unknown actor get none."
            )
        if self.n_imprecise:
            text += (
                f" {self.n_imprecise:,} events coarser than precision {settings.max_precision} are left out."
            )
        return [text, *(f"The zone of {group} failed: {error}" for group, error in self.failures.items())]


@dataclass(frozen=True)
class Fitted:
    """A plan whose polygons and models are staged. `errors` is by group key."""

    plan: Plan
    errors: dict[str, str]
    n_polygons: int

    @property
    def summary(self) -> FitSummary:
        plan = self.plan
        n_zoned = sum(row.outcome == "fitted" for row in plan.rows)
        names = {row.group_key: row.group_name or row.group_key for row in plan.changed}
        return FitSummary(
            plan.name,
            plan.settings,
            n_changed=len(plan.changed) + len(plan.gone),
            n_fitted=len(plan.tasks) - len(self.errors),
            n_unchanged=n_zoned - len(plan.tasks),
            n_skipped=len(plan.rows) - n_zoned,
            n_imprecise=sum(row.n_imprecise for row in plan.rows),
            n_polygons=self.n_polygons,
            failures={names[key]: error for key, error in self.errors.items()},
        )


def fit_zones(
    connection: Connection,
    settings: ZoneSettings | None = None,
    name: str | None = None,
    *,
    rebuild: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> FitSummary:
    """Fit zones and store them under a name. Groups whose events and settings are unchanged are kept."""
    settings = settings or ZoneSettings()
    name = name or settings.usual_name()
    is_usual = (settings.source, settings.grouping, settings.method) == ("ged", "dyad", "ocsvm")
    if name == DEFAULT_FIT and not is_usual:
        raise UsageError("The default fit is the one-class SVM of GED dyads. Give this one another --name.")

    def read(snapshot: Snapshot) -> Plan:
        plan = plan_fit(snapshot, name, settings, rebuild)
        require_grouping(len(plan.rows), settings)
        return plan

    def write(connection: Connection, run_id: int, fitted: Fitted) -> None:
        write_fit(connection, run_id, fitted)
        if name == DEFAULT_FIT:
            refresh_overlays(connection, rebuild)

    method = Method(
        "zones fit", read, lambda plan: fit_plan(connection, plan, workers, scheduler, progress), write
    )
    with claim_fit(connection, name):
        return run_method(connection, method, {"name": name, **asdict(settings)})[1].summary


def drop_fit(connection: Connection, name: str) -> None:
    with claim_fit(connection, name), job(connection, "zones drop", {"name": name}):
        connection.execute("SELECT conflict_store.find_fit(%s)", [name])
        connection.execute("DELETE FROM conflict.zone_fit WHERE name = %s", [name])
        refresh_overlays(connection, rebuild=False)


@contextmanager
def claim_fit(connection: Connection, name: str) -> Iterator[None]:
    """Jobs on one fit take turns, since each keeps the groups that it found unchanged. Loads do not wait."""
    with turn(connection, _FIT_LOCKS + zlib.crc32(name.encode())):
        try:
            yield
        finally:
            with suppress(psycopg.Error):
                staging.drop(connection)


def plan_refresh(snapshot: Snapshot, rebuild: bool) -> Plan | None:
    """For the default fit, under the settings that it was last given. None if it is up to date."""
    if not scalar(snapshot.connection, _IS_STALE, {"rebuild": rebuild, "step": REFRESH_STEP}):
        return None
    settings = store.read_settings(snapshot.connection, DEFAULT_FIT) or ZoneSettings()
    return plan_fit(snapshot, DEFAULT_FIT, settings, rebuild)


def fit_plan(
    connection: Connection,
    plan: Plan,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> Fitted:
    errors: dict[str, str] = {}
    n_done = n_polygons = 0
    staging.create(connection)
    # One wave is staged while the next is fitted.
    with ThreadPoolExecutor(1) as sender:
        sending: Future[None] | None = None
        for results in run_tasks(list(plan.tasks.values()), workers, scheduler):
            if sending:
                sending.result()
            n_done += len(results)
            progress(n_done / len(plan.tasks))
            sending = sender.submit(staging.add, connection, results, plan)
            errors |= {result.group_key: result.error for result in results if result.error}
            n_polygons += sum(len(result.zones) for result in results)
        if sending:
            sending.result()
    return Fitted(plan, errors, n_polygons)


def write_fit(connection: Connection, run_id: int, fitted: Fitted) -> None:
    plan = fitted.plan
    fit_id = store.save_fit(connection, plan.name, plan.settings, run_id)
    if plan.changed or plan.gone:
        group_ids = store.save_groups(connection, fit_id, plan.name, plan.changed, plan.gone, fitted.errors)
        store.save_staged(connection, fit_id, group_ids)


def refresh_overlays(connection: Connection, rebuild: bool) -> list[str]:
    count = scalar(connection, "SELECT conflict_store.refresh_overlays(%s)", [rebuild])
    return [f"Overlays: {count:,} zones laid over the grid or the polygon layers."] if count else []

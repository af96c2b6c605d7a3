"""Fitting a named set of zones, and keeping the default one and its overlays up to date."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict, dataclass
from typing import Any

from conflictgis.analytics.zones import store
from conflictgis.analytics.zones.areas import areas_holding, read_areas
from conflictgis.analytics.zones.groups import Group, read_groups, require_grouping
from conflictgis.analytics.zones.settings import DEFAULT_FIT, ZoneSettings
from conflictgis.analytics.zones.task import Task
from conflictgis.analytics.zones.workers import import_solver, run_tasks
from conflictgis.db.connection import Connection
from conflictgis.db.jobs import job
from conflictgis.db.query import scalar
from conflictgis.errors import UsageError

_STEP = f"zones {store.METHOD_VERSION}"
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
            f"Zones {self.name!r} of {settings.source} by {settings.grouping}: {self.n_fitted:,} fitted "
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
    require_grouping(connection, settings)
    with job(connection, "zones fit", {"name": name, **asdict(settings)}) as run_id:
        summary = _update(connection, run_id, name, settings, rebuild, workers, scheduler, progress)
        if name == DEFAULT_FIT:
            refresh_overlays(connection, run_id, rebuild)
        return summary


def drop_fit(connection: Connection, name: str) -> None:
    with job(connection, "zones drop", {"name": name}) as run_id:
        connection.execute("SELECT conflict_store.require_fit(%s)", [name])
        connection.execute("DELETE FROM conflict.zone_fit WHERE name = %s", [name])
        refresh_overlays(connection, run_id, rebuild=False)


def refresh_zones(connection: Connection, run_id: int, rebuild: bool) -> list[str]:
    """The default fit, under the settings that it was last given."""
    if not scalar(connection, _IS_STALE, {"rebuild": rebuild, "step": _STEP}):
        return []
    settings = store.read_settings(connection, DEFAULT_FIT) or ZoneSettings()
    summary = _update(connection, run_id, DEFAULT_FIT, settings, rebuild)
    connection.execute(
        """INSERT INTO conflict_store.refreshed (step, source, revision)
           SELECT %s, source, revision FROM conflict_store.source WHERE source = 'ged'
           ON CONFLICT (step, source) DO UPDATE SET revision = excluded.revision""",
        [_STEP],
    )
    return summary.lines() if summary.n_changed else []


def refresh_overlays(connection: Connection, run_id: int, rebuild: bool) -> list[str]:
    count = scalar(connection, "SELECT conflict_store.refresh_overlays(%s)", [rebuild])
    return [f"Overlays: {count:,} zones laid over the grid or the polygon layers."] if count else []


def _update(
    connection: Connection,
    run_id: int,
    name: str,
    settings: ZoneSettings,
    rebuild: bool,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> FitSummary:
    with ThreadPoolExecutor(1) as reader:
        reading = reader.submit(read_groups, connection, settings)
        import_solver()
    groups = reading.result()
    areas, layer_sha256 = read_areas(connection, settings.layer) if settings.layer else (None, None)
    tasks = _plan(groups, settings, areas)
    rows = [store.describe_group(group, settings, tasks.get(group.key), layer_sha256) for group in groups]
    stored, stored_ids = store.read_group_rows(connection, name)
    changed = [row for row in rows if rebuild or row != stored.get(row.group_key)]
    kept = {row.group_key for row in rows} - {row.group_key for row in changed}
    old_ids = [group_id for key, group_id in stored_ids.items() if key not in kept]
    todo = [task for key, task in tasks.items() if key not in kept]
    names = {group.key: group.name or group.key for group in groups}
    failures: dict[str, str] = {}
    n_done = n_polygons = 0

    fit_id = store.save_fit(connection, name, settings, run_id)
    if changed or old_ids:
        ids = store.number_groups(connection, name, changed, stored_ids)
        store.replace_groups(connection, fit_id, old_ids, changed, ids)
        # One wave is written while the next is fitted.
        with ThreadPoolExecutor(1) as writer:
            writing: Future[None] | None = None
            for results in run_tasks(todo, workers, scheduler):
                if writing:
                    writing.result()
                writing = writer.submit(store.write_results, connection, fit_id, results, ids, tasks)
                failures |= {names[result.group_key]: result.error for result in results if result.error}
                n_polygons += sum(len(result.zones) for result in results)
                n_done += len(results)
                progress(n_done / len(todo))
            if writing:
                writing.result()
        connection.execute(
            """ANALYZE conflict.zone_fit, conflict.zone_group (group_id, fit_id, group_key, dyad_id),
                       conflict_store.zone_polygon (fit_id, group_id, bound, valid_from, geom)"""
        )
    return FitSummary(
        name,
        settings,
        n_changed=len(changed) + len(old_ids),
        n_fitted=len(todo) - len(failures),
        n_unchanged=len(tasks) - len(todo),
        n_skipped=len(groups) - len(tasks),
        n_imprecise=sum(group.n_imprecise for group in groups),
        n_polygons=n_polygons,
        failures=failures,
    )


def _plan(groups: list[Group], settings: ZoneSettings, areas: Any) -> dict[str, Task]:
    data_end = max((int(group.events.last_day.max()) + 1 for group in groups if group.n_events), default=0)
    tasks = {}
    for group in groups:
        if group.n_events >= settings.min_events and not group.is_placeholder:
            start, end = int(group.events.first_day.min()), int(group.events.last_day.max()) + 1
            if settings.trailing_days:
                # Up to the first day after the data: a later window would be partly unobserved.
                end = min(end + settings.trailing_days, data_end + 1)
            held = areas_holding(areas, group.events) if settings.layer else None
            tasks[group.key] = Task(group.key, group.events, group.event_ids, settings, (start, end), held)
    return tasks

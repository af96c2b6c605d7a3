"""Reading what a fit needs, and working out which of its groups must be fitted again."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from conflictgis.analytics.runner import Snapshot
from conflictgis.analytics.zones import store
from conflictgis.analytics.zones.areas import areas_holding, read_areas
from conflictgis.analytics.zones.groups import Group, read_groups
from conflictgis.analytics.zones.settings import ZoneSettings
from conflictgis.analytics.zones.task import Task
from conflictgis.analytics.zones.workers import import_solver


@dataclass(frozen=True)
class Plan:
    name: str
    settings: ZoneSettings
    # Every group, those that differ from the stored fit, and the keys that it no longer has.
    rows: list[store.GroupRow]
    changed: list[store.GroupRow]
    gone: list[str]
    tasks: dict[str, Task]
    # The selection's gw_codes, and the days covered in each.
    coverage: tuple[list[int], list[str]]


def plan_fit(snapshot: Snapshot, name: str, settings: ZoneSettings, rebuild: bool) -> Plan:
    connection = snapshot.connection
    snapshot.use(settings.source)
    with ThreadPoolExecutor(1) as reader:
        reading = reader.submit(read_groups, connection, settings)
        import_solver()
    groups = reading.result()
    areas, layer_sha256 = read_areas(connection, settings.layer) if settings.layer else (None, None)
    tasks = _tasks(groups, settings, areas)
    rows = [store.describe_group(group, settings, tasks.get(group.key), layer_sha256) for group in groups]
    stored = store.read_group_rows(connection, name)
    changed = [row for row in rows if rebuild or row != stored.get(row.group_key)]
    gone = sorted(stored.keys() - {row.group_key for row in rows})
    todo = {row.group_key: tasks[row.group_key] for row in changed if row.group_key in tasks}
    [coverage] = connection.execute(
        """SELECT coalesce(array_agg(gw_code), '{}'), coalesce(array_agg(days::text), '{}')
           FROM conflict.selected_coverage(%s)""",
        [settings.source],
    )
    return Plan(name, settings, rows, changed, gone, todo, coverage)


def _tasks(groups: list[Group], settings: ZoneSettings, areas: Any) -> dict[str, Task]:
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

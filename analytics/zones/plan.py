"""Reading what a fit needs, and working out which of its groups and years must be fitted again."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from conflictgis.analytics.runner import Snapshot
from conflictgis.analytics.zones import store
from conflictgis.analytics.zones.areas import areas_holding, read_areas
from conflictgis.analytics.zones.groups import Group, read_groups
from conflictgis.analytics.zones.periods import Period, as_date
from conflictgis.analytics.zones.settings import ZoneSettings
from conflictgis.analytics.zones.task import Task
from conflictgis.analytics.zones.workers import preload
from conflictgis.analytics.zones.years import Coverage, covered_spans, dated_span, years_of
from conflictgis.db.connection import Connection

# The year under which a group's static zone has its fingerprint.
STATIC = 0


@dataclass
class Plan:
    name: str
    settings: ZoneSettings
    coverage: Coverage
    # Every group, those that differ from the stored fit, and the keys that it no longer has.
    rows: list[store.GroupRow] = field(default_factory=list)
    changed: list[store.GroupRow] = field(default_factory=list)
    gone: list[str] = field(default_factory=list)
    tasks: dict[str, Task] = field(default_factory=dict)
    # For each group with a task, the fingerprints of its years, and which of them are stored already.
    fingerprints: dict[str, dict[int, str]] = field(default_factory=dict)
    kept: dict[str, list[int]] = field(default_factory=dict)


def plan_fit(snapshot: Snapshot, name: str, settings: ZoneSettings, rebuild: bool) -> Plan:
    connection = snapshot.connection
    snapshot.use(settings.source)
    with ThreadPoolExecutor(1) as reader:
        reading = reader.submit(read_groups, connection, settings)
        preload("joblib", "scipy.sparse", "scipy.spatial")
    areas, layer_sha256 = read_areas(connection, settings.layer) if settings.layer else (None, None)
    recipe = repr((store.METHOD_VERSION, settings, layer_sha256))
    plan = Plan(name, settings, _read_coverage(connection, settings.source))
    stored = store.read_group_rows(connection, name)
    stored_years = {} if rebuild else store.read_fingerprints(connection, name)
    for group in reading.result():
        is_zoned = group.n_events >= settings.min_events and not group.is_placeholder
        span = dated_span(group, settings, plan.coverage) if is_zoned else None
        plan.rows.append(row := _describe(group, plan, span, recipe))
        if rebuild or row != stored.get(group.key):
            plan.changed.append(row)
            if span:
                _add_task(plan, group, span, recipe, stored_years.get(group.key, {}), areas)
    plan.gone = sorted(stored.keys() - {row.group_key for row in plan.rows})
    return plan


def _read_coverage(connection: Connection, source: str) -> Coverage:
    rows = connection.execute(
        """SELECT gw_code, lower(span) - DATE '1970-01-01', upper(span) - DATE '1970-01-01'
           FROM conflict.selected_coverage(%s), unnest(days) AS span ORDER BY 1, 2""",
        [source],
    )
    coverage: dict[int, list[Period]] = {}
    for gw_code, start, stop in rows:
        coverage.setdefault(gw_code, []).append((start, stop))
    return coverage


def _describe(group: Group, plan: Plan, span: Period | None, recipe: str) -> store.GroupRow:
    settings, dated = plan.settings, None
    if span and settings.step != "none":
        covered = sorted(covered_spans(set(group.gw_codes.tolist()), plan.coverage))
        dated = span, [(max(a, span[0]), min(b, span[1])) for a, b in covered if a < span[1] and span[0] < b]
    return store.GroupRow(
        group.key,
        group.name,
        int(group.key) if settings.grouping == "dyad" else None,
        group.n_events,
        group.n_imprecise,
        "fitted" if span else "placeholder" if group.is_placeholder else "too few events",
        _fingerprint(f"{recipe} {dated}", group),
        as_date(span[0]) if span and dated and settings.dating == "past" else None,
    )


def _add_task(
    plan: Plan, group: Group, span: Period, recipe: str, stored: dict[int, str], areas: object
) -> None:
    settings, years, fingerprints = plan.settings, [], {}
    # A smoothed zone rests on all the events, so none of it can be kept.
    if settings.dating == "past":
        years = [] if settings.step == "none" else years_of(group, settings, span, plan.coverage, recipe)
        fingerprints = {STATIC: _fingerprint(recipe, group)} | {
            year.number: year.fingerprint for year in years
        }
    kept = [number for number, fingerprint in fingerprints.items() if stored.get(number) == fingerprint]
    held = areas_holding(areas, group.events) if settings.layer else None
    todo = [year for year in years if year.number not in kept]
    plan.tasks[group.key] = Task(group, settings, span, STATIC not in kept, todo, held)
    plan.fingerprints[group.key], plan.kept[group.key] = fingerprints, kept


def _fingerprint(recipe: str, group: Group) -> str:
    return hashlib.sha256(recipe.encode() + group.table.tobytes()).hexdigest()[:24]

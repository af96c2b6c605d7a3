"""The unit of work that a worker gets: the zones of one group, from arrays to WKB."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from conflictgis.analytics.zones import bootstrap, lattice, ocsvm, recent
from conflictgis.analytics.zones.events import Floats, Integers
from conflictgis.analytics.zones.groups import Group
from conflictgis.analytics.zones.model import ZoneModel
from conflictgis.analytics.zones.periods import Period, periods
from conflictgis.analytics.zones.settings import ZoneSettings
from conflictgis.analytics.zones.years import Year


@dataclass(frozen=True)
class Task:
    group: Group
    settings: ZoneSettings
    # The days that dated zones cover.
    span: Period
    # Whether the static zone is wanted, and which years of those that rest on the past alone.
    has_static: bool = True
    years: list[Year] = field(default_factory=list)
    # The polygons of an admin zoning, as a shapely.STRtree.
    areas: Any = None

    @property
    def needs_solver(self) -> bool:
        return self.has_static or not self.settings.is_recent


class Zone(NamedTuple):
    period: Period | None
    bound: str
    wkb: bytes
    n_events: int
    gamma: float | None = None
    nu: float | None = None


@dataclass
class Result:
    group_key: str
    zones: list[Zone] = field(default_factory=list)
    smoothed_model: ZoneModel | None = None
    # By year, what in_zone needs: the events that count in it, and each day's scale.
    histories: dict[int, tuple[recent.History, Floats]] = field(default_factory=dict)
    error: str | None = None


def run_task(task: Task) -> Result:
    """Never raises: a group that fails must not stop the others."""
    try:
        return _fit(task)
    except Exception as error:
        return Result(task.group.key, error=" ".join(f"{type(error).__name__}: {error}".split()))


def _fit(task: Task) -> Result:
    settings, result = task.settings, Result(task.group.key)
    if task.has_static:
        result.zones += _static_zones(task, np.arange(len(task.group.events)))
    if settings.step == "none":
        return result
    if settings.dating == "smoothed":
        _add_smoothed_zones(task, result)
    elif settings.is_recent:
        _add_recent_zones(task, result)
    else:
        result.zones += _windowed_zones(task)
    return result


def _static_zones(task: Task, rows: Integers) -> list[Zone]:
    events, n_events, settings = task.group.events[rows], _count(task.group.event_ids[rows]), task.settings
    if settings.method != "ocsvm":
        from conflictgis.analytics.zones.rivals import rival_zone

        shape = rival_zone(
            settings.method, events, np.random.default_rng(_seed(task)), task.areas, settings.km
        )
        return [] if shape.is_empty else [Zone(None, "estimate", shape.wkb, n_events)]
    model, outlines = ocsvm.fit_static(events, settings, _seed(task))
    return [Zone(*outline, n_events, model.kernel.gamma, model.nu) for outline in outlines]


def _add_smoothed_zones(task: Task, result: Result) -> None:
    steps = periods(task.span[0], task.span[1] - 1, task.settings.step)
    models = ocsvm.fit_models(task.group.events, task.settings, _seed(task), dated=True)
    described = task.group.n_events, models[0].kernel.gamma, models[0].nu
    result.zones += (Zone(*outline, *described) for outline in ocsvm.dated_outlines(models, steps, task.span))
    result.smoothed_model = models[0]


def _add_recent_zones(task: Task, result: Result) -> None:
    """Each period's zone is that of its last day, or of the last one that is covered."""
    group, histories = task.group, _histories(task)
    ended = np.sort(group.known_day[np.unique(group.event_ids, return_index=True)[1]])
    # Neighbouring years share most of their events, so a few of them cost little more than one.
    size = 6 if task.settings.step == "year" else 1
    for start in range(0, len(task.years), size):
        years = task.years[start : start + size]
        last_days = {period: day for year in years for period, day in _last_days(year, task.settings.step)}
        if last_days:
            steps, days = list(last_days), np.array(list(last_days.values()))
            since = ended.searchsorted(days - recent.RECIPE.horizon_days, "right")
            counts = (ended.searchsorted(days, "right") - since).tolist()
            for position, bound, wkb in recent.outlines(histories, days):
                result.zones.append(Zone(steps[position], bound, wkb, counts[position]))
    for year in task.years if task.settings.step != "day" else []:
        felt = histories[0].counting_on(year.days[0], year.days[1] - 1)
        if len(felt.nodes):
            result.histories[year.number] = felt, recent.place_weights(felt, np.arange(*year.days))[2]


def _last_days(year: Year, step: str) -> Iterator[tuple[Period, int]]:
    for first, end in periods(year.days[0], year.days[1] - 1, step):
        if stops := [min(stop, end) for start, stop in year.spans if start < end and first < stop]:
            yield (first, end), max(stops) - 1


def _histories(task: Task) -> list[recent.History]:
    """The events and their replicates. Draws go in the order of ending, so later events change no earlier one."""
    order = np.argsort(task.group.known_day, kind="stable")
    events, days = task.group.events[order], task.group.known_day[order].astype(np.int64)
    weights = events.weights(task.settings.weights)
    histories = [recent.History(lattice.nearest_nodes(events.longitude, events.latitude), days, weights)]
    for number in range(task.settings.replicates):
        generator = np.random.default_rng([*_seed(task), number])
        moved, copies = bootstrap.resample(events, generator, recent.RECIPE.length_km)
        nodes = lattice.nearest_nodes(moved.longitude, moved.latitude)
        histories.append(recent.History(nodes, days, weights * copies))
    return histories


def _windowed_zones(task: Task) -> Iterator[Zone]:
    """A static fit per period, to the events that ended in it or in the trailing days before it."""
    trailing, ended = task.settings.trailing_days, task.group.known_day
    spans = [span for year in task.years for span in year.spans]
    previous: Integers | None = None
    zones: list[Zone] = []
    for period in (step for first, end in spans for step in periods(first, end - 1, task.settings.step)):
        start, end = (period[0] - trailing, period[0]) if trailing else period
        rows = ((start <= ended) & (ended < end)).nonzero()[0]
        if previous is None or not np.array_equal(rows, previous):
            is_enough = _count(task.group.event_ids[rows]) >= (task.settings.min_events if trailing else 1)
            previous, zones = rows, _static_zones(task, rows) if is_enough else []
        yield from (zone._replace(period=period) for zone in zones)


def _seed(task: Task) -> list[int]:
    """From the group, not the worker, so that any number of workers draws the same."""
    return [task.settings.seed, zlib.crc32(task.group.key.encode())]


def _count(event_ids: Floats) -> int:
    return len(set(event_ids.tolist()))

"""The unit of work that a worker gets: all the zones of one group, from arrays to WKB."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from conflictgis.analytics.zones import ocsvm
from conflictgis.analytics.zones.events import Events, Floats, Integers
from conflictgis.analytics.zones.model import ZoneModel
from conflictgis.analytics.zones.periods import Period, periods
from conflictgis.analytics.zones.settings import ZoneSettings


@dataclass(frozen=True)
class Task:
    group_key: str
    events: Events
    event_ids: Floats
    settings: ZoneSettings
    # The days that dated zones cover.
    span: Period
    # The polygons of an admin zoning, as a shapely.STRtree.
    areas: Any = None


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
    # The static model and, if there is one, the dated.
    models: list[ZoneModel] = field(default_factory=list)
    error: str | None = None


def run_task(task: Task) -> Result:
    """Never raises: a group that fails must not stop the others."""
    try:
        return _fit(task)
    except Exception as error:
        return Result(task.group_key, error=" ".join(f"{type(error).__name__}: {error}".split()))


def _fit(task: Task) -> Result:
    settings = task.settings
    zones, models = _static_zones(task, np.arange(len(task.events)))
    if settings.step == "none":
        return Result(task.group_key, zones, models)
    steps = periods(task.span[0], task.span[1] - 1, settings.step)
    if settings.trailing_days or settings.method != "ocsvm":
        return Result(task.group_key, [*zones, *_windowed_zones(task, steps)], models)
    dated = ocsvm.fit_models(task.events, settings, _seed(task), dated=True)
    described = _count(task.event_ids), dated[0].kernel.gamma, dated[0].nu
    zones += (Zone(*outline, *described) for outline in ocsvm.dated_outlines(dated, steps, task.span))
    return Result(task.group_key, zones, [*models, dated[0]])


def _static_zones(task: Task, rows: Integers) -> tuple[list[Zone], list[ZoneModel]]:
    events, n_events = task.events[rows], _count(task.event_ids[rows])
    if task.settings.method != "ocsvm":
        from conflictgis.analytics.zones.rivals import rival_zone

        shape = rival_zone(task.settings.method, events, np.random.default_rng(_seed(task)), task.areas)
        return [] if shape.is_empty else [Zone(None, "estimate", shape.wkb, n_events)], []
    models = ocsvm.fit_models(events, task.settings, _seed(task), dated=False)
    described = n_events, models[0].kernel.gamma, models[0].nu
    return [Zone(*outline, *described) for outline in ocsvm.static_outlines(models)], models[:1]


def _windowed_zones(task: Task, steps: list[Period]) -> Iterator[Zone]:
    """A static fit per period, to the events that ended in it or in the trailing days before it."""
    trailing, last_day = task.settings.trailing_days, task.events.last_day
    previous: Integers | None = None
    zones: list[Zone] = []
    for period in steps:
        start, end = (period[0] - trailing, period[0]) if trailing else period
        rows = ((start <= last_day) & (last_day < end)).nonzero()[0]
        if previous is None or not np.array_equal(rows, previous):
            is_enough = _count(task.event_ids[rows]) >= (task.settings.min_events if trailing else 1)
            previous, zones = rows, _static_zones(task, rows)[0] if is_enough else []
        yield from (zone._replace(period=period) for zone in zones)


def _seed(task: Task) -> list[int]:
    """From the group, not the worker, so that any number of workers draws the same."""
    return [task.settings.seed, zlib.crc32(task.group_key.encode())]


def _count(event_ids: Floats) -> int:
    return len(set(event_ids.tolist()))

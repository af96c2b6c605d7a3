"""A choropleth: a value for each unit of a panel, and the classes that colour it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any, NamedTuple

import numpy as np
import shapely

from conflictgis.db.bulk import bind, describe
from conflictgis.db.connection import Connection
from conflictgis.db.styles.palette import COOL_TO_WARM, LAND, SHADES
from conflictgis.errors import UsageError
from conflictgis.maps.subject import Subject

_GRIDS = ("priogrid", "h3")
_SHAPES = {
    "priogrid": "SELECT gid AS id, 'Cell ' || gid AS name, geom FROM conflict.priogrid WHERE gid = ANY (%(ids)s)",
    "h3": "SELECT h3_id AS id, 'Cell ' || h3_cell AS name, geom FROM conflict.h3 WHERE h3_id = ANY (%(ids)s)",
    "country": """SELECT gw_code AS id, name, geom FROM conflict.area
                  WHERE layer = (SELECT conflict_store.border_layer()) AND gw_code IS NOT NULL
                    AND daterange(valid_from, valid_to) @> %(day)s::date""",
}
_AREAS = """SELECT area_id AS id, coalesce(name, code) AS name, geom FROM conflict.area
            WHERE layer = %(unit)s AND daterange(valid_from, valid_to) @> %(day)s::date"""
# A zero counts only if the unit was covered in every period in which any unit was.
_TOTALS = """
    WITH unit AS (
        SELECT unit_id, sum({column})::float8 AS total, count(*) FILTER (WHERE is_covered) AS n_covered
        FROM conflict.panel(%(source)s, %(unit)s, %(period)s, %(first_day)s, %(last_day)s, %(has_zeros)s)
        GROUP BY unit_id
    )
    SELECT unit_id, CASE WHEN total > 0 OR n_covered = max(n_covered) OVER () THEN total END FROM unit
"""
_TYPES = {"sb": "State-based", "ns": "Non-state", "os": "One-sided"}


@dataclass(frozen=True)
class Shading:
    """`values` has a number, or a key of `colours`, for each unit_id of a panel by `unit`. None is no data."""

    unit: str
    label: str
    values: Mapping[int, float | str | None]
    colours: Mapping[str, str] = field(default_factory=dict)
    note: str = ""


class Shade(NamedTuple):
    name: str
    text: str
    colour: str | None
    shape: Any


@dataclass(frozen=True)
class Choropleth:
    label: str
    classes: list[tuple[str, str]]
    shades: list[Shade]
    credit: str
    is_grid: bool

    @property
    def has_gaps(self) -> bool:
        return any(shade.colour is None for shade in self.shades)


def read_shading(connection: Connection, subject: Subject, unit: str, value: str) -> Shading:
    """`value` is a column of the selection's panel, which is summed, or a query that gives a key and a value."""
    if not value.isidentifier():
        return _queried(connection, unit, value)
    columns = [c.name for c in describe(connection, "SELECT (NULL::conflict.panel_row).*")]
    counts = [name for name in columns if name.startswith(("events", "deaths"))]
    if value not in counts:
        raise UsageError(f"A panel has no count named {value}. Use {', '.join(counts)}, or give a SELECT.")
    bounds = (subject.first_day, subject.last_day and subject.last_day + timedelta(1))
    parameters = {
        "source": subject.source,
        "unit": unit,
        "period": "month" if all(day is None or day.day == 1 for day in bounds) else "day",
        "first_day": subject.first_day,
        "last_day": subject.last_day,
        "has_zeros": unit not in _GRIDS,
    }
    totals: dict[int, float | None] = dict(
        connection.execute(_TOTALS.format(column=value), parameters).fetchall()
    )
    [(left_out,)] = connection.execute(
        """SELECT round(coalesce(sum(events_share), 0))::integer
           FROM conflict.panel_left_out(%(source)s, %(unit)s, %(period)s, %(first_day)s, %(last_day)s)""",
        parameters,
    )
    what, _, kind = value.partition("_")
    noun = f"{subject.toll_noun}s{subject.toll_note}" if what == "deaths" else what
    label = f"{_TYPES[kind]} {noun}" if kind in _TYPES else noun.capitalize() if not kind else value
    note = f"It leaves out {left_out:,} of the events, which are placed too roughly or outside." * bool(
        left_out
    )
    return Shading(unit, label, totals, note=note)


def _queried(connection: Connection, unit: str, query: str) -> Shading:
    columns = describe(connection, query)
    if len(columns) != 2:
        raise UsageError("The query must give two columns: the unit's key, such as unit_id, and its value.")
    typed = f"SELECT id::bigint, value::float8 FROM ({bind(connection, query)}\n) AS query (id, value)"
    rows = connection.execute(typed.encode()).fetchall()
    values: dict[int, float | None] = dict(rows)
    if len(values) < len(rows):
        raise UsageError("The query gives a unit twice. Choose one period, or sum with GROUP BY.")
    return Shading(unit, columns[1].name, values)


def read_choropleth(connection: Connection, shading: Shading, day: date) -> Choropleth:
    """The shapes are in degrees. A unit of a layer that has no value is shown to have none."""
    if shading.unit not in _SHAPES:
        connection.execute("SELECT conflict_store.require_layer(%s)", [shading.unit])
    values = {int(id): value for id, value in shading.values.items() if _is_known(value)}
    units = connection.execute(
        f"SELECT id, name, ST_AsBinary(geom) FROM ({_SHAPES.get(shading.unit, _AREAS)}) AS unit ORDER BY id",
        {"unit": shading.unit, "ids": list(values), "day": day},
        binary=True,
    ).fetchall()
    if not units and shading.unit == "country":
        raise UsageError(
            "No borders with country codes are loaded. Run `conflictgis load areas FILE --layer countries --level 0`."
        )
    if values and not any(id in values for id, _, _ in units):
        raise UsageError(
            f"None of the keys is a unit of {shading.unit}. Give its unit_id, area_id or gid first."
        )
    classes, colour_of = list(shading.colours.items()), dict[Any, str](shading.colours)
    if not classes:
        numbers = np.array([values[id] for id, _, _ in units if id in values], float)
        classes, numbered = _classes(numbers)
        colour_of = {value: classes[n][1] for value, n in zip(numbers.tolist(), numbered, strict=True)}
    shades = [
        Shade(name, _text(values.get(id)), colour_of.get(values.get(id)), shapely.from_wkb(wkb))
        for id, name, wkb in units
    ]
    files = connection.execute("SELECT file_name FROM conflict.layer WHERE layer = %s", [shading.unit])
    origin = {"priogrid": "PRIO-GRID (Tollefsen, Strand and Buhaug 2012)", "h3": "H3 cell"}.get(shading.unit)
    credit = (
        f"Shading: by {origin or shading.unit}{''.join(f' ({name})' for (name,) in files)}. {shading.note}"
    )
    return Choropleth(shading.label, classes, shades, credit.strip(), shading.unit in _GRIDS)


def _is_known(value: Any) -> bool:
    return isinstance(value, str) or (value is not None and math.isfinite(value))


def _text(value: float | str | None) -> str:
    if value is None or isinstance(value, str):
        return value or "no data"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _classes(values: Any) -> tuple[list[tuple[str, str]], list[int]]:
    """Labels with colours, and each value's place among them. Zero stands alone, and signs get opposite hues."""
    sizes = np.abs(values[values != 0])
    if (values < 0).any():
        limits = _round_limits(sizes, 3)
        breaks = [-limit for limit in reversed(limits)] + limits or [0.0]
        colours = {1: COOL_TO_WARM[1::2], 2: COOL_TO_WARM[1:4], 4: COOL_TO_WARM}[len(breaks)]
    else:
        breaks = [0.0, *_round_limits(sizes, len(SHADES))]
        colours = (LAND, *SHADES[(len(SHADES) - len(breaks)) // 2 :][: len(breaks)])
    labels = [f"up to {_text(limit)}" for limit in breaks] + [f"over {_text(breaks[-1])}"]
    labels[0] = labels[0] if (values < 0).any() else "0"
    numbered = np.searchsorted(breaks, values).tolist()
    return list(zip(labels, colours, strict=True))[: max(numbered, default=0) + 1], numbered


def _round_limits(sizes: Any, n_classes: int) -> list[float]:
    """Round numbers that rise by a steady factor, as suits counts of violence, between the small and the largest."""
    if not len(sizes):
        return []
    steps = np.geomspace(np.quantile(sizes, 0.1), sizes.max(), n_classes + 1)[1:-1]
    limits = {float(f"{step:.1g}") for step in steps}
    return sorted(limit for limit in limits if limit < sizes.max())

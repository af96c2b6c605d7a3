"""Placing the rows of a log that name an area and have no point."""

from collections import defaultdict
from datetime import date
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from conflictgis.db.query import Connection, scalar
from conflictgis.errors import UsageError
from conflictgis.etl.rows import Rows
from conflictgis.reading.values import as_label

# How the reason begins for a row that a layer, loaded later, may yet place.
NO_POINT = "it has no point"
# An area of a layer without a level may be of any size, which is GED's precision 5.
_AREAS = """
    SELECT wanted, area.layer, area.code, lower(area.code) = lower(wanted), valid_from, valid_to, gw_code,
           ST_X(point), ST_Y(point), CASE WHEN level IS NULL THEN 5 ELSE conflict.max_precision(level) END
    FROM conflict.area JOIN conflict.layer USING (layer)
    CROSS JOIN LATERAL (SELECT DISTINCT lower(normalize(label)) FROM unnest(ARRAY[code, name]) AS label) AS label (key)
    JOIN unnest(%(wanted)s::text[]) AS wanted ON lower(wanted) = label.key
    CROSS JOIN LATERAL (SELECT ST_PointOnSurface(geom) WHERE wanted IS NOT NULL OFFSET 0) AS inside (point)
    WHERE coalesce(area.layer = %(layer)s, level IS NOT NULL)
"""


class Area(NamedTuple):
    layer: str
    code: str
    is_by_code: bool
    valid_from: date | None
    valid_to: date | None
    gw_code: int | None
    longitude: float
    latitude: float
    precision: int


def place(connection: Connection, layer: str | None, rows: Rows, located: dict[str, pa.Array]) -> int:
    """Fills in `located` for the rows without a point, and rejects those that it cannot. Returns how many it did.

    With no `layer`, any admin layer serves.
    """
    if layer and not scalar(connection, "SELECT true FROM conflict.layer WHERE layer = %s", [layer]):
        raise UsageError(f'There is no layer "{layer}". Load it first, with `conflictgis load areas`.')
    names = as_label(rows["area"])
    has_no_point = pc.or_(located["longitude"].is_null(), located["latitude"].is_null())
    indices = pc.indices_nonzero(pc.and_(has_no_point, names.is_valid()))
    if not len(indices):
        return 0
    areas = defaultdict(list)
    wanted = pc.unique(names.take(indices)).to_pylist()
    for name, *area in connection.execute(_AREAS, {"wanted": wanted, "layer": layer}):
        areas[name].append(Area(*area))

    found: list[Area | None] = [None] * len(rows)
    columns = (names, located["date_start"], located["gw_code"])
    for index, name, day, gw_code in zip(
        indices.to_pylist(), *(column.take(indices).to_pylist() for column in columns), strict=True
    ):
        matches = _matching(areas[name], day or date.max, gw_code)
        if len(matches) == 1:
            found[index] = matches[0]
        else:
            rows.reasons.setdefault(index, f"{NO_POINT}, and {_fault(name[:80], matches, layer)}")

    def of_areas(field: str, like: str) -> pa.Array:
        return pa.array([area and getattr(area, field) for area in found], located[like].type)

    for column, field in (
        ("longitude", "longitude"),
        ("latitude", "latitude"),
        ("geo_precision", "precision"),
    ):
        located[column] = pc.coalesce(of_areas(field, column), located[column])
    located["gw_code"] = pc.coalesce(located["gw_code"], of_areas("gw_code", "gw_code"))
    return sum(area is not None for area in found)


def _matching(areas: list[Area], day: date, gw_code: int | None) -> list[Area]:
    possible = [
        area
        for area in areas
        if (area.valid_from or day) <= day and (not area.valid_to or day < area.valid_to)
        if not gw_code or area.gw_code in (None, gw_code)
    ]
    return [area for area in possible if area.is_by_code] or possible


def _fault(name: str, matches: list[Area], layer: str | None) -> str:
    if not matches:
        where = f"the layer {layer}" if layer else "an admin layer"
        return f'"{name}" is no area of {where} in its country. Check it, or `load areas` first'
    shown = ", ".join(sorted(f"{area.layer} {area.code}" for area in matches)[:4])
    return f'"{name}" names several areas ({shown}). Give its code, or --layer'

"""The land under a map, and where and when its source looked."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, Literal

import pandas as pd
import shapely

from conflictgis.db.connection import Connection
from conflictgis.maps.projection import Box, Projection

# Of each admin level, the layer with the most to show in the window; borders as on the last day drawn.
_BORDERS = """
    WITH seen AS MATERIALIZED (
        SELECT a.area_id, a.layer, level, file_name, w.box
        FROM (SELECT ST_GeomFromText(wkt, 4326) AS box FROM unnest(%(windows)s::text[]) AS wkt) AS w
        JOIN conflict.area AS a ON a.geom && w.box JOIN conflict.layer USING (layer)
        WHERE level <= %(finest)s AND daterange(a.valid_from, a.valid_to) @> %(day)s::date
    )
    SELECT level, file_name, a.name, a.gw_code, ST_AsBinary(ST_ClipByBox2D(ST_Simplify(a.geom, %(degrees)s, true), box))
    FROM seen JOIN conflict.area AS a USING (area_id)
    WHERE seen.layer IN (SELECT mode() WITHIN GROUP (ORDER BY layer) FROM seen GROUP BY level)
    ORDER BY a.area_id
"""
_MAINLANDS = """
    SELECT DISTINCT ON (gw_code) ST_AsBinary(part.geom)
    FROM conflict.area AS a JOIN conflict.layer USING (layer), ST_Dump(a.geom) AS part
    WHERE level = 0 AND gw_code = ANY (%s) AND a.valid_to IS NULL ORDER BY gw_code, ST_Area(part.geom) DESC
"""


@dataclass(frozen=True)
class Border:
    """`gw_code` is 0 for land that is in no known country."""

    name: str
    file_name: str
    is_country: bool
    gw_code: int
    shape: Any


@dataclass(frozen=True)
class Coverage:
    """Each country's spans, from their first day to the day after their last, within the map's own days."""

    first_day: date
    last_day: date
    spans: dict[int, list[tuple[date, date]]]

    def of(self, gw_codes: Iterable[int]) -> Literal["full", "part", "none"]:
        days = [sum((stop - start).days for start, stop in self.spans.get(code, ())) for code in gw_codes]
        return (
            "none"
            if not any(days)
            else "full"
            if min(days) > (self.last_day - self.first_day).days
            else "part"
        )


def read_coverage(connection: Connection, source: str, first_day: date, last_day: date) -> Coverage:
    rows = connection.execute(
        "SELECT gw_code, days * datemultirange(daterange(%s, %s)) FROM conflict.selected_coverage(%s)",
        [first_day, last_day + timedelta(1), source],
    )
    return Coverage(first_day, last_day, {code: [(s.lower, s.upper) for s in days] for code, days in rows})


def read_mainlands(connection: Connection, gw_codes: list[int]) -> list[Any]:
    return [shapely.from_wkb(wkb) for (wkb,) in connection.execute(_MAINLANDS, [gw_codes])]


def read_borders(
    connection: Connection,
    projection: Projection,
    frame: Box,
    events: pd.DataFrame,
    day: date,
    is_interactive: bool,
) -> list[Border]:
    size = max(frame[2] - frame[0], frame[3] - frame[1])
    # A page can be moved and zoomed, so it gets more room and finer lines.
    margin, steps = (min(2 * size, 3000), 8000) if is_interactive else (size / 20, 2500)
    window = frame[0] - margin, frame[1] - margin, frame[2] + margin, frame[3] + margin
    parameters = {
        "windows": [shapely.box(*box).wkt for box in projection.windows(window)],
        "finest": 1 if size < 4000 else 0,
        "day": day,
        "degrees": size / 111 / steps,
    }
    spots = events[["longitude", "latitude", "gw_code"]].drop_duplicates()
    borders = []
    for level, file_name, name, gw_code, wkb in connection.execute(_BORDERS, parameters, binary=True):
        if wkb and not (shape := shapely.from_wkb(wkb)).is_empty:
            if gw_code is None and level == 0:
                # Land that the file gives no country, such as Somaliland, is in that of the events on it.
                inside = spots["gw_code"][shapely.contains_xy(shape, spots["longitude"], spots["latitude"])]
                gw_code = inside.mode().min() if len(inside) else None
            borders.append(
                Border(name or "", file_name, level == 0, int(gw_code or 0), projection.shapes(shape))
            )
    return borders

"""Everything that a map shows, read from the database and projected."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
import shapely

from conflictgis.analytics.zones.settings import METHOD_NAMES
from conflictgis.db.bulk import read_frame
from conflictgis.db.connection import Connection
from conflictgis.db.styles.catalogue import EVENT_KIND
from conflictgis.errors import UsageError
from conflictgis.maps.projection import Box, Projection
from conflictgis.maps.selection import IS_SELECTED, Selection

_EVENTS = f"""
    SELECT l.event_id, l.longitude, l.latitude, l.date_start, l.date_end, l.deaths_share AS deaths,
           {EVENT_KIND} AS kind {{details}}
    FROM conflict_store.location AS l WHERE l.is_current AND {IS_SELECTED}
    ORDER BY l.deaths_share DESC NULLS LAST, l.location_id
"""
_DETAILS = """, l.source_event_id, coalesce(nullif(concat_ws(' - ', l.actor_1, l.actor_2), ''), l.event_type) AS actors,
    {note} AS note
"""
# The publisher's words for an event's place and for what happened.
_NOTES = {
    "ged": "r.where_coordinates, r.source_headline",
    "scad": "r.ilocal, r.issuenote",
    "acled": "r.location, r.notes",
    "icews": "r.city, r.event_text",
}
# A group is drawn if its zone holds one of the events. A dyad's own zone always is.
_ZONES = f"""
    SELECT z.bound, z.area_km2, ST_AsBinary(z.geom)
    FROM conflict.fitted_zone AS z
    WHERE z.valid_from IS NULL AND z.group_id IN (
        SELECT own.group_id FROM conflict.fitted_zone AS own
        WHERE own.fit = %(fit)s AND own.valid_from IS NULL AND own.bound = 'estimate' AND CASE
            WHEN %(dyad_id)s::bigint IS NOT NULL THEN own.dyad_id = %(dyad_id)s
            WHEN own.dyad_id IS NOT NULL THEN own.dyad_id IN (
                SELECT l.dyad_id FROM conflict.event_location AS l WHERE {IS_SELECTED})
            ELSE EXISTS (SELECT FROM conflict.event_location AS l
                         WHERE {IS_SELECTED} AND ST_Intersects(own.geom, l.geom)) END)
    ORDER BY z.area_km2 DESC, z.fitted_zone_id
"""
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


@dataclass(frozen=True)
class Zoning:
    name: str
    summary: str
    shapes: dict[str, list[Any]]


@dataclass(frozen=True)
class Border:
    name: str
    file_name: str
    is_country: bool
    is_subject: bool
    shape: Any


@dataclass(frozen=True)
class Scene:
    """Coordinates are kilometres. `events` has the deadliest first, so that drawing in order hides none."""

    title: str
    summary: str
    credits: list[str]
    projection: Projection
    frame: Box
    events: pd.DataFrame
    zonings: list[Zoning]
    borders: list[Border]


def read_scene(connection: Connection, selection: Selection, is_interactive: bool = False) -> Scene:
    with connection.transaction():
        connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SET LOCAL jit = off")
        query = _EVENTS.format(details=_details(selection.source) if is_interactive else "")
        events = read_frame(connection, query, asdict(selection))
        if events.empty:
            raise UsageError("No events match. Widen the dates, or give only one of --dyad and --country.")
        degrees = events["longitude"].to_numpy(), events["latitude"].to_numpy()
        projection = Projection(*degrees)
        events["x"], events["y"] = projection.points(*degrees)
        zonings = [_zoning(connection, selection, fit, projection) for fit in selection.fits]
        zonings = [zoning for zoning in zonings if zoning.shapes]
        frame = _frame(connection, selection, projection, events, zonings)
        borders = _borders(connection, selection, projection, frame, events, is_interactive)
        credits = _credits(connection, selection, projection, borders, bool(zonings))
    return Scene(selection.title, _summary(events), credits, projection, frame, events, zonings, borders)


def _details(source: str) -> str:
    if source not in _NOTES:
        return _DETAILS.format(note="l.event_type")
    note = f"""(SELECT concat_ws(': ', {_NOTES[source]}) FROM conflict_store.{source}_record AS r
                WHERE (r.release_id, r.record_number) = (l.release_id, l.record_number))"""
    return _DETAILS.format(note=note)


def _zoning(connection: Connection, selection: Selection, fit: str, projection: Projection) -> Zoning:
    shapes: dict[str, list[Any]] = {}
    areas = []
    for bound, area_km2, wkb in connection.execute(_ZONES, asdict(selection) | {"fit": fit}, binary=True):
        if not (shape := shapely.from_wkb(wkb)).is_empty:
            shapes.setdefault(bound, []).append(projection.shapes(shape))
            areas += [area_km2] * (bound == "estimate")
    [(method,)] = connection.execute("SELECT method FROM conflict.zone_fit WHERE name = %s", [fit])
    name = METHOD_NAMES[method] + ("" if fit in ("default", method) else f" ({fit})")
    return Zoning(name, f"{areas[0]:,.0f} km²" if len(areas) == 1 else f"{len(areas):,} in all", shapes)


def _frame(
    connection: Connection,
    selection: Selection,
    projection: Projection,
    events: pd.DataFrame,
    zonings: list[Zoning],
) -> Box:
    """Every event, with the country's main land or else the dyad's zones."""
    shapes = [shapely.box(events["x"].min(), events["y"].min(), events["x"].max(), events["y"].max())]
    if selection.country and selection.dyad_id is None:
        mainland = connection.execute(
            """SELECT ST_AsBinary(part.geom) FROM conflict.area AS a JOIN conflict.layer USING (layer),
                   ST_Dump(a.geom) AS part
               WHERE level = 0 AND gw_code = %s AND a.valid_to IS NULL ORDER BY ST_Area(part.geom) DESC LIMIT 1""",
            [selection.gw_code],
        )
        shapes += [projection.shapes(shapely.from_wkb(wkb)) for (wkb,) in mainland]
    elif not selection.country:
        shapes += [shape for zoning in zonings for group in zoning.shapes.values() for shape in group]
    west, south, east, north = map(float, shapely.total_bounds(shapes))
    width, height = max(east - west, 100) * 1.12, max(north - south, 100) * 1.12
    width, height = max(width, height * 0.95), max(height, width * 0.5)
    x, y = (west + east) / 2, (south + north) / 2
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


def _borders(
    connection: Connection,
    selection: Selection,
    projection: Projection,
    frame: Box,
    events: pd.DataFrame,
    is_interactive: bool,
) -> list[Border]:
    size = max(frame[2] - frame[0], frame[3] - frame[1])
    # A page can be moved and zoomed, so it gets more room and finer lines.
    margin, steps = (min(size, 3000), 8000) if is_interactive else (size / 20, 2500)
    window = frame[0] - margin, frame[1] - margin, frame[2] + margin, frame[3] + margin
    parameters = {
        "windows": [shapely.box(*box).wkt for box in projection.windows(window)],
        "finest": 1 if size < 4000 else 0,
        "day": events["date_start"].max().date(),
        "degrees": size / 111 / steps,
    }
    borders = []
    for level, file_name, name, gw_code, wkb in connection.execute(_BORDERS, parameters, binary=True):
        if wkb and not (shape := shapely.from_wkb(wkb)).is_empty:
            is_subject = gw_code is not None and gw_code == selection.gw_code
            borders.append(Border(name or "", file_name, level == 0, is_subject, projection.shapes(shape)))
    return borders


def _summary(events: pd.DataFrame) -> str:
    n_events, deaths = events["event_id"].nunique(), events["deaths"]
    text = f"{n_events:,} event{'s' * (n_events != 1)}"
    if deaths.notna().any():
        text += f" with {np.round(deaths.sum()):,.0f} death{'s' * (round(deaths.sum()) != 1)}"
    if n_unknown := events.loc[deaths.isna(), "event_id"].nunique():
        text += f" (no count for {n_unknown:,} of the events)"
    first, last = (f"{day.day} {day:%b %Y}" for day in events["date_start"].agg(["min", "max"]))
    return f"{text}, {first}" + (f" to {last}" if last != first else "")


def _credits(
    connection: Connection,
    selection: Selection,
    projection: Projection,
    borders: list[Border],
    has_zones: bool,
) -> list[str]:
    citations = connection.execute(
        f"""SELECT DISTINCT coalesce(citation, source || ', ' || file_name) FROM conflict.release
            WHERE release_id IN (SELECT l.release_id FROM conflict.event_location AS l WHERE {IS_SELECTED})
            ORDER BY 1""",
        asdict(selection),
    )
    files = ", ".join(sorted({border.file_name for border in borders}))
    notes = f"Borders: {files}. " * bool(files) + "Zones rest on the events of all years. " * has_zones
    return [*(f"Events: {text}" for (text,) in citations), f"{notes}{projection.name} projection."]

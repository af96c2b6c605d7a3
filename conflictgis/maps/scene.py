"""Everything that a map shows, read from the database and projected."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
import shapely

from conflictgis.db.bulk import read_frame
from conflictgis.db.connection import Connection
from conflictgis.db.styles.catalogue import EVENT_KIND
from conflictgis.errors import UsageError
from conflictgis.maps.projection import Box, Projection
from conflictgis.maps.subject import Subject
from conflictgis.maps.zonings import Zoning, read_zoning

_EVENTS = f"""
    SELECT l.event_id, l.longitude, l.latitude, l.date_start, l.date_end, l.deaths_share AS deaths,
           {EVENT_KIND} AS kind {{details}}
    FROM conflict_store.selection(%s) AS s, conflict_store.locations(s) AS l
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


def read_scene(
    connection: Connection, subject: Subject, fits: Sequence[str] = (), is_interactive: bool = False
) -> Scene:
    with connection.transaction():
        connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SET LOCAL jit = off")
        query = _EVENTS.format(details=_details(subject.sources) if is_interactive else "")
        events = read_frame(connection, query, [subject.source])
        if events.empty:
            raise UsageError("No events match. Widen the dates, or leave out a limit.")
        degrees = events["longitude"].to_numpy(), events["latitude"].to_numpy()
        projection = Projection(*degrees)
        events["x"], events["y"] = projection.points(*degrees)
        zonings = [read_zoning(connection, subject, fit, projection) for fit in fits]
        zonings = [zoning for zoning in zonings if zoning.shapes]
        frame = _frame(connection, subject, projection, events, zonings)
        borders = _borders(connection, subject, projection, frame, events, is_interactive)
        credits = _credits(connection, subject, projection, borders, bool(zonings))
    return Scene(
        subject.title, _summary(subject, events), credits, projection, frame, events, zonings, borders
    )


def _details(sources: list[str]) -> str:
    notes = (
        f"""(SELECT concat_ws(': ', {_NOTES[source]}) FROM conflict_store.{source}_record AS r
             WHERE (r.release_id, r.record_number) = (l.release_id, l.record_number))"""
        for source in sources
        if source in _NOTES
    )
    return _DETAILS.format(note=f"coalesce({', '.join([*notes, 'l.event_type'])})")


def _frame(
    connection: Connection,
    subject: Subject,
    projection: Projection,
    events: pd.DataFrame,
    zonings: list[Zoning],
) -> Box:
    """Every event, with the country's main land or else the dyad's zones."""
    shapes = [shapely.box(events["x"].min(), events["y"].min(), events["x"].max(), events["y"].max())]
    if subject.gw_codes and not subject.is_of_dyads:
        mainland = connection.execute(
            """SELECT DISTINCT ON (gw_code) ST_AsBinary(part.geom)
               FROM conflict.area AS a JOIN conflict.layer USING (layer), ST_Dump(a.geom) AS part
               WHERE level = 0 AND gw_code = ANY (%s) AND a.valid_to IS NULL
               ORDER BY gw_code, ST_Area(part.geom) DESC""",
            [subject.gw_codes],
        )
        shapes += [projection.shapes(shapely.from_wkb(wkb)) for (wkb,) in mainland]
    elif not subject.gw_codes:
        shapes += [shape for zoning in zonings for group in zoning.shapes.values() for shape in group]
    west, south, east, north = map(float, shapely.total_bounds(shapes))
    width, height = max(east - west, 100) * 1.12, max(north - south, 100) * 1.12
    width, height = max(width, height * 0.95), max(height, width * 0.5)
    x, y = (west + east) / 2, (south + north) / 2
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


def _borders(
    connection: Connection,
    subject: Subject,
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
            is_subject = gw_code in subject.gw_codes
            borders.append(Border(name or "", file_name, level == 0, is_subject, projection.shapes(shape)))
    return borders


def _summary(subject: Subject, events: pd.DataFrame) -> str:
    n_events, deaths = events["event_id"].nunique(), events["deaths"]
    text = f"{n_events:,} event{'s' * (n_events != 1)}"
    if deaths.notna().any():
        toll = round(deaths.sum())
        text += f" with {toll:,} {subject.toll_noun}{'s' * (toll != 1)}{subject.toll_note}"
    if n_unknown := events.loc[deaths.isna(), "event_id"].nunique():
        text += f" (no count for {n_unknown:,} of the events)"
    first, last = (f"{day.day} {day:%b %Y}" for day in events["date_start"].agg(["min", "max"]))
    return f"{text}, {first}" + (f" to {last}" if last != first else "")


def _credits(
    connection: Connection,
    subject: Subject,
    projection: Projection,
    borders: list[Border],
    has_zones: bool,
) -> list[str]:
    citations = connection.execute(
        """SELECT DISTINCT coalesce(citation, source || ', ' || file_name)
           FROM conflict.selected_releases(%s) ORDER BY 1""",
        [subject.source],
    )
    files = ", ".join(sorted({border.file_name for border in borders}))
    notes = f"Borders: {files}. " * bool(files) + "Zones rest on the events of all years. " * has_zones
    return [*(f"Events: {text}" for (text,) in citations), f"{notes}{projection.name} projection."]

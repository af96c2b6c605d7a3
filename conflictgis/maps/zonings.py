"""The stored zones that go with a map's events."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import shapely

from conflictgis.analytics.zones.settings import METHOD_NAMES
from conflictgis.db.connection import Connection
from conflictgis.errors import UsageError
from conflictgis.maps.projection import Projection
from conflictgis.maps.subject import Subject

# A group is drawn if it took part in one of the events, or for other groupings if its zone holds one.
_ZONES = """
    WITH event AS MATERIALIZED (SELECT DISTINCT dyad_id, geom FROM conflict.selected_locations(%(source)s))
    SELECT z.bound, z.area_km2, ST_AsBinary(z.geom)
    FROM conflict.fitted_zone AS z
    WHERE z.valid_from IS NULL AND z.group_id IN (
        SELECT own.group_id FROM conflict.fitted_zone AS own JOIN conflict.zone_fit USING (fit_id)
        WHERE own.fit = %(fit)s AND own.valid_from IS NULL AND own.bound = 'estimate' AND CASE grouping
            WHEN 'dyad' THEN own.dyad_id IN (SELECT dyad_id FROM event)
            WHEN 'actor' THEN own.group_key IN (SELECT actor_id::text FROM conflict.selected_actors(%(source)s))
            ELSE EXISTS (SELECT FROM event WHERE ST_Intersects(own.geom, event.geom)) END)
    ORDER BY z.area_km2 DESC, z.fitted_zone_id
"""


@dataclass(frozen=True)
class Zoning:
    name: str
    summary: str
    shapes: dict[str, list[Any]]


def find_fits(connection: Connection, subject: Subject, named: Sequence[str], rivals: bool) -> list[str]:
    """A fit of another source never suits, and a fit of another selection only when it is named."""
    stored: dict[str, bool] = dict(
        connection.execute(
            """SELECT name, source = ANY (%(own)s) FROM conflict.zone_fit
               WHERE (source = ANY (%(own)s) OR source NOT IN (SELECT source FROM conflict.release))
                 AND (grouping = 'dyad' OR NOT %(by_dyad)s) AND trailing_days IS NULL
               ORDER BY name <> 'default', name""",
            {"own": [subject.source, *subject.sources], "by_dyad": subject.is_of_dyads or rivals},
        ).fetchall()
    )
    for name in named:
        if name not in stored:
            raise UsageError(
                f"No static fit named {name!r} suits these events. Those that do: {', '.join(stored) or 'none'}."
            )
    own = [name for name, is_own in stored.items() if is_own]
    if rivals and len(own) < 2:
        raise UsageError(
            "No rival zoning is stored. Fit one first, as in `conflictgis zones fit --method hull`."
        )
    return own if rivals else list(dict.fromkeys(named)) or [name for name in own if name == "default"]


def read_zoning(connection: Connection, subject: Subject, fit: str, projection: Projection) -> Zoning:
    shapes: dict[str, list[Any]] = {}
    areas = []
    for bound, area_km2, wkb in connection.execute(
        _ZONES, {"source": subject.source, "fit": fit}, binary=True
    ):
        if not (shape := shapely.from_wkb(wkb)).is_empty:
            shapes.setdefault(bound, []).append(projection.shapes(shape))
            areas += [area_km2] * (bound == "estimate")
    [(method,)] = connection.execute("SELECT method FROM conflict.zone_fit WHERE name = %s", [fit])
    name = METHOD_NAMES[method] + ("" if fit in ("default", method) else f" ({fit})")
    return Zoning(name, f"{areas[0]:,.0f} km²" if len(areas) == 1 else f"{len(areas):,} in all", shapes)

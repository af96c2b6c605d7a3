"""The stored zones that go with a map's events."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any, NamedTuple, Self

import pandas as pd
import shapely

from conflictgis.analytics.zones.settings import METHOD_NAMES
from conflictgis.db.connection import Connection
from conflictgis.db.query import scalar
from conflictgis.errors import UsageError
from conflictgis.maps.projection import Projection
from conflictgis.maps.subject import Subject

# A group is drawn if it took part in one of the events, or for other groupings if its zone holds one.
_GROUPS = """
    SELECT g.group_id FROM conflict.zone_group AS g JOIN conflict.zone_fit AS f USING (fit_id)
    WHERE f.name = %(fit)s AND CASE f.grouping
        WHEN 'dyad' THEN g.dyad_id IN (SELECT dyad_id FROM conflict.selected_events(%(source)s))
        WHEN 'actor' THEN g.group_key IN (
            SELECT actor_id::text FROM conflict.selected_actors(%(source)s) WHERE role <> 'affiliation')
        ELSE EXISTS (SELECT FROM conflict.fitted_zone AS z
                     WHERE z.group_id = g.group_id AND z.bound = 'estimate' AND ST_Intersects(z.geom, (
                         SELECT ST_Collect(DISTINCT geom) FROM conflict.selected_locations(%(source)s)))) END
"""
# The polygons of a group's periods are united: all of them for print, and by month for a page.
_SHAPES = """
    SELECT group_key, coalesce(group_name, group_key), bound, min(valid_from), max(valid_to),
           CASE WHEN count(*) = 1 THEN min(area_km2) ELSE conflict.area_km2(ST_Union(geom)) END AS km2,
           -- A page shows a zone at most a thousand pixels wide.
           ST_AsBinary(ST_Simplify(
               ST_Union(geom), CASE WHEN %(by_month)s THEN sqrt(min(area_km2)) / 111 / 500 ELSE 0 END, true))
    FROM conflict.fitted_zone
    WHERE group_id = ANY (%(group_ids)s) AND CASE WHEN valid_from IS NULL THEN %(has_static)s
        ELSE %(has_dated)s AND daterange(valid_from, valid_to) && daterange(%(first_day)s, %(last_day)s, '[]') END
    GROUP BY 1, 2, 3, CASE WHEN %(by_month)s THEN date_trunc('month', valid_from) END
    ORDER BY km2 DESC, 1, 3, 4
"""


class Zone(NamedTuple):
    """A static zone has no dates. `valid_to` is the day after the last."""

    key: str
    name: str
    bound: str
    valid_from: date | None
    valid_to: date | None
    area_km2: float
    shape: Any


@dataclass(frozen=True)
class Zoning:
    fit: str
    name: str
    grouping: str
    is_dated: bool
    zones: list[Zone]

    def shapes(self, bound: str) -> list[Any]:
        return [zone.shape for zone in self.zones if zone.bound == bound]

    @property
    def summary(self) -> str:
        areas = [zone.area_km2 for zone in self.zones if zone.bound == "estimate"]
        return f"{areas[0]:,.0f} km²" if len(areas) == 1 else f"{len(areas):,} in all"

    @property
    def period(self) -> str:
        days = pd.Series([day for zone in self.zones for day in (zone.valid_from, zone.valid_to) if day])
        return f"{days.min()} to {days.max() - timedelta(1)}" if len(days) else "all years"

    def projected(self, projection: Projection) -> Self:
        shapes = projection.shapes([zone.shape for zone in self.zones])
        return replace(self, zones=[z._replace(shape=s) for z, s in zip(self.zones, shapes, strict=True)])


def find_fits(connection: Connection, subject: Subject, named: Sequence[str], rivals: bool) -> list[str]:
    """Unless named, the fits of this very selection, or else of its whole source. A pin takes only its own."""
    stored: dict[str, str] = dict(
        connection.execute(
            """SELECT name, source FROM conflict.zone_fit
               WHERE (source = ANY (%(sources)s) OR source NOT IN (SELECT source FROM conflict.release))
                 AND (grouping = 'dyad' OR NOT %(by_dyad)s) AND (trailing_days IS NULL OR name = ANY (%(named)s))
               ORDER BY name <> 'default', name""",
            {"sources": subject.sources, "by_dyad": subject.is_of_dyads or rivals, "named": list(named)},
        ).fetchall()
    )
    for name in named:
        if name not in stored:
            raise UsageError(
                f"No fit named {name!r} suits these events. Those that do: {', '.join(stored) or 'none'}."
            )
    own = [
        name for name, source in stored.items() if source == subject.source and source not in subject.sources
    ]
    whole = [name for name, source in stored.items() if source in subject.sources and not subject.is_pinned]
    if rivals and len(own or whole) < 2:
        raise UsageError(
            "No rival zoning is stored. Fit one first, as in `conflictgis zones fit --method hull`."
        )
    if rivals:
        return own or whole
    return list(dict.fromkeys(named)) or own[:1] or [name for name in whole if name == "default"]


def is_stale(connection: Connection, fit: str) -> bool:
    query = "SELECT conflict_store.staleness(run_id, source) FROM conflict.zone_fit WHERE name = %s"
    return scalar(connection, query, [fit]) is not None


def read_zoning(
    connection: Connection,
    subject: Subject,
    fit: str,
    zones_on: tuple[date, date] | None,
    is_interactive: bool,
) -> Zoning:
    """The zones of `zones_on`, else of the selection's dates, else the static ones. The shapes are in degrees."""
    [(method, grouping, is_dated, is_trailing)] = connection.execute(
        "SELECT method, grouping, step <> 'none', trailing_days IS NOT NULL FROM conflict.zone_fit WHERE name = %s",
        [fit],
    )
    if zones_on and not is_dated:
        raise UsageError(
            f"The fit {fit} has no dated zones. Fit it with --step year, or leave out --zones-on."
        )
    first_day, last_day = zones_on or (subject.first_day, subject.last_day)
    has_static = not (is_dated and (first_day or last_day or is_trailing))
    groups = connection.execute(_GROUPS, {"fit": fit, "source": subject.source})
    parameters = {
        "group_ids": [group_id for (group_id,) in groups],
        "has_static": has_static,
        "has_dated": is_interactive or not has_static,
        "first_day": first_day,
        "last_day": last_day,
        "by_month": is_interactive,
    }
    zones = [
        Zone._make((*row, shapely.from_wkb(wkb)))
        for *row, wkb in connection.execute(_SHAPES, parameters, binary=True)
    ]
    name = METHOD_NAMES[method] + ("" if fit in ("default", method) else f" ({fit})")
    return Zoning(fit, name, grouping, is_dated, [zone for zone in zones if not zone.shape.is_empty])

"""Reading a source's events by group."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from conflictgis.analytics.zones.events import Events, Floats, Integers
from conflictgis.analytics.zones.settings import ZoneSettings
from conflictgis.db.connection import Connection
from conflictgis.errors import UsageError

# One packed value per group: far quicker to send and to parse than a row per event.
_QUERY = """
    WITH actor AS MATERIALIZED (SELECT * FROM conflict.selected_actors(%(source)s) WHERE role <> 'affiliation'),
    dyad AS MATERIALIZED (
        SELECT DISTINCT ON (d.dyad_id) d.*
        FROM conflict_store.dyad AS d JOIN conflict_store.ranked_release AS r USING (release_id)
        WHERE release_id IN (SELECT release_id FROM conflict.selected_releases(%(source)s))
        ORDER BY d.dyad_id, r.rank DESC
    )
    SELECT coalesce(named.key, g.key::text), {name}, named.is_placeholder IS TRUE, g.packed
    FROM (
        SELECT {key} AS key, {country} AS country, string_agg(
                   float8send(longitude) || float8send(latitude) || date_send(date_start) || date_send(date_end)
                   || float8send(coalesce(deaths_share, 0)) || int2send(geo_precision) || int8send(event_id)
                   || int2send(coalesce(gw_code, 0::smallint)), '') AS packed
        FROM conflict.selected_locations(%(source)s) AS l {join} WHERE {key} IS NOT NULL GROUP BY 1
    ) AS g LEFT JOIN ({named}) AS named (id, key, name, is_placeholder) ON named.id::text = g.key::text
    ORDER BY g.key
"""


class _Grouping(NamedTuple):
    """Pieces of the query. `named` gives a key's id, the key to show in its place, its name and is_placeholder."""

    key: str
    name: str = "named.name"
    named: str = "SELECT NULL, NULL, NULL, false"
    join: str = ""
    country: str = "NULL"


def _actors(condition: str, named: str) -> _Grouping:
    """An actor has its events on either side, alone or in a coalition."""
    events = f"SELECT DISTINCT source, event_id, actor_id FROM actor WHERE {condition}"
    return _Grouping("actor_id", named=named, join=f"JOIN ({events}) AS a USING (source, event_id)")


def _side(number: int) -> _Grouping:
    """Those that are ever on one side, by name. A name that two of them share is followed by the id."""
    condition = f"actor_id IN (SELECT actor_id FROM actor WHERE side = {number} AND role = 'main')"
    key = "min(name) || CASE WHEN count(*) OVER (PARTITION BY min(name)) > 1 THEN ' (' || actor_id || ')' ELSE '' END"
    named = f"SELECT actor_id, {key}, min(name), bool_or(kind = 'unidentified') FROM actor WHERE {condition} GROUP BY 1"
    return _actors(condition, named)


_GROUPINGS = {
    "dyad": _Grouping("dyad_id", named="SELECT dyad_id, NULL, name, is_placeholder FROM dyad"),
    "conflict": _Grouping(
        "conflict_id",
        named="SELECT conflict_id, NULL, min(conflict_name), bool_and(is_placeholder) FROM dyad GROUP BY 1",
    ),
    "type": _Grouping("type_of_violence", "(ARRAY['State-based', 'Non-state', 'One-sided'])[g.key]"),
    "country": _Grouping("gw_code", "g.country", country="min(country)"),
    "event_type": _Grouping("event_type", "g.key"),
    "actor": _actors(
        "kind = 'organisation'", "SELECT actor_id, NULL, min(name), false FROM actor GROUP BY 1"
    ),
    "actor_1": _side(1),
    "actor_2": _side(2),
    "all": _Grouping(
        "(SELECT array_to_string((conflict_store.selection(%(source)s)).sources, '+'))", "g.key"
    ),
}
_PACKED = np.dtype(">f8, >f8, >i4, >i4, >f8, >i2, >i8, >i2")
_POSTGRES_EPOCH_DAY = 10957


@dataclass(frozen=True)
class Group:
    key: str
    name: str | None
    is_placeholder: bool
    # The usable locations, a column each, in an order that does not depend on how they were loaded.
    table: Floats
    n_events: int
    n_imprecise: int

    @property
    def events(self) -> Events:
        return Events(*self.table[:6])

    @property
    def event_ids(self) -> Floats:
        return np.asarray(self.table[6])

    @property
    def gw_codes(self) -> Integers:
        return np.asarray(self.table[7], dtype=np.int64)

    @property
    def known_day(self) -> Floats:
        """The last day of each location's event, before which its toll was not known."""
        return np.asarray(self.table[8])


def read_groups(connection: Connection, settings: ZoneSettings) -> list[Group]:
    query = _QUERY.format(**_GROUPINGS[settings.grouping]._asdict()).encode()
    rows = connection.execute(query, {"source": settings.source}, binary=True)
    return [_unpack(*row, settings.max_precision) for row in rows]  # type: ignore[call-arg]


def require_grouping(n_groups: int, settings: ZoneSettings) -> None:
    if not n_groups:
        raise UsageError(
            f"No event of {settings.source} has a known {settings.grouping}. "
            "Pick a grouping with --by: country, event_type, actor or all."
        )


def _unpack(key: str, name: str | None, is_placeholder: bool, packed: bytes, max_precision: int) -> Group:
    records = np.frombuffer(packed, _PACKED)
    everything = np.array([records[field] for field in _PACKED.names or ()], dtype=np.float64)
    everything[2:4] += _POSTGRES_EPOCH_DAY
    ids, event = np.unique(everything[6], return_inverse=True)
    known_day = np.full(len(ids), -np.inf)
    np.maximum.at(known_day, event, everything[3])
    usable = np.vstack([everything, known_day[event]])[:, everything[5] <= max_precision]
    order = np.argsort(usable[6], kind="stable")
    n_events = len(np.unique(usable[6]))
    if n_events < len(order):
        order = np.lexsort(usable[:7])
    return Group(
        key, name, is_placeholder, np.ascontiguousarray(usable[:, order]), n_events, len(ids) - n_events
    )

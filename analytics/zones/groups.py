"""Reading a source's events by group."""

import hashlib
from dataclasses import dataclass

import numpy as np
from psycopg import sql

from conflictgis.analytics.zones.events import Events, Floats
from conflictgis.analytics.zones.settings import ZoneSettings
from conflictgis.db.connection import Connection
from conflictgis.errors import UsageError

# For each grouping, its key in event_location and its name given that key.
_GROUPINGS = {
    "dyad": ("dyad_id", "d.name"),
    "conflict": ("conflict_id", "d.name"),
    "type": ("type_of_violence", "(ARRAY['State-based', 'Non-state', 'One-sided'])[g.key]"),
    "country": ("gw_code", "g.country"),
    "event_type": ("event_type", "g.key"),
    "actor_1": ("actor_1", "g.key"),
    "actor_2": ("actor_2", "g.key"),
    "all": ("source", "g.key"),
}
# One packed value per group: far quicker to send and to parse than a row per event.
_QUERY = """
    SELECT g.key::text, {name}, d.is_placeholder IS TRUE, g.packed
    FROM (
        SELECT {key} AS key, {country} AS country, string_agg(
                   float8send(longitude) || float8send(latitude) || date_send(date_start) || date_send(date_end)
                   || float8send(coalesce(deaths_share, 0)) || int2send(geo_precision) || int8send(event_id),
                   '') AS packed
        FROM conflict.event_location WHERE source = %(source)s AND {key} IS NOT NULL GROUP BY 1
    ) AS g LEFT JOIN ({actors}) AS d (key, name, is_placeholder) ON d.key::text = g.key::text ORDER BY g.key
"""
_ACTORS = {
    "dyad": "SELECT dyad_id, name, is_placeholder FROM conflict.dyad",
    "conflict": """SELECT conflict_id, min(conflict_name), bool_and(is_placeholder) FROM conflict.dyad
                   WHERE source = %(source)s GROUP BY 1""",
}
_PACKED = np.dtype(">f8, >f8, >i4, >i4, >f8, >i2, >i8")
_POSTGRES_EPOCH_DAY = 10957


@dataclass(frozen=True)
class Group:
    key: str
    name: str | None
    is_placeholder: bool
    # The usable events, in an order that does not depend on how they were loaded.
    events: Events
    event_ids: Floats
    n_events: int
    n_imprecise: int
    digest: bytes


def read_groups(connection: Connection, settings: ZoneSettings) -> list[Group]:
    key, name = _GROUPINGS[settings.grouping]
    query = sql.SQL(_QUERY).format(
        key=sql.Identifier(key),
        name=sql.SQL(name),
        country=sql.SQL("min(country)" if settings.grouping == "country" else "NULL"),
        actors=sql.SQL(_ACTORS.get(settings.grouping, "SELECT NULL, NULL, false")),
    )
    rows = connection.execute(query, {"source": settings.source}, binary=True)
    return [_unpack(*row, settings.max_precision) for row in rows]  # type: ignore[call-arg]


def require_grouping(n_groups: int, settings: ZoneSettings) -> None:
    if not n_groups:
        raise UsageError(
            f"No {settings.source} event has a {settings.grouping}. "
            "Pick a grouping with --by: country, event_type, actor_1, actor_2 or all."
        )


def _unpack(key: str, name: str | None, is_placeholder: bool, packed: bytes, max_precision: int) -> Group:
    records = np.frombuffer(packed, _PACKED)
    everything = np.array([records[field] for field in _PACKED.names or ()], dtype=np.float64)
    everything[2:4] += _POSTGRES_EPOCH_DAY
    usable = everything[:, everything[5] <= max_precision]
    order = np.argsort(usable[6], kind="stable")
    n_events = len(set(usable[6].tolist()))
    if n_events < len(order):
        order = np.lexsort(usable)
    usable = np.ascontiguousarray(usable[:, order])
    n_all = n_events if len(order) == len(records) else len(set(everything[6].tolist()))
    digest = hashlib.sha256(usable.tobytes()).digest()
    return Group(
        key, name, is_placeholder, Events(*usable[:6]), usable[6], n_events, n_all - n_events, digest
    )

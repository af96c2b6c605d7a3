"""A map's events, and the types by which they are coloured."""

from typing import NamedTuple

import pandas as pd

from conflictgis.db.bulk import read_frame
from conflictgis.db.connection import Connection
from conflictgis.db.styles.palette import EVENT_KINDS, MUTED, TYPE_COLOURS
from conflictgis.maps.subject import Subject

DISTRICT_PRECISION = 3
# Markers by `shape`: a point that only stands in for a large area is an outline.
FILLED, RING, DIAMOND = 0, 1, 2

_EVENTS = f"""
    SELECT l.event_id, l.longitude, l.latitude, l.event_date_start AS date_start, l.event_date_end AS date_end,
           l.deaths_share AS deaths, coalesce(l.gw_code, 0) AS gw_code, l.geo_precision, l.type_of_violence,
           CASE WHEN l.type_of_violence IN (1, 2, 3) THEN NULL ELSE l.event_type END AS event_type,
           CASE WHEN l.is_centroid THEN {DIAMOND} WHEN l.geo_precision > {DISTRICT_PRECISION} THEN {RING}
                ELSE {FILLED} END AS shape, {{columns}}
    FROM conflict_store.selection(%s) AS s CROSS JOIN conflict_store.locations(s) AS l {{joins}}
"""
_DETAILS = """l.source_event_id, l.n_locations, l.country, l.dyad_id, l.lineup_id,
    coalesce(nullif(concat_ws(' - ', l.actor_1, l.actor_2), ''), l.event_type, 'Event') AS who"""
# The publisher's columns for an event's place and for what happened.
_WORDS = {
    "ged": ("where_coordinates", "source_headline"),
    "scad": ("ilocal", "issuenote"),
    "acled": ("location", "notes"),
    "icews": ("city", "event_text"),
}


class Kind(NamedTuple):
    """`key` and `value` choose this type in a selection."""

    label: str
    colour: str
    key: str | None = None
    value: str | int | None = None


def read_events(connection: Connection, subject: Subject, has_details: bool) -> pd.DataFrame:
    """One row per location, each event's together."""
    sources = [source for source in subject.sources if source in _WORDS]
    joins = (
        f"""LEFT JOIN conflict_store.{source}_record AS {source}
            ON ({source}.release_id, {source}.record_number) = (l.release_id, l.record_number)"""
        for source in sources
    )
    place, note = (
        f"coalesce({', '.join([*(f'{source}.{_WORDS[source][n]}' for source in sources), 'NULL::text'])})"
        for n in (0, 1)
    )
    columns = [f"{place} AS place", *[f"{note} AS note", _DETAILS] * has_details]
    events = read_frame(
        connection, _EVENTS.format(columns=", ".join(columns), joins=" ".join(joins)), [subject.source]
    )
    return events.sort_values(["date_start", "event_id", "longitude", "latitude"], ignore_index=True)


def classify(events: pd.DataFrame) -> tuple[pd.Series[int], list[Kind]]:
    """Each row's number among the kinds: GED's types of violence, then other types from the commonest down."""
    violence = events["type_of_violence"].where(events["type_of_violence"].isin([1, 2, 3]))
    kinds = [Kind(*EVENT_KINDS[str(n)], "violence", n) for n in sorted(map(int, violence.dropna().unique()))]
    colours = iter(colour for colour in TYPE_COLOURS if colour not in [kind.colour for kind in kinds])
    types = events["event_type"].value_counts().sort_index().sort_values(ascending=False, kind="stable")
    kinds += [Kind(str(name), next(colours, MUTED), "event_type", str(name)) for name in types.index]
    numbers = {kind.value: number for number, kind in enumerate(kinds)}
    found = violence.map(numbers).astype(float).fillna(events["event_type"].map(numbers).astype(float))
    if found.isna().any():
        kinds.append(Kind("Type not given" if kinds else "Events", next(colours, MUTED)))
    return found.fillna(len(kinds) - 1).astype(int), kinds

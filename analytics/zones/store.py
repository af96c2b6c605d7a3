"""Writing fits, groups, models and polygons."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from datetime import date
from functools import partial
from itertools import count
from typing import NamedTuple

from psycopg import sql
from psycopg.types.json import Jsonb

from conflictgis.analytics.zones.settings import DEFAULT_FIT, ZoneSettings
from conflictgis.db.connection import Connection
from conflictgis.db.query import scalar

# Raise this when the same events and settings would give other zones, so that stored ones are redone.
METHOD_VERSION = 3
# Ids below this are the default fit's dyad ids.
FIRST_NUMBERED_GROUP = 10**8
_COLUMNS = [field.name for field in fields(ZoneSettings)]


class GroupRow(NamedTuple):
    group_key: str
    group_name: str | None
    dyad_id: int | None
    n_events: int
    n_imprecise: int
    outcome: str
    fingerprint: str
    dated_from: date | None


def read_settings(connection: Connection, name: str) -> ZoneSettings | None:
    query = sql.SQL("SELECT {} FROM conflict.zone_fit WHERE name = %s")
    row = connection.execute(
        query.format(sql.SQL(", ").join(map(sql.Identifier, _COLUMNS))), [name]
    ).fetchone()
    return ZoneSettings(*row) if row else None


def save_fit(connection: Connection, name: str, settings: ZoneSettings, run_id: int) -> int:
    columns = [*_COLUMNS, "run_id"]
    query = sql.SQL("""
        INSERT INTO conflict.zone_fit (name, {columns}) VALUES (%(name)s, {values})
        ON CONFLICT (name) DO UPDATE SET ({columns}) = ({values}) RETURNING fit_id
    """).format(
        columns=sql.SQL(", ").join(map(sql.Identifier, columns)),
        values=sql.SQL(", ").join(map(sql.Placeholder, columns)),
    )
    fit_id: int = scalar(connection, query, {"name": name, "run_id": run_id, **asdict(settings)})
    return fit_id


def read_group_rows(connection: Connection, name: str) -> dict[str, GroupRow]:
    rows = connection.execute(
        """SELECT group_key, group_name, dyad_id, n_events, n_imprecise, outcome, fingerprint, dated_from
           FROM conflict.zone_group JOIN conflict.zone_fit USING (fit_id) WHERE name = %s""",
        [name],
    )
    return {row[0]: GroupRow(*row) for row in rows}


def read_fingerprints(connection: Connection, name: str) -> dict[str, dict[int, str]]:
    """Of a fit's stored years, by group key."""
    rows = connection.execute(
        """SELECT group_key, array_agg(year), array_agg(y.fingerprint) FROM conflict_store.zone_year AS y
           JOIN conflict.zone_group USING (group_id) JOIN conflict.zone_fit USING (fit_id)
           WHERE name = %s GROUP BY 1""",
        [name],
    )
    return {key: dict(zip(years, fingerprints, strict=True)) for key, years, fingerprints in rows}


def save_groups(
    connection: Connection,
    fit_id: int,
    name: str,
    rows: Sequence[GroupRow],
    gone: Sequence[str],
    errors: Mapping[str, str],
) -> list[int]:
    """Returns the rows' ids. Deleting a group takes its models and polygons with it."""
    ids = _number_groups(connection, fit_id, name, rows)
    connection.execute(
        "DELETE FROM conflict.zone_group WHERE fit_id = %s AND group_key = ANY (%s)", [fit_id, gone]
    )
    records = [
        {**row._asdict(), "group_id": group_id, "fit_id": fit_id}
        | ({"outcome": "failed", "message": errors[row.group_key]} if row.group_key in errors else {})
        for row, group_id in zip(rows, ids, strict=True)
    ]
    connection.execute(
        """INSERT INTO conflict.zone_group SELECT * FROM jsonb_populate_recordset(NULL::conflict.zone_group, %s)
           ON CONFLICT (group_id) DO UPDATE
           SET group_name = excluded.group_name, dyad_id = excluded.dyad_id, n_events = excluded.n_events,
               n_imprecise = excluded.n_imprecise, outcome = excluded.outcome, message = excluded.message,
               fingerprint = excluded.fingerprint, dated_from = excluded.dated_from""",
        [Jsonb(records, partial(json.dumps, default=str))],
    )
    return ids


def _number_groups(connection: Connection, fit_id: int, name: str, rows: Sequence[GroupRow]) -> list[int]:
    query = "SELECT group_key, group_id FROM conflict.zone_group WHERE fit_id = %s"
    known: dict[str, int] = dict(connection.execute(query, [fit_id]).fetchall())
    highest = scalar(connection, "SELECT max(group_id) FROM conflict.zone_group")
    free = count(max(highest or 0, FIRST_NUMBERED_GROUP) + 1)
    ids = []
    for row in rows:
        if row.group_key in known:
            ids.append(known[row.group_key])
        elif name == DEFAULT_FIT and row.dyad_id is not None and 0 <= row.dyad_id < FIRST_NUMBERED_GROUP:
            ids.append(row.dyad_id)
        else:
            ids.append(next(free))
    return ids


def save_staged(connection: Connection, fit_id: int, group_ids: list[int]) -> None:
    """Make the groups' polygons and models those that are staged."""
    connection.execute("CALL conflict_store.store_staged_zones(%s, %s::integer[])", [fit_id, group_ids])

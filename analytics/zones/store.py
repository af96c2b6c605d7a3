"""Writing fits, groups, models and polygons."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, fields
from datetime import date, timedelta
from typing import NamedTuple

from psycopg import sql

from conflictgis.analytics.zones.groups import Group
from conflictgis.analytics.zones.settings import DEFAULT_FIT, ZoneSettings
from conflictgis.analytics.zones.task import Result, Task
from conflictgis.db.connection import Connection
from conflictgis.db.query import scalar

# Raise this when the same events and settings would give other zones, so that stored ones are redone.
METHOD_VERSION = 1
# Ids below this are the default fit's dyad ids.
FIRST_NUMBERED_GROUP = 10**8
_COLUMNS = [field.name for field in fields(ZoneSettings)]
_LENGTHS = ("km", "longitude", "latitude", "days")
EPOCH = date(1970, 1, 1)


class GroupRow(NamedTuple):
    group_key: str
    group_name: str | None
    dyad_id: int | None
    n_events: int
    n_imprecise: int
    outcome: str
    fingerprint: str


def describe_group(
    group: Group, settings: ZoneSettings, task: Task | None, layer_sha256: str | None
) -> GroupRow:
    inputs = repr((METHOD_VERSION, settings, task and task.span, layer_sha256)).encode() + group.digest
    outcome = "fitted" if task else "placeholder" if group.is_placeholder else "too few events"
    dyad_id = int(group.key) if settings.grouping == "dyad" else None
    fingerprint = hashlib.sha256(inputs).hexdigest()[:24]
    return GroupRow(group.key, group.name, dyad_id, group.n_events, group.n_imprecise, outcome, fingerprint)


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


def read_group_rows(connection: Connection, name: str) -> tuple[dict[str, GroupRow], dict[str, int]]:
    """A fit's stored groups and their ids, by key."""
    rows = connection.execute(
        """SELECT group_id, group_key, group_name, dyad_id, n_events, n_imprecise, outcome, fingerprint
           FROM conflict.zone_group JOIN conflict.zone_fit USING (fit_id) WHERE name = %s""",
        [name],
    ).fetchall()
    return {row[1]: GroupRow(*row[1:]) for row in rows}, {row[1]: row[0] for row in rows}


def number_groups(
    connection: Connection, name: str, rows: Iterable[GroupRow], known: Mapping[str, int]
) -> dict[str, int]:
    highest = scalar(connection, "SELECT max(group_id) FROM conflict.zone_group")
    last = max(highest or 0, FIRST_NUMBERED_GROUP)
    ids = {}
    for row in rows:
        if row.group_key in known:
            ids[row.group_key] = known[row.group_key]
        elif name == DEFAULT_FIT and row.dyad_id is not None and 0 <= row.dyad_id < FIRST_NUMBERED_GROUP:
            ids[row.group_key] = row.dyad_id
        else:
            ids[row.group_key] = last = last + 1
    return ids


def replace_groups(
    connection: Connection,
    fit_id: int,
    old_ids: Sequence[int],
    rows: Sequence[GroupRow],
    ids: Mapping[str, int],
) -> None:
    """Deleting a group takes its models and polygons with it."""
    connection.execute("DELETE FROM conflict.zone_group WHERE group_id = ANY(%s::integer[])", [old_ids])
    statement = """COPY conflict.zone_group (group_id, fit_id, group_key, group_name, dyad_id, n_events,
                                             n_imprecise, outcome, fingerprint) FROM STDIN"""
    with connection.cursor().copy(statement) as copy:
        for row in rows:
            copy.write_row((ids[row.group_key], fit_id, *row))


def write_results(
    connection: Connection,
    fit_id: int,
    results: Sequence[Result],
    ids: Mapping[str, int],
    tasks: Mapping[str, Task],
) -> None:
    connection.cursor().executemany(
        "UPDATE conflict.zone_group SET outcome = 'failed', message = %s WHERE group_id = %s",
        [(result.error, ids[result.group_key]) for result in results if result.error],
    )
    _write_polygons(connection, fit_id, results, ids)
    _write_models(connection, results, ids, tasks)


def _write_polygons(
    connection: Connection, fit_id: int, results: Sequence[Result], ids: Mapping[str, int]
) -> None:
    connection.execute("""
        CREATE TEMP TABLE IF NOT EXISTS staged_zone (
            group_id int4, first_day int4, end_day int4, bound text, wkb bytea, n_events int4, gamma float8, nu float8
        ) ON COMMIT DROP;
        ALTER TABLE pg_temp.staged_zone ALTER wkb SET STORAGE EXTERNAL
    """)
    with connection.cursor().copy("COPY pg_temp.staged_zone FROM STDIN (FORMAT binary)") as copy:
        copy.set_types(["int4", "int4", "int4", "text", "bytea", "int4", "float8", "float8"])
        for result in results:
            for period, *rest in result.zones:
                copy.write_row((ids[result.group_key], *(period or (None, None)), *rest))
    # The id holds the bound, the first day since year 1 and the group. A static estimate's is its group's.
    connection.execute(
        """INSERT INTO conflict_store.zone_polygon
               (fitted_zone_id, fit_id, group_id, bound, valid_from, valid_to, n_events, gamma, nu, area_km2, geom)
           SELECT ((array_position('{estimate,lower,upper}', bound) - 1) * 1000000 + coalesce(first_day + 719163, 0))
                      * 300000000::bigint + group_id,
                  %s, group_id, bound, DATE '1970-01-01' + first_day, DATE '1970-01-01' + end_day,
                  n_events, gamma, nu, conflict.area_km2(geom), geom
           FROM (SELECT *, ST_Multi(ST_GeomFromWKB(wkb, 4326)) AS geom FROM pg_temp.staged_zone OFFSET 0) AS z""",
        [fit_id],
    )
    connection.execute("TRUNCATE pg_temp.staged_zone")


def _write_models(
    connection: Connection, results: Sequence[Result], ids: Mapping[str, int], tasks: Mapping[str, Task]
) -> None:
    statement = """COPY conflict_store.zone_model (group_id, is_dated, first_date, last_date, length_km,
                       length_longitude, length_latitude, length_days, x, y, z, t, coefficient)
                   FROM STDIN (FORMAT binary)"""
    with connection.cursor().copy(statement) as copy:
        copy.set_types(["int4", "bool", "date", "date", *["float8"] * 4, *["float8[]"] * 5])
        for result in results:
            first, end = tasks[result.group_key].span
            dates = [EPOCH + timedelta(day) for day in (first, end - 1)]
            for number, model in enumerate(result.models):
                lengths = [getattr(model.kernel, f"length_{name}", None) for name in _LENGTHS]
                vectors = *model.features.T.tolist(), model.coefficient.tolist()
                copy.write_row((ids[result.group_key], number > 0, *dates, *lengths, *vectors))

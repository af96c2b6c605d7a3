"""Where polygons and models wait, on the server's disk, from when they are fitted until they are stored."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta

from conflictgis.analytics.zones.task import Result, Task
from conflictgis.db.connection import Connection

EPOCH = date(1970, 1, 1)
_LENGTHS = ("km", "longitude", "latitude", "days")


def create(connection: Connection) -> None:
    # Coordinates hardly compress, and trying would take most of the time.
    connection.execute("""
        CREATE TEMP TABLE sent_zone (
            group_key text, first_day int4, end_day int4, bound text, wkb bytea, n_events int4,
            gamma float8, nu float8);
        CREATE TEMP TABLE staged_zone AS
            SELECT '' AS group_key, bound, valid_from, valid_to, n_events, gamma, nu, area_km2, geom
            FROM conflict_store.zone_polygon WITH NO DATA;
        CREATE TEMP TABLE staged_model AS
            SELECT '' AS group_key, is_dated, first_date, last_date, length_km, length_longitude, length_latitude,
                   length_days, x, y, z, t, coefficient
            FROM conflict_store.zone_model WITH NO DATA;
        ALTER TABLE pg_temp.sent_zone ALTER wkb SET STORAGE EXTERNAL, SET (toast_tuple_target = 8160);
        ALTER TABLE pg_temp.staged_zone ALTER geom SET STORAGE EXTERNAL, SET (toast_tuple_target = 8160)
    """)


def drop(connection: Connection) -> None:
    connection.execute("DROP TABLE IF EXISTS pg_temp.sent_zone, pg_temp.staged_zone, pg_temp.staged_model")


def add(connection: Connection, results: Sequence[Result], tasks: Mapping[str, Task]) -> None:
    _add_polygons(connection, results)
    _add_models(connection, results, tasks)


def _add_polygons(connection: Connection, results: Sequence[Result]) -> None:
    with connection.cursor().copy("COPY pg_temp.sent_zone FROM STDIN (FORMAT binary)") as copy:
        copy.set_types(["text", "int4", "int4", "text", "bytea", "int4", "float8", "float8"])
        for result in results:
            for period, *rest in result.zones:
                copy.write_row((result.group_key, *(period or (None, None)), *rest))
    connection.execute("""
        INSERT INTO pg_temp.staged_zone
        SELECT group_key, bound, DATE '1970-01-01' + first_day, DATE '1970-01-01' + end_day, n_events, gamma, nu,
               conflict.area_km2(geom), geom
        FROM (SELECT *, ST_Multi(ST_GeomFromWKB(wkb, 4326)) AS geom FROM pg_temp.sent_zone OFFSET 0) AS z;
        TRUNCATE pg_temp.sent_zone
    """)


def _add_models(connection: Connection, results: Sequence[Result], tasks: Mapping[str, Task]) -> None:
    with connection.cursor().copy("COPY pg_temp.staged_model FROM STDIN (FORMAT binary)") as copy:
        copy.set_types(["text", "bool", "date", "date", *["float8"] * 4, *["float8[]"] * 5])
        for result in results:
            first, end = tasks[result.group_key].span
            dates = [EPOCH + timedelta(day) for day in (first, end - 1)]
            for number, model in enumerate(result.models):
                lengths = [getattr(model.kernel, f"length_{name}", None) for name in _LENGTHS]
                vectors = *model.features.T.tolist(), model.coefficient.tolist()
                copy.write_row((result.group_key, number > 0, *dates, *lengths, *vectors))

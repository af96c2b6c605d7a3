"""Where polygons and models wait, on the server's disk, from when they are fitted until they are stored."""

import struct
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from psycopg.postgres import types

from conflictgis.analytics.zones.periods import as_date
from conflictgis.analytics.zones.plan import Plan
from conflictgis.analytics.zones.recent import RECIPE
from conflictgis.analytics.zones.task import Result
from conflictgis.db.connection import Connection

_LENGTHS = ("km", "longitude", "latitude", "days")


def create(connection: Connection) -> None:
    # Coordinates hardly compress, and trying would take most of the time.
    connection.execute("""
        CREATE TEMP TABLE staged_zone (
            group_key text, valid_from date, valid_to date, bound text, geom geometry, n_events int4, gamma float8,
            nu float8, area_km2 float8 GENERATED ALWAYS AS (conflict.area_km2(ST_SetSRID(geom, 4326))) STORED);
        CREATE TEMP TABLE staged_model AS
            SELECT '' AS group_key, first_date, last_date, length_km, length_longitude, length_latitude,
                   length_days, x, y, z, t, coefficient
            FROM conflict_store.zone_model WITH NO DATA;
        CREATE TEMP TABLE staged_year (
            group_key text, year int4, fingerprint text, is_kept boolean, length_km float8,
            nodes int4[], days int4[], weights float4[], scales float4[]) WITH (toast_tuple_target = 8160);
        ALTER TABLE pg_temp.staged_year ALTER nodes SET STORAGE EXTERNAL, ALTER days SET STORAGE EXTERNAL,
            ALTER weights SET STORAGE EXTERNAL, ALTER scales SET STORAGE EXTERNAL;
        ALTER TABLE pg_temp.staged_zone ALTER geom SET STORAGE EXTERNAL, SET (toast_tuple_target = 8160)
    """)


def drop(connection: Connection) -> None:
    connection.execute("DROP TABLE IF EXISTS pg_temp.staged_zone, pg_temp.staged_year, pg_temp.staged_model")


def add(connection: Connection, results: Sequence[Result], plan: Plan) -> None:
    _add_polygons(connection, results)
    _add_years(connection, results, plan)
    _add_models(connection, results, plan)


def _add_polygons(connection: Connection, results: Sequence[Result]) -> None:
    with connection.cursor().copy("COPY pg_temp.staged_zone FROM STDIN (FORMAT binary)") as copy:
        copy.set_types(["text", "date", "date", "text", "bytea", "int4", "float8", "float8"])
        for result in results:
            for period, *rest in result.zones:
                copy.write_row((result.group_key, *(map(as_date, period) if period else (None, None)), *rest))


def _add_years(connection: Connection, results: Sequence[Result], plan: Plan) -> None:
    with connection.cursor().copy("COPY pg_temp.staged_year FROM STDIN (FORMAT binary)") as copy:
        copy.set_types(["text", "int4", "text", "bool", "float8", *["bytea"] * 4])
        for result in results:
            key = result.group_key
            for year, fingerprint in {} if result.error else plan.fingerprints[key].items():
                arrays: Sequence[bytes | None] = [None] * 4
                if year in result.histories:
                    history, scales = result.histories[year]
                    arrays = list(
                        map(_array, (*history, scales), ("int4", "int4", "float4", "float4"), strict=True)
                    )
                copy.write_row((key, year, fingerprint, year in plan.kept[key], RECIPE.length_km, *arrays))


def _add_models(connection: Connection, results: Sequence[Result], plan: Plan) -> None:
    with connection.cursor().copy("COPY pg_temp.staged_model FROM STDIN (FORMAT binary)") as copy:
        copy.set_types(["text", "date", "date", *["float8"] * 4, *["bytea"] * 5])
        for result in results:
            if model := result.smoothed_model:
                first, end = plan.tasks[result.group_key].span
                lengths = [getattr(model.kernel, f"length_{name}", None) for name in _LENGTHS]
                vectors = (_array(values, "float8") for values in (*model.features.T, model.coefficient))
                copy.write_row((result.group_key, as_date(first), as_date(end - 1), *lengths, *vectors))


def _array(values: ArrayLike, kind: str) -> bytes:
    """An array in PostgreSQL's binary form, without a Python object for each of millions of numbers."""
    cells = np.empty(np.size(values), f">i4, >{kind[0]}{kind[-1]}")
    cells["f0"], cells["f1"] = int(kind[-1]), values
    return struct.pack(">5i", 1, 0, types[kind].oid, len(cells), 1) + cells.tobytes()

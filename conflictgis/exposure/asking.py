"""Asking the database. The rows travel in the query itself, so a user who cannot write can ask too."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from psycopg import sql

from conflictgis.db.bulk import read_arrow
from conflictgis.db.connection import Connection, connect
from conflictgis.db.query import scalar
from conflictgis.errors import UsageError
from conflictgis.exposure.options import ExposureOptions
from conflictgis.exposure.places import Places

ROWS_PER_CONNECTION = 20_000
_MOST_CONNECTIONS = 4
_POINTS = "ARRAY(SELECT ST_Point(unnest(%(longitudes)s::float8[]), unnest(%(latitudes)s::float8[])))"
_SHAPES = "%(shapes)s::text[]::geometry[]"
_QUERY = """
    SELECT e.*
    FROM conflict_store.checked_exposure(%(source)s, %(km)s, %(max_precision)s) AS selection,
         conflict_store.windows(%(windows)s) AS windows,
         conflict_store.sites_of({places}, %(dates)s::date[]) AS sites,
         conflict_store.site_exposure(selection, sites, %(km)s, windows, %(max_precision)s, %(nearest)s, %(fit)s) AS e
"""
_ANSWER = pa.schema(
    {
        "row_number": pa.int64(),
        "events": pa.string(),
        "deaths": pa.string(),
        "has_unknown_deaths": pa.bool_(),
        "nearest_km": pa.string(),
        "nearest_event_ids": pa.string(),
        "is_in_zone": pa.bool_(),
    }
)


def ask(
    connection: Connection, url: str | None, places: Places, options: ExposureOptions
) -> tuple[NDArray[np.int64], pa.Table]:
    """The positions of the rows that have a place and a date, and their answers, with arrays as text.

    PostgreSQL gives this query one core, so many rows are shared out among more connections to `url`, if it is
    given. They take the snapshot of the first one's transaction.
    """
    n_rows = len(places.dates)
    n_wanted = min(n_rows // ROWS_PER_CONNECTION, os.cpu_count() or 1, _MOST_CONNECTIONS)
    with ExitStack() as stack:
        connections = [connection]
        if n_wanted > 1 and url:
            snapshot = sql.SQL("SET TRANSACTION SNAPSHOT {}").format(
                scalar(connection, "SELECT pg_export_snapshot()")
            )
            # A server may have no connection to spare.
            with suppress(UsageError):
                while len(connections) < n_wanted:
                    helper = stack.enter_context(connect(url))
                    helper.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
                    helper.execute(snapshot)
                    connections.append(helper)
        parts = _shared_out(places, len(connections))
        pool = stack.enter_context(ThreadPoolExecutor())
        others = [
            pool.submit(_ask, c, places, part, options)
            for c, part in zip(connections[1:], parts[1:], strict=True)
        ]
        try:
            answers = [_ask(connection, places, parts[0], options), *(other.result() for other in others)]
        except BaseException:
            for helper in connections[1:]:
                helper.cancel_safe()
            raise
    positions = [part[rows["row_number"].to_numpy() - 1] for part, rows in zip(parts, answers, strict=True)]
    return np.concatenate(positions), pa.concat_tables(answers)


def _shared_out(places: Places, n_parts: int) -> list[NDArray[np.int64]]:
    """The rows of one place stay together, and the places are dealt out in turn."""
    keys = places.longitudes if places.shapes is None else places.shapes
    turns = pc.dictionary_encode(keys, "encode").indices.to_numpy() % n_parts
    return [np.flatnonzero(turns == turn) for turn in range(n_parts)]


def _ask(
    connection: Connection, places: Places, part: NDArray[np.int64], options: ExposureOptions
) -> pa.Table:
    lists = {
        name: _array_literal(values.take(part)) for name, values in vars(places).items() if values is not None
    }
    settings = {
        "source": options.source,
        "km": options.distances,
        "windows": [window.span for window in options.windows],
        "max_precision": options.max_precision,
        "nearest": options.nearest,
        "fit": options.zones,
    }
    query = _QUERY.format(places=_POINTS if places.shapes is None else _SHAPES)
    return read_arrow(connection, query, lists | settings, _ANSWER)


def _array_literal(values: pa.Array) -> str:
    text = values.cast(pa.large_string()).fill_null("NULL")
    whole = pc.binary_join(pa.LargeListArray.from_arrays([0, len(text)], text), pa.scalar(",", text.type))
    return f"{{{whole[0]}}}"

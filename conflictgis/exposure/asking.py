"""Asking the database. The rows travel in the query itself, so a user who cannot write can ask too."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from conflictgis.db.connection import Connection
from conflictgis.exposure.options import ExposureOptions
from conflictgis.exposure.places import Places

_POINTS = "ARRAY(SELECT ST_Point(unnest(%(longitudes)s::float8[]), unnest(%(latitudes)s::float8[])))"
_SHAPES = "%(shapes)s::text[]::geometry[]"
# Many rows' numbers come as one binary array. With NaN for NULL, all its items have one size.
_NUMBERS = "array_send(array_replace(array_agg({})::float8[], NULL, 'NaN'))"
_ITEM = np.dtype([("size", ">i4"), ("value", ">f8")])
_QUERY = """
    SELECT {numbers}
    FROM conflict_store.checked_exposure(%(source)s, %(km)s, %(max_precision)s) AS selection,
         conflict_store.windows(%(windows)s) AS windows,
         conflict_store.sites_of(ARRAY(
             SELECT ROW(geom, row_numbers, dates, NULL)::conflict_store.given_place
             FROM (SELECT position, array_agg(n::integer) AS row_numbers, array_agg(day) AS dates
                   FROM unnest(%(positions)s::integer[], %(dates)s::date[]) WITH ORDINALITY AS t (position, day, n)
                   GROUP BY position) AS gathered
             JOIN unnest({places}) WITH ORDINALITY AS place (geom, n) ON n = position + 1)) AS sites,
         conflict_store.site_exposure(selection, sites, %(km)s, windows, %(max_precision)s, %(nearest)s, %(fit)s)
    GROUP BY row_number / 2000
"""


def ask(connection: Connection, places: Places, options: ExposureOptions) -> dict[str, NDArray[np.float64]]:
    """The columns of conflict_store.row_exposure, for the rows that have a place and a date. Each is a matrix."""
    n_windows = len(options.windows)
    widths = {"row_number": 1, "has_unknown_deaths::integer": 1, "is_in_zone::integer": 1}
    widths |= dict.fromkeys(("events", "deaths"), n_windows * len(options.distances))
    if options.nearest:
        widths |= dict.fromkeys(("nearest_km", "nearest_event_ids"), n_windows)
    query = _QUERY.format(
        numbers=", ".join(map(_NUMBERS.format, widths)), places=_POINTS if places.shapes is None else _SHAPES
    )
    lists = {name: _array_literal(values) for name, values in vars(places).items() if values is not None}
    settings = {
        "source": options.source,
        "km": options.distances,
        "windows": [window.span for window in options.windows],
        "max_precision": options.max_precision,
        "nearest": options.nearest,
        "fit": options.zones,
    }
    batches = connection.execute(query.encode(), lists | settings, binary=True).fetchall()
    return {
        name.partition("::")[0]: np.concatenate([[], *(_items(batch[n]) for batch in batches)]).reshape(
            -1, width
        )
        for n, (name, width) in enumerate(widths.items())
    }


def _items(array: bytes) -> NDArray[np.float64]:
    n_dimensions = int.from_bytes(array[:4])
    return np.frombuffer(array, _ITEM, offset=12 + 8 * n_dimensions)["value"]


def _array_literal(values: pa.Array) -> str:
    text = values.cast(pa.large_string()).fill_null("NULL")
    whole = pc.binary_join(pa.LargeListArray.from_arrays([0, len(text)], text), pa.scalar(",", text.type))
    return f"{{{whole[0]}}}"

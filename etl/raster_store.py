"""Keeping a raster of counts in the database, as the running totals that db/sql/people/rasters.sql reads."""

import struct
from collections.abc import Iterator
from dataclasses import astuple
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conflictgis.db.bulk import copy_in
from conflictgis.db.connection import Connection
from conflictgis.db.query import scalar
from conflictgis.errors import UsageError
from conflictgis.etl.raster_file import Grid

STRIP = 128
_REAL_OID = 700
_ARRAY = np.dtype([("header", ">i4", 5), ("items", [("size", ">i4"), ("value", ">f4")], STRIP + 1)])
_FIELDS: dict[str, np.dtype[Any]] = {
    **dict.fromkeys(["raster_id", "line", "first_column", "known_before"], np.dtype(">i4")),
    "sum_before": np.dtype(">f8"),
    "sums": _ARRAY,
    "known": np.dtype(("u1", STRIP + 1)),
}
# A row of PostgreSQL's binary COPY: the number of fields, then each one's size and bytes.
_ROW = np.dtype(
    [("n", ">i2"), *((name, [("size", ">i4"), ("value", kind)]) for name, kind in _FIELDS.items())]
)
_HEADER, _TRAILER = b"PGCOPY\n\xff\r\n\0" + bytes(8), struct.pack(">h", -1)
# Another file of the variable and year with data on the same ground.
_OVERLAPPING = """
    SELECT old.file_name FROM conflict_store.raster AS new JOIN conflict_store.raster AS old
      ON old.variable = new.variable AND old.year IS NOT DISTINCT FROM new.year AND old.raster_id <> new.raster_id
    WHERE new.raster_id = %s AND conflict_store.shared_ground(new, old) > 0.02 LIMIT 1
"""


def add_raster(
    connection: Connection, variable: str, year: int | None, file: str, sha256: str, grid: Grid
) -> int:
    query = """INSERT INTO conflict_store.raster (
                   variable, year, file_name, sha256, west, north, cell_width, cell_height, n_columns, n_lines)
               VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s) RETURNING raster_id"""
    return int(scalar(connection, query, [variable, year, file, sha256, *astuple(grid)]))


def store_lines(
    connection: Connection, raster_id: int, blocks: Iterator[NDArray[np.float64]]
) -> float | None:
    """Returns the total, or None if no cell has data."""
    first_line, total = 0, None
    for cells in blocks:
        if len(rows := _strips(raster_id, first_line, cells)):
            total = (total or 0) + float(np.nansum(cells))
            copy_in(
                connection,
                "conflict_store.raster_strip",
                list(_FIELDS),
                "binary",
                _HEADER,
                rows.tobytes(),
                _TRAILER,
            )
        first_line += len(cells)
    connection.execute(
        "ANALYZE conflict_store.raster, conflict_store.raster_strip (raster_id, line, first_column)"
    )
    return total


def refuse_overlap(connection: Connection, raster_id: int, file: str) -> None:
    if other := scalar(connection, _OVERLAPPING, [raster_id]):
        raise UsageError(
            f"{file} counts some of the same ground as {other}, for the same variable and year. "
            "Give --replace to drop that year's other files, or another --year or --variable."
        )


def _strips(raster_id: int, first_line: int, cells: NDArray[np.float64]) -> NDArray[np.void]:
    cells = np.pad(cells, [(0, 0), (0, -cells.shape[1] % STRIP)], constant_values=np.nan)
    cells = cells.reshape(len(cells), -1, STRIP)
    known = np.cumsum(~np.isnan(cells), axis=2, dtype=np.uint8)
    sums = np.nancumsum(cells, axis=2).astype(np.float32)
    kept = np.nonzero(known[:, :, -1])
    rows = np.zeros(len(kept[0]), _ROW)
    rows["n"] = len(_FIELDS)
    for name, kind in _FIELDS.items():
        rows[name]["size"] = kind.itemsize
    rows["raster_id"]["value"] = raster_id
    rows["line"]["value"], rows["first_column"]["value"] = first_line + kept[0], STRIP * kept[1]
    for name, totals in (("known_before", known[:, :, -1]), ("sum_before", sums[:, :, -1])):
        rows[name]["value"] = (np.cumsum(totals, axis=1, dtype=float) - totals)[kept]
    rows["known"]["value"][:, 1:] = known[kept]
    array = rows["sums"]["value"]
    # Its dimensions, whether it has NULLs, its type, its length and its first index.
    array["header"] = (1, 0, _REAL_OID, STRIP + 1, 1)
    array["items"]["size"], array["items"]["value"][:, 1:] = 4, sums[kept]
    return rows

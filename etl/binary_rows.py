"""Rows in COPY's binary format, which costs both sides less than CSV."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conflictgis.db.bulk import copy_in
from conflictgis.db.connection import Connection
from conflictgis.reading.batch import as_array

HEADER, TRAILER = b"PGCOPY\n\xff\r\n\0" + bytes(8), b"\xff\xff"
NULL = b"\xff" * 4
DAYS_TO_2000 = 10957
WIRE_TYPES = {
    "int16": ">i2",
    "int32": ">i4",
    "int64": ">i8",
    "double": ">f8",
    "bool": "?",
    "date32[day]": ">i4",
}


class BinaryRows:
    """Each column must have exactly the type of its namesake in the table. Encoding is apart from sending."""

    def __init__(self, rows: pa.Table) -> None:
        self.columns: list[str] = rows.column_names
        self.data = memoryview(b"")
        if len(rows):
            lines = pc.binary_join_element_wise(*_pieces(rows), b"", null_handling="replace")
            _, offsets, data = lines.buffers()
            self.data = memoryview(data).cast("B")[: np.frombuffer(offsets, np.int32)[len(rows)]]

    def copy_to(self, connection: Connection, table: str) -> None:
        copy_in(connection, table, self.columns, "binary", HEADER, self.data, TRAILER)


def _pieces(rows: pa.Table) -> Iterator[pa.Array]:
    """A row is its number of fields, then each field's length and bytes. Runs of fixed width make one piece."""
    run = [np.full(len(rows), rows.num_columns, ">i2")]
    for column in map(as_array, rows.columns):
        if column.null_count == len(column):
            run.append(np.full(len(column), -1, ">i4"))
        elif column.type in ("string", "binary"):
            run.append(pc.binary_length(column).fill_null(-1).to_numpy().astype(">i4"))
            yield from (_side_by_side(run), column.view(pa.binary()))
            run = []
        elif column.null_count:
            yield from [_side_by_side(run)] if run else []
            yield pc.if_else(column.is_null(), NULL, _side_by_side(_length_and_value(column)))
            run = []
        else:
            run += _length_and_value(column)
    if run:
        yield _side_by_side(run)


def _length_and_value(column: pa.Array) -> list[np.ndarray]:
    wire_type = np.dtype(WIRE_TYPES[str(column.type)])
    if column.type == "date32":
        column = pc.subtract(column.cast("int32"), DAYS_TO_2000)
    if column.null_count:
        column = column.fill_null(pa.scalar(0).cast(column.type))
    return [
        np.full(len(column), wire_type.itemsize, ">i4"),
        column.to_numpy(zero_copy_only=False).astype(wire_type),
    ]


def _side_by_side(columns: list[np.ndarray]) -> pa.Array:
    packed = np.empty(len(columns[0]), [("", column.dtype) for column in columns])
    for name, column in zip(packed.dtype.names or (), columns, strict=True):
        packed[name] = column
    offsets = np.arange(len(packed) + 1, dtype=np.int32) * np.int32(packed.itemsize)
    return pa.Array.from_buffers(
        pa.binary(), len(packed), [None, pa.py_buffer(offsets), pa.py_buffer(packed.view("u1"))]
    )

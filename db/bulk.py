"""Moving whole tables between PostgreSQL and Arrow with COPY."""

import io
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.csv
from psycopg import ClientCursor, sql

from conflictgis.db.connection import Connection
from conflictgis.db.query import Parameters

if TYPE_CHECKING:
    import pandas as pd

ARROW_TYPES = {
    "bool": pa.bool_(),
    "int2": pa.int64(),
    "int4": pa.int64(),
    "int8": pa.int64(),
    "float4": pa.float64(),
    "float8": pa.float64(),
    "numeric": pa.float64(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us"),
    "timestamptz": pa.timestamp("us", "UTC"),
}
CHUNK_BYTES = 1 << 17


class EncodedRows:
    """Rows ready for COPY. Encoding is apart from sending, so that the two can overlap."""

    def __init__(self, rows: pa.Table) -> None:
        sink = pa.BufferOutputStream()
        pyarrow.csv.write_csv(rows, sink, pyarrow.csv.WriteOptions(include_header=False))
        self.columns: list[str] = rows.column_names
        self.data = memoryview(sink.getvalue()).cast("B")

    def copy_to(self, connection: Connection, table: str) -> None:
        statement = sql.SQL("COPY {} ({}) FROM STDIN (FORMAT csv)").format(
            sql.Identifier(*table.split(".")), sql.SQL(", ").join(map(sql.Identifier, self.columns))
        )
        with connection.cursor().copy(statement) as copy:
            for start in range(0, len(self.data), CHUNK_BYTES):
                copy.write(self.data[start : start + CHUNK_BYTES])


def write_rows(connection: Connection, table: str, rows: "pa.Table | pd.DataFrame") -> None:
    """Append rows to `schema.table` by column name. Geometry goes as hex EWKB; a frame's NaN becomes NULL."""
    if not isinstance(rows, pa.Table):
        rows = pa.Table.from_pandas(rows, preserve_index=False)
    EncodedRows(rows).copy_to(connection, table)


def read_arrow(connection: Connection, query: str, parameters: Parameters = None) -> pa.Table:
    """A SELECT's rows, typed as the server types them. Other types, geometry included, come as text."""
    cursor = ClientCursor(connection)
    bound = cursor.mogrify(query.encode(), parameters).strip().rstrip(";")
    columns = cursor.execute(f"SELECT * FROM ({bound}\n) AS query LIMIT 0".encode()).description or []
    schema = pa.schema(
        (column.name, ARROW_TYPES.get(column.type_display.partition("(")[0], pa.string()))
        for column in columns
    )
    data = io.BytesIO()
    with cursor.copy(f"COPY ({bound}\n) TO STDOUT (FORMAT csv)".encode()) as copy:
        data.writelines(copy)
    if not data.tell():
        return schema.empty_table()
    return pyarrow.csv.read_csv(
        pa.BufferReader(data.getbuffer()),
        pyarrow.csv.ReadOptions(column_names=schema.names, block_size=1 << 25),
        pyarrow.csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(
            column_types=schema,
            null_values=[""],
            true_values=["t"],
            false_values=["f"],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    )


def read_frame(connection: Connection, query: str, parameters: Parameters = None) -> "pd.DataFrame":
    frame: pd.DataFrame = read_arrow(connection, query, parameters).to_pandas(date_as_object=False)
    return frame

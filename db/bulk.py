"""Moving whole tables between PostgreSQL and Arrow with COPY."""

import re
import selectors
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import pyarrow as pa
import pyarrow.csv
from psycopg import ClientCursor, Column, errors, pq, sql

from conflictgis.db.connection import Connection
from conflictgis.db.query import Parameters
from conflictgis.errors import UsageError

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


def copy_in(
    connection: Connection,
    table: str,
    columns: Sequence[str],
    form: Literal["csv", "binary"],
    *parts: bytes | memoryview,
) -> None:
    """Send rows that are already encoded to `schema.table`."""
    statement = sql.SQL("COPY {} ({}) FROM STDIN (FORMAT {})").format(
        sql.Identifier(*table.split(".")), sql.SQL(", ").join(map(sql.Identifier, columns)), sql.SQL(form)
    )
    with connection.cursor().copy(statement) as copy:
        for part in parts:
            for start in range(0, len(part), CHUNK_BYTES):
                copy.write(part[start : start + CHUNK_BYTES])


def write_rows(connection: Connection, table: str, rows: pa.Table | pd.DataFrame) -> None:
    """Append rows to `schema.table` by column name. Geometry goes as hex EWKB; a frame's NaN becomes NULL."""
    if not isinstance(rows, pa.Table):
        rows = pa.Table.from_pandas(rows, preserve_index=False)
    sink = pa.BufferOutputStream()
    pyarrow.csv.write_csv(rows, sink, pyarrow.csv.WriteOptions(include_header=False))
    copy_in(connection, table, rows.column_names, "csv", memoryview(sink.getvalue()).cast("B"))


def bind(connection: Connection, query: str, parameters: Parameters = None) -> str:
    """The query with its parameters written in, since COPY takes none, and without a closing semicolon."""
    bound = ClientCursor(connection).mogrify(query.encode(), parameters)
    return re.sub(r";(\s*--[^\n']*)*\s*\Z", "", bound).strip()


def describe(connection: Connection, query: str, parameters: Parameters = None) -> list[Column]:
    probe = f"SELECT * FROM ({bind(connection, query, parameters)}\n) AS query LIMIT 0"
    # Binary mode takes a single statement, so the query cannot carry a second one along.
    return connection.execute(probe.encode(), binary=True, prepare=False).description or []


def _copy_out(connection: Connection, statement: str) -> tuple[bytearray, int]:
    """The rows, and the size of the longest.

    libpq hands over one row per call, and psycopg's own loop around that costs several times as much.
    """
    data, longest, pgconn = bytearray(), 0, connection.pgconn
    next_row = pgconn.get_copy_data
    with connection.cursor().copy(statement.encode()), selectors.DefaultSelector() as socket:
        socket.register(pgconn.socket, selectors.EVENT_READ)
        while True:
            size, row = next_row(1)
            if size > 0:
                data += row
                if size > longest:
                    longest = size
            elif size < 0:
                break
            else:
                socket.select()
                pgconn.consume_input()
    for result in list(iter(pgconn.get_result, None)):
        if result.status != pq.ExecStatus.COMMAND_OK:
            raise errors.error_from_result(result)
    return data, longest


def read_arrow(
    connection: Connection, query: str, parameters: Parameters = None, schema: pa.Schema | None = None
) -> pa.Table:
    """A SELECT's rows, typed by `schema` or as the server types them. Other types, geometry too, come as text."""
    schema = schema or pa.schema(
        (column.name, ARROW_TYPES.get(column.type_display.partition("(")[0], pa.string()))
        for column in describe(connection, query, parameters)
    )
    if not (connection.info.parameter_status("DateStyle") or "").startswith("ISO"):
        connection.execute("SET DateStyle = ISO")
    data, longest_row = _copy_out(
        connection, f"COPY ({bind(connection, query, parameters)}\n) TO STDOUT (FORMAT csv)"
    )
    if not data:
        return schema.empty_table()
    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=schema.names, block_size=max(1 << 25, longest_row + 1)),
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
    except pa.ArrowInvalid as error:
        if not (found := re.search(r"column #(\d+).*invalid value ('.*')", str(error))):
            raise
        name = schema.names[int(found[1])]
        raise UsageError(
            f"The column {name} has the value {found[2]}, which only PostgreSQL can hold. "
            f"Use nullif({name}, {found[2]}), or {name}::text."
        ) from None


def read_frame(connection: Connection, query: str, parameters: Parameters = None) -> pd.DataFrame:
    frame: pd.DataFrame = read_arrow(connection, query, parameters).to_pandas(date_as_object=False)
    return frame

"""Rows as a DataFrame, and a DataFrame as a table."""

from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import shapely
from psycopg import sql

from conflictgis.db.bulk import write_rows
from conflictgis.db.connection import Connection
from conflictgis.db.query import Parameters
from conflictgis.db.query_result import as_query, read_result
from conflictgis.errors import UsageError


def read_frame(connection: Connection, table_or_query: str, parameters: Parameters) -> pd.DataFrame:
    result = read_result(connection, as_query(connection, table_or_query), parameters)
    rows = result.rows
    frame: pd.DataFrame = rows.to_pandas(date_as_object=False)
    for name in rows.column_names:
        if pa.types.is_boolean(rows[name].type) and rows[name].null_count:
            frame[name] = rows[name].to_pandas(types_mapper={pa.bool_(): pd.BooleanDtype()}.get)
    if result.shapes:
        import geopandas

        for name, shapes in result.shapes.items():
            frame[name] = geopandas.GeoSeries(shapes.geometries, crs=shapes.crs)
        frame = geopandas.GeoDataFrame(frame, geometry=next(iter(result.shapes)))
    return frame


def upload_frame(connection: Connection, frame: pd.DataFrame, name: str) -> None:
    if "." in name or not frame.columns.is_unique:
        raise UsageError("Give the table a name without a dot, and each column a name of its own.")
    columns = {str(label): _as_column(values) for label, values in frame.items()}
    layout = sql.SQL(", ").join(
        sql.Identifier(label) + sql.SQL(" ") + kind for label, (_, kind) in columns.items()
    )
    table = sql.Identifier("pg_temp", name)
    with connection.transaction():
        connection.execute(sql.SQL("DROP TABLE IF EXISTS {0}; CREATE TABLE {0} ({1})").format(table, layout))
        write_rows(
            connection,
            f"pg_temp.{name}",
            pa.table({k: values for k, (values, _) in columns.items()}),
        )
        connection.execute(sql.SQL("ANALYZE {}").format(table))


def _as_column(values: "pd.Series[Any]") -> tuple[pa.Array, sql.SQL]:
    if values.dtype.name == "geometry":
        shapes = values.to_crs(4326) if values.crs else values
        return pa.array(
            shapely.to_wkb(shapely.set_srid(shapes.to_numpy(), 4326), hex=True, include_srid=True),
            pa.string(),
        ), sql.SQL("geometry")
    try:
        array = pa.array(values, from_pandas=True)
    except pa.ArrowInvalid, pa.ArrowTypeError:
        raise UsageError(
            f"The column {values.name} mixes types. Convert it to one, as with astype(str)."
        ) from None
    if pa.types.is_dictionary(array.type):
        array = array.cast(array.type.value_type)
    if pa.types.is_timestamp(array.type):
        if array.type.tz:
            return array, sql.SQL("timestamptz")
        # pandas keeps dates as midnights.
        if pc.any(pc.not_equal(array, pc.floor_temporal(array, unit="day"))).as_py():
            return array, sql.SQL("timestamp")
        array = array.cast(pa.date32())
    if pa.types.is_integer(array.type):
        # The functions take integer, which bigint does not become without a cast.
        return array, sql.SQL("bigint" if (pc.max(pc.abs(array)).as_py() or 0) >= 2**31 else "integer")
    for is_kind, kind in [
        (pa.types.is_date, sql.SQL("date")),
        (pa.types.is_floating, sql.SQL("float8")),
        (pa.types.is_boolean, sql.SQL("boolean")),
    ]:
        if is_kind(array.type):
            return array, kind
    return array.cast(pa.string()), sql.SQL("text")

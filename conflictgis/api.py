"""The Python API: queries as DataFrames, a user's frame as a table, exports and ORM sessions."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import shapely
from psycopg import sql

from conflictgis import export as exports
from conflictgis.db.bulk import write_rows
from conflictgis.db.connection import Connection, connect
from conflictgis.db.query import Parameters
from conflictgis.db.query_result import as_query, read_result
from conflictgis.errors import UsageError
from conflictgis.export.citations import data_citations

if TYPE_CHECKING:
    from sqlalchemy.orm import Session


class Database:
    """An open connection. `connection` is the psycopg one beneath, in autocommit mode."""

    def __init__(self, url: str | None = None) -> None:
        self._url = url
        self.connection: Connection = connect(url)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self.connection.close()

    def query(self, table_or_query: str, parameters: Parameters = None) -> pd.DataFrame:
        """A table's or a SELECT's rows; a GeoDataFrame if they have geometry. Parameters fill %s or %(name)s."""
        result = read_result(self.connection, as_query(self.connection, table_or_query), parameters)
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

    def call(self, function: str, *arguments: object, **named: object) -> pd.DataFrame:
        """The rows of a function in the schema `conflict`, such as `call("panel", "ged", unit="country")`."""
        given = [
            *map(_literal, arguments),
            *(
                sql.SQL("{} => {}").format(sql.Identifier(name), _literal(value))
                for name, value in named.items()
            ),
        ]
        query = sql.SQL("SELECT * FROM conflict.{}({})").format(
            sql.Identifier(function), sql.SQL(", ").join(given)
        )
        return self.query(query.as_string(self.connection))

    def upload(self, frame: pd.DataFrame, name: str) -> None:
        """Make `frame` a temporary table for queries to join, until the connection closes. Its index is left out."""
        if "." in name or not frame.columns.is_unique:
            raise UsageError("Give the table a name without a dot, and each column a name of its own.")
        columns = {str(label): _as_column(values) for label, values in frame.items()}
        layout = sql.SQL(", ").join(
            sql.Identifier(label) + sql.SQL(" ") + kind for label, (_, kind) in columns.items()
        )
        table = sql.Identifier("pg_temp", name)
        with self.connection.transaction():
            self.connection.execute(
                sql.SQL("DROP TABLE IF EXISTS {0}; CREATE TABLE {0} ({1})").format(table, layout)
            )
            write_rows(
                self.connection,
                f"pg_temp.{name}",
                pa.table({k: values for k, (values, _) in columns.items()}),
            )
            self.connection.execute(sql.SQL("ANALYZE {}").format(table))

    def export(
        self, table_or_query: str, path: str | Path, parameters: Parameters = None, *, overwrite: bool = False
    ) -> int:
        """Write a file as `conflictgis export` does, and return the number of rows."""
        return exports.export(self.connection, table_or_query, Path(path), parameters, overwrite)

    def citations(self) -> list[str]:
        """How to cite each active release."""
        return data_citations(self.connection)

    @contextmanager
    def session(self) -> Iterator["Session"]:
        """A SQLAlchemy session for the classes in `conflictgis.models`, on a connection of its own."""
        import sqlalchemy
        from sqlalchemy.orm import Session
        from sqlalchemy.pool import StaticPool

        with connect(self._url) as connection:
            connection.autocommit = False
            engine = sqlalchemy.create_engine(
                "postgresql+psycopg://",
                creator=lambda: connection,
                poolclass=StaticPool,
                use_native_hstore=False,
            )
            with Session(engine) as session:
                yield session


def _literal(value: object) -> sql.Literal:
    """Untyped text, which the server reads as whatever type the function declares."""
    if isinstance(value, dict):
        return sql.Literal(json.dumps(value))
    if isinstance(value, Iterable) and not isinstance(value, str):
        return sql.Literal([str(item) for item in value])
    return sql.Literal(None if value is None else str(value))


def _as_column(values: "pd.Series[Any]") -> tuple[pa.Array, sql.SQL]:
    if values.dtype.name == "geometry":
        shapes = values.to_crs(4326) if values.crs else values
        return pa.array(
            shapely.to_wkb(shapely.set_srid(shapes.to_numpy(), 4326), hex=True, include_srid=True),
            pa.string(),
        ), sql.SQL("geometry")
    try:
        array = pa.array(values, from_pandas=True)
    except (pa.ArrowInvalid, pa.ArrowTypeError):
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

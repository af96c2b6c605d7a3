"""The connection, and queries on it. The other topics build on these."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Self

from psycopg import sql

from conflictgis.db.connection import Connection, connect
from conflictgis.db.query import Parameters
from conflictgis.selection import as_json

if TYPE_CHECKING:
    import pandas as pd
    from sqlalchemy.orm import Session


class Queries:
    def __init__(self, url: str | None = None) -> None:
        self._url = url
        self.connection: Connection = connect(url)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self.connection.close()

    def query(self, table_or_query: str, parameters: Parameters = None) -> "pd.DataFrame":
        """A table's or a SELECT's rows; a GeoDataFrame if they have geometry. Parameters fill %s or %(name)s."""
        from conflictgis.api.frames import read_frame

        return read_frame(self.connection, table_or_query, parameters)

    def call(self, function: str, *arguments: object, **named: object) -> "pd.DataFrame":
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

    def upload(self, frame: "pd.DataFrame", name: str) -> None:
        """Make `frame` a temporary table for queries to join, until the connection closes. Its index is left out."""
        from conflictgis.api.frames import upload_frame

        upload_frame(self.connection, frame, name)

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
    if isinstance(value, Mapping):
        return sql.Literal(json.dumps(as_json(value)))
    if isinstance(value, Iterable) and not isinstance(value, str):
        return sql.Literal([str(item) for item in value])
    return sql.Literal(None if value is None else str(value))

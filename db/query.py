"""The type of a connection, and small helpers for queries."""

from collections.abc import Mapping, Sequence
from typing import Any

import psycopg
from psycopg.abc import QueryNoTemplate

type Connection = psycopg.Connection[tuple[Any, ...]]
type Parameters = Sequence[Any] | Mapping[str, Any] | None


def scalar(connection: Connection, query: QueryNoTemplate, parameters: Parameters = None) -> Any:
    """The first value of the first row, or None if there is no row."""
    row = connection.execute(query, parameters).fetchone()
    return row[0] if row else None

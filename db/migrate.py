"""Running Alembic inside a psycopg transaction."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from typing import Any

import sqlalchemy
from alembic import command
from alembic.config import Config
from sqlalchemy.pool import StaticPool

from conflictgis.db.query import Connection


def _is_ours(name: str | None, kind: str, parents: Any) -> bool:
    if kind == "schema":
        return name in ("conflict", "conflict_store")
    # Each source's partition of `location` is made by its first load.
    return not (
        kind == "table" and parents["schema_name"] == "conflict_store" and "location_of_" in str(name)
    )


CONTEXT_OPTIONS: dict[str, Any] = {
    "version_table_schema": "conflict_store",
    "include_schemas": True,
    "include_name": _is_ours,
    # Comments live in the SQL files.
    "autogenerate_plugins": ["alembic.autogenerate.*", "~alembic.autogenerate.comments"],
}


@contextmanager
def sqlalchemy_connection(connection: Connection) -> Iterator[sqlalchemy.Connection]:
    """The same session as SQLAlchemy sees it, in one transaction that commits at the end of the block."""
    engine = sqlalchemy.create_engine(
        "postgresql+psycopg://", creator=lambda: connection, poolclass=StaticPool, use_native_hstore=False
    )
    connection.autocommit = False
    try:
        with engine.begin() as wrapped:
            yield wrapped
    except sqlalchemy.exc.DBAPIError as error:
        raise error.orig or error from None
    finally:
        if not connection.closed:
            connection.autocommit = True


def upgrade_tables(connection: sqlalchemy.Connection, revision: str = "head") -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(files("conflictgis.migrations")).replace("%", "%%"))
    command.upgrade(config, revision)

"""Alembic's entry point. The product passes a connection; the `alembic` command uses CONFLICTGIS_DB."""

from typing import Any

from alembic import context
from sqlalchemy import Connection

from conflictgis.db.connection import connect_bare
from conflictgis.db.migrate import CONTEXT_OPTIONS, sqlalchemy_connection


def run(connection: Connection, **options: Any) -> None:
    context.configure(connection, **CONTEXT_OPTIONS, **options)
    context.run_migrations()


if "connection" in context.config.attributes:
    run(context.config.attributes["connection"])
else:
    from geoalchemy2.alembic_helpers import render_item

    from conflictgis.db.tables import metadata

    with connect_bare() as bare, sqlalchemy_connection(bare) as wrapped:
        run(wrapped, target_metadata=metadata, render_item=render_item)

"""Keeping a database's schema at this program's version: Alembic for tables, then the SQL files."""

import hashlib
from importlib.resources import files

import psycopg

from conflictgis.db.connection import Connection
from conflictgis.errors import UsageError

UPGRADE_LOCK = 0x636F6E66_01


def revisions() -> list[str]:
    names = (entry.name for entry in files("conflictgis.migrations.versions").iterdir())
    return sorted(name[:4] for name in names if name[:4].isdigit())


def sql_files() -> list[str]:
    entries = sorted(files("conflictgis.db").joinpath("sql").iterdir(), key=lambda entry: entry.name)
    return [entry.read_text("utf-8") for entry in entries if entry.name.endswith(".sql")]


def expected_stamp() -> str:
    """Names the tables' revision and the SQL, so that checking a database needs no Alembic."""
    return f"conflictgis {revisions()[-1]} {hashlib.sha256(''.join(sql_files()).encode()).hexdigest()[:16]}"


def stored_stamp(connection: Connection) -> str | None:
    query = "SELECT obj_description(oid, 'pg_namespace') FROM pg_namespace WHERE nspname = 'conflict_store'"
    row = connection.execute(query).fetchone()
    return row[0] if row else None


def ensure_current(connection: Connection) -> None:
    if stored_stamp(connection) != expected_stamp():
        upgrade(connection)
    _put_postgis_on_path(connection)


def upgrade(connection: Connection) -> None:
    """Create or upgrade everything in one transaction."""
    from conflictgis.db.migrate import sqlalchemy_connection, upgrade_tables

    with sqlalchemy_connection(connection) as wrapped:
        connection.execute("SELECT pg_advisory_xact_lock(%s)", [UPGRADE_LOCK])
        stamp = stored_stamp(connection)
        if stamp == expected_stamp():
            return
        if stamp and stamp.split()[1] > revisions()[-1]:
            raise UsageError("This database was made by a newer conflictgis. Upgrade the program.")
        _require_postgis(connection)
        # Functions keep this path, so they find PostGIS wherever it is and whatever the caller's path.
        connection.execute(
            "SELECT set_config('search_path', extnamespace::regnamespace || ', pg_temp', true) "
            "FROM pg_extension WHERE extname = 'postgis'"
        )
        connection.execute("CREATE SCHEMA IF NOT EXISTS conflict; CREATE SCHEMA IF NOT EXISTS conflict_store")
        upgrade_tables(wrapped)
        for script in sql_files():
            connection.execute(script.encode())
        connection.execute(psycopg.sql.SQL("COMMENT ON SCHEMA conflict_store IS {}").format(expected_stamp()))


def _require_postgis(connection: Connection) -> None:
    if connection.info.server_version < 150000:
        raise UsageError("This server is older than PostgreSQL 15. Use a newer one, or leave out --db.")
    try:
        connection.execute("CREATE EXTENSION IF NOT EXISTS postgis")
    except psycopg.Error as error:
        raise UsageError(
            f"PostGIS is missing from this database ({error.diag.message_primary}). "
            "Have a superuser run CREATE EXTENSION postgis in it."
        ) from None


def _put_postgis_on_path(connection: Connection) -> None:
    connection.execute("""
        SELECT set_config('search_path', concat_ws(', ', nullif(current_setting('search_path'), ''), name), false)
        FROM (SELECT extnamespace::regnamespace AS name FROM pg_extension WHERE extname = 'postgis') AS postgis
    """)

"""Keeping a load from deleting or blanking users' rows through their foreign keys."""

import psycopg

from conflictgis.db.connection import Connection
from conflictgis.db.query import Parameters

# Counted by the server, so this works on tables that the loader may not read.
_CHANGED_ROWS = """
    SELECT conrelid::regclass::text,
           pg_stat_get_xact_tuples_deleted(conrelid) + pg_stat_get_xact_tuples_updated(conrelid)
    FROM pg_constraint
    WHERE confrelid = %s::regclass AND connamespace <> 'conflict_store'::regnamespace
      AND conrelid <> 'conflict.zone_area'::regclass
"""


def table_that_refers(
    connection: Connection, table: str, condition: str, parameters: Parameters
) -> str | None:
    """A user's table with a row that refers to one of these rows, found by deleting them and undoing it."""
    before: dict[str, int] = dict(connection.execute(_CHANGED_ROWS, [table]).fetchall())
    if not before:
        return None
    try:
        with connection.transaction(force_rollback=True):
            connection.execute("SET CONSTRAINTS ALL IMMEDIATE")
            connection.execute(f"DELETE FROM {table} WHERE {condition}".encode(), parameters)
            after = connection.execute(_CHANGED_ROWS, [table]).fetchall()
    except psycopg.IntegrityError as error:
        return f"{error.diag.schema_name}.{error.diag.table_name}"
    return next((name for name, n_changed in after if n_changed > before[name]), None)

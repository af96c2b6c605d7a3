"""Replacing our views and functions around the migrations, while whatever users built on them stays.

PostgreSQL binds a view to the very function that it calls, and a function with more arguments is another one.
So the old function leaves the public schema, and its callers are pointed at the new one. A caller that cannot be
redefined, such as a materialized view with its rows, keeps the old one, which then only passes the call on.
"""

from collections.abc import Callable

from conflictgis.db.query import Connection
from conflictgis.db.upgrading import hollow, retired, signatures
from conflictgis.db.upgrading.grants import Grants


def redefine(connection: Connection, migrate: Callable[[], None], scripts: list[str]) -> list[str]:
    """Migrate the tables and apply the SQL files, within the caller's transaction. Returns notes for the user."""
    grants = Grants(connection)
    emptied = hollow.empty_public_definitions(connection)
    retired.retire_internals(connection)
    retired.drop_unused(connection)
    migrate()
    for function in signatures.outdated_functions(connection, scripts):
        retired.retire(connection, function)
    for script in scripts:
        connection.execute(script.encode())
    hollow.refill(connection, emptied)
    retired.repoint_callers(connection)
    retired.drop_unused(connection)
    retired.forward_calls(connection)
    grants.carry_over()
    return retired.notes(connection)

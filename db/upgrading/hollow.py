"""Emptying the public views and functions while tables migrate, since PostgreSQL alters nothing that they name."""

from typing import NamedTuple

import psycopg

from conflictgis.db.query import Connection, scalar
from conflictgis.db.upgrading.catalogue import PUBLIC, Definition, definitions, statement_of
from conflictgis.errors import UsageError

_EMPTY_VIEW = """
    SELECT format('CREATE OR REPLACE VIEW %%s AS SELECT %%s', attrelid::regclass, string_agg(
        format('NULL::%%s %%s AS %%I', format_type(atttypid, atttypmod),
               'COLLATE ' || nullif(attcollation, 0)::regcollation, attname), ', ' ORDER BY attnum))
    FROM pg_attribute WHERE attrelid = %s AND attnum > 0 GROUP BY attrelid
"""
# Only a standard body (RETURN, BEGIN ATOMIC) is bound to what it names.
_EMPTY_FUNCTION = """
    SELECT format('CREATE OR REPLACE FUNCTION conflict.%%I(%%s) RETURNS %%s LANGUAGE plpgsql AS %%L',
                  proname, pg_get_function_arguments(oid), pg_get_function_result(oid),
                  'BEGIN RAISE object_not_in_prerequisite_state; END')
    FROM pg_proc AS p
    WHERE oid = %s AND prokind = 'f' AND prosqlbody IS NOT NULL AND EXISTS (
        SELECT FROM pg_depend, pg_identify_object(refclassid, refobjid, 0) AS named
        WHERE classid = 'pg_proc'::regclass AND objid = p.oid AND named.schema IN ('conflict', 'conflict_store'))
"""


class Emptied(NamedTuple):
    definition: Definition
    whole: str
    empty: str


def empty_public_definitions(connection: Connection) -> list[Emptied]:
    """Each keeps its identity, columns and grants, so that nothing built on it notices."""
    emptied = []
    for found in definitions(connection, PUBLIC):
        query = {"VIEW": _EMPTY_VIEW, "ROUTINE": _EMPTY_FUNCTION}.get(found.kind)
        if query and (emptying := scalar(connection, query, [found.oid])):
            whole = statement_of(connection, found.kind, found.oid)
            connection.execute(emptying.encode())
            emptied.append(Emptied(found, whole, statement_of(connection, found.kind, found.oid)))
    return emptied


def refill(connection: Connection, emptied: list[Emptied]) -> None:
    """Put back what the SQL files did not define anew: saved selections' layers, and users' own."""
    for found, whole, empty in emptied:
        if statement_of(connection, found.kind, found.oid) != empty:
            continue
        try:
            connection.execute(whole.encode())
        except psycopg.ProgrammingError as error:
            raise UsageError(
                f"Nothing was upgraded: {found.identity} does not work with this version "
                f"({error.diag.message_primary}). Drop it, upgrade, and create it again."
            ) from None

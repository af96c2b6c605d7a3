"""The functions, views and row types in our two schemas, as the server lists them."""

from typing import Literal, NamedTuple

from psycopg import sql

from conflictgis.db.query import Connection

PUBLIC, STORE = "conflict", "conflict_store"


class Definition(NamedTuple):
    kind: Literal["ROUTINE", "VIEW", "TYPE"]
    oid: int
    name: str
    # Its name in a statement, quoted by the server, with a function's argument types.
    identity: str
    is_used: bool

    def alter(self, connection: Connection, action: Literal["RENAME TO", "SET SCHEMA"], name: str) -> None:
        statement = f"ALTER {self.kind} {self.identity} {action} {sql.Identifier(name).as_string()}"
        connection.execute(statement.encode())


_DEFINITIONS = """
    SELECT 'ROUTINE', oid, proname, oid::regprocedure::text,
           EXISTS (SELECT FROM pg_depend WHERE refclassid = 'pg_proc'::regclass AND refobjid = p.oid
                   AND (classid, objid) <> (refclassid, refobjid))
    FROM pg_proc AS p WHERE pronamespace = to_regnamespace(%(schema)s) AND pg_has_role(proowner, 'USAGE')
    UNION ALL
    SELECT CASE relkind WHEN 'v' THEN 'VIEW' ELSE 'TYPE' END, c.oid, relname, c.oid::regclass::text,
           EXISTS (SELECT FROM pg_depend
                   WHERE refobjid IN (c.oid, t.oid, t.typarray) AND deptype = 'n'
                     AND refclassid IN ('pg_class'::regclass, 'pg_type'::regclass)
                     AND objid NOT IN (SELECT oid FROM pg_rewrite WHERE ev_class = c.oid))
    FROM pg_class AS c JOIN pg_type AS t ON t.oid = reltype
    WHERE relnamespace = to_regnamespace(%(schema)s) AND relkind IN ('v', 'c') AND pg_has_role(relowner, 'USAGE')
    ORDER BY 2
"""
_VIEW_STATEMENT = """
    SELECT format('CREATE OR REPLACE VIEW %%s %%s AS %%s', oid::regclass,
                  'WITH (' || array_to_string(reloptions, ', ') || ')', pg_get_viewdef(oid))
    FROM pg_class WHERE oid = %s
"""


def definitions(connection: Connection, schema: str) -> list[Definition]:
    """Those that this role may change, oldest first."""
    return [Definition(*row) for row in connection.execute(_DEFINITIONS, {"schema": schema})]


def statement_of(connection: Connection, kind: str, oid: int) -> str:
    """The CREATE OR REPLACE that defines a view or a function as it is now."""
    [(statement,)] = connection.execute(
        _VIEW_STATEMENT if kind == "VIEW" else "SELECT pg_get_functiondef(%s::oid)", [oid]
    )
    return str(statement)

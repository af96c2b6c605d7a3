"""Definitions that an upgrade replaces. They wait in conflict_store, renamed, until nothing uses them.

The public function NAME becomes former_N_NAME, and the internal NAME becomes retired_N_NAME.
"""

import re
from contextlib import suppress
from typing import NamedTuple

import psycopg

from conflictgis.db.query import Connection, scalar
from conflictgis.db.upgrading.catalogue import PUBLIC, STORE, Definition, definitions, statement_of
from conflictgis.db.upgrading.signatures import public_functions, signature_of

_NAME = r"(former|retired)_(\d+)_(\w+)"
_OUR_TRIGGERS = """
    SELECT format('DROP TRIGGER %I ON %s', tgname, tgrelid::regclass)
    FROM pg_trigger JOIN pg_proc AS p ON p.oid = tgfoid JOIN pg_class AS c ON c.oid = tgrelid
    WHERE pronamespace = 'conflict_store'::regnamespace AND tgparentid = 0
      AND relnamespace IN ('conflict'::regnamespace, 'conflict_store'::regnamespace)
"""
_CALLERS = """
    SELECT 'VIEW', c.oid FROM pg_depend
    JOIN pg_rewrite AS r ON classid = 'pg_rewrite'::regclass AND r.oid = objid
    JOIN pg_class AS c ON c.oid = ev_class AND relkind = 'v'
    WHERE refobjid = ANY (%(oids)s::oid[]) AND c.oid <> ALL (%(oids)s::oid[]) AND pg_has_role(relowner, 'USAGE')
    UNION
    SELECT 'ROUTINE', p.oid FROM pg_depend
    JOIN pg_proc AS p ON classid = 'pg_proc'::regclass AND p.oid = objid AND prokind <> 'a'
    WHERE refobjid = ANY (%(oids)s::oid[]) AND p.oid <> ALL (%(oids)s::oid[]) AND pg_has_role(proowner, 'USAGE')
"""
_USERS = """
    SELECT DISTINCT coalesce(r.ev_class::regclass::text, pg_describe_object(classid, objid, 0))
    FROM pg_depend LEFT JOIN pg_rewrite AS r ON classid = 'pg_rewrite'::regclass AND r.oid = objid
    WHERE refobjid = ANY (%(oids)s::oid[]) AND deptype = 'n' AND coalesce(r.ev_class, objid) <> ALL (%(oids)s::oid[])
    ORDER BY 1
"""
_MANNER = """
    SELECT CASE provolatile WHEN 'i' THEN 'IMMUTABLE' WHEN 's' THEN 'STABLE' ELSE 'VOLATILE' END
        || CASE proparallel WHEN 's' THEN ' PARALLEL SAFE' WHEN 'r' THEN ' PARALLEL RESTRICTED' ELSE '' END
    FROM pg_proc WHERE oid = %s AND prokind = 'f'
"""


class Retired(NamedTuple):
    definition: Definition
    was_public: bool
    number: int
    old_name: str


def _retired(connection: Connection) -> list[Retired]:
    return [
        Retired(found, name[1] == "former", int(name[2]), name[3])
        for found in definitions(connection, STORE)
        if (name := re.fullmatch(_NAME, found.name))
    ]


def _next_number(connection: Connection) -> int:
    return 1 + max((found.number for found in _retired(connection)), default=0)


def retire_internals(connection: Connection) -> None:
    """The SQL files then make every internal definition anew, free to change it or to leave it out."""
    for (statement,) in connection.execute(_OUR_TRIGGERS).fetchall():
        connection.execute(statement.encode())
    number = _next_number(connection)
    # Functions first, since their identities hold the names of types.
    for found in sorted(definitions(connection, STORE), key=lambda found: found.kind):
        if not re.fullmatch(_NAME, found.name):
            found.alter(connection, "RENAME TO", f"retired_{number}_{found.name}")


def retire(connection: Connection, public_function: Definition) -> None:
    name = f"former_{_next_number(connection)}_{public_function.name}"
    public_function.alter(connection, "RENAME TO", name)
    identity = scalar(connection, "SELECT %s::oid::regprocedure::text", [public_function.oid])
    public_function._replace(identity=identity).alter(connection, "SET SCHEMA", STORE)


def drop_unused(connection: Connection) -> None:
    while unused := [found for found, *_ in _retired(connection) if not found.is_used]:
        connection.execute("; ".join(f"DROP {found.kind} {found.identity}" for found in unused).encode())


def repoint_callers(connection: Connection) -> None:
    """Redefine users' views and functions with today's names, where this role may and the columns still fit."""
    oids = [found.definition.oid for found in _retired(connection)]
    for kind, oid in connection.execute(_CALLERS, {"oids": oids}).fetchall():
        statement = re.sub(rf"\b{STORE}\.{_NAME}", _successor, statement_of(connection, kind, oid))
        with suppress(psycopg.ProgrammingError, psycopg.NotSupportedError), connection.transaction():
            connection.execute(statement.encode())


def _successor(name: re.Match[str]) -> str:
    return f"{PUBLIC if name[1] == 'former' else STORE}.{name[3]}"


def forward_calls(connection: Connection) -> None:
    """Make each former public function that is still in use a call of today's, with today's defaults."""
    successors = {function.name: function.oid for function in public_functions(connection)}
    for former, was_public, _, name in _retired(connection):
        if not (was_public and (manner := scalar(connection, _MANNER, [successors[name]]))):
            continue
        old, new = signature_of(connection, former.oid), signature_of(connection, successors[name])
        declared = [
            f"{argument.name} {argument.type}"
            + (f" DEFAULT {new.defaults[argument]}" if argument in old.defaults else "")
            for argument in old.arguments
        ]
        passed = [f"{argument.name} => ${number}" for number, argument in enumerate(old.arguments, 1)]
        select = "SELECT * FROM" if str(old.result).startswith(("SETOF", "TABLE")) else "SELECT"
        connection.execute(
            f"""CREATE OR REPLACE FUNCTION {STORE}.{former.name}({", ".join(declared)}) RETURNS {old.result}
                LANGUAGE sql {manner} AS '{select} {PUBLIC}.{name}({", ".join(passed)})'""".encode()
        )


def notes(connection: Connection) -> list[str]:
    oids = [found.definition.oid for found in _retired(connection) if not found.was_public]
    return [
        f"{user} is built on an internal part that this version replaces, and keeps the old one. "
        "Create it again, from the schema conflict."
        for (user,) in connection.execute(_USERS, {"oids": oids})
    ]

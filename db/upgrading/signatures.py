"""Which public functions the SQL files give other arguments, and how an old call maps to the new one."""

from typing import NamedTuple

from conflictgis.db.query import Connection
from conflictgis.db.upgrading.catalogue import PUBLIC, Definition, definitions
from conflictgis.errors import UsageError


class Argument(NamedTuple):
    name: str
    type: str


class Signature(NamedTuple):
    arguments: list[Argument]
    result: str | None
    defaults: dict[Argument, str]


def signature_of(connection: Connection, oid: int) -> Signature:
    rows = connection.execute(
        """
        SELECT pg_get_function_result(p.oid), quote_ident(name), format_type(type, NULL),
               pg_get_function_arg_default(p.oid, n::integer)
        FROM pg_proc AS p
        LEFT JOIN LATERAL unnest(proargtypes::oid[], proargnames) WITH ORDINALITY AS a (type, name, n)
          ON type IS NOT NULL
        WHERE p.oid = %s ORDER BY n
        """,
        [oid],
    ).fetchall()
    defaults = {Argument(name, type_name): default for _, name, type_name, default in rows if default}
    return Signature([Argument(*row[1:3]) for row in rows if row[2]], rows[0][0], defaults)


def public_functions(connection: Connection) -> list[Definition]:
    return [found for found in definitions(connection, PUBLIC) if found.kind == "ROUTINE"]


def outdated_functions(connection: Connection, scripts: list[str]) -> list[Definition]:
    """Those that CREATE OR REPLACE would overload instead of replacing."""
    present = public_functions(connection)
    coming = _rehearse(connection, present, scripts) if present else {}
    outdated = []
    for function in present:
        old, new = signature_of(connection, function.oid), coming.get(function.name)
        if new is None or (old.arguments, old.result) == (new.arguments, new.result):
            continue
        if not set(old.arguments) <= set(new.arguments):
            raise UsageError(
                f"Nothing was upgraded: {function.identity} has the name of one of this version's functions, "
                "with other arguments. Rename it, or move it to another schema."
            )
        outdated.append(function)
    return outdated


def _rehearse(connection: Connection, present: list[Definition], scripts: list[str]) -> dict[str, Signature]:
    """The functions that the files define, found by running them with today's out of the way and undoing it."""
    with connection.transaction(force_rollback=True):
        for function in present:
            function.alter(connection, "RENAME TO", f"rehearsal_{function.oid}")
        for script in scripts:
            connection.execute(script.encode())
        return {found.name: signature_of(connection, found.oid) for found in public_functions(connection)}

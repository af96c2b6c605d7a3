"""Trying a backup out in a scratch database on the same server."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from psycopg import sql

from conflictgis.db.administrator import administrator, url_of
from conflictgis.db.backup import contents, restoring
from conflictgis.db.backup.archive import Archive
from conflictgis.db.connection import connect_bare
from conflictgis.db.query import Connection, scalar
from conflictgis.errors import UsageError

_AUTHORS = """
    SELECT string_agg(DISTINCT rolname, ', ') FROM pg_proc AS p JOIN pg_roles AS r ON r.oid = proowner
    WHERE NOT rolsuper AND NOT pg_has_role(proowner, %s::name, 'MEMBER')
      AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = ('pg_proc'::regclass, p.oid, 'e'))
      AND pronamespace::regnamespace::text !~ '^(pg_|information_schema$)'
"""


def other_authors(admin: Connection, owner: str) -> str | None:
    """Lesser roles with functions of their own, which a check would run with the owner's rights."""
    names: str | None = scalar(admin, _AUTHORS, [owner])
    return names


def differences(connection: Connection, archive: Archive, expected: dict[str, str]) -> list[str]:
    """Between what a restore gives and what the database held when it was saved. Raises NoRightError."""
    try:
        with _scratch_database(connection) as name:
            with connect_bare(url_of(connection, name)) as scratch:
                failures = restoring.fill(scratch, archive).failures
            with administrator(connection, name) as admin, admin.transaction():
                contents.standardise_text(admin)
                found = contents.describe(admin)
    except restoring.NoRightError:
        raise
    except UsageError as error:
        return [str(error)]
    return failures + [
        f"{name} {'came back changed' if name in found else 'did not come back'}"
        for name, value in sorted(expected.items())
        if found.get(name) != value
    ]


@contextmanager
def _scratch_database(connection: Connection) -> Iterator[str]:
    name, role = f"conflictgis_check_{secrets.token_hex(4)}", connection.info.user
    with administrator(connection) as admin:
        try:
            admin.execute(
                sql.SQL("CREATE DATABASE {} OWNER {}").format(sql.Identifier(name), sql.Identifier(role))
            )
        except psycopg.errors.InsufficientPrivilege:
            raise restoring.NoRightError(f'Have a superuser run: ALTER ROLE "{role}" CREATEDB') from None
        try:
            yield name
        finally:
            force = " WITH (FORCE)" if admin.info.parameter_status("is_superuser") == "on" else ""
            admin.execute(f"DROP DATABASE {name}{force}".encode())

"""Filling an unused database from a backup."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import psycopg
from psycopg import sql

from conflictgis.db import client_tools, jobs, schema
from conflictgis.db.administrator import administrator
from conflictgis.db.backup import contents
from conflictgis.db.backup.access import Access, is_grant
from conflictgis.db.backup.archive import Archive
from conflictgis.db.backup.replay import Replay
from conflictgis.db.query import Connection, scalar
from conflictgis.db.styles.install import remove_styles
from conflictgis.errors import UsageError

# These belong to whoever set up the database, and the new database has its own.
_NOT_RESTORED = re.compile(
    r"(ENCODING|STDSTRINGS|SEARCHPATH|DATABASE|DATABASE PROPERTIES|EXTENSION) - |SCHEMA - public |ACL pg_catalog "
    r"|(COMMENT|ACL) - (EXTENSION|DATABASE) |COMMENT - SCHEMA public "
)
_REFRESH = "MATERIALIZED VIEW DATA "
_OBJECTS_OF_USERS = """
    SELECT count(*) FROM (
        SELECT relnamespace FROM pg_attribute JOIN pg_class ON oid = attrelid WHERE NOT attisdropped
        UNION ALL SELECT pronamespace FROM pg_proc
        UNION ALL SELECT connamespace FROM pg_constraint
    ) AS object (namespace) JOIN pg_namespace ON oid = namespace
    WHERE nspname NOT IN ('conflict', 'conflict_store', 'pg_toast')
"""


class NoRightError(UsageError):
    """The server does not let this role set up the database that a restore needs."""


class Outcome(NamedTuple):
    notes: list[str]
    # Users' objects that could not be made again.
    failures: list[str]


def restore(connection: Connection, path: Path) -> Outcome:
    """Fill a database that has no data yet, in one transaction, and bring it to this version."""
    archive = Archive(path, client_tools.folder_for(connection))
    with jobs.turn(connection):
        _clear_empty_schema(connection)
        outcome = fill(connection, archive)
        schema.upgrade(connection, reapply=True)
        with jobs.job(connection, "restore", {"file": path.name}):
            connection.execute("ANALYZE")
    return outcome


def fill(connection: Connection, archive: Archive) -> Outcome:
    """Users' code runs here, in their checks, indexes and materialized views, so never as the administrator."""
    with administrator(connection) as admin:
        failures = _create_extensions(admin, archive, connection.info.user)
        schema.require_postgis(connection)
        present = scalar(connection, "SELECT array_agg('SCHEMA - ' || nspname || ' ') FROM pg_namespace")
        entries = [entry for entry in archive.entries if not _NOT_RESTORED.match(entry.text)]
        access, replay = Access(connection, archive, entries), Replay(connection, archive)
        notes = access.create_roles(admin)
        try:
            with (
                access.acting_for_others(admin),
                _adding_projections(admin, connection.info.user),
                connection.transaction(),
            ):
                contents.standardise_text(connection)
                apart = (_REFRESH, *present)
                replay.run(
                    [entry for entry in entries if not (is_grant(entry) or entry.text.startswith(apart))]
                )
                notes += access.apply(replay.query_views)
                if not archive.manifest:
                    _require_first_version(connection, archive)
                    for entry in entries:
                        if entry.text.startswith(_REFRESH):
                            replay.attempt(entry, partial(connection.execute, archive.script([entry])))
        except psycopg.Error as error:
            cause = error.diag.message_primary or error
            raise UsageError(f"The restore failed, and nothing was restored: {cause}") from None
    return Outcome(notes + replay.notes, failures + replay.failures)


def _create_extensions(admin: Connection, archive: Archive, owner: str) -> list[str]:
    """Each in the schema that it had, since the backup names it so. Returns the failures."""
    script = archive.script(
        entry for entry in archive.entries if entry.text.startswith("EXTENSION - ")
    ).decode()
    query = "SELECT extnamespace::regnamespace::text FROM pg_extension WHERE quote_ident(extname) = %s"
    failures = []
    for name, place in re.findall(r"(?m)^CREATE EXTENSION IF NOT EXISTS (\S+) WITH SCHEMA (.+);$", script):
        if scalar(admin, query, [name]) == place:
            continue
        try:
            with admin.transaction():
                if not scalar(admin, "SELECT to_regnamespace(%s)", [place]):
                    admin.execute(
                        f"CREATE SCHEMA {place} AUTHORIZATION {sql.Identifier(owner).as_string()}".encode()
                    )
                admin.execute(
                    f"DROP EXTENSION IF EXISTS {name}; CREATE EXTENSION {name} SCHEMA {place}".encode()
                )
        except psycopg.DatabaseError as error:
            if name == "postgis":
                raise NoRightError(
                    f"The backup needs PostGIS in the schema {place} ({error.diag.message_primary}). "
                    "Have a superuser create it there, or in template1 for a check."
                ) from None
            failures.append(f"EXTENSION {name} ({error.diag.message_primary})")
    return failures


@contextmanager
def _adding_projections(admin: Connection, role: str) -> Iterator[None]:
    """Lends the role the right to put back the rows that were added to spatial_ref_sys."""
    query = """SELECT oid::regclass::text FROM pg_class WHERE relname = 'spatial_ref_sys'
               AND pg_has_role(relowner, 'USAGE') AND NOT has_table_privilege(%s::name, oid, 'INSERT')"""
    table, grantee = scalar(admin, query, [role]), sql.Identifier(role).as_string()
    if table:
        admin.execute(f"GRANT INSERT ON {table} TO {grantee}".encode())
    try:
        yield
    finally:
        if table:
            admin.execute(f"REVOKE INSERT ON {table} FROM {grantee}".encode())


def _require_first_version(connection: Connection, archive: Archive) -> None:
    stamp = schema.stored_stamp(connection)
    if stamp is None or stamp.revision > "0002":
        raise archive.damaged("it lacks the end that `conflictgis db backup` writes")


def _clear_empty_schema(connection: Connection) -> None:
    """Any command creates the schema, even `db url`. It may go only while nothing is in it or built on it."""
    if schema.stored_stamp(connection) is None:
        return
    from conflictgis.db.tables import metadata

    schema.ensure_current(connection)
    is_used = scalar(
        connection,
        """SELECT EXISTS (SELECT FROM conflict.run WHERE outcome = 'succeeded' AND job NOT IN ('refresh', 'run'))
               OR EXISTS (SELECT FROM conflict.release)
               OR EXISTS (SELECT FROM pg_tables
                          WHERE schemaname = 'conflict' AND 'conflict.' || tablename <> ALL (%s))""",
        [list(metadata.tables)],
    )
    refusal = UsageError(
        "This database is already in use, and a restore never overwrites. "
        "Restore into a new one: set CONFLICTGIS_HOME to a new folder, or give --db."
    )
    if is_used:
        raise refusal
    with connection.transaction():
        remove_styles(connection)
        before = scalar(connection, _OBJECTS_OF_USERS)
        connection.execute("DROP SCHEMA conflict, conflict_store CASCADE")
        if scalar(connection, _OBJECTS_OF_USERS) != before:
            raise refusal

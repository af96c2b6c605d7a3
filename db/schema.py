"""Keeping a database's schema at this program's version: Alembic for tables, then the SQL files."""

import hashlib
import re
import sys
from functools import partial
from importlib.metadata import version
from importlib.resources import files
from typing import NamedTuple

import psycopg
from psycopg import sql

from conflictgis.db import hooks, jobs, layouts
from conflictgis.db.query import Connection, scalar
from conflictgis.errors import UsageError


class Stamp(NamedTuple):
    """Kept as the comment of conflict_store, so that checking a database needs no Alembic."""

    revision: str
    sql_hash: str
    product_version: str = "0"

    def matches(self, other: Stamp | None) -> bool:
        return other is not None and self[:2] == other[:2]

    def is_newer_than(self, other: Stamp) -> bool:
        if self.revision != other.revision:
            return self.revision > other.revision
        return not self.matches(other) and _numbers(self.product_version) > _numbers(other.product_version)


def _numbers(product_version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", product_version)[:3]]


def revisions() -> list[str]:
    names = (entry.name for entry in files("conflictgis.migrations.versions").iterdir())
    return sorted(name[:4] for name in names if name[:4].isdigit())


def sql_files() -> list[str]:
    folder = files("conflictgis.db") / "sql"
    return [(folder / name).read_text("utf-8") for name in (folder / "order.txt").read_text("utf-8").split()]


def expected_stamp() -> Stamp:
    styles = sorted(files("conflictgis.db.styles").iterdir(), key=lambda entry: entry.name)
    sources = sql_files() + [entry.read_text("utf-8") for entry in styles if entry.name.endswith(".py")]
    sql_hash = hashlib.sha256("".join([*sources, layouts.fingerprint()]).encode()).hexdigest()[:16]
    return Stamp(revisions()[-1], sql_hash, version("conflictgis"))


def stored_stamp(connection: Connection) -> Stamp | None:
    query = "SELECT obj_description(oid, 'pg_namespace') FROM pg_namespace WHERE nspname = 'conflict_store'"
    words = (scalar(connection, query) or "").split()
    return Stamp(*words[1:4]) if len(words) >= 3 and words[0] == "conflictgis" else None


def ensure_current(connection: Connection) -> None:
    if not expected_stamp().matches(stored_stamp(connection)):
        upgrade(connection)
    _put_postgis_on_path(connection)


def refuse_newer(stored: Stamp | None) -> None:
    ours = expected_stamp()
    if stored and stored.is_newer_than(ours):
        raise UsageError(
            f"This database was made by a newer conflictgis ({stored.product_version}, schema {stored.revision}) "
            f"than this one ({ours.product_version}, schema {ours.revision}). Upgrade the program."
        )


def upgrade(connection: Connection, reapply: bool = False) -> None:
    """Create or upgrade everything in one transaction. `reapply` also mends a current schema's SQL and grants."""
    refuse_newer(stored_stamp(connection))
    owner = _owner(connection)
    with jobs.turn(connection):
        stored, expected = stored_stamp(connection), expected_stamp()
        refuse_newer(stored)
        if expected.matches(stored) and not reapply:
            return
        if not expected.matches(stored):
            print(f"{'Upgrading' if stored else 'Creating'} the schema...", file=sys.stderr)
        require_postgis(connection)
        from conflictgis.db.upgrading.locking import when_free

        when_free(connection, partial(_apply, connection, owner, stored, expected))


def _apply(connection: Connection, owner: str, stored: Stamp | None, stamp: Stamp, lock_timeout: str) -> None:
    from conflictgis.db.migrate import sqlalchemy_connection, upgrade_tables
    from conflictgis.db.styles.install import install_styles
    from conflictgis.db.upgrading import redefine
    from conflictgis.db.upgrading.locking import lock_everything

    with sqlalchemy_connection(connection) as wrapped:
        connection.execute("SELECT set_config('role', %s, true)", [owner])
        lock_everything(connection, lock_timeout)
        layouts.offer(connection)
        # Functions keep this path, so they find PostGIS wherever it is and whatever the caller's path.
        connection.execute(
            "SELECT set_config('search_path', extnamespace::regnamespace || ', pg_temp', true) "
            "FROM pg_extension WHERE extname = 'postgis'"
        )
        for name in ("conflict", "conflict_store"):
            # IF NOT EXISTS would demand the right to create schemas even where they exist.
            if not scalar(connection, "SELECT to_regnamespace(%s)", [name]):
                connection.execute(sql.SQL("CREATE SCHEMA {}").format(sql.Identifier(name)))
        notes = redefine(connection, lambda: upgrade_tables(wrapped), sql_files())
        if stored:
            for hook in hooks.after_upgrade:
                hook(connection, stored.revision)
        for note in filter(None, [*notes, install_styles(connection)]):
            print(note, file=sys.stderr)
        comment = " ".join(["conflictgis", *stamp])
        connection.execute(sql.SQL("COMMENT ON SCHEMA conflict_store IS {}").format(comment))


def _owner(connection: Connection) -> str:
    """The role that must own whatever an upgrade creates, even if a superuser runs it."""
    [(owner, may_act_as_owner, may_create)] = connection.execute("""
        SELECT owner, pg_has_role(owner, 'MEMBER'),
               to_regnamespace('conflict') IS NOT NULL OR has_database_privilege(current_database(), 'CREATE')
        FROM coalesce((SELECT pg_get_userbyid(nspowner) FROM pg_namespace WHERE nspname = 'conflict'),
                      current_user) AS owner
    """)
    if not may_act_as_owner:
        raise UsageError(
            f"Only the role {owner} may upgrade this schema. Run `conflictgis db upgrade` as that role."
        )
    if not may_create:
        raise UsageError(
            f"The role {owner} may not create schemas in this database. Connect as the database's owner, "
            "or have it grant CREATE on the database."
        )
    return str(owner)


def require_postgis(connection: Connection) -> None:
    """Check the server, and install PostGIS if it is missing and this role may."""
    if connection.info.server_version < 150000:
        raise UsageError("This server is older than PostgreSQL 15. Use a newer one, or leave out --db.")
    if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
        raise UsageError(f"This database's encoding is {encoding}. Create one with ENCODING 'UTF8'.")
    try:
        connection.execute("CREATE EXTENSION IF NOT EXISTS postgis")
    except psycopg.Error as error:
        raise UsageError(
            f"PostGIS is missing from this database ({error.diag.message_primary}). "
            "Have a superuser run CREATE EXTENSION postgis in it."
        ) from None
    installed = scalar(connection, "SELECT extversion FROM pg_extension WHERE extname = 'postgis'")
    if _numbers(installed) < [3, 3]:
        raise UsageError(f"PostGIS {installed} is older than 3.3. Have a superuser upgrade it.")


def _put_postgis_on_path(connection: Connection) -> None:
    connection.execute("""
        SELECT set_config('search_path', concat_ws(', ', nullif(current_setting('search_path'), ''), name), false)
        FROM (SELECT extnamespace::regnamespace AS name FROM pg_extension WHERE extname = 'postgis') AS postgis
    """)

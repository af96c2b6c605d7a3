"""The superuser's part: roles, databases and the PostGIS extension."""

import secrets

import psycopg
from psycopg import sql

from conflictgis.db.embedded import locks
from conflictgis.db.embedded.cluster import LOADER, OWNER, READER, SUPERUSER, Cluster
from conflictgis.db.logins import limit_reader, role_exists, set_password
from conflictgis.db.query import Connection, scalar

_READER_CONNECTIONS = 40


def as_superuser(cluster: Cluster, database: str) -> Connection:
    return psycopg.connect(cluster.url(SUPERUSER, database), autocommit=True, sslmode="disable", options="")


def create(cluster: Cluster, name: str) -> None:
    """Each step can be repeated, and the database is recorded last, so an interrupted call does no harm."""
    with locks.holding(cluster.setup_lock):
        if cluster.has_database(name):
            return
        state = cluster.read_state()
        with as_superuser(cluster, "postgres") as admin:
            for role in (OWNER, LOADER, READER):
                if not role_exists(admin, role):
                    rights = sql.SQL("CREATEDB" if role == OWNER else "NOCREATEDB")
                    with admin.transaction():
                        admin.execute(sql.SQL("CREATE ROLE {} LOGIN {}").format(sql.Identifier(role), rights))
                        set_password(admin, role, state.passwords[role])
            _limit_reader(admin)
            find = "SELECT oid FROM pg_database WHERE datname = %s"
            if not admin.execute(find, [name]).rowcount:
                admin.execute(
                    sql.SQL("CREATE DATABASE {} OWNER {}").format(sql.Identifier(name), sql.Identifier(OWNER))
                )
            [(state.database_oids[name],)] = admin.execute(find, [name])
        with as_superuser(cluster, name) as admin:
            admin.execute("CREATE EXTENSION IF NOT EXISTS postgis")
        cluster.write_state(state)


def _limit_reader(admin: Connection) -> None:
    """Once, so that limits which the superuser has changed stay."""
    if scalar(admin, "SELECT rolconnlimit < 0 FROM pg_roles WHERE rolname = %s", [READER]):
        with admin.transaction():
            limit_reader(admin, READER, _READER_CONNECTIONS)
            admin.execute(f"GRANT pg_use_reserved_connections TO {OWNER}, {LOADER}")


def mend_reader(cluster: Cluster) -> None:
    with locks.holding(cluster.setup_lock), as_superuser(cluster, "postgres") as admin:
        _limit_reader(admin)
        try:
            psycopg.connect(cluster.url(READER, "postgres"), sslmode="disable", options="").close()
        except psycopg.OperationalError:
            set_password(admin, READER, cluster.read_state().passwords[READER])


def renew_passwords(cluster: Cluster) -> None:
    """The superuser's stays, so an interrupted call can be repeated."""
    state = cluster.read_state()
    with as_superuser(cluster, "postgres") as admin:
        for role in (OWNER, LOADER, READER):
            state.passwords[role] = secrets.token_hex(16)
            if role_exists(admin, role):
                set_password(admin, role, state.passwords[role])
    cluster.write_state(state)

"""The superuser's part: roles, databases and the PostGIS extension."""

import psycopg
from psycopg import sql

from conflictgis.db.embedded import locks
from conflictgis.db.embedded.cluster import LOADER, OWNER, READER, SUPERUSER, Cluster
from conflictgis.db.query import Connection


def _as_superuser(cluster: Cluster, database: str) -> Connection:
    return psycopg.connect(cluster.url(SUPERUSER, database), autocommit=True, sslmode="disable", options="")


def create(cluster: Cluster, name: str) -> None:
    """Each step can be repeated, and the database is recorded last, so an interrupted call does no harm."""
    with locks.holding(cluster.setup_lock):
        if cluster.has_database(name):
            return
        state = cluster.read_state()
        with _as_superuser(cluster, "postgres") as admin:
            for role in (OWNER, LOADER, READER):
                if not admin.execute("SELECT FROM pg_roles WHERE rolname = %s", [role]).rowcount:
                    verifier = admin.pgconn.encrypt_password(state.passwords[role].encode(), role.encode())
                    admin.execute(
                        sql.SQL("CREATE ROLE {} LOGIN {} PASSWORD {}").format(
                            sql.Identifier(role),
                            sql.SQL("CREATEDB" if role == OWNER else "NOCREATEDB"),
                            verifier.decode(),
                        )
                    )
            find = "SELECT oid FROM pg_database WHERE datname = %s"
            if not admin.execute(find, [name]).rowcount:
                admin.execute(
                    sql.SQL("CREATE DATABASE {} OWNER {}").format(sql.Identifier(name), sql.Identifier(OWNER))
                )
            [(state.database_oids[name],)] = admin.execute(find, [name])
        with _as_superuser(cluster, name) as admin:
            admin.execute("CREATE EXTENSION IF NOT EXISTS postgis")
        cluster.write_state(state)

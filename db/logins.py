"""Passwords and limits of roles."""

from contextlib import suppress

import psycopg
from psycopg import sql

from conflictgis.db.query import Connection, scalar

_READER_SETTINGS = {"idle_in_transaction_session_timeout": "10min", "temp_file_limit": "2GB"}


def role_exists(connection: Connection, name: str) -> bool:
    return bool(scalar(connection, "SELECT true FROM pg_roles WHERE rolname = %s", [name]))


def set_password(admin: Connection, role: str, password: str) -> None:
    """Hashed here, so that it reaches no log."""
    verifier = admin.pgconn.encrypt_password(password.encode(), role.encode()).decode()
    admin.execute(sql.SQL("ALTER ROLE {} PASSWORD {}").format(sql.Identifier(role), verifier))


def limit_reader(admin: Connection, role: str, n_connections: int) -> None:
    admin.execute(sql.SQL("ALTER ROLE {} CONNECTION LIMIT {}").format(sql.Identifier(role), n_connections))
    for name, value in _READER_SETTINGS.items():
        # A hosted server may keep temp_file_limit to itself.
        with suppress(psycopg.errors.InsufficientPrivilege), admin.transaction():
            admin.execute(
                sql.SQL("ALTER ROLE {} SET {} = {}").format(sql.Identifier(role), sql.Identifier(name), value)
            )

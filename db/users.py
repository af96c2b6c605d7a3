"""Colleagues: each has a login that inherits the reader's rights, and a schema of the same name."""

import re
import secrets
from contextlib import suppress
from typing import NamedTuple

import psycopg
from psycopg import sql

from conflictgis.db import embedded, schema
from conflictgis.db.administrator import administrator, is_embedded_owner
from conflictgis.db.logins import limit_reader, role_exists, set_password
from conflictgis.db.query import Connection, scalar
from conflictgis.errors import UsageError

CONNECTIONS_EACH = 10
_USERS = """
    SELECT rolname, (SELECT count(*) FROM pg_stat_activity WHERE usename = rolname),
           (SELECT coalesce(sum(pg_total_relation_size(c.oid)), 0)::bigint FROM pg_class AS c
            WHERE relowner = r.oid AND relkind IN ('r', 'm'))
    FROM pg_roles AS r
    WHERE rolcanlogin AND NOT rolsuper AND NOT pg_has_role(r.oid, %(owner)s::name, 'MEMBER')
      AND r.oid IN (SELECT member FROM pg_auth_members WHERE pg_get_userbyid(roleid) = %(owner)s || '_reader')
    ORDER BY rolname
"""


class User(NamedTuple):
    name: str
    n_connections: int
    n_bytes: int


def owner_of(connection: Connection) -> str:
    query = "SELECT pg_get_userbyid(nspowner) FROM pg_namespace WHERE nspname = 'conflict'"
    return str(scalar(connection, query) or connection.info.user)


def list_users(connection: Connection) -> list[User]:
    return [User(*row) for row in connection.execute(_USERS, {"owner": owner_of(connection)})]


def add_user(connection: Connection, name: str, new_password: bool = False) -> str:
    """Returns the password, which is stored nowhere. `new_password` is for a user who exists."""
    owner = _require_owner(connection)
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name) or name.startswith(("pg_", "conflict", owner)):
        raise UsageError(
            "A user's name takes up to 40 small letters, digits and underscores. "
            f"It starts with a letter, and not with pg_, conflict or {owner}."
        )
    is_user = name in [user.name for user in list_users(connection)]
    if is_user != new_password:
        raise UsageError(
            f"{name} is a user already. For another password, give --new-password."
            if is_user
            else f"{name} is not a user. Leave out --new-password to add them."
        )
    if not is_user and role_exists(connection, name):
        raise UsageError(f"The server has another role named {name}. Choose another name.")
    query = "SELECT pg_get_userbyid(nspowner) FROM pg_namespace WHERE nspname = %s"
    if (schema_owner := scalar(connection, query, [name])) not in (None, name):
        raise UsageError(f"The schema {name} exists, and belongs to {schema_owner}. Choose another name.")
    had_reader, password = role_exists(connection, f"{owner}_reader"), secrets.token_hex(16)
    with administrator(connection) as admin:
        try:
            with admin.transaction():
                if not is_user:
                    create_login(admin, name, owner)
                set_password(admin, name, password)
                if schema_owner is None:
                    _run(admin, "CREATE SCHEMA {0} AUTHORIZATION {0}", name)
        except psycopg.errors.InsufficientPrivilege:
            raise _may_not_manage(owner) from None
    if not had_reader:
        schema.upgrade(connection, reapply=True)
    if is_embedded_owner(connection):
        embedded.mend_reader()
        embedded.guard_disk()
    return password


def create_login(admin: Connection, name: str, owner: str) -> None:
    """Without a password. The owner becomes its member, and so can back up, restore and upgrade what it makes."""
    reader = f"{owner}_reader"
    if not role_exists(admin, reader):
        _run(admin, "CREATE ROLE {}", reader)
    _run(admin, "CREATE ROLE {0} LOGIN; GRANT {0} TO {1}", name, owner)
    # SET FALSE keeps a user from becoming the reader, and so from changing its password.
    _run(admin, "GRANT {} TO {}" + " WITH SET FALSE" * (admin.info.server_version >= 160000), reader, name)
    limit_reader(admin, name, CONNECTIONS_EACH)


def remove_user(connection: Connection, name: str) -> None:
    """Ends the login. Whatever the user made stays, and becomes the owner's."""
    owner = _require_owner(connection)
    if name not in (names := [user.name for user in list_users(connection)]):
        raise UsageError(f"{name} is not a user. The users are: {', '.join(names) or 'none'}.")
    with administrator(connection) as admin:
        try:
            _run(admin, "ALTER ROLE {} NOLOGIN", name)
            admin.execute(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = %s", [name]
            )
            # After the first statement, the second has only grants left to drop.
            _run(admin, "REASSIGN OWNED BY {0} TO {1}; DROP OWNED BY {0}", name, owner)
        except psycopg.errors.InsufficientPrivilege:
            raise _may_not_manage(owner) from None
        # A role that owns something in another database stays, without its login.
        with suppress(psycopg.errors.DependentObjectsStillExist):
            _run(admin, "DROP ROLE {}", name)


def _require_owner(connection: Connection) -> str:
    owner = owner_of(connection)
    if not scalar(connection, "SELECT pg_has_role(%s::name, 'MEMBER')", [owner]):
        raise UsageError(f"Only the role {owner} may add or remove users. Connect as that role.")
    return owner


def _may_not_manage(owner: str) -> UsageError:
    return UsageError(
        f'The role {owner} may not manage users. Have a superuser run: ALTER ROLE "{owner}" CREATEROLE; '
        f'GRANT "{owner}_reader" TO "{owner}" WITH ADMIN OPTION'
    )


def _run(connection: Connection, statement: str, *names: str) -> None:
    connection.execute(statement.format(*(sql.Identifier(name).as_string() for name in names)).encode())

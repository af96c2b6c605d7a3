"""Restoring who owns what and who may use it, on a server whose roles may be others."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psycopg
from psycopg import sql

from conflictgis.db import users
from conflictgis.db.backup.archive import Archive, Entry
from conflictgis.db.logins import role_exists
from conflictgis.db.query import Connection, scalar

_COMPANIONS = ("", "_reader", "_loader")
# A role where pg_restore names one: before the end of a statement, or before what default privileges go on to say.
_ROLE = re.compile(
    r"""(?:(?<=\ TO\ )|(?<=\ FROM\ )|(?<=^SET\ ROLE\ )|(?<=^ALTER\ DEFAULT\ PRIVILEGES\ FOR\ ROLE\ ))
        (?!PUBLIC\b)("(?:[^"]|"")+"|\w+)(?=;$|\ WITH\ GRANT\ OPTION;$|\ IN\ SCHEMA\ |\ GRANT\ |\ REVOKE\ )""",
    re.VERBOSE,
)
_LACKING_CREATE = """
    SELECT n.oid::regnamespace::text, r.oid::regrole::text FROM pg_namespace AS n, pg_roles AS r
    WHERE rolname = ANY (%s) AND nspname !~ '^pg_' AND pg_has_role(nspowner, 'USAGE')
      AND NOT EXISTS (SELECT FROM aclexplode(coalesce(nspacl, acldefault('n', nspowner)))
                      WHERE grantee = r.oid AND privilege_type = 'CREATE')
"""


def is_grant(entry: Entry) -> bool:
    return entry.text.startswith(("ACL ", "DEFAULT ACL "))


class Access:
    """The backup's owner, reader and loader become this server's. Other roles keep their names."""

    def __init__(self, connection: Connection, archive: Archive, entries: list[Entry]) -> None:
        self._connection, self._archive, self._owner = connection, archive, connection.info.user
        self._renamed = {archive.owner + suffix: self._owner + suffix for suffix in _COMPANIONS}
        owned = [entry for entry in entries if not entry.is_data and not is_grant(entry)]
        # pg_restore cannot give these statements alone.
        plain, with_owners = (Counter(self._lines(owned, is_wanted)) for is_wanted in (False, True))
        changes = [line for line in with_owners - plain if line.startswith("ALTER ")]
        self._changes = [line for line in changes if self._roles(line)[-1] != self._owner]
        # A role that is no superuser takes on another only in this way.
        self._grants = [
            re.sub(r"^(RE)?SET SESSION AUTHORIZATION", r"\1SET ROLE", line)
            for line in self._lines([entry for entry in entries if is_grant(entry)])
            if line.startswith(("GRANT", "REVOKE", "ALTER DEFAULT", "SET SESSION", "RESET SESSION"))
        ]
        acting = [line for line in self._grants if line.startswith(("SET ROLE", "ALTER DEFAULT"))]
        self._actors = {self._roles(line)[-1] for line in self._changes} | {
            self._roles(line)[0] for line in acting
        }
        self._actors -= {self._owner}

    def _lines(self, entries: list[Entry], with_owners: bool = False) -> list[str]:
        return self._archive.script(entries, with_owners).decode(errors="replace").split("\n")

    def _role(self, written: str) -> str:
        name = written[1:-1].replace('""', '"') if written.startswith('"') else written
        return self._renamed.get(name, name)

    def _roles(self, line: str) -> list[str]:
        return [self._role(written) for written in _ROLE.findall(line)]

    def _here(self, line: str) -> bytes:
        return _ROLE.sub(lambda role: sql.Identifier(self._role(role[1])).as_string(), line).encode()

    def _wanted_roles(self) -> set[str]:
        named = {role for line in self._changes + self._grants for role in self._roles(line)}
        if manifest := self._archive.manifest:
            named |= {self._renamed.get(role, role) for role in manifest.roles + manifest.users}
        return named - set(self._renamed.values())

    def create_roles(self, admin: Connection) -> list[str]:
        """Those that the server lacks, without passwords. Returns notes."""
        notes = []
        for role in sorted(role for role in self._wanted_roles() if not role_exists(admin, role)):
            with (
                suppress(psycopg.errors.InsufficientPrivilege, psycopg.errors.ReservedName),
                admin.transaction(),
            ):
                if self._archive.manifest and role in self._archive.manifest.users:
                    users.create_login(admin, role, self._owner)
                    notes.append(f"{role} needs a password: conflictgis db user add {role} --new-password")
                else:
                    statement = sql.SQL("CREATE ROLE {0}; GRANT {0} TO {1}")
                    admin.execute(statement.format(sql.Identifier(role), sql.Identifier(self._owner)))
                    notes.append(f"The role {role} was created, without a login.")
        return notes

    @contextmanager
    def acting_for_others(self, admin: Connection) -> Iterator[None]:
        """Only a role's member can give it anything, so the owner is one meanwhile, though never of a superuser."""
        query = """SELECT oid::regrole::text FROM pg_roles AS r
                   WHERE rolname = ANY (%s) AND NOT pg_has_role(%s::name, oid, 'USAGE') AND rolname !~ '^pg_'
                     AND NOT EXISTS (SELECT FROM pg_roles WHERE rolsuper AND pg_has_role(r.oid, oid, 'MEMBER'))"""
        joined, owner = [], sql.Identifier(self._owner).as_string()
        try:
            for (role,) in admin.execute(query, [list(self._actors), self._owner]).fetchall():
                with suppress(psycopg.errors.InsufficientPrivilege, psycopg.errors.InvalidGrantOperation):
                    admin.execute(f"GRANT {role} TO {owner}".encode())
                    joined.append(role)
            yield
        finally:
            for role in joined:
                admin.execute(f"REVOKE {role} FROM {owner}".encode())

    def apply(self, query_views: dict[str, str]) -> list[str]:
        """Returns notes on the roles that this server could not serve."""
        run = self._connection.execute
        lent = run(_LACKING_CREATE, [list(self._actors)]).fetchall()
        for schema, role in lent:
            run(f"GRANT CREATE ON SCHEMA {schema} TO {role}".encode())
        of_schemas = [line for line in self._changes if line.startswith("ALTER SCHEMA")]
        refused = self._try([line for line in self._changes if not line.startswith("ALTER SCHEMA")])
        for above, below in query_views.items():
            query = "SELECT relowner::regrole::text FROM pg_class WHERE oid = %s::regclass"
            run(f"ALTER VIEW {below} OWNER TO {scalar(self._connection, query, [above])}".encode())
        for schema, role in lent:
            run(f"REVOKE CREATE ON SCHEMA {schema} FROM {role}".encode())
        refused |= self._try(of_schemas)
        ungranted = self._try(self._grants) - refused - set(self._renamed.values())
        return [f"What {role} owned now belongs to {self._owner}." for role in sorted(refused)] + [
            f"The grants to {role} were left out. Create that role before a restore."
            for role in sorted(ungranted)
        ]

    def _try(self, lines: list[str]) -> set[str]:
        """The roles of the statements that were refused. An object that did not come back is reported elsewhere."""
        refused = set()
        for line in lines:
            try:
                with self._connection.transaction():
                    self._connection.execute(self._here(line))
            except psycopg.DatabaseError as error:
                role = self._roles(line)[-1:]
                is_missing = role and not role_exists(self._connection, role[0])
                if is_missing or (
                    " OWNER TO " in line and isinstance(error, psycopg.errors.InsufficientPrivilege)
                ):
                    refused.update(role)
        return refused

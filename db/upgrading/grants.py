"""Giving the views and functions that an upgrade makes anew the grants of those that they replace."""

from collections import defaultdict
from typing import NamedTuple

from conflictgis.db.query import Connection

_GRANTS = """
    SELECT kind, object.oid, nspname || '.' || name, identity, privilege_type,
           CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, is_grantable
    FROM (
        SELECT 'ROUTINE', oid, pronamespace, proname, oid::regprocedure::text, proowner,
               coalesce(proacl, acldefault('f', proowner))
        FROM pg_proc
        UNION ALL
        SELECT 'TABLE', oid, relnamespace, relname, oid::regclass::text, relowner,
               coalesce(relacl, acldefault('r', relowner))
        FROM pg_class WHERE relkind IN ('r', 'p', 'v') AND NOT relispartition
    ) AS object (kind, oid, namespace, name, identity, owner, acl)
    JOIN pg_namespace AS n ON n.oid = namespace AND nspname IN ('conflict', 'conflict_store'), aclexplode(acl)
    WHERE pg_has_role(owner, 'USAGE')
"""


class _Object(NamedTuple):
    kind: str
    oid: int
    name: str
    identity: str


class _Right(NamedTuple):
    privilege: str
    grantee: str
    is_grantable: bool


class Grants:
    """The grants as they stand before an upgrade."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        before = self._read()
        self._oids = {found.oid for found in before}
        self._by_name = {(found.kind, found.name): rights for found, rights in before.items()}
        # Functions run with their caller's rights, so whoever reads all of the store needs its new tables too.
        readers = [
            {_Right("SELECT", right.grantee, False) for right in rights if right.privilege == "SELECT"}
            for found, rights in before.items()
            if found.kind == "TABLE" and found.name.startswith("conflict_store.")
        ]
        self._on_new_tables = set.intersection(*readers) if readers else set()

    def _read(self) -> dict[_Object, set[_Right]]:
        rights = defaultdict(set)
        for row in self._connection.execute(_GRANTS):
            rights[_Object(*row[:4])].add(_Right(*row[4:]))
        return rights

    def carry_over(self) -> None:
        statements = []
        for found, rights in self._read().items():
            if found.oid in self._oids:
                continue
            target = f"{found.kind} {found.identity}"
            of_new_one = self._on_new_tables if found.kind == "TABLE" else rights
            wanted = self._by_name.get((found.kind, found.name), of_new_one)
            if _Right("EXECUTE", "PUBLIC", False) in rights - wanted:
                statements.append(f"REVOKE EXECUTE ON {target} FROM PUBLIC")
            statements += [
                f"GRANT {privilege} ON {target} TO {grantee}{' WITH GRANT OPTION' * is_grantable}"
                for privilege, grantee, is_grantable in wanted - rights
            ]
        if statements:
            self._connection.execute("; ".join(statements).encode())

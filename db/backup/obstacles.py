"""What would keep a role that is no superuser from backing everything up."""

from conflictgis.db.query import Connection, scalar
from conflictgis.errors import UsageError

_UNREADABLE = """
    SELECT c.oid::regclass::text, relowner::regrole::text, current_user::regrole::text, row_security_active(c.oid)
    FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'm', 'S') AND nspname !~ '^(pg_|information_schema$)'
      AND (NOT has_schema_privilege(n.oid, 'USAGE') OR NOT has_table_privilege(c.oid, 'SELECT')
           OR row_security_active(c.oid))
      AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
    ORDER BY 1 LIMIT 1
"""
_LARGE_OBJECTS = """
    SELECT min(lomowner::regrole::text) FROM pg_largeobject_metadata WHERE pg_has_role(lomowner, 'USAGE') = %s
"""


def require_none(connection: Connection) -> None:
    for table, its_owner, role, has_policies in connection.execute(_UNREADABLE):
        remedy = f"ALTER ROLE {role} BYPASSRLS" if has_policies else f"GRANT pg_read_all_data TO {role}"
        raise UsageError(
            f"No backup can be made, since {role} may not read all of {table}, which belongs to {its_owner}. "
            f"Have a superuser run: {remedy}"
        )
    if (other := scalar(connection, _LARGE_OBJECTS, [False])) and scalar(connection, _LARGE_OBJECTS, [True]):
        raise UsageError(
            f"No backup can be made, since the large objects of {other} cannot be read, and pg_dump takes all or "
            f"none. Have a superuser run: GRANT {other} TO {connection.info.user}"
        )


def has_others_large_objects(connection: Connection) -> bool:
    return bool(scalar(connection, _LARGE_OBJECTS, [False]))

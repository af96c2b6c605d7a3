"""What a database holds, in a form that can be compared with another's."""

from conflictgis.db.query import Connection, scalar

# The comment on a view that a restore has put under a materialized one.
QUERY_VIEW_COMMENT = "The query of a materialized view whose rows were restored as they were saved."

# Each object's owner and grants, and nothing for the kinds that have none.
_OBJECTS = """
    WITH object (catalogue, oid, part, owner, acl) AS (
        SELECT 'pg_namespace', oid, 0, nspowner, coalesce(nspacl, acldefault('n', nspowner)) FROM pg_namespace
        WHERE nspname !~ '^(pg_|information_schema$|public$)'
        UNION ALL
        SELECT 'pg_class', oid, 0, relowner,
               coalesce(relacl, acldefault(CASE relkind WHEN 'S' THEN 's' ELSE 'r' END::"char", relowner))
        FROM pg_class WHERE relpersistence <> 't' AND obj_description(oid, 'pg_class') IS DISTINCT FROM %s
        UNION ALL
        SELECT 'pg_class', attrelid, attnum, NULL, attacl FROM pg_attribute WHERE attacl <> '{}' AND NOT attisdropped
        UNION ALL SELECT 'pg_proc', oid, 0, proowner, coalesce(proacl, acldefault('f', proowner)) FROM pg_proc
        UNION ALL SELECT 'pg_type', oid, 0, typowner, coalesce(typacl, acldefault('T', typowner)) FROM pg_type
                  WHERE typtype IN ('d', 'e', 'r')
        UNION ALL SELECT 'pg_constraint', oid, 0, NULL, NULL FROM pg_constraint WHERE contype <> 'n' AND conparentid = 0
        UNION ALL SELECT 'pg_trigger', oid, 0, NULL, NULL FROM pg_trigger WHERE NOT tgisinternal
        UNION ALL SELECT 'pg_policy', oid, 0, NULL, NULL FROM pg_policy
        UNION ALL SELECT 'pg_default_acl', oid, 0, NULL, defaclacl FROM pg_default_acl
    )
    SELECT named.type || ' ' || named.identity,
           concat_ws(' ', owner::regrole, ARRAY(
               SELECT DISTINCT concat(grantee::regrole, '=', privilege_type, is_grantable)
               FROM aclexplode(nullif(acl, '{}')) ORDER BY 1))
    FROM object, pg_identify_object(catalogue::regclass, oid, part) AS named
    WHERE oid >= 16384 AND named.identity !~ '(^| )pg_(toast|temp)' AND NOT EXISTS (
        SELECT FROM pg_depend WHERE (classid, objid, deptype) = (catalogue::regclass, object.oid, 'e'))
"""
_WITH_ROWS = """
    SELECT c.oid::regclass::text FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'm') AND relispopulated AND nspname !~ '^(pg_|information_schema$)'
      AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
"""


def standardise_text(connection: Connection) -> None:
    """For the rest of the transaction, a value has the same text on every server."""
    connection.execute("SET LOCAL TimeZone = 'UTC'; SET LOCAL lc_monetary = 'C'")


def digest(connection: Connection, relation: str) -> str:
    """Of a relation's rows, in any order."""
    summed = """concat_ws('/', count(*), sum(hashtextextended(ROW(t.*)::text COLLATE "C", 0)))"""
    return str(scalar(connection, f"SELECT {summed} FROM ONLY {relation} AS t".encode()))


def describe(connection: Connection) -> dict[str, str]:
    objects: dict[str, str] = dict(connection.execute(_OBJECTS, [QUERY_VIEW_COMMENT]).fetchall())
    relations = connection.execute(_WITH_ROWS).fetchall()
    return objects | {f"the rows of {name}": digest(connection, name) for (name,) in relations}

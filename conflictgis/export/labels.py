"""What a query's columns mean, from the comments of the tables and functions that it names."""

import re

from conflictgis.db.connection import Connection

_COMMENTS = """
    SELECT attname, min(col_description(attrelid, attnum)) FROM pg_attribute
    WHERE attnum > 0 AND attrelid IN (
        SELECT oid FROM pg_class WHERE relname = ANY (%(words)s) AND relkind IN ('r', 'p', 'v', 'm')
          AND (relnamespace = 'conflict'::regnamespace OR pg_table_is_visible(oid))
        UNION ALL
        SELECT typrelid FROM pg_proc JOIN pg_type ON pg_type.oid = prorettype
        WHERE proname = ANY (%(words)s) AND pronamespace = 'conflict'::regnamespace)
    GROUP BY attname HAVING count(DISTINCT col_description(attrelid, attnum)) = 1
"""


def column_labels(connection: Connection, query: str) -> dict[str, str]:
    """A column that the query names itself, or that has two meanings, gets none."""
    text = re.sub(r"'[^']*'", "", query).lower()
    named = re.findall(r"(?:\b(?:from|join)\s+(?:conflict\.)?|\bconflict\.)\"?(\w+)", text)
    aliases = re.findall(r"(?:\bas\s+|\)\s*)\"?(\w+)", text)
    comments = connection.execute(_COMMENTS, {"words": named})
    return {name: comment for name, comment in comments if name not in aliases}

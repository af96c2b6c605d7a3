"""The rows of materialized views, which pg_dump does not save and only a refresh can write.

Where a view's query no longer gives the saved rows, the query moves into a plain view below it. That view gives
the saved rows for one refresh, and the query ever after.
"""

import zipfile
from contextlib import suppress
from itertools import chain, count

import psycopg
from psycopg import sql

from conflictgis.db.backup import contents
from conflictgis.db.backup.archive import Archive
from conflictgis.db.query import Connection, scalar

_SAVED_ROWS = "conflict_store.restored_rows"
_QUERY_VIEW = """
    SELECT refobjid::regclass::text FROM pg_depend JOIN pg_rewrite AS r ON r.oid = objid
    WHERE classid = 'pg_rewrite'::regclass AND ev_class = %s::regclass AND obj_description(refobjid, 'pg_class') = %s
"""
_PARTS = """
    SELECT relnamespace::regnamespace::text, relname, pg_get_viewdef(oid),
           concat('WITH (' || array_to_string(reloptions, ', ') || ')')
    FROM pg_class WHERE oid = %s::regclass
"""


def save(connection: Connection, appendix: zipfile.ZipFile) -> dict[str, tuple[str, str | None]]:
    saved = {}
    query = "SELECT oid::text, oid::regclass::text, relispopulated FROM pg_class WHERE relkind = 'm'"
    for oid, name, is_populated in connection.execute(query).fetchall():
        saved[oid] = (name, contents.digest(connection, name) if is_populated else None)
        if is_populated:
            with (
                appendix.open(oid, "w", force_zip64=True) as file,
                connection.cursor().copy(f"COPY (TABLE {name}) TO STDOUT".encode()) as rows,
            ):
                for row in rows:
                    file.write(row)
    return saved


def fill(connection: Connection, archive: Archive, oid: str) -> str | None:
    """Give a view that was just created its rows. Returns the name of the view below it, if that is new."""
    assert archive.manifest
    name, digest = archive.manifest.materialized[oid]
    if digest is None or _refreshes_to(connection, name, digest):
        return None
    earlier = scalar(connection, _QUERY_VIEW, [name, contents.QUERY_VIEW_COMMENT])
    below = earlier or _move_query_down(connection, name)
    [(_, _, query, _)] = connection.execute(_PARTS, [below])
    connection.execute(f"CREATE TABLE {_SAVED_ROWS} (LIKE {name})".encode())
    with (
        archive.appended(oid) as file,
        connection.cursor().copy(f"COPY {_SAVED_ROWS} FROM STDIN".encode()) as rows,
    ):
        while chunk := file.read(1 << 17):
            rows.write(chunk)
    connection.execute(
        f"""CREATE OR REPLACE VIEW {below} AS TABLE {_SAVED_ROWS}; REFRESH MATERIALIZED VIEW {name};
            CREATE OR REPLACE VIEW {below} AS {query} DROP TABLE {_SAVED_ROWS}""".encode()
    )
    return None if earlier else below


def _refreshes_to(connection: Connection, name: str, digest: str) -> bool:
    with suppress(psycopg.DatabaseError), connection.transaction():
        connection.execute(f"REFRESH MATERIALIZED VIEW {name}".encode())
        return contents.digest(connection, name) == digest
    return False


def _move_query_down(connection: Connection, name: str) -> str:
    [(schema, bare_name, query, options)] = connection.execute(_PARTS, [name])
    stem = bare_name.encode()[:50].decode(errors="ignore")
    names = (f"{schema}.{sql.Identifier(f'{stem}_query{n}').as_string()}" for n in chain([""], count(2)))
    below = next(free for free in names if not scalar(connection, "SELECT to_regclass(%s)", [free]))
    connection.execute(
        f"""CREATE VIEW {below} AS {query} COMMENT ON VIEW {below} IS '{contents.QUERY_VIEW_COMMENT}';
            DROP MATERIALIZED VIEW {name};
            CREATE MATERIALIZED VIEW {name} {options} AS TABLE {below} WITH NO DATA""".encode()
    )
    return below

"""Everything that a reader can see, in a form that can be compared."""

from tests.samples import rows_of

# These tell when and by which job a row was written, not what it says.
_BOOKKEEPING = ["run_id", "release_id", "loaded_at"]


def snapshot(db):
    """A row count and a digest for each public table and view, but for the fixed grid and the log of jobs."""
    names = rows_of(
        db,
        """SELECT relname FROM pg_class WHERE relnamespace = 'conflict'::regnamespace
           AND relkind IN ('r', 'p', 'v') AND relname NOT IN ('run', 'priogrid')""",
    )
    digest = """SELECT count(*), md5(string_agg(line, '' ORDER BY line))
                FROM conflict.{} AS t, md5((to_jsonb(t) - %s::text[])::text) AS line"""
    return {name: rows_of(db, digest.format(name), _BOOKKEEPING)[0] for (name,) in names}

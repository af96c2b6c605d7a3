"""Everything that a reader can see, in a form that can be compared."""

from psycopg.errors import InvalidParameterValue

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
    return {name: _digest(db, name) for (name,) in names}


def _digest(db, name):
    """For a view that is stale, the error that says so."""
    query = f"""SELECT count(*), md5(string_agg(line, '' ORDER BY line))
                FROM conflict.{name} AS t, md5((to_jsonb(t) - %s::text[])::text) AS line"""
    try:
        return rows_of(db, query, _BOOKKEEPING)[0]
    except InvalidParameterValue as error:
        assert "stale" in error.diag.message_primary
        return error.diag.message_primary

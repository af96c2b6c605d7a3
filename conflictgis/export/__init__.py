"""Writing a table or query to a file, with what is needed to cite it."""

from pathlib import Path

from psycopg import sql

from conflictgis.db.bulk import bind
from conflictgis.db.connection import Connection
from conflictgis.db.query import Parameters
from conflictgis.db.query_result import as_query, read_result
from conflictgis.errors import UsageError
from conflictgis.export.citations import citation_text
from conflictgis.export.formats import WRITERS
from conflictgis.export.labels import column_labels
from conflictgis.export.usage import watch
from conflictgis.files import whole_file
from conflictgis.selection import with_default_source

# What a selection can narrow, and the function that gives its rows.
_SELECTED = {
    "event": "selected_events",
    "event_location": "selected_locations",
    "event_actor": "selected_actors",
}


def citation_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.citation.txt")


def check_target(path: Path) -> None:
    if path.suffix.lower() not in WRITERS:
        raise UsageError(f"{path.name} does not end in a known format. Use one of: {', '.join(WRITERS)}.")
    if not path.parent.is_dir():
        raise UsageError(f"The folder {path.parent} does not exist.")


def query_of(connection: Connection, table_or_query: str, source: str | None) -> str:
    return _selected(table_or_query, source) if source else as_query(connection, table_or_query)


def export(
    connection: Connection,
    table_or_query: str,
    path: Path,
    parameters: Parameters = None,
    overwrite: bool = False,
    source: str | None = None,
    labels: dict[str, str] | None = None,
) -> int:
    """Write `path` and its citation file, and return the number of rows. A failure leaves an older file whole."""
    check_target(path)
    if path.exists() and not overwrite:
        raise UsageError(f"{path} exists. Add --overwrite to replace the whole file.")
    with connection.transaction():
        # One snapshot, so that the releases cited are those behind the rows even during a load.
        connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        query = bind(connection, query_of(connection, table_or_query, source), parameters)
        with watch(connection, query) as usage:
            result = read_result(connection, query)
        result.labels.update(column_labels(connection, query) | (labels or {}))
        citation = citation_text(connection, query, usage)
    with whole_file(path) as draft, whole_file(citation_path(path)) as citation_draft:
        WRITERS[path.suffix.lower()](result, draft, citation)
        citation_draft.write_text(citation, encoding="utf-8")
    return int(result.rows.num_rows)


def _selected(table: str, source: str) -> str:
    function = _SELECTED.get(table.strip().lower().removeprefix("conflict."))
    if function is None:
        raise UsageError(
            f"A selection narrows only {', '.join(_SELECTED)}. In a query, give it to a function as its source."
        )
    return f"SELECT * FROM conflict.{function}({sql.quote(with_default_source(source, 'ged')).strip()})"

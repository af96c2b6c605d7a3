"""Writing a table or query to a file, with what is needed to cite it."""

import tempfile
from pathlib import Path

from conflictgis.db.connection import Connection
from conflictgis.db.query import Parameters
from conflictgis.db.query_result import as_query, read_result
from conflictgis.errors import UsageError
from conflictgis.export.citations import citation_text
from conflictgis.export.formats import WRITERS


def citation_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.citation.txt")


def export(
    connection: Connection,
    table_or_query: str,
    path: Path,
    parameters: Parameters = None,
    overwrite: bool = False,
) -> int:
    """Write `path` and its citation file, and return the number of rows. A failure leaves an older file whole."""
    write = WRITERS.get(path.suffix.lower())
    if write is None:
        raise UsageError(f"{path.name} does not end in a known format. Use one of: {', '.join(WRITERS)}.")
    if not path.parent.is_dir():
        raise UsageError(f"The folder {path.parent} does not exist.")
    if path.exists() and not overwrite:
        raise UsageError(f"{path} exists. Add --overwrite to replace the whole file.")
    with connection.transaction():
        # One snapshot, so that the releases cited are those behind the rows even during a load.
        connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        query = as_query(connection, table_or_query)
        result = read_result(connection, query, parameters)
        citation = citation_text(connection, query, parameters)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".export-") as folder:
        draft = Path(folder, path.name)
        write(result, draft, citation)
        citation_path(path).write_text(citation, encoding="utf-8")
        draft.replace(path)
    return int(result.rows.num_rows)

"""What an export was made from."""

from datetime import UTC, datetime
from importlib.metadata import version

from conflictgis.db.bulk import bind
from conflictgis.db.connection import Connection
from conflictgis.db.query import Parameters


def data_citations(connection: Connection) -> list[str]:
    releases = connection.execute("""
        SELECT coalesce(citation, concat_ws(' ', source, version)), source, file_name, sha256
        FROM conflict.release WHERE is_active ORDER BY source, as_of, sha256
    """)
    return [
        f"{citation}\n  Source {source}, file {file_name}, SHA-256 {sha256}"
        for citation, source, file_name, sha256 in releases
    ]


def citation_text(connection: Connection, query: str, parameters: Parameters) -> str:
    """Lists every active release, since a query may reach any of them through views and functions."""
    layers = connection.execute("SELECT layer, file_name FROM conflict.layer ORDER BY layer").fetchall()
    paragraphs = [
        f"Exported by conflictgis {version('conflictgis')} at {datetime.now(UTC):%Y-%m-%d %H:%M} UTC:",
        bind(connection, query, parameters),
        "These releases were active. Cite those that you used, and keep to their publishers' terms.",
        *data_citations(connection),
        "For the grid: Tollefsen, Andreas Forø, Håvard Strand, and Halvard Buhaug (2012). PRIO-GRID: A unified "
        "spatial data structure. Journal of Peace Research 49(2): 363-374.",
        *(f"The layer {layer} came from {file_name}." for layer, file_name in layers),
    ]
    return "\n\n".join(paragraphs) + "\n"

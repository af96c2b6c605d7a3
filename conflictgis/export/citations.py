"""What an export was made from."""

from collections.abc import Iterable
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from conflictgis.db.connection import Connection
from conflictgis.export.usage import Usage

PRIO_GRID = (
    "For the grid: Tollefsen, Andreas Forø, Håvard Strand, and Halvard Buhaug (2012). PRIO-GRID: A unified "
    "spatial data structure. Journal of Peace Research 49(2): 363-374."
)
_COLUMNS = "source, file_name, sha256, coalesce(citation, concat_ws(' ', source, version))"


def data_citations(connection: Connection) -> list[str]:
    return _cite(connection.execute(f"SELECT {_COLUMNS} FROM conflict.release WHERE is_active"))


def citation_text(connection: Connection, query: str, usage: Usage) -> str:
    releases = connection.execute(
        f"""SELECT {_COLUMNS} FROM conflict.release WHERE release_id = ANY (%s)
            UNION SELECT {_COLUMNS} FROM unnest(%s::text[]) AS chosen, conflict.selected_releases(chosen)""",
        [list(usage.release_ids), list(usage.selections)],
    )
    layers = connection.execute(
        """SELECT layer, file_name FROM conflict.layer WHERE layer = ANY (%s)
           UNION SELECT layer, file_name FROM conflict.feature_layer WHERE layer = ANY (%s) ORDER BY layer""",
        [list(usage.layers), list(usage.feature_layers)],
    )
    variables = connection.execute(
        """SELECT string_agg(DISTINCT variable, ', ' ORDER BY variable), file_name FROM conflict.indicator_variable
           WHERE layer || '.' || variable = ANY (%s) GROUP BY file_name ORDER BY file_name""",
        [list(usage.variables)],
    )
    used = [
        *_cite(releases),
        *[PRIO_GRID] * ("priogrid" in usage.layers),
        *(f"The layer {layer} came from {file_name}." for layer, file_name in layers),
        *(f"The values of {names} came from {file_name}." for names, file_name in variables),
        *(f"It may count people from {name}." for name in sorted(usage.population_files)),
    ]
    paragraphs = [
        f"Exported by conflictgis {version('conflictgis')} at {datetime.now(UTC):%Y-%m-%d %H:%M} UTC:",
        query,
        "Cite these, and keep to their publishers' terms." if used else "It reads no release or layer.",
        *used,
        *(
            f"It reads your table {name}. Cite also what that was made from."
            for name in sorted(usage.own_tables)
        ),
    ]
    return "\n\n".join(paragraphs) + "\n"


def _cite(releases: Iterable[tuple[Any, ...]]) -> list[str]:
    return [
        f"{citation}\n  Source {source}, file {file_name}, SHA-256 {sha256}"
        for source, file_name, sha256, citation in sorted(releases)
    ]

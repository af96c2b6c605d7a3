"""Files for other programs and for readers."""

from pathlib import Path

from conflictgis.api.queries import Queries
from conflictgis.db.query import Parameters


class Outputs(Queries):
    def export(
        self, table_or_query: str, path: str | Path, parameters: Parameters = None, *, overwrite: bool = False
    ) -> int:
        """Write a file as `conflictgis export` does, and return the number of rows."""
        from conflictgis.export import export

        return export(self.connection, table_or_query, Path(path), parameters, overwrite)

    def citations(self) -> list[str]:
        """How to cite each active release."""
        from conflictgis.export.citations import data_citations

        return data_citations(self.connection)

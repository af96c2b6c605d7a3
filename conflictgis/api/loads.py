"""Loading files, refreshing what is derived from them, and doing both from a file of sources."""

from pathlib import Path
from typing import Any

from conflictgis.api.queries import Queries
from conflictgis.etl.download import local_file
from conflictgis.loading import Report, loader
from conflictgis.progress import progress


class Loads(Queries):
    def load(self, kind: str, file: str | Path, **options: Any) -> Report:
        """Load a path or URL as `conflictgis load KIND` does. The result's `lines()` say what happened."""
        load_file = loader(kind, options)
        path = local_file(file)
        with progress(f"Loading {path.name}") as advance:
            return load_file(self.connection, path, advance)

    def refresh(self, rebuild: bool = False) -> list[str]:
        """Bring spillover, zones and overlays up to date. Returns a line for each thing done."""
        from conflictgis.refresh import refresh

        with progress("Refreshing"):
            return refresh(self.connection, rebuild)

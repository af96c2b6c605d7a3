"""Files for other programs and for readers."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from conflictgis.api.queries import Queries
from conflictgis.db.connection import database_url
from conflictgis.db.query import Parameters
from conflictgis.selection import Events, selection_text, with_default_source

if TYPE_CHECKING:
    import pandas as pd

    from conflictgis.maps.draw import Drawn
    from conflictgis.qgis.job import Written
    from conflictgis.report.job import Reported


class Outputs(Queries):
    def export(
        self,
        table_or_query: str,
        path: str | Path,
        parameters: Parameters = None,
        *,
        source: Events | None = None,
        overwrite: bool = False,
    ) -> int:
        """Write a file as `conflictgis export` does, and return the number of rows."""
        from conflictgis.export import export

        chosen = None if source is None else selection_text(source)
        return export(self.connection, table_or_query, Path(path), parameters, overwrite, chosen)

    def panel(self, source: Events = "ged", **options: Any) -> "pd.DataFrame":
        """What `conflictgis panel` writes, as in `panel("ged", unit="admin1", lags=[1, 2, 3], leads=[1])`."""
        return self.query(_panel_query(source, options)[0])

    def panel_file(
        self, out: str | Path, source: Events = "ged", *, overwrite: bool = False, **options: Any
    ) -> int:
        """Write that panel with its labels and citations, and return the number of rows."""
        from conflictgis.export import export

        query, labels = _panel_query(source, options)
        return export(self.connection, query, Path(out), overwrite=overwrite, labels=labels)

    def map(
        self, files: str | Path | Sequence[str | Path], source: Events | None = None, **options: Any
    ) -> "Drawn":
        """Draw as `conflictgis map` does, as in `map("farc.pdf", {"source": "ged", "actor": "FARC"}, dpi=150)`."""
        from conflictgis.maps.draw import MapOptions, write_maps
        from conflictgis.options import checked

        return write_maps(self.connection, _paths(files), source, checked(MapOptions, options))

    def report(
        self, files: str | Path | Sequence[str | Path], source: Events | None = None, **options: Any
    ) -> "Reported":
        """Write what `conflictgis report` does, as in `report("out.html", {"country": "Mali"}, month="2026-01")`."""
        from conflictgis.options import checked
        from conflictgis.report.job import ReportOptions, write_report

        return write_report(self.connection, _paths(files), source, checked(ReportOptions, options))

    def qgis(
        self,
        file: str | Path = "conflictgis.qgs",
        *,
        service: str | None = None,
        user: str | None = None,
        force: bool = False,
    ) -> "Written":
        """Write a QGIS project and its service entry, as `conflictgis qgis` does."""
        from conflictgis.qgis.job import write_qgis

        return write_qgis(self.connection, database_url(self._url), Path(file), service, user, force)

    def citations(self) -> list[str]:
        """How to cite each active release."""
        from conflictgis.export.citations import data_citations

        return data_citations(self.connection)


def _paths(files: str | Path | Sequence[str | Path]) -> list[Path]:
    return [Path(file) for file in ([files] if isinstance(files, str | Path) else files)]


def _panel_query(source: Events, options: dict[str, Any]) -> tuple[str, dict[str, str]]:
    from conflictgis.options import checked, words
    from conflictgis.panels import PanelOptions, panel_query

    lists = {name: words(options[name]) or [] for name in ("lags", "leads", "km") if name in options}
    return panel_query(with_default_source(source, "ged"), checked(PanelOptions, options | lists))

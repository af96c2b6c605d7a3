"""Panels with a column for each lag, lead and band of distance."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from conflictgis.api.queries import Queries
from conflictgis.options import checked, words
from conflictgis.panels import PanelOptions, panel_query
from conflictgis.selection import Events, with_default_source

if TYPE_CHECKING:
    import pandas as pd


class Panels(Queries):
    def panel(self, source: Events = "ged", **options: Any) -> "pd.DataFrame":
        """What `conflictgis panel` writes, as in `panel("ged", unit="admin1", lags=[1, 2, 3], leads=[1])`."""
        return self.query(_query(source, options)[0])

    def panel_file(
        self, out: str | Path, source: Events = "ged", *, overwrite: bool = False, **options: Any
    ) -> int:
        """Write that panel with its labels and citations, and return the number of rows."""
        from conflictgis.export import export

        query, labels = _query(source, options)
        return export(self.connection, query, Path(out), overwrite=overwrite, labels=labels)


def _query(source: Events, options: dict[str, Any]) -> tuple[str, dict[str, str]]:
    lists = {name: words(options[name]) or [] for name in ("lags", "leads", "km") if name in options}
    return panel_query(with_default_source(source, "ged"), checked(PanelOptions, options | lists))

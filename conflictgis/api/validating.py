"""The keywords of `validate`, as its settings."""

from collections.abc import Mapping
from typing import Any

from conflictgis.analytics.validation.settings import CountsFile, Settings
from conflictgis.errors import UsageError
from conflictgis.options import as_list, checked, keywords, taken, words
from conflictgis.selection import selection_text

_OF_COUNTS = {"counts": "path", "period_column": "period", "year_column": "year"}
_RENAMED = {
    "source": "sources",
    "period": "periods",
    "actor": "actors",
    "target": "targets",
    "event_type": "event_types",
    "violence": "types_of_violence",
    "covariate": "covariates",
    "log_covariate": "log_covariates",
    "model": "models",
}


def settings_of(options: dict[str, Any]) -> Settings:
    given = {name: value for name, value in options.items() if value is not None}
    if table := taken(given, keywords(CountsFile, **_OF_COUNTS)):
        if "counts" not in table:
            raise UsageError(
                "Options that name a column or an encoding describe a table. Give it with --counts."
            )
        given["counts"] = checked(CountsFile, table, **_OF_COUNTS)
    if as_list(given.get("model")) == ["none"]:
        given["model"] = []
    if "capital" in given:
        given["capital"] = _point(given["capital"])
    if not given.get("counts"):
        sources = [given["source"]] if isinstance(given["source"], Mapping) else as_list(given["source"])
        given |= {
            "source": list(map(selection_text, sources)),
            "reference": selection_text(given["reference"]),
        }
    if "limits" in given:
        given["limits"] = selection_text(given["limits"])
    return checked(Settings, given, **_RENAMED)


def _point(given: Any) -> tuple[float, float]:
    try:
        lon, lat = map(float, words(given) or [])
    except ValueError:
        raise UsageError(f"--capital {given} is not LON,LAT. Bogota is -74.08,4.61.") from None
    return lon, lat

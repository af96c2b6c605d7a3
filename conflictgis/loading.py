"""Each kind of file that can be loaded, with its options checked before the file is fetched or read."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Protocol

from conflictgis.db.connection import Connection
from conflictgis.errors import UsageError
from conflictgis.options import checked, keywords, refuse_unknown, taken, words
from conflictgis.progress import Advance

_DECLARING = {"replace": "is_complete", "candidate": "is_candidate"}


class Report(Protocol):
    def lines(self) -> list[str]: ...


Loader = Callable[[Connection, Path, Advance], Report]


def loader(kind: str, options: Mapping[str, Any]) -> Loader:
    """`kind` is what follows `conflictgis load`, and `options` are that command's."""
    given = {name: value for name, value in options.items() if value is not None}
    return _OTHER_KINDS.get(kind, _events)(kind, given)


def declaration[Declaration](kind: type[Declaration], given: Mapping[str, Any]) -> Declaration:
    """The options that say what a file of events is."""
    return checked(kind, {**given, "covers_countries": words(given.get("covers_countries"))}, **_DECLARING)


def _events(kind: str, given: dict[str, Any]) -> Loader:
    from conflictgis.etl.loader import LoadOptions, load_events
    from conflictgis.etl.sources import kinds, new_source

    if kind not in kinds():
        raise UsageError(f'There is no kind "{kind}". Use one of {", ".join([*kinds(), *_OTHER_KINDS])}.')
    of_source = [option.name for option in kinds()[kind].options]
    refuse_unknown(given, [*of_source, *keywords(LoadOptions, **_DECLARING)])
    settings = taken(given, of_source)
    options = declaration(LoadOptions, given)
    new_source(kind, **settings)
    return lambda connection, path, advance: load_events(
        connection, new_source(kind, **settings), path, options, advance
    )


def _areas(kind: str, given: dict[str, Any]) -> Loader:
    from conflictgis.etl.areas import LayerOptions, load_areas

    if "layer" not in given:
        raise UsageError('Areas need the name of their layer, such as layer = "admin1".')
    layer = str(given.pop("layer"))
    break_pins = given.pop("break_pins", False) is True
    options = checked(LayerOptions, given)
    if options.level not in (None, 0, 1, 2):
        raise UsageError(f"level takes 0, 1 or 2, not {options.level}.")
    return lambda connection, path, advance: load_areas(connection, path, layer, options, break_pins)


def _indicators(kind: str, given: dict[str, Any]) -> Loader:
    from conflictgis.etl.indicator_layouts import IndicatorOptions
    from conflictgis.etl.indicators import load_indicators

    layer = "priogrid" if kind == "priogrid" else "country"
    options = checked(IndicatorOptions, {"layer": layer, **given}, variable="variables")
    return lambda connection, path, advance: load_indicators(connection, path, options)


def _features(kind: str, given: dict[str, Any]) -> Loader:
    from conflictgis.etl.features import FeatureOptions, load_features

    if "layer" not in given:
        raise UsageError('Features need the name of their layer, such as layer = "clinics".')
    options = checked(FeatureOptions, given)
    return lambda connection, path, advance: load_features(connection, path, options)


def _raster(kind: str, given: dict[str, Any]) -> Loader:
    from conflictgis.etl.rasters import RasterOptions, load_raster

    if "variable" not in given:
        raise UsageError('A raster needs the name of its variable, such as variable = "population".')
    options = checked(RasterOptions, given)
    return lambda connection, path, advance: load_raster(connection, path, options)


_OTHER_KINDS: dict[str, Callable[[str, dict[str, Any]], Loader]] = {
    "areas": _areas,
    "features": _features,
    "indicators": _indicators,
    "priogrid": _indicators,
    "raster": _raster,
}

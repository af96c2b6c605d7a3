"""Reading a user's file with its columns as they are."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc

from conflictgis.errors import UsageError
from conflictgis.exposure import places as located
from conflictgis.exposure.options import ExposureOptions
from conflictgis.exposure.places import LATITUDES, LONGITUDES, Places, plain_array
from conflictgis.reading import Hints, read_batches
from conflictgis.reading.batch import name_key
from conflictgis.reading.packing import shapefiles_in
from conflictgis.reading.values import Spelling

if TYPE_CHECKING:
    from conflictgis.db.query_result import Shapes

LAYERS = (".gpkg", ".shp", ".geojson", ".fgb", ".kml", ".gml", ".gdb")
# Codes with a leading zero, and ids that a float would round.
_NOT_A_QUANTITY = r"^\s*(0\d|\d{16})"


@dataclass(frozen=True)
class PlaceFile:
    """`rows` has a placeholder for each of the `shapes`. Where `is_text`, no column has a type yet."""

    rows: pa.Table
    places: Places
    shapes: dict[str, Shapes] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    is_text: bool = False


def read_places(path: Path, options: ExposureOptions) -> PlaceFile:
    if not path.exists():
        raise UsageError(f"There is no file {path}.")
    suffix = path.suffix.lower()
    if suffix == ".dta":
        return _stata(path, options)
    if suffix in (".parquet", ".geoparquet"):
        return _parquet(path, options)
    if suffix in LAYERS or shapefiles_in(path):
        from conflictgis.etl.layer_file import read_features

        rows, shapes, crs = read_features(path, options.file_layer, options.encoding)
        return _with_shapes(rows, "geom", shapes, crs, options, path.name)
    return _text(path, options)


def with_numbers(rows: pa.Table, file_name: str) -> pa.Table:
    """Text columns that hold only numbers become numbers, for formats that have types."""
    columns, spelling = list(map(plain_array, rows.columns)), Spelling(file_name)
    spelling.learn_from_numbers((column[:1000] for column in columns), ",")

    def typed(text: pa.Array) -> pa.Array:
        if not pc.any(pc.match_substring_regex(text, _NOT_A_QUANTITY)).as_py():
            for kind in ("bigint", "float"):
                values, is_unreadable = spelling.parse(text, kind)
                if is_unreadable is None and values.null_count < len(values):
                    return values
        return text

    return pa.table(list(map(typed, columns)), rows.column_names)


def _dates(rows: pa.Table, options: ExposureOptions, owner: str) -> pa.Array:
    name = located.find_column(rows.column_names, (options.date,), "date", owner)
    return located.read_dates(plain_array(rows[name]), options, owner)


def _at_coordinates(rows: pa.Table, dates: pa.Array, options: ExposureOptions, owner: str) -> Places:
    names = located.coordinate_columns(rows.column_names, options, owner)
    return located.at_coordinates(dates, [plain_array(rows[name]) for name in names], owner)


def _text(path: Path, options: ExposureOptions) -> PlaceFile:
    expected = filter(None, (options.date, options.longitude, options.latitude, *LONGITUDES, *LATITUDES))
    hints = Hints(dict.fromkeys(map(name_key, expected), "code"), options.file_layer)
    batches = list(read_batches(path, lambda names: options.encoding or "utf-8", hints))
    if ragged := [number for batch in batches for number in batch.ragged]:
        raise UsageError(f"Record {min(ragged)} of {path.name} has too few or too many fields.")
    if not any(len(batch.table) for batch in batches):
        raise UsageError(f"{path.name} has no rows.")
    rows = pa.concat_tables(batch.table.rename_columns(batch.written_names) for batch in batches)
    places = _at_coordinates(rows, _dates(rows, options, path.name), options, path.name)
    return PlaceFile(rows, places, is_text=True)


def _stata(path: Path, options: ExposureOptions) -> PlaceFile:
    from conflictgis.exposure import stata

    frame, meta = stata.read_stata(path, encoding=options.encoding)
    rows = stata.typed_table(frame, meta.original_variable_types)
    name = located.find_column(rows.column_names, (options.date,), "date", path.name)
    dates = stata.stata_dates(plain_array(rows[name]), meta.original_variable_types[name], options, path.name)
    labels = {name: label for name, label in meta.column_names_to_labels.items() if label}
    return PlaceFile(rows, _at_coordinates(rows, dates, options, path.name), labels=labels)


def _parquet(path: Path, options: ExposureOptions) -> PlaceFile:
    import json

    import pyarrow.parquet

    try:
        rows = pyarrow.parquet.read_table(path)
    except pa.ArrowInvalid as error:
        raise UsageError(f"{path.name} is damaged, or is not a Parquet file ({error}).") from None
    geo = json.loads((rows.schema.metadata or {}).get(b"geo", "{}"))
    rows = rows.replace_schema_metadata()
    if name := geo.get("primary_column"):
        import pyproj

        crs = geo["columns"][name].get("crs", "EPSG:4326")
        system = crs and pyproj.CRS(crs).to_wkt()
        return _with_shapes(rows.drop_columns(name), name, rows[name].to_pylist(), system, options, path.name)
    return PlaceFile(rows, _at_coordinates(rows, _dates(rows, options, path.name), options, path.name))


def _with_shapes(
    rows: pa.Table, name: str, wkb: list[Any], crs: str | None, options: ExposureOptions, owner: str
) -> PlaceFile:
    import shapely

    from conflictgis.db.query_result import Shapes

    shapes, dates = shapely.from_wkb(wkb, on_invalid="fix"), _dates(rows, options, owner)
    places = (
        _at_coordinates(rows, dates, options, owner)
        if options.longitude
        else located.at_shapes(dates, shapes, crs)
    )
    while name in rows.column_names:
        name += "_"
    return PlaceFile(rows.append_column(name, pa.nulls(len(rows))), places, {name: Shapes(shapes, crs)})

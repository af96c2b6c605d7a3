"""Loading a layer of points and lines, such as towns, clinics and roads."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
import shapely
from numpy.typing import NDArray

from conflictgis.db.bulk import write_rows
from conflictgis.db.connection import Connection
from conflictgis.db.jobs import job
from conflictgis.errors import UsageError
from conflictgis.etl.area_attributes import column_text, properties_of
from conflictgis.etl.keys import hashed_key
from conflictgis.etl.layer_file import in_degrees, read_features
from conflictgis.etl.user_references import table_that_refers
from conflictgis.reading.table_file import TableFile

TABLE_ENDINGS = {".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".dta", ".rds"}
LONGITUDES, LATITUDES = ["longitude", "lon", "long", "lng", "x"], ["latitude", "lat", "y"]
_VALUES = "code, name, properties, geom"
# Each table, and the geometry that it takes from a staged feature.
_TABLES = {"conflict.point_feature": (0, "ST_GeometryN(geom, 1)"), "conflict.line_feature": (1, "geom")}


@dataclass(frozen=True)
class FeatureOptions:
    layer: str
    code: str | None = None
    name: str | None = None
    only: list[str] = field(default_factory=list)
    longitude: str | None = None
    latitude: str | None = None
    file_layer: str | None = None
    crs: str | None = None
    encoding: str | None = None


@dataclass(frozen=True)
class FeatureReport:
    layer: str
    n_points: int
    n_lines: int
    unplaced: list[str]

    def lines(self) -> list[str]:
        lines = [f"Layer {self.layer}: {self.n_points:,} points and {self.n_lines:,} lines."]
        if self.unplaced:
            lines.append(f"  skipped {len(self.unplaced):,} without a place: {', '.join(self.unplaced[:10])}")
        return lines


def load_features(connection: Connection, path: Path, options: FeatureOptions) -> FeatureReport:
    """Load or replace a layer. A feature keeps its key for as long as it keeps its code."""
    table, shapes = _read(path, options)
    is_chosen = _chosen(path, table, len(shapes), options.only)
    numbers = [str(n + 1) for n in range(len(shapes))]
    codes = np.array(column_text(path, table, options.code) if options.code else numbers, object)
    is_placed = ~shapely.is_missing(shapes) & ~shapely.is_empty(shapes)
    is_kept = is_chosen & is_placed
    _check(path, codes[is_kept], shapes[is_kept])
    name = options.name or next((column for column in table.column_names if column.lower() == "name"), None)
    rows = {
        "feature_id": [hashed_key("feature", options.layer, code) for code in codes],
        "code": pa.array(codes, pa.string()),
        "name": pa.array(column_text(path, table, name) if name else [None] * len(shapes), pa.string()),
        "properties": properties_of(table, len(shapes)),
        "geom": pa.array(
            shapely.to_wkb(shapely.set_srid(shapes, 4326), hex=True, include_srid=True), pa.string()
        ),
    }
    with job(connection, "load features", {"file": path.name, **asdict(options)}):
        _store(connection, options.layer, path.name, pa.table(rows).filter(is_kept))
    n_points = int((shapely.get_dimensions(shapes[is_kept]) == 0).sum())
    unplaced = list(map(str, codes[is_chosen & ~is_placed]))
    return FeatureReport(options.layer, n_points, int(is_kept.sum()) - n_points, unplaced)


def _read(path: Path, options: FeatureOptions) -> tuple[pa.Table, NDArray[np.object_]]:
    crs = options.crs
    if TABLE_ENDINGS.isdisjoint(map(str.lower, path.suffixes)):
        table, wkb, file_crs = read_features(path, options.file_layer, options.encoding)
        shapes, crs = shapely.from_wkb(np.array(wkb, object), on_invalid="ignore"), crs or file_crs
    else:
        x_names = [options.longitude] if options.longitude else LONGITUDES
        y_names = [options.latitude] if options.latitude else LATITUDES
        file = TableFile(path, options.encoding or "utf-8", [*x_names, *y_names])
        x, y = file.numbers(*x_names).to_numpy(), file.numbers(*y_names).to_numpy()
        table = pa.table({name: pa.array(file.text(name), pa.string()) for name in file.columns if name})
        # Lists of places use 0, 0 for "unknown".
        shapes = np.where(np.isfinite(x + y) & ((x != 0) | (y != 0)), shapely.points(x, y), np.array(None))
    shapes = shapely.force_2d(shapes)
    shapes = in_degrees(shapes, crs) if crs else shapes
    if (np.abs(shapely.get_coordinates(shapes)) > (180.001, 90.001)).any():
        raise UsageError(
            f"The coordinates in {path.name} are not on the globe. Name their system with --crs."
        )
    return table, shapes


def _chosen(path: Path, table: pa.Table, n_features: int, conditions: list[str]) -> NDArray[np.bool_]:
    """Values of one column are alternatives."""
    wanted: dict[str, set[str]] = {}
    for condition in conditions:
        column, equals, value = condition.partition("=")
        if not equals:
            raise UsageError(f"--only {condition} has no value. Write it as COLUMN=VALUE.")
        wanted.setdefault(column, set()).add(value)
    is_chosen = np.ones(n_features, bool)
    for column, values in wanted.items():
        texts = column_text(path, table, column)
        if missing := values.difference(texts):
            usual = ", ".join(str(text) for text, _ in Counter(texts).most_common(8))
            raise UsageError(
                f'No feature of {path.name} has "{min(missing)}" in {column}. Some have: {usual}.'
            )
        is_chosen &= np.array([text in values for text in texts], bool)
    return is_chosen


def _check(path: Path, codes: NDArray[np.object_], shapes: NDArray[np.object_]) -> None:
    kinds = shapely.get_type_id(shapes)
    is_point = np.isin(kinds, (0, 4)) & (shapely.get_num_geometries(shapes) == 1)
    if not len(shapes):
        raise UsageError(f"{path.name} has no feature with a place.")
    if (is_other := ~is_point & ~np.isin(kinds, (1, 5))).any():
        raise UsageError(
            f'Feature "{codes[is_other][0]}" of {path.name} is a {shapes[is_other][0].geom_type}. Give single points '
            "or lines, choose some with --only, or load polygons with `conflictgis load areas`."
        )
    code, count = Counter(codes).most_common(1)[0]
    if count > 1 or None in codes:
        fault = (
            f'{count} features have the code "{code}"' if count > 1 and code else "some features have no code"
        )
        raise UsageError(
            f"In {path.name}, {fault}. Give --code a column that tells them apart, or leave it out."
        )


def _store(connection: Connection, layer: str, file_name: str, rows: pa.Table) -> None:
    connection.execute(
        """INSERT INTO conflict.feature_layer (layer, file_name) VALUES (%s, %s)
           ON CONFLICT (layer) DO UPDATE SET file_name = excluded.file_name, loaded_at = now()""",
        [layer, file_name],
    )
    connection.execute(
        "CREATE TEMP TABLE staged_feature (feature_id bigint, code text, name text, properties jsonb, geom geometry)"
    )
    write_rows(connection, "pg_temp.staged_feature", rows)
    for table, (dimension, shape) in _TABLES.items():
        staged = f"""(SELECT feature_id, code, name, properties, ST_Multi(geom) AS geom
                      FROM pg_temp.staged_feature WHERE ST_Dimension(geom) = {dimension}) AS staged"""
        gone = f"feature_id IN (SELECT feature_id FROM {table} WHERE layer = %s EXCEPT SELECT feature_id FROM {staged})"
        if own := table_that_refers(connection, table, gone, [layer]):
            raise UsageError(
                f"The file lacks features of {layer} that rows of {own} refer to. "
                "Delete those rows first, or load the file under another --layer."
            )
        connection.execute(f"DELETE FROM {table} WHERE {gone}".encode(), [layer])
        new = "excluded.code, excluded.name, excluded.properties, excluded.geom"
        connection.execute(
            f"""INSERT INTO {table} AS f (feature_id, layer, {_VALUES})
                SELECT feature_id, %s, code, name, properties, {shape} FROM {staged}
                ON CONFLICT (feature_id) DO UPDATE SET ({_VALUES}) = ({new})
                WHERE (f.code, f.name, f.properties, f.geom) IS DISTINCT FROM ({new})""".encode(),
            [layer],
        )
        connection.execute(f"ANALYZE {table}".encode())
    connection.execute("DROP TABLE pg_temp.staged_feature")

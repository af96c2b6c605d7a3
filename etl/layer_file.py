"""Reading polygons from any file that GDAL reads, as valid polygons in EPSG:4326."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyogrio
import pyproj
import shapely
from numpy.typing import NDArray

from conflictgis.errors import UsageError
from conflictgis.etl import polygons


def read_features(
    path: Path, file_layer: str | None, encoding: str | None
) -> tuple[pa.Table, list[bytes | None], str | None]:
    """Attributes, geometries as WKB, and the coordinate system."""
    try:
        names = [name for name, geometry_type in pyogrio.list_layers(path) if geometry_type]
        if file_layer is None and len(names) != 1:
            raise UsageError(
                f"{path.name} holds the layers {', '.join(names)}. Pick one with --file-layer."
                if names
                else f"{path.name} holds no polygons."
            )
        with warnings.catch_warnings(action="ignore"):
            meta, table = pyogrio.read_arrow(path, file_layer or names[0], encoding=encoding)
        table.validate(full=True)
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise UsageError(f"{path.name} cannot be read as a map layer: {str(error).split(';')[0]}") from None
    except (pa.ArrowInvalid, UnicodeDecodeError):
        raise UsageError(
            f"{path.name} has text that is not UTF-8. Name its encoding with --encoding."
        ) from None
    geometry = meta["geometry_name"] or "wkb_geometry"
    return table.drop_columns([geometry]), table[geometry].to_pylist(), meta["crs"]


def clean_polygons(
    path: Path, geometries: NDArray[np.object_], crs: str | None
) -> tuple[NDArray[np.object_], list[Any]]:
    """Valid polygons in EPSG:4326, and what was wrong with each. A feature without an area comes out empty."""
    geometries = shapely.force_2d(geometries)
    for index in np.flatnonzero(~np.isin(shapely.get_type_id(geometries), (3, 6))):
        geometries[index] = shapely.MultiPolygon(polygons.polygon_parts(geometries[index]))
    if crs:
        geometries = _reproject(geometries, crs)
    west, south, east, north = shapely.bounds(geometries).T
    if np.any((west < -360) | (east > 360) | (south < -90.001) | (north > 90.001)):
        raise UsageError(
            f"The coordinates in {path.name} are not on the globe. Name their system with --crs."
        )
    faults: list[str | None] = [None] * len(geometries)
    for index in np.flatnonzero(~shapely.is_valid(geometries)):
        faults[index] = shapely.is_valid_reason(geometries[index])
        geometries[index] = polygons.repair(geometries[index])
    for index in np.flatnonzero((west < -180) | (east > 180) | (south < -90) | (north > 90)):
        geometries[index] = polygons.split_at_antimeridian(geometries[index])
    return geometries, faults


def _reproject(geometries: NDArray[np.object_], crs: str) -> NDArray[np.object_]:
    try:
        system = pyproj.CRS(crs)
        if system.equals("EPSG:4326", ignore_axis_order=True):
            return geometries
        transformer = pyproj.Transformer.from_crs(system, 4326, always_xy=True)
    except pyproj.exceptions.ProjError:
        raise UsageError(
            "The layer's coordinate system is unknown. Name it with --crs, like EPSG:32738."
        ) from None
    if system.is_projected:
        # A long straight edge is a curve in degrees.
        geometries = shapely.segmentize(geometries, 10_000 / system.axis_info[0].unit_conversion_factor)
    moved: NDArray[np.object_] = shapely.transform(geometries, transformer.transform, interleaved=False)
    west, _, east, _ = shapely.bounds(moved).T
    for index in np.flatnonzero((east - west > 180) & np.isfinite(east - west) & system.is_projected):
        moved[index] = polygons.unwrap_polygons(moved[index])
    return moved

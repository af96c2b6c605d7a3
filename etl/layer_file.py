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
from conflictgis.reading.packing import shapefiles_in

# In degrees: what is taken for a polygon across the antimeridian, and not for one around the world.
WIDEST_JUMP, TALLEST_JUMPER = 30, 60


def read_features(
    path: Path, file_layer: str | None, encoding: str | None
) -> tuple[pa.Table, list[bytes | None], str | None]:
    """Attributes, geometries as WKB, and the coordinate system."""
    try:
        layers = _layers(path)
        if not layers:
            raise UsageError(f"{path.name} holds no polygons, lines or points.")
        named = {name.lower(): layer for name, layer in layers.items()}
        chosen = named.get(file_layer.lower()) if file_layer else next(iter(layers.values()))
        if not chosen or (not file_layer and len(layers) > 1):
            raise UsageError(f"{path.name} holds the layers {', '.join(layers)}. Pick one with --file-layer.")
        with warnings.catch_warnings(action="ignore"):
            meta, table = pyogrio.read_arrow(*chosen, encoding=encoding, datetime_as_string=True)
        table.validate(full=True)
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise UsageError(f"{path.name} cannot be read as a map layer: {str(error).split(';')[0]}") from None
    except pa.ArrowInvalid, UnicodeDecodeError:
        raise UsageError(
            f"{path.name} has text that is not UTF-8. Name its encoding with --encoding."
        ) from None
    except ValueError:
        if encoding is None:
            raise
        raise UsageError(f"Only a shapefile takes --encoding. Save {path.name} as UTF-8.") from None
    geometry = meta["geometry_name"] or "wkb_geometry"
    return table.drop_columns([geometry]), table[geometry].to_pylist(), meta["crs"]


def _layers(path: Path) -> dict[str, tuple[Path | str, str]]:
    """What GDAL calls each layer's file and the layer. It does not look into the folders of a zip file itself."""
    shapefiles = shapefiles_in(path)
    if all(len(member.parts) == 1 for member in shapefiles):
        return {name: (path, name) for name, geometry_type in pyogrio.list_layers(path) if geometry_type}
    are_distinct = len({member.stem for member in shapefiles}) == len(shapefiles)
    return {
        member.stem if are_distinct else str(member.with_suffix("")): (
            f"/vsizip/{path}/{member}",
            member.stem,
        )
        for member in shapefiles
    }


def clean_polygons(
    path: Path, geometries: NDArray[np.object_], crs: str | None
) -> tuple[NDArray[np.object_], list[Any]]:
    """Valid polygons in EPSG:4326, and what was wrong with each. A feature without an area comes out empty."""
    geometries = shapely.force_2d(geometries)
    for index in np.flatnonzero(~np.isin(shapely.get_type_id(geometries), (3, 6))):
        geometries[index] = shapely.MultiPolygon(polygons.polygon_parts(geometries[index]))
    if crs:
        geometries = in_degrees(geometries, crs)
    west, south, east, north = shapely.bounds(geometries).T
    if np.any((west < -360) | (east > 360) | (south < -90.001) | (north > 90.001)):
        raise UsageError(
            f"The coordinates in {path.name} are not on the globe. Name their system with --crs."
        )
    for index in np.flatnonzero(east - west > 180):
        if _jumps_antimeridian(path, geometries[index]):
            geometries[index] = polygons.unwrap_polygons(geometries[index])
    faults: list[str | None] = [None] * len(geometries)
    for index in np.flatnonzero(~shapely.is_valid(geometries)):
        faults[index] = shapely.is_valid_reason(geometries[index])
        geometries[index] = polygons.repair(geometries[index])
    for index in np.flatnonzero((west < -180) | (east > 180) | (south < -90) | (north > 90)):
        geometries[index] = polygons.split_at_antimeridian(geometries[index])
    return geometries, faults


def _jumps_antimeridian(path: Path, geometry: shapely.Geometry) -> bool:
    """An edge from 177 to -178 goes the short way. One from -100 to 100 could go either."""
    has_jump = False
    for ring in shapely.get_rings(shapely.get_parts(geometry)):
        x, y = shapely.get_coordinates(ring).T
        steps = np.abs(np.diff(x))
        # Edges along a pole, or right round the world, are drawn as they are meant.
        is_band = (steps > 360 - 1e-6) & (np.roll(steps, 1) < 1e-6) & (np.roll(steps, -1) < 1e-6)
        jumps = steps[(steps > 180) & ~is_band & (np.abs(y[1:]) < 89.99)]
        if len(jumps) and (jumps.min() < 360 - WIDEST_JUMP or np.ptp(y) > TALLEST_JUMPER):
            raise UsageError(
                f"A polygon in {path.name} has an edge that spans {jumps.min():g} degrees of longitude, and so could "
                "go either way round the world. Add a point along it, or write longitudes on past 180."
            )
        has_jump |= len(jumps) > 0
    return has_jump


def in_degrees(geometries: NDArray[np.object_], crs: str) -> NDArray[np.object_]:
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
    is_polygon = shapely.get_dimensions(moved) == 2
    for index in np.flatnonzero(
        (east - west > 180) & np.isfinite(east - west) & is_polygon & system.is_projected
    ):
        moved[index] = polygons.unwrap_polygons(moved[index])
    return moved

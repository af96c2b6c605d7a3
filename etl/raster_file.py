"""Reading a raster by windows: as lines of counts in degrees, or as a statistic for each polygon."""

import math
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyproj
import rasterio
import shapely
from numpy.typing import NDArray
from rasterio.enums import Resampling
from rasterio.vrt import WarpedVRT
from rasterio.warp import transform_bounds
from rasterio.windows import Window

from conflictgis.errors import UsageError

CELLS_AT_ONCE = 4_000_000
CACHE_BYTES = 256 << 20
# A larger raster's cells are merged, but never beyond 30 seconds of arc, which is under 1 km.
MOST_CELLS, WIDEST_MERGED = 50_000_000, 1 / 120


@contextmanager
def open_raster(path: Path, band: int | None) -> Iterator[RasterFile]:
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES),
            rasterio.open(path) as dataset,
        ):
            if not dataset.crs or dataset.transform.is_identity:
                raise UsageError(
                    f"{path.name} has no coordinate system. Give it one, as with gdal_edit -a_srs."
                )
            if not 1 <= (band or 1) <= dataset.count or (band is None and dataset.count > 1):
                raise UsageError(f"{path.name} has {dataset.count} bands. Pick one with --band, from 1.")
            if dataset.crs.is_geographic and dataset.bounds.right > 181:
                raise UsageError(
                    f"The longitudes of {path.name} pass 180. Shift them to run from -180 to 180."
                )
            yield RasterFile(path, dataset, band or 1)
    except rasterio.errors.RasterioError as error:
        cause = str(error.__cause__ or error).replace(str(path), path.name)
        raise UsageError(f"{path.name} cannot be read as a raster: {cause}") from None


@dataclass(frozen=True)
class Grid:
    """Cells in degrees, from the north-western corner."""

    west: float
    north: float
    cell_width: float
    cell_height: float
    n_columns: int
    n_lines: int


@dataclass(frozen=True)
class RasterFile:
    path: Path
    dataset: Any
    band: int

    def bounds(self) -> tuple[float, float, float, float]:
        west, south, east, north = transform_bounds(self.dataset.crs, 4326, *self.dataset.bounds)
        if west > east or not np.isfinite([west, south, east, north]).all():
            west, east = -180, 180
        south, north = sorted(np.clip([south, north], -90, 90))
        return west, south, east, north

    @contextmanager
    def in_degrees(self) -> Iterator[tuple[Grid, Iterator[NDArray[np.float64]]]]:
        """The counts on a grid in degrees, some lines at a time from the north. NaN is no data."""
        source, cell = self.dataset, self.dataset.transform
        if source.scales[self.band - 1] != 1 or source.offsets[self.band - 1] != 0:
            raise UsageError(
                f"{self.path.name} holds scaled values. Unpack them with gdal_translate -unscale."
            )
        with ExitStack() as stack:
            is_wgs84 = pyproj.CRS(source.crs.to_wkt()).equals("EPSG:4326", ignore_axis_order=True)
            if not (is_wgs84 and cell.b == cell.d == 0 and cell.a > 0 > cell.e):
                source = stack.enter_context(self._warped())
                cell = source.transform
            merged = math.ceil(math.sqrt(source.width * source.height / MOST_CELLS))
            merged = max(1, min(merged, int(WIDEST_MERGED / max(cell.a, -cell.e) + 1e-4)))
            n_columns, n_lines = -(-source.width // merged), -(-source.height // merged)
            grid = Grid(cell.c, cell.f, cell.a * merged, -cell.e * merged, n_columns, n_lines)
            yield grid, _lines(source, self.band, merged)

    def _warped(self) -> WarpedVRT:
        """Each cell's count is shared among the new cells by area, so the total stays."""
        source = self.dataset
        west, south, east, north = self.bounds()
        size = min(source.res) * (
            1 if source.crs.is_geographic else source.crs.linear_units_factor[1] / 111_195
        )
        size = min(size, WIDEST_MERGED) if size < 1.5 * WIDEST_MERGED else size
        return WarpedVRT(
            source,
            crs="EPSG:4326",
            transform=rasterio.Affine(size, 0, west, 0, -size, north),
            width=math.ceil((east - west) / size),
            height=math.ceil((north - south) / size),
            resampling=Resampling.sum,
            dtype="float64",
            src_nodata=source.nodata
            if source.nodata is not None or "float" not in source.dtypes[0]
            else np.nan,
            nodata=np.nan,
        )

    def statistics(
        self, shapes: NDArray[np.object_], stat: str, empty_is_zero: bool
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """For polygons in degrees: the statistic, and the share of each that has data."""
        from exactextract import exact_extract
        from exactextract.raster import RasterioRasterSource

        move = pyproj.Transformer.from_crs(4326, self.dataset.crs.to_wkt(), always_xy=True).transform
        shapes = shapely.transform(shapely.segmentize(shapes, 0.1), move, interleaved=False)
        is_placed = np.isfinite(shapely.bounds(shapes)).all(axis=1)
        values, n_cells = np.full((2, len(shapes)), np.nan)
        if is_placed.any():
            default = ",default_value=0" if empty_is_zero else ""
            # A cell in degrees shrinks towards the poles.
            weight = "area_spherical_km2" if self.dataset.crs.is_geographic else "fraction"
            rows = exact_extract(
                RasterioRasterSource(self.dataset, self.band),
                [{"type": "Feature", "geometry": shape.__geo_interface__} for shape in shapes[is_placed]],
                [
                    f"value={stat}(coverage_weight={weight}{default})",
                    f"n=count(coverage_weight=fraction{default})",
                ],
                max_cells_in_memory=CELLS_AT_ONCE,
                output="pandas",
            )
            values[is_placed], n_cells[is_placed] = rows[["value", "n"]].to_numpy(float).T
        return values, n_cells * abs(self.dataset.transform.determinant) / shapely.area(shapes)


def _lines(source: Any, band: int, merged: int) -> Iterator[NDArray[np.float64]]:
    height = max(1, CELLS_AT_ONCE // source.width // merged) * merged
    for top in range(0, source.height, height):
        window = Window(0, top, source.width, min(height, source.height - top))
        cells = source.read(band, window=window, masked=True).astype(float).filled(np.nan)
        if merged > 1:
            cells = np.pad(cells, [(0, -size % merged) for size in cells.shape], constant_values=np.nan)
            blocks = cells.reshape(len(cells) // merged, merged, -1, merged)
            cells = np.where(np.isnan(blocks).all(axis=(1, 3)), np.nan, np.nansum(blocks, axis=(1, 3)))
        yield cells

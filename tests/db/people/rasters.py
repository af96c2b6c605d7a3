"""Small rasters for tests."""

import numpy as np
import rasterio

from conflictgis.etl.rasters import RasterOptions, load_raster

NODATA = -99999


def write_raster(path, cells, west, north, size=1 / 120, crs="EPSG:4326"):
    """NaN is written as no data."""
    bands = np.where(np.isnan(cells), NODATA, cells).reshape(-1, *cells.shape[-2:]).astype("float32")
    shape = dict(zip(("count", "height", "width"), bands.shape, strict=True))
    transform = rasterio.Affine(size, 0, west, 0, -size, north)
    with rasterio.open(
        path, "w", "GTiff", dtype="float32", nodata=NODATA, crs=crs, transform=transform, **shape
    ) as file:
        file.write(bands)
    return path


def load_cells(db, path, cells, west, north, size=1 / 120, crs="EPSG:4326", **options):
    write_raster(path, cells, west, north, size, crs)
    return load_raster(db, path, RasterOptions(**{"variable": "population", **options}))

"""H3 cells of points, and their polygons."""

from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import h3
import numpy as np
import pyarrow as pa
import shapely
from numpy.typing import NDArray

from conflictgis.db.connection import Connection
from conflictgis.etl.binary_rows import BinaryRows
from conflictgis.etl.polygons import as_multipolygons, split_at_antimeridian, unwrap_ring

RESOLUTION = 5


class CellIndex:
    """Finds cells, and remembers which it has met."""

    def __init__(self) -> None:
        self.seen: set[str] = set()

    def locate(self, longitudes: NDArray[np.float64], latitudes: NDArray[np.float64]) -> pa.Array:
        spots, spot_of_row = np.unique(longitudes + 1j * latitudes, return_inverse=True)
        cells = [h3.latlng_to_cell(spot.imag, spot.real, RESOLUTION) for spot in spots.tolist()]
        self.seen.update(cells)
        return pa.array(cells, pa.string()).take(spot_of_row)


@contextmanager
def storing_cells(connection: Connection, cells: Collection[str]) -> Iterator[None]:
    """Add the cells that conflict.h3 lacks. They are drawn while the block keeps the server busy."""
    lacking = "SELECT unnest(string_to_array(%s, ' ')) EXCEPT SELECT h3_cell FROM conflict.h3"
    new = sorted(cell for (cell,) in connection.execute(lacking, [" ".join(cells)]))
    with ThreadPoolExecutor(1) as pool:
        drawing = pool.submit(_cell_rows, new) if new else None
        yield
    if drawing:
        drawing.result().copy_to(connection, "conflict.h3")


def _cell_rows(cells: list[str]) -> BinaryRows:
    rows = {
        "h3_id": [h3.str_to_int(cell) % 2**52 >> 3 * (15 - RESOLUTION) for cell in cells],
        "h3_cell": cells,
        "area_km2": [h3.cell_area(cell, "km^2") for cell in cells],
        "geom": as_multipolygons(cell_polygons(cells)),
    }
    return BinaryRows(pa.table(rows))


def cell_polygons(cells: list[str]) -> NDArray[np.object_]:
    rings = [h3.cell_to_boundary(cell) for cell in cells]
    vertices = np.array([vertex for ring in rings for vertex in ring])[:, ::-1]
    owners = np.repeat(np.arange(len(cells)), [len(ring) for ring in rings])
    polygons: NDArray[np.object_] = shapely.polygons(shapely.linearrings(vertices, indices=owners))
    west, _, east, _ = shapely.bounds(polygons).T
    for index in np.flatnonzero(east - west > 180):
        ring = unwrap_ring(shapely.get_coordinates(polygons[index]))
        polygons[index] = split_at_antimeridian(shapely.Polygon(ring))
    return polygons

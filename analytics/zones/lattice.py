"""The world's lattice of 0.05 degrees, on which dated zones are scored. It is the same whatever the events."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from conflictgis.analytics.zones.events import Floats, Integers
from conflictgis.earth import EARTH_RADIUS_KM

if TYPE_CHECKING:
    from scipy.sparse import csc_array

NODES_PER_DEGREE = 20
POLE, ANTIMERIDIAN = 90 * NODES_PER_DEGREE, 180 * NODES_PER_DEGREE
AROUND = 2 * ANTIMERIDIAN
STEP_KM = math.radians(1 / NODES_PER_DEGREE) * EARTH_RADIUS_KM


@dataclass(frozen=True)
class Patch:
    """The nodes around one node: their rows, how many columns east of it they lie, and a value for each."""

    rows: Integers
    steps_east: Integers
    values: NDArray[np.float32]


type Patches = Callable[[int], Patch]


def nearest_nodes(longitude: Floats, latitude: Floats) -> Integers:
    """A node is its row from the south pole times AROUND, plus its column from the antimeridian."""
    row = np.rint(latitude * NODES_PER_DEGREE).astype(np.int64) + POLE
    return row * AROUND + (np.rint(longitude * NODES_PER_DEGREE).astype(np.int64) + ANTIMERIDIAN) % AROUND


def distances_within(km: float, row: int) -> Patch:
    """The great-circle distances from a node of a row."""
    reach = int(km / STEP_KM)
    rows = np.arange(max(row - reach, 0), min(row + reach, 2 * POLE) + 1)
    own, latitudes = (np.radians((value - POLE) / NODES_PER_DEGREE) for value in (row, rows[:, None]))
    width = int(min((reach + 1) * math.pi / 2 / max(np.cos(latitudes).min(), 1e-9), ANTIMERIDIAN))
    steps = np.arange(-width, min(width + 1, ANTIMERIDIAN))
    east = np.sin(np.radians(steps / NODES_PER_DEGREE) / 2) ** 2 * np.cos(own) * np.cos(latitudes)
    distance = (
        2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(np.minimum(np.sin((latitudes - own) / 2) ** 2 + east, 1)))
    )
    down, across = (distance < km).nonzero()
    return Patch(rows[down], steps[across], distance[down, across].astype(np.float32))


def node_areas_km2(latitude: Floats) -> Floats:
    return np.asarray(STEP_KM**2 * np.cos(np.radians(latitude)))


class Window:
    """The rows and columns that the patches of some nodes reach, with one more on every side."""

    def __init__(self, nodes: Integers, patches: Patches) -> None:
        self._patches = patches
        has_row, has_column = np.zeros(2 * POLE + 1, dtype=bool), np.zeros(AROUND, dtype=bool)
        rows, columns = np.divmod(nodes, AROUND)
        # Patches widen towards the poles.
        width = 1 + max(int(patches(int(row)).steps_east.max()) for row in (rows.min(), rows.max()))
        for row in np.unique(rows).tolist():
            reached = patches(row).rows
            has_row[max(reached[0] - 1, 0) : reached[-1] + 2] = True
        has_column[(np.unique(columns)[:, None] + np.arange(-width, width + 1)) % AROUND] = True
        self._row_starts = ((has_row.cumsum() - 1) * has_column.sum()).astype(np.int32)
        # Three times round the world, so that a patch may cross the antimeridian.
        self._column_places = np.tile((has_column.cumsum() - 1).astype(np.int32), 3)
        self.latitudes = (has_row.nonzero()[0] - POLE) / NODES_PER_DEGREE
        self.longitudes = (has_column.nonzero()[0] - ANTIMERIDIAN) / NODES_PER_DEGREE

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.latitudes), len(self.longitudes)

    def spreading(self, nodes: Integers) -> csc_array:
        """The matrix that takes weights at sorted nodes to the sum of their patches, row after row of the window."""
        from scipy.sparse import csc_array

        rows, columns = np.divmod(nodes, AROUND)
        distinct_rows, firsts, counts = np.unique(rows, return_index=True, return_counts=True)
        patches = [self._patches(row) for row in distinct_rows.tolist()]
        ends = np.zeros(len(nodes) + 1, dtype=np.int32)
        np.cumsum(np.repeat([len(patch.values) for patch in patches], counts), out=ends[1:])
        places, values = np.empty(ends[-1], dtype=np.int32), np.empty(ends[-1], dtype=np.float32)
        for patch, first, count in zip(patches, firsts.tolist(), counts.tolist(), strict=True):
            part = slice(ends[first], ends[first + count])
            east = self._column_places[columns[first : first + count, None] + AROUND + patch.steps_east]
            np.add(east, self._row_starts[patch.rows], out=places[part].reshape(count, -1))
            values[part].reshape(count, -1)[:] = patch.values
        return csc_array((values, places, ends), shape=(math.prod(self.shape), len(nodes)))

"""A mesh of the user's own, from two CSV files."""

from pathlib import Path

import numpy as np

from conflictgis.analytics.validation.banded import Floats, Integers
from conflictgis.errors import UsageError
from conflictgis.reading.table_file import TableFile


def read_mesh(vertices: Path, triangles: Path) -> tuple[Floats, Integers]:
    points = TableFile(vertices).points(["longitude", "lon", "x"], ["latitude", "lat", "y"])
    file = TableFile(triangles)
    if len(file.columns) < 3:
        raise UsageError(f"{file.name} must end with three columns of vertex numbers.")
    corners = np.column_stack([file.numbers(column, required=True) for column in file.columns[-3:]])
    if (corners % 1).any():
        raise UsageError(f"The last three columns of {file.name} must be whole numbers.")
    return points.to_numpy(), corners.astype(np.intp)

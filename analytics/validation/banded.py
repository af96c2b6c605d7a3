"""Sparse positive definite matrices, reordered into a narrow band that LAPACK factorises.

A band is an array whose entry [j, d] is the matrix's entry [j + d, j].
"""

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import lapack
from scipy.sparse.csgraph import reverse_cuthill_mckee

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Booleans = NDArray[np.bool_]
PANEL_COLUMNS = 32


def narrow_order(pattern: sparse.csr_array, points: Floats) -> tuple[Integers, int]:
    """The order with the narrowest band, and its width: Cuthill-McKee's, or a sweep across the map."""
    rows, columns = pattern.nonzero()

    def width(order: Integers) -> int:
        position = np.argsort(order)
        return int(np.abs(position[rows] - position[columns]).max()) + 1

    angles = np.linspace(0, np.pi, 12, endpoint=False)
    orders = [np.argsort(points @ [np.cos(angle), np.sin(angle)]) for angle in angles]
    best = min([reverse_cuthill_mckee(pattern, symmetric_mode=True), *orders], key=width)
    return best, width(best)


def to_band(matrix: sparse.csr_array, width: int) -> Floats:
    lower = sparse.tril(matrix, format="coo")
    band = np.zeros((matrix.shape[0], width))
    band[lower.col, lower.row - lower.col] = lower.data
    return band


class Cholesky:
    def __init__(self, band: Floats) -> None:
        """Overwrites `band`."""
        self._factor, status = lapack.dpbtrf(band.T, lower=1, overwrite_ab=1)
        if status:
            raise np.linalg.LinAlgError("The matrix is not positive definite.")
        self.log_determinant = 2 * float(np.log(self._factor[0]).sum())

    def solve(self, right: Floats) -> Floats:
        solution: Floats = lapack.dpbtrs(self._factor, right, lower=1)[0]
        return solution

    def inverse_band(self) -> Floats:
        """The inverse's entries within the band, by Takahashi's recursion on panels of columns."""
        width, size = self._factor.shape
        factor, inverse = np.zeros((2, size, width + PANEL_COLUMNS))
        factor[:, :width] = self._factor.T
        known = np.empty((0, 0))
        for stop in range(size, 0, -PANEL_COLUMNS):
            start = max(stop - PANEL_COLUMNS, 0)
            n = stop - start
            panel = _panel(factor, start, n, n + len(known))
            root = lapack.dtrtri(panel[:n], lower=1)[0]
            gain = panel[n:] @ root
            window = np.empty((len(panel), len(panel)))
            window[n:, n:] = known
            window[n:, :n] = below = -known @ gain
            window[:n, n:] = below.T
            window[:n, :n] = root.T @ root - gain.T @ below
            _panel(inverse, start, n, len(window))[:] = window[:, :n]
            known = window[: width - 1, : width - 1]
        return np.asarray(inverse[:, :width])


def _panel(band: Floats, start: int, columns: int, rows: int) -> Floats:
    """Columns of the matrix from the diagonal down, as a view. What is off the band falls in its padding."""
    view: Floats = as_strided(band[start:], (rows, columns), (band.itemsize, band.strides[0] - band.itemsize))
    return view

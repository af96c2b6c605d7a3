"""Ordering each cell's draws so that a draw is one possible future, and sums of draws are wide enough.

A Gaussian copula: a cell's draws keep their values, and are put in the order of a score that it partly shares with
its neighbours and with its own other months.
"""

import numpy as np

from conflictgis.analytics.forecast.panel import Array, Panel
from conflictgis.analytics.forecast.prediction import Draws

REGION_CELLS = 10  # a side
REGION_SHARE, CELL_SHARE = 0.1, 0.2  # of the score's variance


def coupled(draws: Draws, panel: Panel, month: int, seed: int, region_share: float = REGION_SHARE) -> Array:
    """(unit, draw) for every cell of the panel."""
    n_cells, n_draws = len(panel.unit_ids), draws.deaths.shape[1]
    lasting, passing = np.random.default_rng(seed), np.random.default_rng([seed, abs(month), 1])
    region = regions(panel)
    score = (
        np.sqrt(region_share) * lasting.normal(size=(region.max() + 1, n_draws))[region[draws.cells]]
        + np.sqrt(CELL_SHARE) * lasting.standard_normal((n_cells, n_draws), np.float32)[draws.cells]
        + np.sqrt(1 - region_share - CELL_SHARE) * passing.normal(size=draws.deaths.shape)
    )
    deaths = np.zeros((n_cells, n_draws), np.int32)
    deaths[draws.cells] = np.take_along_axis(np.sort(draws.deaths), score.argsort().argsort(), axis=1)
    return deaths


def regions(panel: Panel) -> Array:
    """The number of each cell's block of the grid."""
    blocks = np.column_stack([panel.raster.rows, panel.raster.columns]) // REGION_CELLS
    return np.asarray(np.unique(blocks, axis=0, return_inverse=True)[1])

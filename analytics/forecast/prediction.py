"""What every model returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from conflictgis.analytics.forecast.panel import Array, Panel


@dataclass(frozen=True)
class Draws:
    """Possible death counts for one origin and step. Cells that are not listed draw only zeros."""

    cells: Array  # positions in the panel
    deaths: Array  # (listed cell, draw)

    def beside(self, other: Draws) -> Draws:
        cells, n_draws = np.union1d(self.cells, other.cells), self.deaths.shape[1]
        deaths = np.zeros((len(cells), n_draws + other.deaths.shape[1]), self.deaths.dtype)
        deaths[cells.searchsorted(self.cells), :n_draws] = self.deaths
        deaths[cells.searchsorted(other.cells), n_draws:] = other.deaths
        return Draws(cells, deaths)


@dataclass(frozen=True)
class Prediction:
    """Arrays are (origin, step, unit). `draws` takes the positions of an origin and a step."""

    log_deaths: Array
    probability: Array | None = None
    draws: Callable[[int, int], Draws] | None = None
    deaths: Array | None = None  # expected

    def only(self, positions: Array) -> Prediction:
        """For some of the units, whose positions are sorted."""

        def draws(origin: int, step: int) -> Draws:
            assert self.draws is not None
            whole = self.draws(origin, step)
            is_kept = np.isin(whole.cells, positions)
            return Draws(positions.searchsorted(whole.cells[is_kept]), whole.deaths[is_kept])

        probability, deaths = (
            None if a is None else a[..., positions] for a in (self.probability, self.deaths)
        )
        return Prediction(self.log_deaths[..., positions], probability, draws if self.draws else None, deaths)


class Model(Protocol):
    def months_held_back(self, steps: Sequence[int]) -> int:
        """How many of a panel's last months cannot be an origin in training."""

    def fit(self, panel: Panel, steps: Sequence[int]) -> None:
        """Learn from a panel that ends with the last month of training."""

    def predict(self, panel: Panel, origins: Sequence[int]) -> Prediction:
        """Each origin's forecast may use the panel only up to that origin."""

"""What every model returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from conflictgis.analytics.forecast.panel import Array, Panel


@dataclass(frozen=True)
class Draws:
    """Possible death counts for one origin and step. Cells that are not listed draw only zeros."""

    cells: Array  # positions in the panel
    deaths: Array  # (listed cell, draw)


@dataclass(frozen=True)
class Prediction:
    """Arrays are (origin, step, cell). `draws` takes the positions of an origin and a step."""

    log_deaths: Array
    probability: Array | None = None
    draws: Callable[[int, int], Draws] | None = None


class Model(Protocol):
    def months_held_back(self, steps: Sequence[int]) -> int:
        """How many of a panel's last months cannot be an origin in training."""

    def fit(self, panel: Panel, steps: Sequence[int]) -> None:
        """Learn from a panel that ends with the last month of training."""

    def predict(self, panel: Panel, origins: Sequence[int]) -> Prediction:
        """Each origin's forecast may use the panel only up to that origin."""

"""What a model is given and what it returns, as arrays with one column per cell."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conflictgis.earth import GRID_COLUMNS

Array = NDArray[Any]


class Raster:
    """The smallest rectangle of the grid that holds a set of cells, with row 0 in the south."""

    def __init__(self, gids: Array) -> None:
        rows, columns = np.divmod(gids - 1, GRID_COLUMNS)
        self.rows, self.columns = rows - rows.min(), columns - columns.min()
        self.shape = (int(self.rows.max()) + 1, int(self.columns.max()) + 1)
        self.west, self.south = float(columns.min() / 2 - 180), float(rows.min() / 2 - 90)

    def paint(self, values: Array, background: float = 0) -> Array:
        """(..., cell) to (..., row, column)."""
        image = np.full((*values.shape[:-1], *self.shape), background, np.float32)
        image[..., self.rows, self.columns] = values
        return image

    def read(self, image: Array) -> Array:
        return image[..., self.rows, self.columns]


@dataclass(frozen=True)
class Panel:
    """Each series is (month, cell). A grid variable holds what was known in that month, else NaN."""

    gids: Array
    first_month: int
    deaths: Array
    events: Array
    other_deaths: dict[str, Array] = field(default_factory=dict)
    variables: dict[str, Array] = field(default_factory=dict)

    @property
    def last_month(self) -> int:
        return self.first_month + len(self.deaths) - 1

    @cached_property
    def raster(self) -> Raster:
        return Raster(self.gids)

    @cached_property
    def log_deaths(self) -> Array:
        logged: Array = np.log1p(self.deaths)
        return logged

    def until(self, month: int) -> "Panel":
        """The panel as it stood at the end of a month."""
        end = month - self.first_month + 1
        return replace(
            self,
            deaths=self.deaths[:end],
            events=self.events[:end],
            other_deaths={name: series[:end] for name, series in self.other_deaths.items()},
            variables={name: series[:end] for name, series in self.variables.items()},
        )

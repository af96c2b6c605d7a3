"""What a model is given and what it returns, as arrays with one column per unit: a cell, an area or a country."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conflictgis.earth import GRID_COLUMNS

Array = NDArray[Any]
HISTORY_MONTHS = 12  # the first origin has this many months behind it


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
        return np.asarray(image[..., self.rows, self.columns])


@dataclass(frozen=True)
class Panel:
    """Each series is (month, unit). A grid variable holds what was known in that month, else NaN."""

    unit_ids: Array
    first_month: int
    deaths: Array
    events: Array
    other_deaths: dict[str, Array] = field(default_factory=dict)
    variables: dict[str, Array] = field(default_factory=dict)
    unit: str = "priogrid"
    labels: Array | None = None  # (unit, 2): the code and name of an area or country
    starts: Array | None = None  # the position of each unit's first known month, where they differ

    @property
    def is_grid(self) -> bool:
        return self.unit == "priogrid"

    @property
    def last_month(self) -> int:
        return self.first_month + len(self.deaths) - 1

    @cached_property
    def raster(self) -> Raster:
        return Raster(self.unit_ids)

    @cached_property
    def log_deaths(self) -> Array:
        logged: Array = np.log1p(self.deaths)
        return logged

    @property
    def noun(self) -> str:
        return {"priogrid": "cells", "country": "countries"}.get(self.unit, f"areas of {self.unit}")

    def can_be_origin(self, month: int | Array) -> Array:
        """By unit, whether a month (a position) has a year of known months behind it."""
        starts = np.zeros(len(self.unit_ids), int) if self.starts is None else self.starts
        return np.asarray(month >= starts + HISTORY_MONTHS - 1)

    def until(self, month: int) -> Panel:
        """The panel as it stood at the end of a month."""
        return self._each_series(lambda series: series[: month - self.first_month + 1])

    def only(self, positions: Array) -> Panel:
        return replace(
            self._each_series(lambda series: series[:, positions]),
            unit_ids=self.unit_ids[positions],
            labels=None if self.labels is None else self.labels[positions],
            starts=None if self.starts is None else self.starts[positions],
        )

    def named(self, unit: str, codes: Iterable[Any], names: Iterable[Any]) -> Panel:
        labels = [
            (str(code), name if isinstance(name, str) else None)
            for code, name in zip(codes, names, strict=True)
        ]
        return replace(self, unit=unit, labels=np.array(labels, object))

    def known_from(self, first_months: Array) -> Panel:
        """A unit's unknown early months are not peace. Its first year stands in for them in the decayed means."""
        starts = first_months - self.first_month
        month = np.arange(len(self.deaths))[:, None]
        source = np.where(month < starts, starts + (month - starts) % HISTORY_MONTHS, month)
        return replace(self._each_series(lambda series: np.take_along_axis(series, source, 0)), starts=starts)

    def _each_series(self, change: Callable[[Array], Array]) -> Panel:
        return replace(
            self,
            deaths=change(self.deaths),
            events=change(self.events),
            other_deaths={name: change(series) for name, series in self.other_deaths.items()},
            variables={name: change(series) for name, series in self.variables.items()},
        )

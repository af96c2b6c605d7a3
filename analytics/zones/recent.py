"""The default dated zone: where the events that had ended by a day, weighed by their age, lie thick.

A score is a sum in a fixed order, to which later events add exact zeros. So they do not move even its last bit.
conflict_store.recent_score is the same score in SQL.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from conflictgis.analytics.zones import bootstrap, lattice
from conflictgis.analytics.zones.contour import trace_each, with_neighbours
from conflictgis.analytics.zones.events import Floats, Integers

type Scores = NDArray[np.float32]

# Scores held at once, which bounds the memory of a worker.
GRID_VALUES = 2**21


@dataclass(frozen=True)
class Recipe:
    """benchmarks/tuning/zones.py chose the length, the half-life and the threshold."""

    length_km: float = 10
    reach_km: float = 75
    half_life_days: float = 365
    # Weights fall to nothing at this age.
    horizon_days: int = 1096
    # Added to a group's total weight, so that a few old events fade and do not fill the zone alone.
    quiet_weight: float = 2
    threshold: float = 0.02

    @cached_property
    def by_age(self) -> Scores:
        """An event's weight from the day before it ends, which is nothing, to the horizon, which is too."""
        decay = 0.5 ** (np.arange(self.horizon_days + 1) / self.half_life_days)
        return np.append(0, (decay - decay[-1]) / (1 - decay[-1])).astype(np.float32)

    def patch(self, row: int) -> lattice.Patch:
        return _patch(self.length_km, self.reach_km, row)


RECIPE = Recipe()


@lru_cache(maxsize=2048)
def _patch(length_km: float, reach_km: float, row: int) -> lattice.Patch:
    patch = lattice.distances_within(reach_km, row)
    kernel, at_reach = ((1 + (km / length_km) ** 2) ** -1.5 for km in (patch.values.astype(float), reach_km))
    return replace(patch, values=(kernel - at_reach).astype(np.float32))


class History(NamedTuple):
    """Events at their nearest nodes, each with the day on which it ended."""

    nodes: Integers
    days: Integers
    weights: Floats

    def counting_on(self, first_day: int, last_day: int, recipe: Recipe = RECIPE) -> History:
        """Those that have some weight on one of these days, by node and day."""
        is_felt = (self.days <= last_day) & (self.days > first_day - recipe.horizon_days) & (self.weights > 0)
        rows = is_felt.nonzero()[0]
        rows = rows[np.lexsort((self.days[rows], self.nodes[rows]))]
        return History(self.nodes[rows], self.days[rows], self.weights[rows])


def place_weights(
    history: History, days: Integers, recipe: Recipe = RECIPE
) -> tuple[Integers, Scores, Floats]:
    """For a sorted history: its distinct nodes, their log weights on each day, and each day's scale.

    A day's score is the sum of the nodes' kernels times their log weights, times its scale. The zone is where it is 1.
    """
    from scipy.sparse import csr_array

    nodes, firsts = np.unique(history.nodes, return_index=True)
    ended, column = np.unique(history.days, return_inverse=True)
    decay = recipe.by_age.take(days + 1 - ended[:, None], mode="clip")
    arrays = history.weights.astype(np.float32), column, np.append(firsts, len(column))
    weights = np.log1p(csr_array(arrays, shape=(len(nodes), len(ended))) @ decay)
    # 64 bits hold this sum exactly, so its order does not matter.
    totals = weights.sum(axis=0, dtype=np.float64)
    return nodes, weights, 1 / (recipe.threshold * np.sqrt(totals + recipe.quiet_weight))


def outlines(
    histories: Sequence[History], days: Integers, recipe: Recipe = RECIPE
) -> Iterator[tuple[int, str, bytes]]:
    """The position in `days`, bound and WKB of each zone. Histories after the first are bootstrap replicates."""
    felt = [history.counting_on(int(days[0]), int(days[-1]), recipe) for history in histories]
    if not len(felt[0].nodes):
        return
    window = lattice.Window(np.concatenate([history.nodes for history in felt]), recipe.patch)
    batches = (
        _with_bounds(window, felt, days, recipe) if len(felt) > 1 else _alone(window, felt[0], days, recipe)
    )
    for start, bound, longitudes, latitudes, by_day in batches:
        if len(longitudes) and longitudes[0] == -180:
            longitudes, by_day = (
                np.append(longitudes, 180),
                np.concatenate([by_day, by_day[:, :, :1]], axis=2),
            )
        for position, wkb in enumerate(trace_each(longitudes, latitudes, by_day), start):
            if wkb:
                yield position, bound, wkb


# The first day's position, the bound, the longitudes and latitudes, and scores by day, latitude and longitude.
type _Batch = tuple[int, str, Floats, Floats, Scores]


def _scaled(history: History, days: Integers, recipe: Recipe) -> tuple[Integers, Scores]:
    nodes, weights, scale = place_weights(history, days, recipe)
    return nodes, weights * scale.astype(np.float32)


def _alone(window: lattice.Window, history: History, days: Integers, recipe: Recipe) -> Iterable[_Batch]:
    nodes, weights = _scaled(history, days, recipe)
    spreading = window.spreading(nodes)
    longitudes, latitudes = window.longitudes, window.latitudes
    if len(days) > 12:
        # Most of the window would be outside even if every place had its greatest weight at once.
        inside = (spreading @ weights.max(axis=1)).reshape(window.shape) >= 1
        rows, columns = with_neighbours(inside), with_neighbours(inside.T)
        if longitudes[0] == -180:
            columns = np.union1d(columns, [0, len(longitudes) - 1])
        spreading = spreading.tocsr()[(rows[:, None] * len(longitudes) + columns).ravel()]
        longitudes, latitudes = longitudes[columns], latitudes[rows]
    size = max(GRID_VALUES // max(spreading.shape[0], 1), 1)
    for start in range(0, len(days) if len(latitudes) else 0, size):
        scores = np.ascontiguousarray((spreading @ weights[:, start : start + size]).T)
        yield start, "estimate", longitudes, latitudes, scores.reshape(-1, len(latitudes), len(longitudes))


def _with_bounds(
    window: lattice.Window, histories: Sequence[History], days: Integers, recipe: Recipe
) -> Iterable[_Batch]:
    def scores(history: History, days: Integers) -> Scores:
        if not len(history.nodes):
            return np.zeros((len(days), *window.shape), dtype=np.float32)
        nodes, weights = _scaled(history, days, recipe)
        return np.ascontiguousarray((window.spreading(nodes) @ weights).T).reshape(-1, *window.shape)

    size = max(GRID_VALUES // (window.shape[0] * window.shape[1]), 1)
    for start in range(0, len(days), size):
        batch = days[start : start + size]
        estimate = scores(histories[0], batch)
        lower, upper = bootstrap.bounds(estimate, (scores(history, batch) for history in histories[1:]))
        for bound, by_day in (("estimate", estimate), ("lower", lower), ("upper", upper)):
            yield start, bound, window.longitudes, window.latitudes, by_day

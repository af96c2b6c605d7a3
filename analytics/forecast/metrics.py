"""Scores, each from its formula. Lower is better, except for average precision and coverage.

Each gives one value per case. `draws` is (case, draw).
"""

import numpy as np
from sklearn.metrics import average_precision_score

from conflictgis.analytics.forecast.panel import Array

NEAR_ZERO = 0.048  # the competition's: a change of 5%
# The lowest count in each of VIEWS's bins but the first: 0, 1-2, 3-5, ..., 1001 and more.
BIN_STARTS = np.array([1, 3, 6, 11, 26, 51, 101, 251, 501, 1001])


def tadda_openviews(observed: Array, forecast: Array, epsilon: float = 1, smooth: bool = False) -> Array:
    """OpenViEWS2's TADDA of changes, which Radford's tables use."""
    error = np.abs(observed - forecast)
    is_penalised = (observed != 0) & ((observed > 0) != (forecast > 0)) & (error > epsilon)
    allowance = np.maximum(epsilon - np.abs(observed), 0) if smooth else 0
    return np.asarray(error + is_penalised * np.abs(np.abs(forecast) - allowance))


def tadda1(observed: Array, forecast: Array, epsilon: float = NEAR_ZERO) -> Array:
    """The 2020 competition's first TADDA: only the opposite direction is penalised."""
    side = _side(forecast, epsilon)
    is_opposite = _side(observed, epsilon) * side < 0
    return np.asarray(np.abs(observed - forecast) + is_opposite * np.abs(forecast - side * epsilon))


def tadda2(observed: Array, forecast: Array, epsilon: float = NEAR_ZERO) -> Array:
    """Its second: the penalty is the distance to the class (fall, near zero, rise) that was observed."""
    observed_side, side = _side(observed, epsilon), _side(forecast, epsilon)
    edge = epsilon * np.where(observed_side != 0, observed_side, side)
    return np.asarray(np.abs(observed - forecast) + (observed_side != side) * np.abs(forecast - edge))


def _side(change: Array, epsilon: float) -> Array:
    return np.asarray(np.sign(change) * (np.abs(change) > epsilon))


def crps(observed: Array, draws: Array) -> Array:
    """mean|x - y| - mean|x - x'| / 2. Sorting gives the mean over all pairs without forming them."""
    n = draws.shape[1]
    half_spread = np.sort(draws, axis=1) @ ((2 * np.arange(n) + 1 - n) / n**2)
    return np.asarray(np.abs(draws - observed[:, None]).mean(axis=1, dtype=float) - half_spread)


def interval_score(observed: Array, draws: Array, level: float = 0.9) -> Array:
    alpha = 1 - level
    low, high = np.quantile(draws, [alpha / 2, 1 - alpha / 2], axis=1)
    return np.asarray(high - low + 2 / alpha * np.abs(observed - np.clip(observed, low, high)))


def is_in_interval(observed: Array, draws: Array, level: float = 0.9) -> Array:
    low, high = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=1)
    return np.asarray((low <= observed) & (observed <= high))


def ignorance(observed: Array, draws: Array, as_if_draws: int | None = 1000) -> Array:
    """Bits of surprise at the observed bin, with one draw added to each bin.

    That addition weighs more on few draws, so by default every sample counts as 1,000 in the same shares.
    """
    bins = np.digitize(np.ceil(draws), BIN_STARTS)
    share = (bins == np.digitize(np.ceil(observed), BIN_STARTS)[:, None]).mean(axis=1)
    n = as_if_draws or draws.shape[1]
    return np.asarray(-np.log2((share * n + 1) / (n + len(BIN_STARTS) + 1)))


def average_precision(happened: Array, score: Array) -> float:
    """NaN where nothing happened."""
    if not happened.any():
        return float("nan")
    # Cases that score under every hit cannot change it, and they are nearly all.
    is_rival = score >= score[happened].min()
    return float(average_precision_score(happened[is_rival], score[is_rival]))

"""What a fitted model returns, and the 95% intervals in it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr

from conflictgis.analytics.validation.banded import Floats

LEVEL = 0.95
QUANTILES = (0.5, (1 - LEVEL) / 2, (1 + LEVEL) / 2)


class Interval(NamedTuple):
    value: float
    lower: float
    upper: float


@dataclass(frozen=True)
class Fit:
    """`statistics` holds the likelihood, and the rest is per coefficient or per unit."""

    coefficients: list[Interval]
    parameters: dict[str, Interval]
    statistics: dict[str, float]
    probability: Floats
    field_mean: Floats | None = None
    field_sd: Floats | None = None


def mixture_intervals(weights: Floats, means: Floats, variances: Floats) -> list[Interval]:
    """The median and equal tails of each column's mixture of normals."""

    def quantile(share: float, mean: Floats, sd: Floats) -> float:
        low, high = (mean - 6 * sd).min(), (mean + 6 * sd).max()
        return float(
            brentq(lambda x: weights @ ndtr((x - mean) / sd) - share, low, high, xtol=sd.min() * 1e-8)
        )

    return [
        Interval(*(quantile(share, mean, sd) for share in QUANTILES))
        for mean, sd in zip(means.T, np.sqrt(variances.T), strict=True)
    ]


def shortest_interval(values: Floats, weights: Floats) -> Interval:
    """The median and the highest-density interval of a weighted grid."""
    distinct, position = np.unique(values.round(10), return_inverse=True)
    mass = np.bincount(position, weights)
    below = np.cumsum(mass) - mass / 2
    tails = np.linspace(0, 1 - LEVEL, 201)
    lower, upper = np.interp(tails, below, distinct), np.interp(tails + LEVEL, below, distinct)
    best = np.argmin(upper - lower)
    return Interval(float(np.interp(0.5, below, distinct)), float(lower[best]), float(upper[best]))

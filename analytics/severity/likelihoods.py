"""Log likelihoods of count models by row, with their derivatives in each linear predictor."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, gammaln

type Array = NDArray[np.float64]


class RowTerms(NamedTuple):
    """With k predictors and n rows, the shapes are (n,), (k, n) and (k, k, n)."""

    value: Array
    slope: Array
    curvature: Array


type Likelihood = Callable[[Array, Sequence[Array]], RowTerms]


def poisson(y: Array, predictors: Sequence[Array]) -> RowTerms:
    (log_mean,) = predictors
    mean = np.exp(log_mean)
    return RowTerms(y * log_mean - mean - gammaln(y + 1), np.array([y - mean]), np.array([[-mean]]))


def negative_binomial(y: Array, predictors: Sequence[Array]) -> RowTerms:
    """The predictors are the log of the mean, and the log of theta, which is the same in all rows."""
    log_mean, log_theta = predictors
    theta = np.exp(log_theta[0])
    # For whole counts the gamma functions are running sums, which are quicker and stay exact as theta grows.
    j = np.arange(y.max())
    ratio = theta / (theta + j)
    sums = np.pad([np.log((theta + j) / (1 + j)), ratio, -(ratio**2)], ((0, 0), (1, 0))).cumsum(axis=1)
    log_choose, digammas, trigammas = sums[:, y.astype(int)]

    log_odds = log_mean - log_theta
    p, q, log_q = expit(log_odds), expit(-log_odds), -np.logaddexp(0, log_odds)
    by_mean = y * q - theta * p
    by_theta = digammas + theta * log_q - by_mean
    cross = p * by_mean
    return RowTerms(
        log_choose + (theta + y) * log_q + y * log_odds,
        np.array([by_mean, by_theta]),
        np.array([[-(theta + y) * p * q, cross], [cross, by_theta + trigammas + theta * p + q * by_mean]]),
    )


def zero_inflated(y: Array, predictors: Sequence[Array]) -> RowTerms:
    """A negative binomial, with the log odds of a structural zero as a third predictor."""
    count, log_odds = negative_binomial(y, predictors[:2]), predictors[2]
    prior = expit(log_odds)
    posterior = np.where(y == 0, expit(log_odds - count.value), 0)
    contrast = np.vstack([count.slope, np.full(len(y), -1)])
    curvature = posterior * (1 - posterior) * contrast[:, None] * contrast
    curvature[:2, :2] += (1 - posterior) * count.curvature
    curvature[2, 2] -= prior * (1 - prior)
    return RowTerms(
        np.where(y == 0, np.logaddexp(log_odds, count.value), count.value) - np.logaddexp(0, log_odds),
        np.vstack([(1 - posterior) * count.slope, posterior - prior]),
        curvature,
    )

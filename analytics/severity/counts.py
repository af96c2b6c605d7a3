"""Poisson, negative binomial and zero-inflated regressions, with errors clustered by group."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from conflictgis.analytics.severity import likelihoods
from conflictgis.analytics.severity.likelihoods import Array
from conflictgis.analytics.severity.newton import Maximum, maximise

LOG_THETA = "log_theta"
ZERO_PART = "zero:"


@dataclass(frozen=True)
class CountFit:
    terms: list[str]
    maximum: Maximum

    @property
    def coefficients(self) -> pd.Series[float]:
        return pd.Series(self.maximum.parameters, self.terms)

    @property
    def log_likelihood(self) -> float:
        return self.maximum.log_likelihood

    @property
    def aic(self) -> float:
        return 2 * len(self.terms) - 2 * self.log_likelihood

    @property
    def problem(self) -> str | None:
        """What kept the fit from converging, to follow the model's name in a sentence."""
        if not self.maximum.converged:
            return "did not converge: its likelihood was still rising, so its figures are left out."
        if unbounded := [
            term for term, flag in zip(self.terms, self.maximum.is_unbounded, strict=True) if flag
        ]:
            return (
                f"did not converge in {', '.join(unbounded)}: the data put no bound on "
                f"{'this term, which is' if len(unbounded) == 1 else 'these terms, which are'} left out. "
                "Its likelihood and its other terms did converge."
            )
        return None

    def mean(self, design: pd.DataFrame) -> Array:
        """The expected count; for a zero-inflated model, that of a row which is no structural zero."""
        mean: Array = np.exp(design.to_numpy(float) @ self.coefficients[design.columns].to_numpy())
        return mean

    def estimates(self, clusters: ArrayLike) -> pd.DataFrame:
        """Coefficients with sandwich errors and 95% intervals. Those that did not converge are NaN."""
        scores = pd.DataFrame(self.maximum.row_scores).groupby(np.asarray(clusters)).sum().to_numpy()
        influence = scores @ self.maximum.inverse_information
        is_known = self.maximum.converged & ~self.maximum.is_unbounded
        value = np.where(is_known, self.maximum.parameters, np.nan)
        error = np.where(
            is_known, np.sqrt((influence**2).sum(axis=0) * len(scores) / (len(scores) - 1)), np.nan
        )
        return pd.DataFrame(
            {
                "term": self.terms,
                "value": value,
                "std_error": error,
                "lower": value - ndtri(0.975) * error,
                "upper": value + ndtri(0.975) * error,
                "p_value": 2 * ndtr(-np.abs(value / error)),
                "n": len(self.maximum.row_scores),
            }
        )


def independent_columns(design: pd.DataFrame) -> pd.DataFrame:
    """The design without the columns that earlier ones already span."""
    gram = design.to_numpy(float).T @ design.to_numpy(float)
    kept: list[int] = []
    for column in range(len(gram)):
        explained = gram[column, kept] @ np.linalg.solve(gram[np.ix_(kept, kept)], gram[kept, column])
        if explained < gram[column, column] * (1 - 1e-9):
            kept.append(column)
    return design.iloc[:, kept]


def fit_poisson(design: pd.DataFrame, counts: ArrayLike) -> CountFit:
    x, y = design.to_numpy(float), np.asarray(counts, float)
    return CountFit(list(design.columns), maximise(likelihoods.poisson, y, [x], _flat_start(x, y)))


def pearson_dispersion(fit: CountFit, design: pd.DataFrame, counts: ArrayLike) -> float:
    """About 1 where the counts vary as a Poisson model says."""
    mean = fit.mean(design)
    return float(((np.asarray(counts, float) - mean) ** 2 / mean).sum() / (len(design) - len(fit.terms)))


def fit_negative_binomial(design: pd.DataFrame, counts: ArrayLike, near: CountFit | None = None) -> CountFit:
    """The variance is mean + mean^2 / theta. `near` is a similar fit to start from."""
    x, y = design.to_numpy(float), np.asarray(counts, float)
    terms = [*design.columns, LOG_THETA]
    if near and near.problem is None:
        start = np.asarray(near.coefficients.reindex(terms, fill_value=0), float)
    else:
        start = np.append(_flat_start(x, y), -1)
    return CountFit(terms, maximise(likelihoods.negative_binomial, y, [x, np.ones((len(y), 1))], start))


def fit_zero_inflated(design: pd.DataFrame, counts: ArrayLike) -> CountFit:
    """A negative binomial, and a logit on the same terms for whether a row can have a count at all."""
    x, y = design.to_numpy(float), np.asarray(counts, float)
    plain = fit_negative_binomial(design, y).maximum.parameters.clip(-10, 10)
    # The likelihood can have several peaks, so start from many structural zeros and from few.
    targets = (4 * (y == 0) - 2.0, 4 * (y == 0) - 5.0, np.full(len(y), -2.0))
    starts = [np.append(plain, np.linalg.lstsq(x, target)[0]) for target in targets]
    designs = [x, np.ones((len(y), 1)), x]
    peaks = [maximise(likelihoods.zero_inflated, y, designs, start) for start in starts]
    terms = [*design.columns, LOG_THETA, *(ZERO_PART + design.columns)]
    return CountFit(terms, max(peaks, key=lambda peak: peak.log_likelihood))


def _flat_start(x: Array, y: Array) -> Array:
    start: Array = np.linalg.lstsq(x, np.full(len(y), np.log(y.mean() + 1e-3)))[0]
    return start

"""The probit likelihood, and the plain probit that assumes independent errors."""

import warnings

import numpy as np
from scipy.special import log_ndtr

from conflictgis.analytics.validation.banded import Booleans, Floats
from conflictgis.analytics.validation.summaries import LEVEL, Fit, Interval

LOG_ROOT_TWO_PI = 0.5 * float(np.log(2 * np.pi))


class NotEstimableError(Exception):
    """The data cannot support a model. The message says why."""


def log_cdf_and_slope(z: Floats) -> tuple[Floats, Floats]:
    log_cdf = log_ndtr(z)
    return log_cdf, np.exp(-0.5 * z * z - LOG_ROOT_TWO_PI - log_cdf)


def fit_probit(outcome: Booleans, design: Floats) -> Fit:
    """Maximum likelihood, with Wald intervals."""
    from statsmodels.discrete.discrete_model import Probit

    scale = np.abs(design).max(axis=0)
    if np.linalg.matrix_rank(design / np.where(scale > 0, scale, 1)) < design.shape[1]:
        raise NotEstimableError("a covariate is constant or repeats the others")
    with warnings.catch_warnings(action="ignore"):
        try:
            result = Probit(outcome.astype(float), design / scale).fit(disp=False)
        except np.linalg.LinAlgError:
            result = None
    if result is None or not result.mle_retvals["converged"] or result.llf > -1e-3:
        raise NotEstimableError("the covariates separate the units with and without the outcome")
    table = np.column_stack([result.params, result.conf_int(1 - LEVEL)]) / scale[:, None]
    coefficients = [Interval(*row) for row in table.tolist()]
    return Fit(coefficients, {}, {"log_likelihood": float(result.llf)}, result.predict())

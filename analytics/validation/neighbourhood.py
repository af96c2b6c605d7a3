"""The spatial error probit: errors u = lambda W u + e, where W averages over a unit's neighbours.

Its likelihood is the probability of an orthant, which expectation propagation approximates.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import ndtr

from conflictgis.analytics.validation.banded import (
    Booleans,
    Cholesky,
    Floats,
    Integers,
    narrow_order,
    to_band,
)
from conflictgis.analytics.validation.latent import Posterior, Predictor, coefficient_log_determinant
from conflictgis.analytics.validation.lattice import integrate
from conflictgis.analytics.validation.probit import NotEstimableError, log_cdf_and_slope
from conflictgis.analytics.validation.summaries import Fit, mixture_intervals, shortest_interval

DAMPING = 0.8
TOLERANCE = 1e-2


@dataclass(frozen=True)
class _Sites:
    """Each unit's outcome as a Gaussian factor: its precision, and that times its mean."""

    log_density: float
    natural: Floats
    coefficients: Floats
    variances: Floats


class _Model:
    def __init__(self, outcome: Booleans, design: Floats, lon_lat: Floats, pairs: Integers) -> None:
        n = len(outcome)
        links = sparse.csr_array((np.ones(len(pairs)), tuple(pairs.T)), (n, n))
        links = (links + links.T > 0).astype(float)
        reach = links + sparse.eye_array(n)
        order, width = narrow_order(reach @ reach, lon_lat)
        weights = (sparse.diags_array(1 / np.maximum(links.sum(axis=1), 1)) @ links)[order][:, order]
        self.position = np.argsort(order)
        self._linear, self._quadratic = (
            to_band(weights + weights.T, width),
            to_band(weights.T @ weights, width),
        )
        self.predictor = Predictor(design, self.position[:, None], np.ones((n, 1)), n, width)
        self.sign = np.where(outcome, 1.0, -1.0)

    def precision_band(self, dependence: float) -> Floats:
        band = dependence**2 * self._quadratic - dependence * self._linear
        band[:, 0] += 1
        return band

    def evaluate(self, stretched: Floats, near: _Sites | None) -> _Sites:
        """The hyperparameter is atanh(lambda), and lambda is uniform on (-1, 1)."""
        dependence = float(np.tanh(stretched[0]))
        band = self.precision_band(dependence)
        natural = near.natural if near else np.array([np.ones_like(self.sign), self.sign])
        for iteration in range(400):
            precision, shift = natural
            posterior = Posterior(self.predictor, band, precision)
            latent, variances = posterior.solve(self.predictor.gather(shift)), posterior.variances()
            mean, variance = self.predictor(latent), variances.predictor
            # What the other units say of each one, and that cut off at zero by its own outcome.
            cavity_variance = 1 / (1 / variance - precision)
            cavity_mean = cavity_variance * (mean / variance - shift)
            z = self.sign * cavity_mean / np.sqrt(cavity_variance)
            log_cdf, slope = log_cdf_and_slope(z)
            cut_mean = cavity_mean + self.sign * np.sqrt(cavity_variance) * slope
            cut_variance = cavity_variance * (1 - slope * (z + slope))
            if ((cut_mean - mean) ** 2 / variance + np.log(cut_variance / variance) ** 2).sum() < TOLERANCE:
                break
            change = np.array([1 / cut_variance - 1 / variance, cut_mean / cut_variance - mean / variance])
            natural = natural + DAMPING / (1 + iteration // 20) * change
        else:
            raise NotEstimableError("expectation propagation did not converge")

        sites = log_cdf + (np.log(cavity_variance / variance) + z**2 - mean**2 / variance + shift * mean) / 2
        prior = Cholesky(band).log_determinant + coefficient_log_determinant(self.predictor)
        log_density = sites.sum() + (prior - posterior.log_determinant) / 2 + np.log((1 - dependence**2) / 2)
        return _Sites(log_density, natural, latent[len(mean) :], variances.coefficients)


def fit_neighbourhood(outcome: Booleans, design: Floats, lon_lat: Floats, pairs: Integers) -> Fit:
    """`pairs` lists the positions of units that touch. A unit without neighbours has an independent error."""
    if not len(pairs):
        raise NotEstimableError("no two units are known to touch")
    model = _Model(outcome, design, lon_lat, pairs)
    try:
        integral = integrate(
            model.evaluate, lambda sites: (sites.coefficients, sites.variances), np.array([0.5])
        )
    except np.linalg.LinAlgError:
        raise NotEstimableError("the errors' dependence runs to 1") from None
    means, variances = map(np.array, zip(*integral.summaries, strict=True))
    dependence = shortest_interval(np.tanh(integral.fine_points[:, 0]), integral.fine_weights)
    error_variance = Cholesky(model.precision_band(dependence.value)).inverse_band()[model.position, 0]
    return Fit(
        mixture_intervals(integral.weights, means, variances),
        {"lambda": dependence},
        {"log_marginal_likelihood": integral.log_marginal},
        ndtr(design @ (integral.weights @ means) / np.sqrt(error_variance)),
    )

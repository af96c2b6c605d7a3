"""The probit with a Matern error field, by the SPDE method and nested Laplace approximation."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import sparse
from scipy.special import ndtr

from conflictgis.analytics.validation.banded import Booleans, Cholesky, Floats, narrow_order, to_band
from conflictgis.analytics.validation.latent import (
    COEFFICIENT_PRECISION,
    Posterior,
    Predictor,
    coefficient_log_determinant,
)
from conflictgis.analytics.validation.lattice import integrate
from conflictgis.analytics.validation.mesh import Mesh
from conflictgis.analytics.validation.probit import NotEstimableError, log_cdf_and_slope
from conflictgis.analytics.validation.split_normal import split_normal_lines
from conflictgis.analytics.validation.summaries import Fit, Interval, mixture_intervals, shortest_interval

HYPER_PRECISION = 0.1
PRIOR_RANGE_SHARE = 0.2
NEWTON_TOLERANCE = 1e-4
# A field that dwarfs the probit's unit noise is held finite only by its prior, and Laplace's method fails.
LARGEST_VARIANCE = 50
# The range depends on log kappa alone, and the variance on log kappa + log tau.
RANGE_AND_VARIANCE = np.array([[1.0, 0.0], [1.0, 1.0]])


class MaternField:
    """The field's prior on a mesh, with precision tau^2 K C^-1 K, where K = kappa^2 C + G.

    Its hyperparameters are the logs of kappa and tau, as offsets from the prior's centre.
    """

    def __init__(self, mesh: Mesh) -> None:
        self.mesh = mesh
        adjacency = mesh.adjacency()
        order, self.width = narrow_order(adjacency @ adjacency, mesh.vertices)
        self.position = np.argsort(order)
        self.mass, self.stiffness = mesh.mass()[order], mesh.stiffness()[order][:, order]
        self._stiffness_band = to_band(self.stiffness, self.width)
        self._squared_band = to_band(
            self.stiffness @ sparse.diags_array(1 / self.mass) @ self.stiffness, self.width
        )
        self._kappa = np.sqrt(8) / (PRIOR_RANGE_SHARE * np.ptp(mesh.vertices, axis=0).max())
        self._tau = 1 / (np.sqrt(4 * np.pi) * self._kappa)
        self._operator_log_determinant = cache(self._factorise_operator)

    def kappa_and_tau(self, offsets: Floats) -> tuple[Floats, Floats]:
        return self._kappa * np.exp(offsets[..., 0]), self._tau * np.exp(offsets[..., 1])

    def precision_band(self, kappa: float, tau: float) -> Floats:
        band = tau**2 * self._squared_band
        band += 2 * (kappa * tau) ** 2 * self._stiffness_band
        band[:, 0] += kappa**4 * tau**2 * self.mass
        return band

    def times_precision(self, kappa: float, tau: float, field: Floats) -> Floats:
        half = kappa**2 * field + self.stiffness @ field / self.mass
        product: Floats = tau**2 * (kappa**2 * self.mass * half + self.stiffness @ half)
        return product

    def log_determinant(self, kappa: float, tau: float) -> float:
        return float(np.log(tau**2 / self.mass).sum()) + 2 * self._operator_log_determinant(kappa)

    def _factorise_operator(self, kappa: float) -> float:
        band = self._stiffness_band.copy()
        band[:, 0] += kappa**2 * self.mass
        return Cholesky(band).log_determinant


@dataclass(frozen=True)
class _Mode:
    log_density: float
    latent: Floats
    posterior: Posterior | None


class _Model:
    def __init__(self, field: MaternField, predictor: Predictor, outcome: Booleans) -> None:
        self.field, self.predictor, self.sign = field, predictor, np.where(outcome, 1.0, -1.0)

    def evaluate(self, offsets: Floats, near: _Mode | None, tolerance: float = NEWTON_TOLERANCE) -> _Mode:
        """Laplace's approximation to the joint density of the data and the hyperparameters."""
        kappa, tau = map(float, self.field.kappa_and_tau(offsets))
        latent = near.latent if near else np.zeros(self.predictor.n_nodes + self.predictor.design.shape[1])
        try:
            height, latent, posterior = self._climb(kappa, tau, latent, tolerance)
            prior = self.field.log_determinant(kappa, tau) + coefficient_log_determinant(self.predictor)
        except np.linalg.LinAlgError:
            # Only at ranges of many times the mesh's size, where the prior is singular to rounding.
            return _Mode(-np.inf, latent, None)
        hyperprior = np.log(HYPER_PRECISION / (2 * np.pi)) - HYPER_PRECISION * (offsets @ offsets) / 2
        return _Mode(height + (prior - posterior.log_determinant) / 2 + hyperprior, latent, posterior)

    def _climb(
        self, kappa: float, tau: float, latent: Floats, tolerance: float
    ) -> tuple[float, Floats, Posterior]:
        band, n_nodes = self.field.precision_band(kappa, tau), self.predictor.n_nodes
        best, step = -np.inf, np.zeros_like(latent)
        for _ in range(200):
            z = self.sign * self.predictor(latent)
            log_cdf, slope = log_cdf_and_slope(z)
            pull = COEFFICIENT_PRECISION * latent
            pull[:n_nodes] = self.field.times_precision(kappa, tau, latent[:n_nodes])
            height = float(log_cdf.sum() - latent @ pull / 2)
            if height < best - 1e-8:
                step = step / 2
                latent = latent - step
                continue
            posterior = Posterior(self.predictor, band, slope * (z + slope))
            gradient = self.predictor.gather(self.sign * slope) - pull
            best, step = height, posterior.solve(gradient)
            latent = latent + step
            if gradient @ step < tolerance:
                return height, latent, posterior
        raise np.linalg.LinAlgError("Newton's method did not converge.")

    def summarise(self, mode: _Mode) -> tuple[Floats, ...]:
        """Means and variances. The likelihood is skewed, so the mean lies a third-order step from the mode."""
        assert mode.posterior is not None
        variances = mode.posterior.variances()
        z = self.sign * self.predictor(mode.latent)
        slope = log_cdf_and_slope(z)[1]
        third = self.sign * slope * ((z + slope) * (z + 2 * slope) - 1)
        mean = mode.latent + mode.posterior.solve(self.predictor.gather(third * variances.predictor / 2))
        field, coefficients = np.split(mean, [self.predictor.n_nodes])
        return coefficients, variances.coefficients, self.predictor.projector @ field, variances.field


def fit_geostatistical(
    outcome: Booleans, design: Floats, lon_lat: Floats, field: MaternField, split_normal: bool = False
) -> Fit:
    """With `split_normal`, the range and variance are summarised as R-INLA does it."""
    triangle, corner_weights = field.mesh.locate(lon_lat)
    nodes = field.position[field.mesh.triangles[triangle]]
    model = _Model(field, Predictor(design, nodes, corner_weights, len(field.mass), field.width), outcome)
    integral = integrate(model.evaluate, model.summarise, np.zeros(2))

    weights = integral.weights
    means, variances, field_means, field_variances = map(np.array, zip(*integral.summaries, strict=True))
    field_mean = weights @ field_means
    # At ranges far beyond the map the field only trades off against the intercept. Those have next to no weight,
    # but such variances that they would rule a mean.
    squared_error = field_variances + (field_means - field_mean) ** 2
    field_variance = np.quantile(squared_error, 0.5, axis=0, weights=weights, method="inverted_cdf")
    edge_km = float(np.median(np.linalg.norm(field.mesh.edges[triangle], axis=2).max(axis=1)))
    grid = integral.fine_points, integral.fine_weights
    parameters = _range_and_variance(field, grid, grid)
    if parameters["variance"].value > LARGEST_VARIANCE:
        raise NotEstimableError("place alone separates the units with and without the outcome")
    # An unresolved range makes the posterior a long curved ridge, which no normal describes.
    if split_normal and parameters["range_km"].value >= edge_km:
        peak = integral.fine_points[integral.fine_weights.argmax()]
        near = model.evaluate(peak, None)
        lines = split_normal_lines(
            lambda at: model.evaluate(at, near, 1e-12).log_density, peak, RANGE_AND_VARIANCE
        )
        parameters = _range_and_variance(field, *lines)
    return Fit(
        mixture_intervals(weights, means, variances),
        parameters,
        {"log_marginal_likelihood": integral.log_marginal, "mesh_edge_km": edge_km},
        ndtr(design @ (weights @ means) + field_mean),
        field_mean,
        np.sqrt(field_variance),
    )


def _range_and_variance(
    field: MaternField, for_range: tuple[Floats, Floats], for_variance: tuple[Floats, Floats]
) -> dict[str, Interval]:
    """Each comes from its own hyperparameter points and their weights."""
    ranges = np.sqrt(8) / field.kappa_and_tau(for_range[0])[0]
    variances = 1 / (4 * np.pi * np.multiply(*field.kappa_and_tau(for_variance[0])) ** 2)
    return {
        "range_km": shortest_interval(ranges, for_range[1]),
        "variance": shortest_interval(variances, for_variance[1]),
    }

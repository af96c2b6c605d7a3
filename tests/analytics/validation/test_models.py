"""The models against simulations, samplers and closed forms."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats
from scipy.spatial import Delaunay
from scipy.spatial.distance import cdist
from scipy.special import k1, ndtr, ndtri
from sklearn.metrics import roc_auc_score

from conflictgis.analytics.validation import geostatistical, neighbourhood, roc
from conflictgis.analytics.validation.geostatistical import MaternField, fit_geostatistical
from conflictgis.analytics.validation.latent import Predictor
from conflictgis.analytics.validation.lattice import integrate
from conflictgis.analytics.validation.mesh import Chart, on_sphere
from conflictgis.analytics.validation.probit import NotEstimableError, fit_probit
from conflictgis.analytics.validation.refinement import build_mesh
from conflictgis.analytics.validation.summaries import shortest_interval

BETA = np.array([-0.5, 0.8])


def scatter(rng, n):
    return rng.uniform(0, 9, (n, 2)) + np.array([20, 45]), np.column_stack([np.ones(n), rng.normal(size=n)])


def field_on(lon_lat, edge_km=None):
    return MaternField(build_mesh(Chart(lon_lat), lon_lat, edge_km))


def neighbours_of(lon_lat):
    """The pairs, and the dense row-standardised weights."""
    triangles = Delaunay(lon_lat).simplices
    pairs = np.concatenate([triangles[:, :2], triangles[:, 1:], triangles[:, ::2]])
    links = np.zeros((len(lon_lat), len(lon_lat)))
    links[tuple(pairs.T)] = links[tuple(pairs.T[::-1])] = 1
    return pairs, links / links.sum(axis=1, keepdims=True)


def assert_recovers(intervals, truth, tolerance):
    values, lower, upper = np.transpose(intervals)
    assert np.median(values) == pytest.approx(truth, rel=tolerance)
    assert ((lower < truth) & (truth < upper)).mean() >= 0.75


def test_the_lattice_integrates_a_skewed_and_curved_density():
    # exp(x) is gamma with shape 4, and y is normal about a parabola in x.
    def evaluate(at, near):
        x, y = at
        return SimpleNamespace(
            log_density=3 + stats.loggamma.logpdf(x, 4) + stats.norm.logpdf(y, 0.3 * x**2, 0.4), x=x
        )

    integral = integrate(evaluate, lambda point: point.x, np.array([-2.0, 3.0]))
    assert integral.log_marginal == pytest.approx(3, abs=0.01)
    assert integral.weights @ np.exp(integral.summaries) == pytest.approx(4, abs=0.02)
    median, lower, upper = shortest_interval(np.exp(integral.fine_points[:, 0]), integral.fine_weights)
    gamma = stats.gamma(4)
    assert median == pytest.approx(gamma.median(), rel=0.01)
    assert gamma.cdf(upper) - gamma.cdf(lower) == pytest.approx(0.95, abs=0.005)
    assert gamma.pdf(lower) == pytest.approx(gamma.pdf(upper), abs=0.01)


def test_a_simulated_matern_field_gives_back_its_parameters():
    rng = np.random.default_rng(1)
    lon_lat, design = scatter(rng, 1200)
    scaled = np.sqrt(8) / 250 * cdist(on_sphere(lon_lat), on_sphere(lon_lat)) + 1e-9
    errors = rng.normal(size=(16, 1200)) @ np.linalg.cholesky(scaled * k1(scaled) + 1e-8 * np.eye(1200)).T
    field = field_on(lon_lat)
    outcomes = design @ BETA + errors + rng.normal(size=errors.shape) > 0
    fits = [fit_geostatistical(outcome, design, lon_lat, field) for outcome in outcomes]
    assert_recovers([fit.parameters["range_km"] for fit in fits], 250, 0.2)
    assert_recovers([fit.parameters["variance"] for fit in fits], 1, 0.3)
    assert_recovers([fit.coefficients[1] for fit in fits], 0.8, 0.08)
    misses = np.array(
        [(fit.field_mean - error) / fit.field_sd for fit, error in zip(fits, errors, strict=True)]
    )
    assert 0.88 < (np.abs(misses) < 1.96).mean() < 0.99


def test_posterior_means_and_variances_equal_those_of_a_gibbs_sampler():
    rng = np.random.default_rng(2)
    lon_lat, design = scatter(rng, 200)
    outcome = design @ BETA + np.sin(lon_lat[:, 0]) + rng.normal(size=200) > 0.5
    field = field_on(lon_lat, 300)
    triangle, weights = field.mesh.locate(lon_lat)
    n = len(field.mass)
    predictor = Predictor(design, field.position[field.mesh.triangles[triangle]], weights, n, field.width)
    model = geostatistical._Model(field, predictor, outcome)
    coefficients, variances, field_mean, field_variance = model.summarise(model.evaluate(np.zeros(2), None))

    kappa, tau = field.kappa_and_tau(np.zeros(2))
    operator = kappa**2 * np.diag(field.mass) + field.stiffness.toarray()
    prior = 0.001 * np.eye(n + 2)
    prior[:n, :n] = tau**2 * operator @ np.diag(1 / field.mass) @ operator
    matrix = np.hstack([predictor.projector.toarray(), design])
    covariance = np.linalg.inv(prior + matrix.T @ matrix)
    root, sign, chains = np.linalg.cholesky(covariance), np.where(outcome, 1, -1), [np.zeros((40, n + 2))]
    for _ in range(500):
        mean = chains[-1] @ matrix.T
        latent = mean - sign * ndtri(rng.random(mean.shape) * ndtr(sign * mean))
        chains.append(latent @ matrix @ covariance + rng.normal(size=(40, n + 2)) @ root.T)
    draws = np.concatenate(chains[100:])
    at_units = draws[:, :n] @ matrix[:, :n].T
    np.testing.assert_allclose(coefficients, draws[:, n:].mean(axis=0), atol=0.02)
    np.testing.assert_allclose(variances, draws[:, n:].var(axis=0), rtol=0.15)
    np.testing.assert_allclose(field_mean, at_units.mean(axis=0), atol=0.05)
    np.testing.assert_allclose(field_variance, at_units.var(axis=0), rtol=0.2)


def test_the_neighbourhood_likelihood_is_the_orthant_probability(monkeypatch):
    monkeypatch.setattr("conflictgis.analytics.validation.latent.COEFFICIENT_PRECISION", 1.0)
    rng = np.random.default_rng(3)
    lon_lat, design = scatter(rng, 10)
    pairs, weights = neighbours_of(lon_lat)
    outcome = lon_lat[:, 0] + 2 * design[:, 1] > 24
    model, sign = neighbourhood._Model(outcome, design, lon_lat, pairs), np.where(outcome, 1, -1)
    for dependence in (-0.4, 0.3, 0.7):
        spread = np.linalg.inv(np.eye(10) - dependence * weights)
        covariance = (spread @ spread.T + design @ design.T) * np.outer(sign, sign)
        exact = stats.multivariate_normal(cov=covariance, seed=0).logcdf(np.zeros(10))
        found = model.evaluate(np.arctanh([dependence]), None).log_density - np.log((1 - dependence**2) / 2)
        assert found == pytest.approx(exact, abs=0.05)


def test_simulated_neighbourhood_errors_give_back_their_parameters():
    rng = np.random.default_rng(4)
    lon_lat, design = scatter(rng, 700)
    pairs, weights = neighbours_of(lon_lat)
    errors = np.linalg.solve(np.eye(700) - 0.65 * weights, rng.normal(size=(700, 8))).T
    fits = [
        neighbourhood.fit_neighbourhood(design @ BETA + error > 0, design, lon_lat, pairs) for error in errors
    ]
    assert_recovers([fit.parameters["lambda"] for fit in fits], 0.65, 0.08)
    assert_recovers([fit.coefficients[1] for fit in fits], 0.8, 0.1)


def test_the_plain_probit_of_two_groups_has_a_closed_form():
    group = np.repeat([0.0, 1e6], 50)
    outcome = np.concatenate([np.arange(50) < 10, np.arange(50) < 35])
    intercept, slope = fit_probit(outcome, np.column_stack([np.ones(100), group])).coefficients
    assert (intercept.value, slope.value * 1e6) == pytest.approx((ndtri(0.2), ndtri(0.7) - ndtri(0.2)))
    error = np.sqrt(0.2 * 0.8 / 50) / stats.norm.pdf(ndtri(0.2))
    assert intercept.upper - intercept.value == pytest.approx(1.96 * error, rel=1e-3)


def test_data_that_cannot_support_a_model_is_refused():
    lon_lat, design = scatter(np.random.default_rng(5), 200)
    with pytest.raises(NotEstimableError, match="covariates separate"):
        fit_probit(design[:, 1] > 0, design)
    with pytest.raises(NotEstimableError, match="repeats the others"):
        fit_probit(lon_lat[:, 0] > 24, design[:, [0, 1, 1]])
    with pytest.raises(NotEstimableError, match="place alone"):
        fit_geostatistical(lon_lat[:, 0] > 24, design, lon_lat, field_on(lon_lat, 200))


def test_auc_intervals_equal_the_bootstrap():
    rng = np.random.default_rng(6)
    truth = rng.random(300) < 0.3
    first = (truth + rng.normal(size=300)).round()
    second = first + rng.normal(size=300)

    def pairwise(rows, score):
        return (np.sign(score[rows][truth[rows], None] - score[rows][~truth[rows]]).mean() + 1) / 2

    draws = np.array(
        [[pairwise(rows, first), pairwise(rows, second)] for rows in rng.integers(300, size=(2000, 300))]
    )
    found = roc.auc(truth, first)
    assert found.value == pytest.approx(roc_auc_score(truth, first))
    assert found.upper - found.value == pytest.approx(1.96 * draws[:, 0].std(), rel=0.06)
    gap = roc.auc_difference(truth, first, second)
    assert gap.value == pytest.approx(found.value - roc_auc_score(truth, second))
    assert gap.upper - gap.value == pytest.approx(1.96 * np.diff(draws).std(), rel=0.06)

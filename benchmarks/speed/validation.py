"""One geostatistical probit on the authors' Colombia mesh, against the same method on dense matrices."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.linalg import block_diag, cho_factor, cho_solve
from scipy.sparse import csr_array
from scipy.special import log_ndtr, logsumexp
from threadpoolctl import threadpool_limits

from benchmarks.figures.validation import COVARIATES, WHOLE
from benchmarks.harness import Bench, Comparison, require_agreement, timed
from conflictgis.analytics.validation.banded import Booleans, Floats
from conflictgis.analytics.validation.files import read_mesh
from conflictgis.analytics.validation.geostatistical import MaternField, fit_geostatistical
from conflictgis.analytics.validation.mesh import Chart, Mesh, supplied_mesh


def dense_log_marginal(outcome: Booleans, design: Floats, lon_lat: Floats, mesh: Mesh) -> float:
    """Laplace's method with dense Cholesky factors on a fixed grid, with warm starts. It finds no variances."""
    triangle, weights = mesh.locate(lon_lat)
    projector = np.zeros((len(outcome), len(mesh.vertices)))
    np.put_along_axis(projector, mesh.triangles[triangle], weights, axis=1)
    matrix, sign = csr_array(np.hstack([projector, design])), np.where(outcome, 1, -1)
    mass, stiffness = np.diag(mesh.mass()), mesh.stiffness().toarray()
    squared = stiffness @ np.linalg.solve(mass, stiffness)
    centre = np.sqrt(8) / (np.ptp(mesh.vertices, axis=0).max() / 5)
    log_kappas, log_taus = np.linspace(-3, 4, 29), np.linspace(-5, 2.7, 23)
    latent, densities = np.zeros(matrix.shape[1]), []
    for row, a in enumerate(log_kappas):
        for b in log_taus[:: -1 if row % 2 else 1]:
            kappa, tau = centre * np.exp(a), np.exp(b) / (np.sqrt(4 * np.pi) * centre)
            field = tau**2 * (kappa**4 * mass + 2 * kappa**2 * stiffness + squared)
            prior = block_diag(field, 0.001 * np.eye(design.shape[1]))
            while True:
                z = sign * (matrix @ latent)
                log_cdf = log_ndtr(z)
                slope = np.exp(-z * z / 2 - log_cdf) / np.sqrt(2 * np.pi)
                factor = cho_factor(prior + (matrix.T * (slope * (z + slope)) @ matrix).toarray())
                gradient = matrix.T @ (sign * slope) - prior @ latent
                if gradient @ (step := cho_solve(factor, gradient)) < 1e-4:
                    break
                latent = latent + step
            volume = np.log(cho_factor(prior)[0].diagonal() / factor[0].diagonal()).sum()
            hyperprior = np.log(0.1 / (2 * np.pi)) - 0.05 * (a * a + b * b)
            densities.append(log_cdf.sum() - latent @ prior @ latent / 2 + volume + hyperprior)
    return float(logsumexp(densities) + np.log(np.diff(log_kappas)[0] * np.diff(log_taus)[0]))


def compare(bench: Bench) -> Iterator[Comparison]:
    folder = bench.data / "colombia"
    table = pd.read_csv(folder / "municipality_periods.csv").query(f"yr_grp == '{WHOLE}'")
    lon_lat = table[["centroid_mun_long", "centroid_mun_lat"]].to_numpy()
    outcome, design = (
        table["ged"].to_numpy() > 0,
        np.column_stack([np.ones(len(table)), table[[*COVARIATES.values()]]]),
    )
    chart = Chart(lon_lat, flat_degrees=True)
    mesh = supplied_mesh(chart, *read_mesh(folder / "mesh_vertices.csv", folder / "mesh_triangles.csv"))
    with threadpool_limits(1):
        product_seconds, fit = timed(
            lambda: fit_geostatistical(outcome, design, lon_lat, MaternField(mesh)), 3
        )
        seconds, expected = timed(lambda: dense_log_marginal(outcome, design, lon_lat, mesh), 3)
    require_agreement(
        abs(fit.statistics["log_marginal_likelihood"] - expected) < 0.05, "the marginal likelihood"
    )
    yield Comparison(
        "Geostatistical probit, 1,116 units", "Dense NumPy on a fixed grid", seconds, product_seconds
    )

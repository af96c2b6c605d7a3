"""The mesh, its finite elements and the banded algebra, against geometry and dense matrices."""

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import k1

from conflictgis.analytics.validation.banded import Cholesky, to_band
from conflictgis.analytics.validation.geostatistical import MaternField
from conflictgis.analytics.validation.mesh import Chart, on_sphere, supplied_mesh
from conflictgis.analytics.validation.refinement import build_mesh
from conflictgis.errors import UsageError


@given(st.integers(1, 120), st.integers(1, 70), st.integers(0, 99))
def test_banded_algebra_equals_dense(size, width, seed):
    width = min(width, size)
    root = np.triu(np.tril(np.random.default_rng(seed).normal(size=(size, size))), 1 - width)
    matrix = root @ root.T + np.eye(size)
    factor = Cholesky(to_band(sparse.csr_array(matrix), width))
    assert factor.log_determinant == pytest.approx(np.linalg.slogdet(matrix)[1])
    assert matrix @ factor.solve(np.ones(size)) == pytest.approx(1)
    band, inverse = factor.inverse_band(), np.linalg.inv(matrix)
    for offset in range(width):
        np.testing.assert_allclose(band[: size - offset, offset], inverse.diagonal(offset), atol=1e-10)


@given(
    st.integers(3, 200), st.sampled_from([0, 0.05, 1]), st.sampled_from([40, 150, 2000]), st.integers(0, 99)
)
def test_a_built_mesh_has_no_gaps_thin_triangles_or_long_edges(n, flattening, edge_km, seed):
    lon_lat = np.random.default_rng(seed).normal(size=(n, 2)) * [1, flattening] + [30, 10]
    mesh = build_mesh(Chart(lon_lat), lon_lat, edge_km)
    corners = mesh.vertices[mesh.triangles]
    hull = shapely.multipoints(mesh.vertices).convex_hull
    assert shapely.area(shapely.polygons(corners)).sum() == pytest.approx(hull.area)
    assert len(np.unique(mesh.triangles)) == len(mesh.vertices)
    a, b, c = np.sort(np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2)).T
    assert np.degrees(np.arccos((b**2 + c**2 - a**2) / (2 * b * c))).min() >= 21
    triangle, weights = mesh.locate(lon_lat)
    assert c[triangle].max() <= edge_km and weights.min() > -1e-6
    rebuilt = np.einsum("ij,ijk->ik", weights, corners[triangle])
    np.testing.assert_allclose(mesh.chart.to_lon_lat(rebuilt), lon_lat, atol=1e-7)


@pytest.mark.parametrize("centre", [(0, 0), (180, 65)])
def test_the_field_has_the_matern_covariance_in_true_kilometres(centre):
    spread = np.random.default_rng(0).uniform(-3, 3, (300, 2)) / [np.cos(np.radians(centre[1])), 1]
    lon_lat = (spread + centre + 180) % 360 - 180
    mesh = build_mesh(Chart(lon_lat), lon_lat, 25)
    field, kappa = MaternField(mesh), np.sqrt(8) / 250
    middle = np.linalg.norm(mesh.vertices, axis=1).argmin()
    impulse = np.arange(len(mesh.vertices)) == field.position[middle]
    band = field.precision_band(kappa, 1 / (np.sqrt(4 * np.pi) * kappa))
    covariance = Cholesky(band).solve(impulse.astype(float))[field.position]
    places = on_sphere(mesh.chart.to_lon_lat(mesh.vertices))
    scaled = kappa * np.linalg.norm(places - places[middle], axis=1) + 1e-9
    np.testing.assert_allclose(covariance[scaled < 3], (scaled * k1(scaled))[scaled < 3], atol=0.04)


def test_a_supplied_mesh_is_checked():
    square, triangles = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]]), np.array([[0, 1, 2], [0, 2, 3]])
    chart = Chart(square)
    mesh = supplied_mesh(chart, square, triangles + 1)
    assert mesh.mass().sum() == pytest.approx(111.195**2, rel=1e-3)
    with pytest.raises(UsageError, match="1 of 2 units lie outside"):
        mesh.locate(np.array([[0.5, 0.5], [2, 2]]))
    with pytest.raises(UsageError, match="each of its 4 vertices"):
        supplied_mesh(chart, square, triangles[:1])
    with pytest.raises(UsageError, match="without area"):
        supplied_mesh(chart, square[[0, 1, 2, 2]], triangles)
    with pytest.raises(UsageError, match="Raise --max-edge-km"):
        build_mesh(chart, square, 0.1)

"""Building a mesh from the units' centroids, by Ruppert's Delaunay refinement in rounds."""

import numpy as np
import shapely
from scipy.spatial import Delaunay, KDTree

from conflictgis.analytics.validation.banded import Floats, Integers
from conflictgis.analytics.validation.mesh import Chart, Mesh
from conflictgis.errors import UsageError

MIN_ANGLE_DEGREES = 21
EDGES_ACROSS = 16
# The field's variance is inflated near the mesh's rim, so the rim keeps this share of the extent away.
MARGIN = 0.2
OUTER_COARSENESS = 2.5
MAX_VERTICES = 40_000


def build_mesh(chart: Chart, lon_lat: Floats, max_edge_km: float | None = None) -> Mesh:
    """Edges among the units are at most `max_edge_km`: by default a sixteenth of the units' extent."""
    points = np.unique(chart.to_plane(lon_lat), axis=0)
    extent = float(np.ptp(points, axis=0).max())
    edge = max_edge_km or extent / EDGES_ACROSS
    inner = shapely.multipoints(points).convex_hull.buffer(edge / 2)
    outer = inner.buffer(max(MARGIN * extent, 1.5 * edge))
    if 3 * (inner.area + (outer.area - inner.area) / OUTER_COARSENESS**2) / edge**2 > MAX_VERTICES:
        raise UsageError(f"Edges of {edge:g} km need over {MAX_VERTICES:,} vertices. Raise --max-edge-km.")
    shapely.prepare(inner)
    n_rim = max(12, int(outer.length / (0.8 * OUTER_COARSENESS * edge)))
    along = shapely.line_interpolate_point(outer.exterior, np.arange(n_rim) / n_rim, normalized=True)
    rim, interior = shapely.get_coordinates(along), _thin(points, np.full(len(points), 0.55 * edge))

    while True:
        vertices = np.concatenate([rim, interior])
        triangles = _triangulate(vertices)
        corners = vertices[triangles]
        lengths = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2)
        centres = _circumcentres(corners)
        spokes = centres - corners[:, 0]
        radii = np.linalg.norm(spokes, axis=1)
        limit = np.where(shapely.intersects(inner, shapely.polygons(corners)), edge, OUTER_COARSENESS * edge)
        is_thin = lengths.min(axis=1) < 2 * radii * np.sin(np.radians(MIN_ANGLE_DEGREES))
        bad = np.flatnonzero(is_thin | (lengths.max(axis=1) > limit))
        if not len(bad):
            return Mesh(chart, vertices, triangles)
        bad = bad[np.argsort(-radii[bad])]
        rim, added = _split_rim(rim, _thin(centres[bad], radii[bad]), interior)
        interior = np.concatenate([interior, added])


def _triangulate(vertices: Floats) -> Integers:
    triangles = Delaunay(vertices).simplices.astype(np.intp)
    sides = vertices[triangles[:, 1:]] - vertices[triangles[:, :1]]
    # Three points in line on the rim can come out as a triangle.
    has_area = np.abs(np.linalg.det(sides)) > 1e-8 * (sides**2).sum(axis=(1, 2))
    return np.asarray(triangles[has_area])


def _circumcentres(corners: Floats) -> Floats:
    sides = corners[:, 1:] - corners[:, :1]
    offsets: Floats = np.linalg.solve(2 * sides, (sides**2).sum(axis=2)[..., None])[..., 0]
    return corners[:, 0] + offsets


def _thin(points: Floats, clearances: Floats) -> Floats:
    """Keep points in order, dropping each that comes within the clearance of one already kept."""
    tree = KDTree(points)
    is_kept, is_covered = np.zeros((2, len(points)), dtype=bool)
    for index, point in enumerate(points):
        if not is_covered[index]:
            is_kept[index] = True
            is_covered[tree.query_ball_point(point, clearances[index])] = True
    return points[is_kept]


def _split_rim(rim: Floats, candidates: Floats, interior: Floats) -> tuple[Floats, Floats]:
    """Halve each segment of the rim that a point crowds, and drop the candidates that crowd or pass it."""
    middles = (rim + np.roll(rim, -1, axis=0)) / 2
    reach = np.linalg.norm(middles - rim, axis=1)
    crowds = np.linalg.norm(candidates[:, None] - middles, axis=2) < reach
    split = np.flatnonzero(crowds.any(axis=0) | (KDTree(interior).query(middles)[0] < reach))
    is_inside = shapely.contains_xy(shapely.Polygon(rim), *candidates.T)
    return np.insert(rim, split + 1, middles[split], axis=0), candidates[is_inside & ~crowds.any(axis=1)]

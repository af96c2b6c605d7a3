"""A triangle mesh over the units: its finite-element matrices, and where each unit lies in it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyproj
import shapely
from scipy import sparse

from conflictgis.analytics.validation.banded import Floats, Integers
from conflictgis.earth import EARTH_RADIUS_KM
from conflictgis.errors import UsageError

KM_PER_DEGREE = EARTH_RADIUS_KM * np.pi / 180


def on_sphere(lon_lat: Floats) -> Floats:
    lon, lat = np.radians(lon_lat).T
    directions = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    return np.asarray(EARTH_RADIUS_KM * directions)


class Chart:
    """A flat map in kilometres. It is stereographic, which keeps angles; or plain degrees, as in the paper."""

    def __init__(self, lon_lat: Floats, flat_degrees: bool = False) -> None:
        self.flat_degrees = flat_degrees
        x, y, z = on_sphere(lon_lat).mean(axis=0)
        lon, lat = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])
        name, lon, lat = ("eqc +over", 0, 0) if flat_degrees else ("stere", lon, lat)
        self._projection = pyproj.Proj(f"+proj={name} +lon_0={lon} +lat_0={lat} +R={EARTH_RADIUS_KM}")

    def to_plane(self, lon_lat: Floats) -> Floats:
        return np.column_stack(self._projection(*lon_lat.T))

    def to_lon_lat(self, points: Floats) -> Floats:
        return np.column_stack(self._projection(points[:, 0], points[:, 1], inverse=True))


@dataclass(frozen=True)
class Mesh:
    """`vertices` are on the chart; lengths and areas are measured on the sphere unless it is in flat degrees."""

    chart: Chart
    vertices: Floats
    triangles: Integers

    @cached_property
    def edges(self) -> Floats:
        """For each corner of each triangle, the opposite edge as a vector in space."""
        if self.chart.flat_degrees:
            space = np.column_stack([self.vertices, np.zeros(len(self.vertices))])
        else:
            space = on_sphere(self.chart.to_lon_lat(self.vertices))
        corners = space[self.triangles]
        before, after = np.roll(corners, 1, axis=1), np.roll(corners, -1, axis=1)
        return np.asarray(before - after)

    @property
    def areas(self) -> Floats:
        areas: Floats = np.linalg.norm(np.cross(self.edges[:, 0], self.edges[:, 1]), axis=1) / 2
        return areas

    def mass(self) -> Floats:
        """The diagonal of the lumped mass matrix C."""
        return np.bincount(self.triangles.ravel(), np.repeat(self.areas / 3, 3)).astype(float)

    def stiffness(self) -> sparse.csr_array:
        """The stiffness matrix G."""
        return self._assemble(self.edges @ self.edges.transpose(0, 2, 1) / (4 * self.areas[:, None, None]))

    def adjacency(self) -> sparse.csr_array:
        return self._assemble(np.ones((len(self.triangles), 3, 3)))

    def _assemble(self, blocks: Floats) -> sparse.csr_array:
        rows, columns = np.repeat(self.triangles, 3, axis=1), np.tile(self.triangles, 3)
        return sparse.csr_array((blocks.ravel(), (rows.ravel(), columns.ravel())))

    def locate(self, lon_lat: Floats) -> tuple[Integers, Floats]:
        """The triangle around each point, and the point's barycentric weights in it."""
        points, corners = self.chart.to_plane(lon_lat), self.vertices[self.triangles]
        tree = shapely.STRtree(shapely.polygons(corners))
        found, triangle = tree.query_nearest(shapely.points(points), max_distance=1e-3, all_matches=False)
        if len(found) < len(points):
            raise UsageError(
                f"{len(points) - len(found)} of {len(points)} units lie outside the mesh. "
                "Give a mesh in longitude and latitude that covers them, or let one be built."
            )
        sides = (corners[triangle, 1:] - corners[triangle, :1]).transpose(0, 2, 1)
        weights = np.linalg.solve(sides, (points - corners[triangle, 0])[..., None])[..., 0]
        return triangle, np.column_stack([1 - weights.sum(axis=1), weights])


def supplied_mesh(chart: Chart, lon_lat: Floats, triangles: Integers) -> Mesh:
    """Vertices may be numbered from 0, or from 1 as R does."""
    if triangles.min() == 1 and triangles.max() == len(lon_lat):
        triangles = triangles - 1
    if not np.array_equal(np.unique(triangles), np.arange(len(lon_lat))):
        raise UsageError(f"The mesh's triangles must use each of its {len(lon_lat)} vertices, by row number.")
    mesh = Mesh(chart, chart.to_plane(lon_lat), triangles)
    if not (mesh.areas > 1e-9).all():
        raise UsageError("The mesh has a triangle without area. Remove its repeated vertices.")
    return mesh

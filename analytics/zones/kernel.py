"""The two Gaussian kernels. Each is exp(-d²) for a distance d measured in its own lengths."""

import math
from dataclasses import dataclass

import numpy as np

from conflictgis.analytics.zones.events import Floats, cartesian_km
from conflictgis.earth import EARTH_RADIUS_KM


@dataclass(frozen=True)
class SphereKernel:
    """Kilometres along the chord between two points, which is exact at any latitude and longitude."""

    length_km: float
    length_days: float = math.inf

    @property
    def gamma(self) -> float:
        return self.length_km**-2

    def features(self, longitude: Floats, latitude: Floats, day: Floats) -> Floats:
        return np.column_stack([cartesian_km(longitude, latitude) / self.length_km, day / self.length_days])

    def squared_east(self, grid: Floats, longitude: Floats, latitude: Floats) -> Floats:
        """d² is squared_north + narrowing * squared_east: the haversine formula."""
        return self.squared_north(grid, longitude) * self.narrowing(latitude)

    def squared_north(self, grid: Floats, latitude: Floats) -> Floats:
        half_angle = np.radians(grid[:, None] - latitude) / 2
        return np.square(2 * EARTH_RADIUS_KM / self.length_km * np.sin(half_angle))

    def narrowing(self, latitude: Floats) -> Floats:
        return np.cos(np.radians(latitude))

    def reach_degrees(self, lengths: float, latitude: Floats) -> tuple[Floats, float]:
        """How far east and north it is from each point to a given number of lengths."""
        angle = 2 * math.asin(min(lengths * self.length_km / (2 * EARTH_RADIUS_KM), 0.7))
        sine = math.sin(angle) / self.narrowing(latitude)
        return np.where(sine < 1, np.degrees(np.arcsin(np.minimum(sine, 1))), 180), math.degrees(angle)

    def grid_degrees(self, latitude: Floats) -> tuple[float, float]:
        north = math.degrees(self.length_km / EARTH_RADIUS_KM) / 10
        return min(north / float(self.narrowing(latitude).max()), 1), north


@dataclass(frozen=True)
class DegreeKernel:
    """The paper's: plain degrees, with each axis scaled by the range of the events."""

    gamma: float
    length_longitude: float
    length_latitude: float
    length_days: float = math.inf

    def features(self, longitude: Floats, latitude: Floats, day: Floats) -> Floats:
        east, north = longitude / self.length_longitude, latitude / self.length_latitude
        return np.column_stack([east, north, np.zeros_like(east), day / self.length_days])

    def squared_east(self, grid: Floats, longitude: Floats, latitude: Floats) -> Floats:
        return np.square((grid[:, None] - longitude) / self.length_longitude)

    def squared_north(self, grid: Floats, latitude: Floats) -> Floats:
        return np.square((grid[:, None] - latitude) / self.length_latitude)

    def narrowing(self, latitude: Floats) -> Floats:
        return np.ones_like(latitude)

    def reach_degrees(self, lengths: float, latitude: Floats) -> tuple[Floats, float]:
        return np.full(len(latitude), lengths * self.length_longitude), lengths * self.length_latitude

    def grid_degrees(self, latitude: Floats) -> tuple[float, float]:
        # Finer than the sphere's, since a cut with no margin leaves thin shapes.
        return min(self.length_longitude / 20, 1), min(self.length_latitude / 20, 1)


type Kernel = SphereKernel | DegreeKernel

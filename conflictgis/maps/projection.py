"""An equal-area projection in kilometres that suits a set of points."""

from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from pyproj import Proj

Floats = NDArray[np.float64]
Box = tuple[float, float, float, float]
# Beyond this distance from their middle, points get a map of the whole world.
_REGIONAL_KM = 4000


class Projection:
    def __init__(self, longitude: Floats, latitude: Floats) -> None:
        # Longitudes are measured from their circular mean, so that Fiji is as small as it should be.
        mean = np.angle(np.exp(1j * np.radians(longitude)).mean(), deg=True)
        offsets = (longitude - mean + 180) % 360 - 180
        middle = (mean + (offsets.min() + offsets.max()) / 2 + 180) % 360 - 180
        self.centre = float(middle), float(latitude.min() + latitude.max()) / 2
        self._proj = self._named("laea", *self.centre)
        reach = np.hypot(*self.points(longitude, latitude)).max()
        self.is_regional = bool(reach < _REGIONAL_KM)
        if not self.is_regional:
            self._proj = self._named("eqearth", 0, 0)
        self.name = "Lambert azimuthal equal-area" if self.is_regional else "Equal Earth"

    @staticmethod
    def _named(name: str, longitude: float, latitude: float) -> Proj:
        return Proj(proj=name, lon_0=longitude, lat_0=latitude, ellps="WGS84", units="km")

    def points(self, longitude: Floats, latitude: Floats) -> tuple[Floats, Floats]:
        x, y = self._proj(np.asarray(longitude), np.asarray(latitude))
        return x, y

    def shapes(self, shapes: Any) -> Any:
        """Long edges get more vertices first, since they are straight in degrees and not on the map."""
        return shapely.transform(shapely.segmentize(shapes, 0.25), self._proj, interleaved=False)

    def windows(self, box: Box) -> list[Box]:
        """Boxes in degrees that cover a box on the map: two where it crosses the antimeridian."""
        if not self.is_regional:
            return [(-180, -90, 180, 90)]
        x, y = np.meshgrid(np.linspace(box[0], box[2], 21), np.linspace(box[1], box[3], 21))
        longitude, latitude = self._proj(x.ravel(), y.ravel(), inverse=True)
        longitude, latitude = longitude[np.isfinite(longitude)], latitude[np.isfinite(latitude)]
        longitude = (longitude - self.centre[0] + 180) % 360 - 180 + self.centre[0]
        west, east = float(longitude.min()), float(longitude.max())
        south, north = float(latitude.min()), float(latitude.max())
        spans = ((max(west + turn, -180), min(east + turn, 180)) for turn in (-360, 0, 360))
        return [(low, south, high, north) for low, high in spans if low < high]

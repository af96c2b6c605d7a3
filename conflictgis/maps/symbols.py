"""How things look on a figure and on a page alike. Sizes are points."""

from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from conflictgis.maps.scene import Scene

SIZE_STEPS = {1: "1 death", 10: "10", 100: "100", 1000: "1,000 or more"}
# Sea that is not known to be sea, since no countries are loaded.
BLANK = "#f6f5f2"


class ZoneLook(NamedTuple):
    label: str
    opacity: float
    width: float
    dashes: tuple[float, ...]


ZONE_LOOKS = {
    "upper": ZoneLook("Upper 95% zone", 0.07, 0.6, (1, 2)),
    "estimate": ZoneLook("Zone", 0.13, 0.9, ()),
    "lower": ZoneLook("Lower 95% zone", 0.16, 0.6, (4, 2)),
}


def diameters(deaths: ArrayLike) -> NDArray[np.float64]:
    """A dot for an event without deaths or without a count, and an area that grows with deaths up to 1,000."""
    return np.asarray(2 + 0.62 * np.sqrt(np.clip(np.nan_to_num(deaths), 0, max(SIZE_STEPS))))


def rings(shape: Any) -> list[NDArray[np.float64]]:
    """Holes wind against their shells, as both drawing libraries need."""
    parts = shapely.get_parts(shapely.orient_polygons(shape))
    found = (shapely.get_coordinates(ring) for ring in shapely.get_rings(parts))
    return [ring for ring in found if len(ring) > 3 and np.isfinite(ring).all()]


def country_labels(scene: Scene) -> list[tuple[str, float, float]]:
    """Names for the countries that fill enough of the frame, placed away from the events where there is room."""
    frame = shapely.box(*scene.frame)
    size = np.sqrt(frame.area)
    spots = np.unique((scene.events[["x", "y"]].to_numpy() / size * 25).round(), axis=0) * size / 25
    busy = shapely.union_all(shapely.buffer(shapely.points(spots), size / 22, quad_segs=2))
    labels = []
    for border in scene.borders:
        if border.is_country and border.name and scene.subject.gw_codes != [border.gw_code]:
            part = shapely.intersection(shapely.make_valid(border.shape), frame.buffer(-size / 30))
            if (free := shapely.difference(part.buffer(0), busy)).area > frame.area / 150:
                x, y = shapely.maximum_inscribed_circle(free, size / 200).coords[0]
                labels.append((border.name.upper(), x, y))
    return labels

"""Making polygons valid multipolygons between 180 degrees west and east."""

import numpy as np
import pyarrow as pa
import shapely
from numpy.typing import NDArray


def unwrap_ring(ring: NDArray[np.float64]) -> NDArray[np.float64]:
    """Let longitudes run past 180 rather than jump. A ring around a pole is closed over that pole."""
    longitudes = np.unwrap(ring[:, 0], period=360)
    unwrapped = np.column_stack([longitudes, ring[:, 1]])
    if abs(longitudes[-1] - longitudes[0]) < 180:
        unwrapped[-1] = unwrapped[0]
        return unwrapped
    pole = np.copysign(90, ring[:, 1].mean())
    return np.vstack([unwrapped, [longitudes[-1], pole], [longitudes[0], pole], unwrapped[0]])


def unwrap_polygons(geometry: shapely.Geometry) -> shapely.Geometry:
    """Mend a geometry whose edges jump across the map where reprojection met the antimeridian."""

    def filled(ring: shapely.LinearRing) -> shapely.Geometry:
        return split_at_antimeridian(repair(shapely.Polygon(unwrap_ring(shapely.get_coordinates(ring)))))

    return shapely.union_all(
        [
            filled(part.exterior).difference(shapely.union_all([filled(hole) for hole in part.interiors]))
            for part in polygon_parts(geometry)
        ]
    )


def split_at_antimeridian(geometry: shapely.Geometry) -> shapely.Geometry:
    """Move what lies beyond 180 degrees round to the other side."""
    world = shapely.box(-180, -90, 180, 90)
    turns = [shapely.transform(geometry, lambda xy, by=by: np.add(xy, (by, 0))) for by in (-360, 0, 360)]
    within = [
        (turn if turn.is_valid else repair(turn)) & world for turn in turns if world.intersects(turn.envelope)
    ]
    return shapely.union_all([shapely.MultiPolygon(polygon_parts(turn)) for turn in within])


def repair(geometry: shapely.Geometry) -> shapely.Geometry:
    """Keeps both halves of a bow tie, and the overlap of two parts, and drops spikes."""
    return shapely.make_valid(geometry, method="structure", keep_collapsed=False)


def polygon_parts(geometry: shapely.Geometry) -> list[shapely.Polygon]:
    parts = shapely.get_parts(shapely.get_parts(geometry))
    return [part for part in parts if isinstance(part, shapely.Polygon) and not part.is_empty]


def as_multipolygons(geometries: NDArray[np.object_]) -> pa.Array:
    """Polygons and multipolygons as binary COPY takes them for a MultiPolygon column, which adds its SRID."""
    multipolygons = geometries.copy()
    is_single = shapely.get_type_id(geometries) == shapely.GeometryType.POLYGON
    multipolygons[is_single] = shapely.multipolygons(geometries[is_single, np.newaxis])
    return pa.array(shapely.to_wkb(multipolygons), pa.binary())

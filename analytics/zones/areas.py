"""The polygons of an admin zoning. Shapely is imported on use, since most fits need none."""

from typing import Any

import numpy as np

from conflictgis.analytics.zones.events import Events, distinct
from conflictgis.db.connection import Connection
from conflictgis.db.query import scalar


def read_areas(connection: Connection, layer: str) -> tuple[Any, str]:
    """A layer's polygons in force today as a shapely.STRtree, and the layer's hash."""
    import shapely

    connection.execute("SELECT conflict_store.require_layer(%s)", [layer])
    rows = connection.execute(
        "SELECT ST_AsBinary(geom) FROM conflict.area WHERE layer = %s AND valid_to IS NULL ORDER BY area_id",
        [layer],
        binary=True,
    )
    areas = shapely.STRtree(shapely.from_wkb([wkb for (wkb,) in rows]))
    return areas, scalar(connection, "SELECT sha256 FROM conflict.layer WHERE layer = %s", [layer])


def areas_holding(areas: Any, events: Events) -> Any:
    """The tree of only those areas that hold an event, which is all that a worker needs."""
    import shapely

    places = events[distinct(events.longitude, events.latitude)[0]]
    point, area = areas.query(shapely.points(places.longitude, places.latitude))
    shapely.prepare(candidates := areas.geometries[area])
    is_held = shapely.intersects_xy(candidates, places.longitude[point], places.latitude[point])
    return shapely.STRtree(areas.geometries[np.unique(area[is_held])])

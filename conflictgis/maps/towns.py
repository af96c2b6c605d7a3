"""The names of places on a map."""

from typing import NamedTuple

import pandas as pd
import shapely

from conflictgis.db.bulk import read_frame
from conflictgis.db.connection import Connection
from conflictgis.errors import UsageError
from conflictgis.maps.events import FILLED
from conflictgis.maps.projection import Box, Projection

USUAL_LAYER = "towns"
# GED adds the kind of place to its name.
_KIND_OF_TOWN = r" (?:city|town|village)$"
_POINTS = r"""
    SELECT name, ST_X(geom) AS longitude, ST_Y(geom) AS latitude FROM conflict.point_feature
    WHERE layer = %s AND name IS NOT NULL AND geom && ANY (%s::text[]::geometry[])
    ORDER BY (SELECT max(value::numeric) FROM jsonb_each_text(properties)
              WHERE lower(key) IN ('population', 'pop', 'pop_max') AND value ~ '^\d+(\.\d+)?$') DESC NULLS LAST, name
    LIMIT 20000
"""


class Town(NamedTuple):
    name: str
    x: float
    y: float


def read_towns(
    connection: Connection, layer: str | None, events: pd.DataFrame, projection: Projection, frame: Box
) -> tuple[list[Town], str | None]:
    """A layer's towns, the most populous first, and then the events' places. Also the layer's file."""
    files: dict[str, str] = dict(
        connection.execute("SELECT layer, file_name FROM conflict.feature_layer").fetchall()
    )
    if layer and layer not in files:
        raise UsageError(f"No layer of points is named {layer!r}. Load it with `conflictgis load features`.")
    layer = layer or USUAL_LAYER
    windows = [f"SRID=4326;{shapely.box(*box).wkt}" for box in projection.windows(frame)]
    points = read_frame(connection, _POINTS, [layer, windows])
    x, y = projection.points(points["longitude"].to_numpy(), points["latitude"].to_numpy())
    towns = list(map(Town, points["name"], x, y, strict=True))
    named = set(points["name"])
    return towns + [town for town in _of_events(events) if town.name not in named], files[
        layer
    ] if towns else None


def _of_events(events: pd.DataFrame) -> list[Town]:
    """A name stands once in a country, where it has the most events."""
    named = events[(events["shape"] == FILLED) & (events["geo_precision"] <= 2)].dropna(subset="place")
    spots = named.value_counts(["place", "gw_code", "x", "y"], sort=False).reset_index()
    spots["place"] = spots["place"].astype(str).str.replace(_KIND_OF_TOWN, "", regex=True)
    spots = spots.sort_values("count", ascending=False, kind="stable").drop_duplicates(["place", "gw_code"])
    return list(map(Town, spots["place"], spots["x"], spots["y"], strict=True))

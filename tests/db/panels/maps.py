"""Geography for the tests of panels, worked out apart from the product."""

import math

import geopandas
from pyproj import Geod

from conflictgis.etl.areas import LayerOptions, load_areas

SPHERE = Geod(a=6371008.8, f=0)


def gid_of(longitude, latitude):
    return math.floor((latitude + 90) * 2) * 720 + math.floor((longitude + 180) * 2) + 1


def km_between(a, b):
    return SPHERE.inv(a["longitude"], a["latitude"], b["longitude"], b["latitude"])[2] / 1000


def load_borders(db, folder, countries):
    """Each country is its code, its shape, and its first and last day or None."""
    codes, shapes, days = zip(*countries, strict=True)
    first, last = zip(*(span or ("1946-01-01", None) for span in days), strict=True)
    columns = {"gwcode": codes, "first": first, "last": last}
    geopandas.GeoDataFrame(columns, geometry=list(shapes), crs=4326).to_file(folder / "borders.gpkg")
    options = LayerOptions(code="gwcode", level=0, first_day="first", last_day="last")
    load_areas(db, folder / "borders.gpkg", "borders", options)

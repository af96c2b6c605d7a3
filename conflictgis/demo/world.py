"""The sample's geography: real country outlines, with invented provinces and towns.

outlines.csv is simplified from Natural Earth's 1:50m countries (public domain), as packaged in world-atlas 2.
"""

import csv
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd
import shapely
from numpy.random import Generator
from numpy.typing import NDArray

PROVINCE_DEGREES2 = 7
TOWNS_PER_DEGREE2 = 6


def countries() -> pd.DataFrame:
    rows = csv.DictReader(files(__package__).joinpath("outlines.csv").read_text("utf-8").splitlines())
    return pd.DataFrame(
        {"gw_code": int(row["gw_code"]), "country": row["name"], "outline": shapely.from_wkt(row["wkt"])}
        for row in rows
    )


def provinces(random: Generator) -> pd.DataFrame:
    rows = []
    for country in countries().to_dict("records"):
        outline = country["outline"]
        seeds = _points_in(outline, 3 + int(outline.area / PROVINCE_DEGREES2), random)
        cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(seeds), extend_to=outline))
        for number, cell in enumerate(shapely.intersection(cells, outline), 1):
            code, name = (
                f"{country['gw_code']}-{number}",
                f"Synthetic province {number} of {country['country']}",
            )
            rows.append({**country, "code": code, "province": name, "polygon": cell})
    return pd.DataFrame(rows)


def towns(provinces: pd.DataFrame, random: Generator) -> pd.DataFrame:
    """Each with a size, and the points that stand for its province and its country."""
    parts = []
    for province in provinces.to_dict("records"):
        points = _points_in(
            province["polygon"], 1 + int(province["polygon"].area * TOWNS_PER_DEGREE2), random
        )
        part = pd.DataFrame(points.round(4), columns=["longitude", "latitude"])
        for level, shape in (("province", province["polygon"]), ("country", province["outline"])):
            centre = shape.point_on_surface()
            part[[f"{level}_longitude", f"{level}_latitude"]] = round(centre.x, 4), round(centre.y, 4)
        parts.append(part.assign(**{name: province[name] for name in ("gw_code", "country", "province")}))
    towns = pd.concat(parts, ignore_index=True)
    towns["town"] = [f"Synthetic town {number}" for number in towns.index + 1]
    desert = np.where(towns["latitude"] > 16, 0.08, 1)
    towns["size"] = random.lognormal(0, 1.2, len(towns)) * desert
    return towns


def _points_in(polygon: Any, count: int, random: Generator) -> NDArray[np.float64]:
    bounds = np.reshape(polygon.bounds, (2, 2))
    points = np.empty((0, 2))
    while len(points) < count:
        tried = random.uniform(bounds[0], bounds[1], (4 * count, 2))
        points = np.vstack([points, tried[shapely.contains_xy(polygon, *tried.T)]])
    return points[:count]

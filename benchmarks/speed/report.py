"""A month's events by district, and which districts are worse: a report's main table."""

from collections.abc import Iterator

import geopandas
import numpy as np
import pandas as pd

from benchmarks.harness import WORLD_FILE, Bench, Comparison, command, require_agreement, timed
from conflictgis.db.connection import connect

DISTRICTS = "boundaries/SOM_adm2.geojson"
QUERY = """SELECT code, events, change = 'worse'
           FROM conflict.area_changes('{"source": "ged", "country": "Somalia"}', 'districts', '2020-03-01')"""


def compare(bench: Bench) -> Iterator[Comparison]:
    url = bench.world_database()
    command(
        url,
        "load",
        "areas",
        bench.data / DISTRICTS,
        "--layer",
        "districts",
        "--code",
        "admin2Pcode",
        "--level",
        2,
    )
    with connect(url) as db:
        product_seconds, rows = timed(lambda: db.execute(QUERY).fetchall(), repeats=3)
    pandas_seconds, expected = timed(lambda: _with_geopandas(bench), repeats=3)
    require_agreement(set(rows) == expected, "each district's events and change")
    yield Comparison(
        "A month in Somalia's districts",
        "pandas and `sjoin`, from the files",
        pandas_seconds,
        product_seconds,
    )


def _with_geopandas(bench: Bench) -> set[tuple[str, int, bool]]:
    events = pd.read_csv(bench.data / WORLD_FILE, usecols=["country", "date_end", "longitude", "latitude"])
    events = events[(events["country"] == "Somalia") & events["date_end"].between("2019-03", "2020-04")]
    points = geopandas.GeoDataFrame(
        events, geometry=geopandas.points_from_xy(events.longitude, events.latitude, crs=4326)
    )
    districts = geopandas.read_file(bench.data / DISTRICTS, columns=["admin2Pcode"])
    placed = points.sjoin(districts).reset_index(drop=True)
    counts = pd.crosstab(placed["admin2Pcode"], placed["date_end"].str[:7]).reindex(
        districts["admin2Pcode"], fill_value=0
    )
    past, now = counts.iloc[:, :-1], counts.iloc[:, -1]
    mean = past.mean(axis=1)
    is_worse = now >= mean + 3 * np.sqrt(np.maximum(past.var(axis=1), mean) + 1)
    return set(zip(counts.index, now, is_worse, strict=True))

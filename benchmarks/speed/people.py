"""People within 25 km of 1,000 points in Somalia, and within 10 km of its events, from WorldPop at 1 km."""

from collections.abc import Iterator

import geopandas
import numpy as np
import pandas as pd
from exactextract import exact_extract

from benchmarks.harness import WORLD_FILE, Bench, Comparison, command, require_agreement, timed
from conflictgis.db.connection import connect

RASTER = "rasters/som_ppp_2020_1km_Aggregated_UNadj.tif"
UTM = 32638


def compare(bench: Bench) -> Iterator[Comparison]:
    world = pd.read_csv(bench.data / WORLD_FILE)
    events = world[world["country"] == "Somalia"]
    events.to_csv(bench.scratch / "somalia.csv", index=False)
    url, raster = bench.new_database(), bench.data / RASTER
    command(url, "load", "ged", bench.scratch / "somalia.csv")
    command(url, "load", "raster", raster, "--variable", "population", "--empty-is-zero")

    def circles(longitudes: object, latitudes: object, km: float) -> geopandas.GeoSeries:
        points = geopandas.GeoSeries.from_xy(longitudes, latitudes, crs=4326)
        return points.to_crs(UTM).buffer(1000 * km).to_crs(4326)

    def extracted(shapes: object) -> pd.Series[float]:
        frame = geopandas.GeoDataFrame(geometry=shapes, crs=4326)
        sums: pd.Series[float] = exact_extract(raster, frame, "sum", output="pandas")["sum"]
        return sums

    def near_events() -> float:
        places = events[["longitude", "latitude"]].drop_duplicates()
        return float(extracted([circles(places["longitude"], places["latitude"], 10).union_all()])[0])

    buffers = circles(*np.random.default_rng(0).uniform((43, 2.5), (46, 4), (1000, 2)).T, 25)
    with connect(url) as db:
        db.execute(
            "CREATE TABLE buffer AS SELECT * FROM unnest(%s::text[]::geometry[]) WITH ORDINALITY AS b (geom, n)",
            [buffers.to_wkb(hex=True).tolist()],
        )
        seconds, ours = timed(
            lambda: db.execute("SELECT conflict.people_in(geom) FROM buffer ORDER BY n").fetchall(), 2
        )
        baseline_seconds, theirs = timed(lambda: extracted(buffers), 2)
        require_agreement(np.allclose(np.ravel(ours), theirs, rtol=0.01), "each circle's people")
        yield Comparison(
            "People in 1,000 circles of 25 km", "exactextract on the file", baseline_seconds, seconds
        )

        seconds, [(total,)] = timed(
            lambda: db.execute("SELECT people FROM conflict.people_near('ged', 10)").fetchall(), 2
        )
        baseline_seconds, expected = timed(near_events, 2)
        require_agreement(abs(total / expected - 1) < 0.01, "the people near events")
        yield Comparison(
            "People within 10 km of Somalia's events", "GeoPandas and exactextract", baseline_seconds, seconds
        )

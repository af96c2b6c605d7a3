"""The 1,158 published Wzone polygons laid over PRIO-GRID."""

from collections.abc import Iterator

import geopandas
import pandas as pd

from benchmarks.harness import Bench, Comparison, require_agreement, timed
from conflictgis.db.bulk import read_frame
from conflictgis.db.connection import connect

PRODUCT = "SELECT id, gid, area_km2 FROM wzone, conflict.overlay_priogrid(wzone.geom)"
BASELINE = """
    SELECT id, gid, ST_Area(ST_Intersection(wzone.geom, cell.geom)::geography) / 1e6 AS area_km2
    FROM wzone JOIN conflict.priogrid AS cell ON ST_Intersects(wzone.geom, cell.geom)
"""
# Totals make the server do all the work without timing the transfer.
TOTALS = "SELECT count(*), sum(area_km2) FROM ({}) AS overlay"


def compare(bench: Bench) -> Iterator[Comparison]:
    zones = geopandas.read_file(bench.data / "zones/wzone_daily_dyad_dec31.gpkg", columns=[])
    with connect(bench.new_database()) as db:
        db.execute("CREATE TABLE wzone (id integer, geom geometry)")
        insert = "INSERT INTO wzone VALUES (%s, ST_GeomFromWKB(%s, 4326))"
        db.cursor().executemany(insert, enumerate(zones.geometry.to_wkb()))
        db.execute("VACUUM ANALYZE wzone")
        product_seconds, _ = timed(lambda: db.execute(TOTALS.format(PRODUCT)).fetchone(), repeats=5)
        sql_seconds, _ = timed(lambda: db.execute(TOTALS.format(BASELINE)).fetchone(), repeats=3)
        ours, theirs = (read_frame(db, query).set_index(["id", "gid"]) for query in (PRODUCT, BASELINE))
        grid = read_frame(db, "SELECT gid, geom FROM conflict.priogrid")
    areas = pd.concat([ours, theirs], axis=1).fillna(0).to_numpy().T
    require_agreement(bool((abs(areas[0] - areas[1]) <= 0.005 * areas[1] + 1e-4).all()), "each cell's area")

    cells = geopandas.GeoDataFrame(
        grid[["gid"]], geometry=geopandas.GeoSeries.from_wkb(grid["geom"]), crs=4326
    )
    pandas_seconds, total = timed(lambda: geopandas.overlay(zones, cells).to_crs(6933).area.sum() / 1e6)
    require_agreement(abs(total / areas[0].sum() - 1) < 0.001, "the total area")
    work = "1,158 Wzone polygons over the grid"
    yield Comparison(work, "`ST_Area(ST_Intersection(...)::geography)`", sql_seconds, product_seconds)
    yield Comparison(work, "`geopandas.overlay`", pandas_seconds, product_seconds)

"""From the world file and 4,511 provinces to a province-month panel in a CSV file. Each side is whole processes.

Our database exists, and is empty. The baselines check nothing and keep nothing, so they read both files each time.
"""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.harness import WORLD_FILE, Bench, Comparison, command, require_agreement, timed
from conflictgis.db.connection import connect

PROVINCES = "boundaries/ne_10m_admin_1.shp.zip"
PANEL = "SELECT code, period_start AS month, events, deaths FROM conflict.panel('ged', 'admin1')"
DUCKDB = """
import sys, pathlib, duckdb, duckdb_extension_spatial
events, provinces, out = sys.argv[1:]
extension = next(pathlib.Path(duckdb_extension_spatial.__file__).parent.rglob("*.duckdb_extension"))
duckdb.execute(f'''
    SET enable_progress_bar = false; LOAD '{extension}';
    COPY (
        WITH event AS MATERIALIZED (SELECT longitude, latitude, date_end, best FROM read_csv('{events}')),
        place AS (
            SELECT longitude, latitude, adm1_code AS code FROM (SELECT DISTINCT longitude, latitude FROM event)
            JOIN ST_Read('{provinces}') ON ST_Contains(geom, ST_Point(longitude, latitude)))
        SELECT code, date_trunc('month', date_end)::date AS month, count(*) AS events, sum(best) AS deaths
        FROM event JOIN place USING (longitude, latitude) GROUP BY ALL
    ) TO '{out}'
''')
"""
GEOPANDAS = """
import sys, geopandas, pandas
events, provinces, out = sys.argv[1:]
frame = pandas.read_csv(events, usecols=["longitude", "latitude", "date_end", "best"], parse_dates=["date_end"])
points = geopandas.GeoDataFrame(frame, geometry=geopandas.points_from_xy(frame.longitude, frame.latitude), crs=4326)
areas = geopandas.read_file(provinces, columns=["adm1_code"]).set_crs(4326, allow_override=True)
joined = areas.sjoin(points, predicate="contains")
keys = [joined.adm1_code.rename("code"), joined.date_end.dt.to_period("M").dt.start_time.rename("month")]
joined.groupby(keys).best.agg(events="size", deaths="sum").to_csv(out)
"""
# The baselines lose the events on a border or just off a coast, which the product places.
NOT_INSIDE = """
    SELECT code, date_trunc('month', date_end)::date::text AS month, count(*) AS events, sum(deaths_share) AS deaths
    FROM conflict.event_location JOIN conflict.location_area USING (location_id) JOIN conflict.area USING (area_id)
    WHERE method <> 'inside' GROUP BY 1, 2
"""


def first_answer(url: str, events: Path, provinces: Path, out: Path) -> None:
    command(url, "load", "ged", events)
    command(url, "load", "areas", provinces, "--layer=admin1", "--code=adm1_code", "--level=1")
    command(url, "export", PANEL, out, "--overwrite")


def totals(*panels: pd.DataFrame) -> pd.DataFrame:
    return pd.concat(panels).groupby(["code", "month"]).sum().astype(int)


def compare(bench: Bench) -> Iterator[Comparison]:
    files = bench.data / WORLD_FILE, bench.data / PROVINCES
    ours, theirs = bench.scratch / "ours.csv", bench.scratch / "theirs.csv"
    urls = [bench.new_database() for _ in range(3)]
    first = min(timed(partial(first_answer, url, *files, ours))[0] for url in urls)
    again, _ = timed(partial(command, urls[0], "export", PANEL, ours, "--overwrite"), repeats=3)
    with connect(urls[0]) as db:
        lost = pd.DataFrame(db.execute(NOT_INSIDE).fetchall(), columns=["code", "month", "events", "deaths"])
    for name, script in (("DuckDB", DUCKDB), ("GeoPandas", GEOPANDAS)):
        seconds, _ = timed(partial(subprocess.check_call, [sys.executable, "-c", script, *files, theirs]), 3)
        require_agreement(totals(pd.read_csv(ours)).equals(totals(pd.read_csv(theirs), lost)), "the panel")
        yield Comparison("From two files to a province-month panel", name, seconds, first)
        yield Comparison("The same question again", name, seconds, again)

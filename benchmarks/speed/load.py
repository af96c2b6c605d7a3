"""Loading a GED file of full size and width, against the usual ways into PostGIS. Each is a whole process."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from psycopg.conninfo import conninfo_to_dict

from benchmarks.harness import WORLD_FILE, Bench, Comparison, command, require_agreement, timed
from conflictgis.db.connection import connect

ROWS = 420_000
TO_POSTGIS = """
import sys, geopandas, pandas, sqlalchemy
frame = pandas.read_csv(sys.argv[1], low_memory=False, parse_dates=["date_start", "date_end"])
points = geopandas.points_from_xy(frame.longitude, frame.latitude, crs=4326)
engine = sqlalchemy.create_engine("postgresql+psycopg://")
geopandas.GeoDataFrame(frame, geometry=points).to_postgis("plain", engine)
"""
OGR_OPTIONS = "-nln plain -a_srs EPSG:4326 -oo X_POSSIBLE_NAMES=longitude -oo Y_POSSIBLE_NAMES=latitude"
LIBPQ_VARIABLES = {"host": "PGHOST", "port": "PGPORT", "user": "PGUSER", "password": "PGPASSWORD"}


def write_full_size_file(data: Path, path: Path) -> int:
    """Real 49-column rows at the world file's places, dates and dyads. Returns the sum of deaths."""
    rng = np.random.default_rng(0)
    wide = pd.concat(
        pd.read_csv(data / "ged" / name, dtype=str)
        for name in ("GEDEvent_v26_0_1.csv", "ged241_mexico.csv.gz")
    )
    world = pd.read_csv(data / WORLD_FILE, dtype=str)
    rows = wide.iloc[rng.integers(len(wide), size=ROWS)].reset_index(drop=True)
    rows[world.columns] = world.iloc[np.sort(rng.integers(len(world), size=ROWS))].reset_index(drop=True)
    # As in GED, an actor has one id.
    ids, _ = pd.factorize(pd.concat([rows["side_a"], rows["side_b"]]))
    rows["side_a_new_id"], rows["side_b_new_id"] = ids.reshape(2, -1) + 1
    rows["id"] = rng.permutation(ROWS) + 1
    rows.to_csv(path, index=False)
    return int(rows["best"].astype(int).sum())


def compare(bench: Bench) -> Iterator[Comparison]:
    path = bench.scratch / "events.csv"
    expected = (ROWS, write_full_size_file(bench.data, path))
    work = f"Load {ROWS:,} GED rows, {path.stat().st_size / 1e6:.0f} MB"

    def check(url: str, query: str) -> None:
        with connect(url) as db:
            require_agreement(db.execute(query).fetchone() == expected, "the events and deaths loaded")

    url = bench.new_database()
    product_seconds, _ = timed(lambda: command(url, "load", "ged", path))
    check(url, "SELECT count(*), sum(deaths) FROM conflict.event")

    baselines = {"pandas + `to_postgis`": [sys.executable, "-c", TO_POSTGIS, path]}
    if shutil.which("ogr2ogr"):
        baselines["`ogr2ogr`"] = ["ogr2ogr", "-f", "PostgreSQL", "PG:", path, *OGR_OPTIONS.split()]
    else:
        print("ogr2ogr is not installed, so that baseline is left out.", file=sys.stderr)
    for name, arguments in baselines.items():
        url = bench.new_database()
        settings = conninfo_to_dict(url)
        libpq = {variable: str(settings[key]) for key, variable in LIBPQ_VARIABLES.items()}
        environment = {**os.environ, **libpq, "PGDATABASE": str(settings["dbname"])}
        seconds, _ = timed(lambda a=arguments, e=environment: subprocess.run(a, env=e, check=True))
        check(url, "SELECT count(*), sum(best::integer) FROM plain")
        yield Comparison(work, name, seconds, product_seconds)

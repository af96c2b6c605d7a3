"""A scheduled run that finds nothing new, with its files on a local web server."""

import os
from collections.abc import Iterator
from unittest.mock import patch

from benchmarks.harness import WORLD_FILE, Bench, Comparison, command, require_agreement, timed
from tests.publisher import serving

SOURCES = """
[[source]]
kind = "ged"
file = "{url}/ged211_world_subset.csv.gz"
[[source]]
kind = "scad"
file = ["{url}/SCAD2018LatinAmerica_Final.csv", "{url}/SCAD_Africa_32.zip"]
[[source]]
kind = "areas"
file = "{url}/ne_10m_admin_1.shp.zip"
layer = "admin1"
code = "adm1_code"
level = 1
"""


def compare(bench: Bench) -> Iterator[Comparison]:
    config = bench.scratch / "sources.toml"
    paths = [
        bench.data / WORLD_FILE,
        *bench.data.glob("scad/SCAD*"),
        bench.data / "boundaries/ne_10m_admin_1.shp.zip",
    ]
    url = bench.new_database()
    with serving() as publisher, patch.dict(os.environ, CONFLICTGIS_HOME=str(bench.scratch / "home")):
        publisher.files = {f"/{path.name}": path.read_bytes() for path in paths}
        config.write_text(SOURCES.format(url=publisher.url))
        first_seconds, _ = timed(lambda: command(url, "run", config))
        idle_seconds, output = timed(lambda: command(url, "run", config), repeats=3)
    require_agreement(output == "Nothing new.\n", "whether anything was new")
    yield Comparison("`run` with nothing new, 4 URLs", "The first `run`", first_seconds, idle_seconds)

"""Running a released conflictgis, taken from git, to make the databases and backups that users really have."""

import io
import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest

from tests.db.people.rasters import write_raster
from tests.samples import ged_row, scad_row, write_csv, write_geojson

COMMITS = {"0.1.0": "00b7e47", "0.2.0": "3212a01"}
FOLDERS = ["analytics", "db", "etl", "migrations"]
SINCE_0_2_0 = [
    "load areas countries.geojson --layer borders --code code --level 0 --in-country Somalia",
    "load raster people.tif --variable population --year 2020",
    "load features towns.csv --layer towns --code code",
    "selection save deadly --min-deaths 5",
    "selection save paper --country Somalia --pin",
    "selection save both --source ged --source log --pin",
    "load ged third.csv --version 22.2 --add --covers-from 2019 --covers-to 2020",
    "hotspots --source paper --layer admin1",
]
_RUN_COMMANDS = """
import json, sys
from conflictgis.cli import build_app
for words in json.loads(sys.argv[1]):
    assert not build_app()(words, standalone_mode=False)
"""


class Release:
    def __init__(self, version, folder):
        command = ["git", "archive", COMMITS[version], "conflictgis", *FOLDERS]
        archive = subprocess.run(command, cwd=Path(__file__).parents[3], capture_output=True)
        if archive.returncode and "CI" not in os.environ:
            pytest.skip(f"needs a clone that has commit {COMMITS[version]}")
        archive.check_returncode()
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(folder, filter="data")
        for name in FOLDERS:
            (folder / name).rename(folder / "conflictgis" / name)
        (about := folder / f"conflictgis-{version}.dist-info").mkdir()
        (about / "METADATA").write_text(f"Metadata-Version: 2.1\nName: conflictgis\nVersion: {version}\n")
        self.version, self.folder = version, folder

    def run(self, url, *commands):
        """In one process, whose working directory comes first on Python's path."""
        result = subprocess.run(
            [sys.executable, "-c", _RUN_COMMANDS, json.dumps([command.split() for command in commands])],
            cwd=self.folder,
            env=os.environ | {"CONFLICTGIS_DB": url},
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stderr[-1000:]

    def fill(self, url):
        """Every kind of source, a release that revises another, a disabled one, layers, variables and zones.

        Since 0.2.0 also a raster, points, hot spots, and selections that a later release has left behind.
        """
        self._write_files()
        whole = "--covers-from 2019 --covers-to 2020 --covers-countries 520,530"
        self.run(
            url,
            "load areas countries.geojson --layer admin0 --code code --name code --level 0",
            "load areas provinces.geojson --layer admin1 --code code --name code --level 1",
            f"load ged first.csv --version 21.1 {whole}",
            f"load ged second.csv --version 22.1 --replace {whole}",
            f"load ged mistaken.csv --version 23.1 --add {whole}",
            "release disable 3",
            "load scad scad.csv",
            f"load acled acled.csv {whole}",
            "load icews icews.csv",
            f"load events log.csv --source log --id ref --in-country Somalia {whole}",
            "load indicators people.csv --layer admin1 --code code",
            "load indicators wealth.csv",
            "load priogrid cells.csv",
            *(SINCE_0_2_0 if self.version != "0.1.0" else []),
            "refresh",
        )

    def _write_files(self):
        def place(n):
            return {"longitude": 45.1 + n * 7 % 16 / 10, "latitude": 5.1 + n * 5 % 8 / 10}

        def day(n):
            return f"{2019 + n % 2}-{1 + n % 12:02}-{1 + n:02}"

        def box(west, east, south=5, north=6):
            return (
                f"POLYGON(({west} {south}, {east} {south}, {east} {north}, {west} {north}, {west} {south}))"
            )

        first = [
            ged_row(n, date_start=day(n), best=n, low=n - 1, high=n + 2, **place(n)) for n in range(1, 25)
        ]
        second = [*first[1:-1], first[-1] | {"best": 25}, ged_row(30, dyad_new_id=2, where_prec=2)]
        acled = {"time_precision": 1, "event_type": "Battles", "actor1": "Group A", "actor2": "Group B"}
        acled |= {"iso": 706, "country": "Somalia", "geo_precision": 1, "timestamp": 1620000000}
        icews = {"Source Name": "Group A", "Target Name": "Group B", "CAMEO Code": 190, "Country": "Somalia"}
        icews |= {
            "Event Text": "Use conventional military force",
            "City": "Town",
            "Province": "Hiiraan",
            "District": "",
        }
        tables = {
            "first": first,
            "second": second,
            "third": [first[3] | {"best": 40, "high": 40}, ged_row(31, side_b="Side B3", dyad_new_id=3)],
            "towns": [place(n) | {"code": f"T{n}", "name": f"Town {n}"} for n in range(3)],
            "mistaken": [ged_row(40, best=999)],
            "scad": [scad_row(4750001, ndeath=3), scad_row(4750002, "2010-07-01", "2010-07-09")],
            "acled": [
                acled | place(n) | {"event_id_cnty": f"SOM{n}", "event_date": day(n), "fatalities": n}
                for n in range(1, 5)
            ],
            "icews": [icews | place(n) | {"Event ID": n, "Event Date": day(n)} for n in range(1, 5)],
            "log": [place(n) | {"ref": f"R{n}", "date": day(n), "deaths": n} for n in range(1, 5)],
            "people": [{"code": "west", "people": 1000}, {"code": "east", "people": 3000}],
            "wealth": [{"gwno": 520, "year": year, "gdp": year / 4} for year in (2018, 2019)],
            "cells": [{"gid": 137251 + n, "year": 2015, "pop_gpw_sum": 500 + n} for n in range(4)],
        }
        for name, rows in tables.items():
            write_csv(self.folder / f"{name}.csv", rows)
        write_geojson(self.folder / "countries.geojson", {"SOM": box(44, 48, 4, 7)})
        write_geojson(self.folder / "provinces.geojson", {"west": box(45, 46), "east": box(46, 47)})
        write_raster(self.folder / "people.tif", np.arange(200.0).reshape(10, 20), 45, 6, size=0.1)

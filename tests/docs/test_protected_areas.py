"""The how-to's own commands and code, run on invented counts with a planted effect."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import shapely

from tests.docs.pages import blocks
from tests.samples import ged_row, load_ged, write_csv, write_geojson

YEARS = range(2001, 2009)


def test_the_how_to_recovers_a_planted_effect(db, database_url, tmp_path, monkeypatch):
    generator = np.random.default_rng(0)
    # The war fills an L, so that its hull takes in peaceful parks.
    war = shapely.box(10, -3, 11.5, 3) | shapely.box(10, -3, 16, -1.5)
    points = generator.uniform((10, -3), (16, 3), (6000, 2))
    events = [
        ged_row(id, longitude=x, latitude=y, date_start=f"{YEARS[id % 8]}-{id // 8 % 12 + 1:02}-15")
        for id, (x, y) in enumerate(points[shapely.contains_xy(war, *points.T)].round(4))
    ]
    load_ged(db, events, covers_countries=["all"])
    corners = generator.uniform((9.5, -3.5), (14, 1.5), (60, 2))
    parks = {f"Park {number}": shapely.box(x, y, x + 0.5, y + 0.5) for number, (x, y) in enumerate(corners)}
    write_geojson(tmp_path / "parks.geojson", parks)
    counts = []
    for park, shape in parks.items():
        for species, first in (("antelope", 2001), ("buffalo", 2003)):
            growth = 1.02 - 0.15 * (shape & war).area / shape.area + generator.normal(0, 0.01)
            last = {"last_year": 2008, "last_density": 5 * growth ** (2008 - first)}
            counts.append({"park": park, "species": species, "first_year": first, "first_density": 5, **last})
    write_csv(tmp_path / "counts.csv", counts)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CONFLICTGIS_DB", database_url)
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {}
    for language, code in blocks("protected-areas.md", "sh", "python"):
        if language == "sh":
            subprocess.run(["sh", "-ec", code], check=True)
        else:
            exec(code, names)

    ours, hull = names["models"]["default"], names["models"]["hull"]
    assert ours.params["exposure"] == pytest.approx(-0.15, abs=0.025)
    assert ours.rsquared > hull.rsquared + 0.2
    assert names["paths"]["default", "inside"][10] == pytest.approx(100_000 * 0.87**10, rel=0.25)
    assert (tmp_path / "paths.png").exists()

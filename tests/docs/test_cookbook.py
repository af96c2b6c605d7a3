"""Runs the examples in the docs on a small map whose answers can be worked out by hand."""

import os
import shutil
import subprocess
import sys
from datetime import date
from pathlib import Path

import pytest
from psycopg.conninfo import conninfo_to_dict
from pytest import approx
from shapely import box

from conflictgis.db import embedded
from conflictgis.db.connection import connect
from tests.db.panels.maps import gid_of, load_borders
from tests.docs.pages import code
from tests.samples import ged_row, load_ged, load_layer, load_scad, scad_row

CITY = {"longitude": 45.3, "latitude": 2.1}


@pytest.fixture(scope="module")
def database_url(new_database, tmp_path_factory):
    with new_database() as url:
        with connect(url) as db:
            shabaab = {"dyad_new_id": 750, "dyad_name": "Government of Somalia - Al-Shabaab"}
            abroad = {"longitude": 44.3, "latitude": 2.1, "country": "Kenya", "country_id": 501}
            ged = [
                ged_row(1, date_start="2019-02-10", best=2, **CITY),
                ged_row(2, date_start="2020-06-15", best=30, **CITY, **shabaab),
                ged_row(3, date_start="2020-07-15", best=5, longitude=45.7, latitude=2.1, type_of_violence=3),
                ged_row(4, date_start="2020-06-01", best=1, **abroad),
                ged_row(5, date_start="2020-03-01", best=100, where_prec=6, **CITY),
            ]
            load_ged(db, ged)
            somalia = {"ccode": 520, "countryname": "Somalia"}
            scad = [
                scad_row(1, "2020-07-16", etype=7, ndeath=7, longitude=45.7, latitude=2.1, **somalia),
                *(
                    scad_row(2, "2020-01-05", etype=3, ndeath=4, sublocal=n, **CITY, **somalia)
                    for n in (1, 2)
                ),
                scad_row(3, "2020-02-05", etype=4, ndeath=-99, **CITY, **somalia),
            ]
            load_scad(db, scad)
            countries = [(520, box(45, 2, 47, 3.5), None), (501, box(44, 2, 45, 3.5), None)]
            load_borders(db, tmp_path_factory.mktemp("borders"), countries)
            load_layer(
                db, "districts", {"city": box(45, 2, 45.5, 2.5), "coast": box(45.5, 2, 46, 2.5)}, level=2
            )
            db.execute(
                """INSERT INTO conflict.indicator (layer, code, year, variable, value)
                   SELECT 'priogrid', unnest(%s)::text, 2010, 'pop_gpw_sum', 50000""",
                [[gid_of(45.3, 2.1), gid_of(45.7, 2.1)]],
            )
        yield url


def answer(db, query):
    *_, last = (result.fetchall() for result in db.execute(query).results() if result.description)
    return last


def test_the_cookbook(db):
    totals, views, parts, rates, weeks, next_door, onsets, survey, border, riots, tolls = (
        answer(db, query) for query in code("cookbook.md", "sql")
    )
    assert totals == [("KEN", 2019, 0, 0), ("KEN", 2020, 1, 0), ("SOM", 2019, 2, 0), ("SOM", 2020, 135, 5)]
    assert len(views) == 12 * 12
    assert [row for row in views if any(row[2:])] == [
        (gid_of(45.3, 2.1), 486, 30, 0, 0),
        (gid_of(45.7, 2.1), 487, 0, 0, 5),
    ]
    assert parts == [("in a cell", 38), ("imprecise place", 100)]
    assert rates == [("city", approx(60)), ("coast", approx(10))]
    assert len(weeks) == 52 and [row for row in weeks if row[1]] == [(date(2020, 6, 15), 1, 30)]
    # The city has 3 neighbours in Somalia and was hit twice; the coast has 5 and was hit once.
    assert next_door[1][:2] == (True, 11) and float(next_door[1][2]) == approx(1 / 11)
    assert onsets == [("city", date(2020, 6, 1), 30)]
    assert survey == [("a", 1, 30, 0, True), ("b", 0, 0, None, True)]
    assert border == [("Somalia", 2, 1)]
    assert riots == [("Somalia", 2, 4, 1)]
    assert tolls == [(date(2020, 7, 15), 5, 7, 0)]


@pytest.fixture
def environment(database_url, monkeypatch):
    if not embedded.serves(database_url):
        pytest.skip("the examples ask the embedded server for its URL")
    url = "postgresql://{user}:{password}@{host}:{port}/{dbname}".format(**conninfo_to_dict(database_url))
    monkeypatch.setenv("CONFLICTGIS_DB", url)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


def test_the_python_examples(environment):
    names = {}
    exec("\n".join(code("connecting.md", "python") + code("python.md", "python")), names)
    assert (len(names["events"]), names["panel"].deaths.sum(), len(names["dyads"]) > 0) == (4, 138, True)
    assert names["exposed"].deaths.tolist() == [35]
    assert names["places"] == [(45.3, 2.1)]


def test_the_r_example(environment):
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    script = code("connecting.md", "r")[0] + "cat(sum(panel$deaths))"
    if subprocess.call(["Rscript", "-e", "library(RPostgres)"], stderr=subprocess.DEVNULL):
        # Debian 12 has only this other driver for DBI.
        script = script.replace("RPostgres::Postgres", "RPostgreSQL::PostgreSQL").replace(
            ', bigint = "numeric"', ""
        )
    assert subprocess.check_output(["Rscript", "-"], input=script, text=True) == "38"

"""Which population is used, people near events, weighted transfers and filled years."""

import numpy as np
import psycopg
import pytest
from pytest import approx
from shapely import box

from tests.db.panels.maps import SPHERE, gid_of
from tests.db.people.rasters import load_cells
from tests.samples import ged_row, load_ged, load_layer, rows_of

POINTS = [(10.45, 60.5), (10.55, 60.55), (10.55, 60.55), (10.8, 60.3)]
CELLS = np.random.default_rng(0).uniform(0, 10, (120, 240))


@pytest.fixture(scope="module", autouse=True)
def places(shared_db):
    rows = [ged_row(n, longitude=x, latitude=y) for n, (x, y) in enumerate(POINTS)]
    rows += [
        ged_row(8, longitude=11.5, latitude=60.5, where_prec=6, date_start="2020-01-01", best=100),
        ged_row(9, longitude=179.99, latitude=0, date_start="2019-06-01"),
    ]
    load_ged(shared_db, rows, covers_from="2019", covers_to="2020", covers_countries=["all"])
    towns = {"a": box(10, 60, 10.5, 61), "b": box(10.5, 60, 11.25, 61), "c": box(11.25, 60, 12, 61)}
    load_layer(shared_db, "towns", towns, level=2)
    load_layer(shared_db, "regions", {"ab": box(10, 60, 11.25, 61), "c": towns["c"]}, level=1)
    shared_db.execute("UPDATE conflict.area SET gw_code = 520")


def store(db, layer, variable, values, year=2010):
    for code, value in values.items():
        db.execute(
            "INSERT INTO conflict.indicator VALUES (%s, %s, %s, %s, %s)",
            [layer, str(code), year, variable, value],
        )


def people(db, layer):
    return rows_of(db, "SELECT people, origin FROM conflict.area_people(%s)", layer)


def test_the_finest_population_is_used_and_a_coarse_one_is_not(db, tmp_path):
    assert people(db, "towns") == [(None, None)] * 3
    cells = [gid_of(x, y) for x in (10, 10.5, 11, 11.5) for y in (60, 60.5)]
    store(db, "priogrid", "pop_gpw_sum", dict.fromkeys(cells, 100))
    assert people(db, "towns") == [(approx(200, rel=1e-4), "priogrid"), (None, None), (None, None)]
    store(db, "towns", "population", {"a": 7, "b": 900})
    assert people(db, "towns") == [(7, "towns"), (900, "towns"), (None, None)]
    assert people(db, "regions") == [(approx(907), "towns"), (None, None)]
    load_cells(db, tmp_path / "a.tif", CELLS, west=10, north=61)
    assert people(db, "towns") == [(7, "towns"), (900, "towns"), (approx(CELLS[:, 150:].sum()), "raster")]


def test_people_near_events_count_once(db, tmp_path):
    near = "SELECT people, is_covered FROM conflict.people_near('ged', %s, %s, %s, %s)"
    year = ("2020-01-01", "2020-12-31")
    assert rows_of(db, near, 10, *year, None) == [(None, True)]
    load_cells(db, tmp_path / "a.tif", CELLS, west=10, north=61)
    # Each cell as 3 by 3 points.
    x, y = np.meshgrid(10 + (np.arange(720) + 0.5) / 360, 61 - (np.arange(360) + 0.5) / 360)
    km = np.min([SPHERE.inv(x, y, x * 0 + lon, y * 0 + lat)[2] for lon, lat in set(POINTS)], axis=0) / 1000
    exposed = (km <= 10) * np.kron(CELLS, np.ones((3, 3)) / 9)
    assert rows_of(db, near, 10, *year, None) == [(approx(exposed.sum(), rel=3e-3), True)]
    by_town = [(approx(part.sum(), rel=3e-3), True) for part in np.hsplit(exposed, [180, 450])]
    assert rows_of(db, near, 10, *year, "towns") == by_town
    assert rows_of(db, near, 0.3, *year, "towns") == [(None, True), (None, True), (0, True)]
    assert rows_of(db, near, 10, "2020-09-01", "2020-09-30", None) == [(0, True)]
    assert rows_of(db, near, 10, "2021-01-01", "2021-01-31", None) == [(None, False)]
    assert [row[0] is None for row in rows_of(db, near, 10, "2020-01-01", "2021-12-31", "towns")] == [
        False,
        False,
        True,
    ]


def test_a_circle_crosses_the_antimeridian(db, tmp_path):
    load_cells(db, tmp_path / "west.tif", np.ones((60, 60)), west=179.5, north=0.25)
    load_cells(db, tmp_path / "east.tif", np.ones((60, 60)), west=-180, north=0.25)
    expected = np.pi * (20 / (111.195 / 120)) ** 2
    assert rows_of(db, "SELECT people FROM conflict.people_near('ged', 20, to_date => '2019-12-31')") == [
        (approx(expected, rel=1e-3),)
    ]


def test_an_event_without_precedent_is_spread_by_the_raster(db, tmp_path):
    load_cells(
        db, tmp_path / "a.tif", np.where(np.arange(240) < 60, 6, np.ones((120, 240))), west=10, north=61
    )
    spread = """SELECT code, deaths
                FROM conflict.panel('ged', 'towns', 'month', '2020-01-01', '2020-01-31', places => 'spread')"""
    assert dict(rows_of(db, spread)) == approx({"a": 400 / 6, "b": 100 / 6, "c": 100 / 6})


def test_transfer_follows_weights(db, tmp_path):
    def moved(*arguments):
        return dict(
            rows_of(
                db, "SELECT code, value FROM conflict.transfer('x', %s, %s, %s, 'population')", *arguments
            )
        )

    store(db, "regions", "x", {"ab": 50, "c": 7})
    store(db, "towns", "x", {"a": 1, "b": 6})
    load_cells(db, tmp_path / "a.tif", np.repeat([[6.0, 1, 0]], [60, 90, 90], axis=1).repeat(120, 0), 10, 61)
    assert moved("regions", "towns", "sum") == approx({"a": 40, "b": 10, "c": 7})
    assert moved("towns", "regions", "mean") == approx({"ab": 2})
    assert moved("regions", "priogrid", "sum")[str(gid_of(10, 60))] == approx(20)
    store(db, "priogrid", "x", {gid_of(11, 60): 9})
    assert moved("priogrid", "towns", "sum") == approx({"b": 9, "c": 0})


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("'carry'", [None, 10, 10, 10, 40, 40, 60, 60]),
        ("'carry', 1", [None, 10, 10, None, 40, 40, 60, 60]),
        ("'interpolate'", [None, 10, 20, 30, 40, 50, 60, None]),
        ("'interpolate', 2", [None, 10, None, None, 40, 50, 60, None]),
    ],
)
def test_years_are_filled(db, options, expected):
    for year, value in {2000: 10, 2003: 40, 2005: 60}.items():
        store(db, "towns", "x", {"a": value}, year)
    store(db, "towns", "x", {"b": 5}, None)
    query = f"SELECT value FROM conflict.indicator_years('x', 'towns', %s, 2006, {options})"
    assert [value for (value,) in rows_of(db, query, 1999)] == expected + [5] * 8
    assert [value for (value,) in rows_of(db, query, 2002)] == expected[3:] + [5] * 5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("people_near('ged', 0)", "km must be"),
        ("people_near('ged', 5, layer => 'town')", "No layer is named"),
        ("area_people('towns', population => 'heads')", "No variable is named"),
        ("indicator_years('x', 'towns', 2000, 2001)", "No variable of the layer"),
    ],
)
def test_mistakes_are_errors(db, call, message):
    with pytest.raises(psycopg.Error, match=message):
        rows_of(db, f"SELECT * FROM conflict.{call}")

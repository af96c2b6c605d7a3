"""Area-weighted transfers, on boxes whose shares are plain to see."""

import psycopg
import pytest
from shapely import box

from tests.db.panels.maps import gid_of, load_borders
from tests.samples import load_layer, rows_of

WEST, EAST = gid_of(10, 0), gid_of(10.5, 0)


def store(db, layer, values, year=None):
    for code, value in values.items():
        db.execute(
            "INSERT INTO conflict.indicator (layer, code, year, variable, value) VALUES (%s, %s, %s, 'x', %s)",
            [layer, str(code), year, value],
        )


def moved(db, *arguments):
    return dict(rows_of(db, "SELECT code, value FROM conflict.transfer('x', %s, %s, %s)", *arguments))


@pytest.fixture(autouse=True)
def districts(db):
    load_layer(db, "districts", {"a": box(10, 0, 10.25, 0.5), "b": box(10.25, 0, 10.75, 0.5)}, level=2)


def test_from_the_grid_a_coastal_cell_keeps_its_people_and_a_border_cell_shares_them(db, tmp_path):
    store(db, "priogrid", {WEST: 100, EAST: 40})
    assert moved(db, "priogrid", "districts", "mean") == pytest.approx({"a": 100, "b": 70}, rel=1e-4)
    assert moved(db, "priogrid", "districts", "sum") == pytest.approx({"a": 50, "b": 70}, rel=1e-4)
    load_borders(db, tmp_path, [(481, box(10, 0, 10.75, 0.5), None)])
    assert moved(db, "priogrid", "districts", "sum") == pytest.approx({"a": 50, "b": 90}, rel=1e-4)
    load_borders(db, tmp_path, [(481, box(10, 0, 10.75, 0.5), None), (484, box(10.75, 0, 11, 0.5), None)])
    assert moved(db, "priogrid", "districts", "sum") == pytest.approx({"a": 50, "b": 70}, rel=1e-4)


def test_to_the_grid_and_to_another_layer(db):
    store(db, "districts", {"a": 10, "b": 60}, year=2000)
    assert moved(db, "districts", "priogrid", "sum") == pytest.approx(
        {str(WEST): 40, str(EAST): 30}, rel=1e-4
    )
    load_layer(db, "parks", {"p": box(10.125, 0, 10.5, 0.5), "q": box(10.5, 0, 11, 0.5)})
    assert moved(db, "districts", "parks", "sum") == pytest.approx({"p": 35, "q": 30})
    assert moved(db, "districts", "parks", "mean") == pytest.approx({"p": 130 / 3, "q": 60})
    known = """SELECT year, round(known_share::numeric, 4)::float8
               FROM conflict.transfer('x', 'districts', 'parks', 'sum')"""
    assert rows_of(db, known) == [(2000, 1), (2000, 0.5)]


def test_dated_areas_get_only_their_years(db, tmp_path):
    cell = box(10, 0, 10.5, 0.5)
    load_borders(db, tmp_path, [(625, cell, ("1956-01-01", "2011-07-08")), (626, cell, ("2011-07-09", None))])
    store(db, "priogrid", {WEST: 5}, year=2010)
    store(db, "priogrid", {WEST: 7}, year=2011)
    assert moved(db, "priogrid", "borders", "sum") == pytest.approx({"625": 5, "626": 7})


def test_a_mistake_is_an_error(db):
    store(db, "priogrid", {WEST: 100})
    for arguments, message in {
        ("priogrid", "districts", "total"): "kind must be",
        ("districts", "priogrid", "sum"): "no numeric variable",
        ("priogrid", "district", "sum"): "No layer is named",
    }.items():
        with pytest.raises(psycopg.errors.InvalidParameterValue, match=message):
            moved(db, *arguments)

"""Exposure, on hand-drawn zones whose overlaps can be worked out."""

from datetime import date

import numpy as np
import psycopg
import pytest
import shapely
from pytest import approx

from conflictgis.analytics.zones.job import fit_zones
from conflictgis.analytics.zones.settings import ZoneSettings
from conflictgis.db.connection import connect
from tests.db.people.rasters import load_cells
from tests.samples import ged_row, load_ged, load_layer, rows_of

# Cells on the equator, from 10 to 10.5 and from 10.5 to 11 degrees east.
WEST, EAST = 129981, 129982


@pytest.fixture(scope="module")
def db(new_database):
    """Hulls of four corners are boxes. In 2018 two overlap; 2019 is peaceful; 2020 has one."""
    boxes = [(1, 2018, 10, 10.3), (2, 2018, 10.2, 10.75), (1, 2020, 10, 10.25)]
    corners = [(dyad, year, x, y) for dyad, year, *xs in boxes for x in xs for y in (0, 0.5)]
    rows = [
        ged_row(id, dyad_new_id=dyad, date_start=f"{year}-06-01", longitude=x, latitude=y)
        for id, (dyad, year, x, y) in enumerate(corners)
    ]
    with new_database() as url, connect(url) as db:
        load_ged(db, rows, covers_from="2018", covers_to="2020", covers_countries=["all"])
        load_layer(
            db, "parks", {"both cells": shapely.box(10, 0, 11, 0.25), "far": shapely.box(20, 0, 21, 1)}
        )
        fit_zones(db, ZoneSettings(method="hull", min_events=4), "hull", workers=1)
        db.execute("SET search_path = ''")
        yield db


@pytest.fixture
def population(db):
    with db.transaction(force_rollback=True):
        db.cursor().executemany(
            "INSERT INTO conflict.indicator (layer, variable, code, year, value) "
            "VALUES ('priogrid', 'pop_gpw_sum', %s, %s, %s)",
            [
                (WEST, 2015, 1000),
                (WEST, 2020, 2000),
                (WEST, 2025, 4000),
                (EAST, 2020, 100),
                (EAST, 2025, 200),
            ],
        )
        yield


def assert_rows(db, columns, call, expected):
    rows = rows_of(db, f"SELECT {columns} FROM conflict.{call} ORDER BY 1, 2")
    assert rows == [
        tuple(approx(v, rel=1e-3) if isinstance(v, float) else v for v in row) for row in expected
    ]


def test_overlapping_zones_count_once(db):
    y2018, y2020 = date(2018, 1, 1), date(2020, 1, 1)
    call = "priogrid_exposure('2018-12-31', '2020-01-01', 'hull')"
    expected = [(y2018, WEST, 1.0, None), (y2018, EAST, 0.5, None), (y2020, WEST, 0.5, None)]
    assert_rows(db, "valid_from, gid, share, people", call, expected)
    assert_rows(db, "gid, share", "priogrid_exposure(fit => 'hull')", [(WEST, 1.0), (EAST, 0.5)])
    assert_rows(db, "gid, share", "priogrid_exposure(fit => 'hull', group_keys => '{1}')", [(WEST, 0.6)])


def test_areas_get_zeros_only_for_the_years_that_the_data_covers(db):
    expected = [("both cells", 2018, 0.75), ("both cells", 2019, 0), ("both cells", 2020, 0.25)]
    expected += [("far", year, 0) for year in (2018, 2019, 2020)]
    call = "area_exposure('parks', '1989-01-01', '2030-01-01', 'hull')"
    assert_rows(db, "code, date_part('year', valid_from), share", call, expected)


def test_means_count_peaceful_years(db):
    assert_rows(
        db,
        "gid, share",
        "mean_priogrid_exposure(2018, 2020, 'hull')",
        [(WEST, (365 + 0.5 * 366) / 1096), (EAST, 0.5 * 365 / 1096)],
    )
    assert_rows(
        db,
        "code, share",
        "mean_area_exposure('parks', 2018, 2019, 'hull')",
        [("both cells", 0.375), ("far", 0)],
    )


def test_people_come_from_the_latest_figure_so_far(db, population):
    call = "priogrid_exposure('2018-01-01', NULL, 'hull')"
    assert_rows(db, "gid, people", call, [(WEST, 1000.0), (WEST, 1000.0), (EAST, 50.0)])
    assert_rows(db, "gid, people", "priogrid_exposure(fit => 'hull')", [(WEST, 4000.0), (EAST, 100.0)])
    call = "mean_area_exposure('parks', 2018, 2019, 'hull')"
    # The park is half of each cell, and the grid does not say in which half the people live.
    assert_rows(db, "code, people", call, [("both cells", None), ("far", 0)])


def test_people_come_from_the_finest_population(db, population, tmp_path):
    cells = np.zeros((60, 120))
    cells[45, 10], cells[45, 70], cells[45, 110], cells[5, 10] = 700, 20, 3, 100
    parks, grid = (
        "area_exposure('parks', '2018-01-01', '2018-12-31', 'hull')",
        "priogrid_exposure(fit => 'hull')",
    )
    db.execute("INSERT INTO conflict.indicator VALUES ('parks', 'both cells', 2010, 'population', 1446)")
    assert_rows(db, "code, people", parks, [("both cells", 1446 * 0.75), ("far", 0)])
    load_cells(db, tmp_path / "people.tif", cells, west=10, north=0.5)
    assert_rows(db, "code, people", parks, [("both cells", 2 * 720.0), ("far", 0)])
    assert_rows(db, "gid, people", grid, [(WEST, 4000.0), (EAST, 200 * 20 / 23)])
    db.execute("DELETE FROM conflict.indicator WHERE code = 'both cells' OR variable = 'pop_gpw_sum'")
    assert_rows(db, "code, people", parks, [("both cells", 720.0), ("far", 0)])
    assert_rows(db, "gid, people", grid, [(WEST, 800.0), (EAST, 20.0)])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("priogrid_exposure()", "pick one of: hull"),
        ("priogrid_exposure(fit => 'hull', bound => 'upper')", "--bootstrap"),
        ("priogrid_exposure(fit => 'hull', group_keys => '{9}')", "None of those"),
        ("priogrid_exposure(fit => 'hull', population => 'pop')", "No variable is named"),
        ("area_exposure('park', fit => 'hull')", "Loaded layers: parks"),
        ("mean_area_exposure('parks', 2018, 2021, 'hull')", "2018-01-01 to 2020-12-31"),
    ],
)
def test_mistakes_are_errors_and_not_zeros(db, call, message):
    with pytest.raises(psycopg.Error, match=message):
        rows_of(db, f"SELECT * FROM conflict.{call}")

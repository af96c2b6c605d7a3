"""Features against a loop over a dense table, and neighbours against libpysal and H3."""

import random
from collections import defaultdict
from datetime import date, timedelta

import geopandas
import h3
import libpysal
import numpy as np
import psycopg
import pytest
import shapely
from shapely import box

from conflictgis.db.bulk import read_frame
from conflictgis.db.connection import connect
from tests.db.panels.maps import gid_of, km_between, load_borders
from tests.samples import ged_row, load_ged, load_layer, load_scad, rows_of, scad_row

SIDE = 6
CELLS = [gid_of(45 + east / 2, 5 + north / 2) for north in range(SIDE) for east in range(SIDE)]
N_MONTHS = 36
PREDICTORS = "lagged, moving_sum, periods_since, periods_observed, decay, ring1_lagged, ring2_lagged"


def month_of(day):
    return (day.year - 2018) * 12 + day.month - 1


@pytest.fixture(scope="module")
def world(new_database, tmp_path_factory):
    rng, rows = random.Random(7), []
    for id in range(1, 161):
        start = date(2018, 1, 1) + timedelta(rng.randrange(1000))
        rows.append(
            ged_row(
                id,
                date_start=start,
                date_end=start + timedelta(rng.choice([0, 0, 70])),
                longitude=rng.uniform(45, 48),
                latitude=rng.uniform(5, 8),
                best=rng.choice([0, 1, 2, 30]),
            )
        )
    with new_database() as url, connect(url) as db:
        load_ged(db, rows, covers_from="2018", covers_to="2020")
        load_borders(db, tmp_path_factory.mktemp("borders"), [(520, box(45, 5, 48, 8), None)])
        yield db, rows


def features(db, arguments):
    query = f"SELECT * FROM conflict.panel_features('ged', {arguments}) ORDER BY unit_id, period_start"
    return read_frame(db, query)


@pytest.mark.parametrize(("lag", "threshold"), [(1, 1), (3, 2)])
def test_features_match_a_loop_and_libpysal(world, lag, threshold):
    db, rows = world
    deaths = np.zeros((len(CELLS), N_MONTHS))
    for row in rows:
        deaths[CELLS.index(gid_of(row["longitude"], row["latitude"])), month_of(row["date_end"])] += row[
            "best"
        ]
    queen = libpysal.weights.lat2W(SIDE, SIDE, rook=False)
    rings = [
        libpysal.weights.lag_spatial(w, deaths) for w in (queen, libpysal.weights.higher_order(queen, 2))
    ]
    expected = []
    for cell, series in enumerate(deaths):
        for month, outcome in enumerate(series):
            origin = month - lag
            was_quiet = not any(series[max(month - 5, 0) : month] >= threshold)
            is_onset = float(outcome >= threshold and was_quiet and (month >= 5 or np.nan))
            if origin < 0:
                expected.append([outcome, is_onset, *[np.nan] * 7])
                continue
            since = month - max((m for m in range(origin + 1) if series[m] >= threshold), default=np.nan)
            moving = series[origin - 3 : origin + 1].sum() if origin >= 3 else np.nan
            history = [series[origin], moving, since, origin + 1, np.nan_to_num(0.5 ** (since / 6))]
            expected.append([outcome, is_onset, *history, *(ring[cell, origin] for ring in rings)])
    options = f"lag => {lag}, threshold => {threshold}, sum_periods => 4, half_life => 6, quiet_periods => 5"
    found = features(db, options)
    np.testing.assert_allclose(
        found[["outcome", "is_onset", *PREDICTORS.split(", ")]].astype(float), expected
    )


def test_choosing_dates_and_cells_keeps_their_history_and_neighbours(world):
    db, _ = world
    whole, cell = features(db, "lag => 2"), CELLS[14]
    for choice in (f"codes => '{{{cell}}}'", "gw_codes => '{520}'"):
        part = features(db, f"lag => 2, from_date => '2020-03-01', to_date => '2020-08-31', {choice}")
        kept = whole[whole.month_id.between(483, 488) & whole.unit_id.isin(part.unit_id)]
        assert len(part) >= 6
        columns = ["unit_id", "outcome", "is_onset", *PREDICTORS.split(", ")]
        np.testing.assert_array_equal(part[columns].astype(float), kept[columns].astype(float))


def test_predictors_do_not_change_with_events_that_end_later(world):
    db, rows = world
    ended = [row["id"] for row in rows if row["date_end"] < date(2019, 7, 1)]
    assert any(row["date_start"] < date(2019, 7, 1) <= row["date_end"] for row in rows)
    for columns, function in ((PREDICTORS, "panel_features"), ("nearest_km", "panel_distance")):
        query = f"""SELECT {columns} FROM conflict.{function}('ged', to_date => '2019-07-31', event_ids => %s)
                    ORDER BY unit_id, period_start"""
        assert rows_of(db, query, ended) == rows_of(db, query, [row["id"] for row in rows])
    with pytest.raises(psycopg.Error, match="would look ahead"):
        features(db, "lag => 0")


def test_predictors_reach_past_the_coverage_by_the_lag(world):
    found = features(
        world[0], f"codes => '{{{CELLS[0]}}}', from_date => '2020-12-01', to_date => '2021-02-01'"
    )
    assert found.outcome.notna().tolist() == [True, False, False]
    assert found.lagged.notna().tolist() == [True, True, False]


@pytest.mark.parametrize("covers", ["all", "Somalia"])
def test_distance_to_the_nearest_event_matches_a_loop(world, new_database, tmp_path, covers):
    rows, expected = world[1], []
    for index in range(len(CELLS)):
        centre = {"longitude": 45.25 + index % SIDE / 2, "latitude": 5.25 + index // SIDE / 2}
        border = ({"longitude": 45, "latitude": latitude} for latitude in np.arange(5, 8, 0.01))
        to_ethiopia = np.inf if covers == "all" else min(km_between(centre, at) for at in border)
        for month in range(N_MONTHS):
            seen = [row for row in rows if month >= 3 and 2 <= month - month_of(row["date_end"]) <= 3]
            nearest = min((km_between(centre, row) for row in seen), default=np.nan)
            expected.append(nearest if nearest < to_ethiopia else np.nan)
    query = """SELECT * FROM conflict.panel_distance('ged', lag => 2, periods => 2, codes => %s::text[])
               ORDER BY unit_id, period_start"""
    with new_database() as url, connect(url) as db:
        load_ged(db, rows, covers_from="2018", covers_to="2020", covers_countries=[covers])
        load_borders(db, tmp_path, [(520, box(45, 0, 55, 13), None), (530, box(40, 0, 45, 13), None)])
        found = read_frame(db, query, [CELLS]).nearest_km
    np.testing.assert_allclose(found, expected, rtol=1e-6)
    assert found.count() > 700


def test_a_neighbour_that_is_not_covered_gives_no_lag(db, tmp_path):
    load_ged(db, [ged_row(1, best=4, longitude=45.7)])
    load_borders(db, tmp_path, [(520, box(45, 5, 46.5, 5.5), None), (501, box(46.5, 5, 48, 5.5), None)])
    query = """SELECT ring1_lagged, ring2_lagged
               FROM conflict.panel_features('ged', %s, 'month', '2020-07-01', '2020-07-01') ORDER BY unit_id"""
    assert rows_of(db, query, "priogrid") == [(4, 0), (0, None), (None, None)]
    assert rows_of(db, query, "country") == [(None, 0)]


def test_an_unknown_toll_and_a_gap_in_coverage_break_the_history(db):
    load_scad(db, [scad_row(1, "2010-01-10", ndeath=3), scad_row(2, "2010-03-10", ndeath=-99)])
    load_scad(db, [scad_row(3, "2012-12-10")])
    query = """SELECT lagged, moving_sum, periods_since, periods_observed FROM conflict.panel_features(
               'scad', 'country', 'month', %s, %s, sum_periods => 2) ORDER BY period_start"""
    unknown = (None,) * 4
    assert rows_of(db, query, "2010-03-01", "2010-06-01") == [
        *[(0, 3, 2, 2), unknown],
        *[(0, None, None, 1), (0, 0, None, 2)],
    ]
    assert rows_of(db, query, "2012-01-01", "2012-02-01") == [unknown, (0, None, None, 1)]


def test_polygon_rings_match_libpysal(db):
    seeds = shapely.multipoints(np.random.default_rng(3).uniform(0, 5, (40, 2)))
    shapes = list(shapely.voronoi_polygons(seeds).geoms)
    load_layer(db, "districts", {str(index): shape for index, shape in enumerate(shapes)}, level=2)
    queen = libpysal.weights.Queen.from_dataframe(geopandas.GeoDataFrame(geometry=shapes), use_index=False)
    expected = {
        (own, other, ring)
        for ring, weights in ((1, queen), (2, libpysal.weights.higher_order(queen, 2)))
        for own, others in weights.neighbors.items()
        for other in others
    }
    query = """SELECT own.code::integer, other.code::integer, ring FROM conflict.neighbours('districts', %s)
               JOIN conflict.area AS own ON own.area_id = unit_id
               JOIN conflict.area AS other ON other.area_id = neighbour_id"""
    assert sorted(rows_of(db, query.replace(", %s", ""))) == sorted(expected)
    assert sorted(rows_of(db, query, ["7"])) == sorted(pair for pair in expected if pair[0] == 7)


def test_grid_rings_wrap_at_the_antimeridian_and_stop_at_the_poles(db):
    query = "SELECT neighbour_id FROM conflict.neighbours('priogrid', '{1}') WHERE ring = 1 ORDER BY 1"
    assert rows_of(db, query) == [(2,), (720,), (721,), (722,), (1440,)]


def test_h3_rings_match_the_library(db):
    rng = random.Random(2)
    spots = [(0, 179.99), *((rng.uniform(-55, 70), rng.uniform(-180, 180)) for _ in range(40))]
    centres = [h3.latlng_to_cell(*spot, 5) for spot in spots]
    points = [h3.cell_to_latlng(cell) for centre in centres for cell in h3.grid_disk(centre, 3)]
    load_ged(db, [ged_row(id, latitude=lat, longitude=lon) for id, (lat, lon) in enumerate(points)])
    query = """SELECT own.h3_cell, ring, other.h3_cell FROM conflict.neighbours('h3', %s)
               JOIN conflict.h3 AS own ON own.h3_id = unit_id JOIN conflict.h3 AS other ON other.h3_id = neighbour_id"""
    found = defaultdict(set)
    for own, ring, other in rows_of(db, query, centres):
        found[own, ring].add(other)
    assert found == {(cell, ring): set(h3.grid_ring(cell, ring)) for cell in centres for ring in (1, 2)}

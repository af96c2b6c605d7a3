import json
import random
from datetime import date, timedelta
from itertools import product

import psycopg
import pytest

from tests.db.test_spillover import haversine
from tests.samples import load_scad, rows_of, scad_row

STEPS = "SELECT * FROM conflict_store.spillover_steps(conflict_store.selection(%s), %s, %s, %s, NULL)"


def load_scattered(db, seed):
    rng = random.Random(seed)
    rows = []
    for _ in range(300):
        lon, lat = rng.choice([(180, 0), (-180, -17), (0, 90), (77, -90), (0, 0), (45, 5), (90, 70)])
        spread = rng.choice([0, 0.001, 1, 4])
        lon += rng.uniform(-1, 1) * spread * (40 if abs(lat) == 90 else 1)
        point = {
            "longitude": lon if abs(lon) <= 180 else (lon + 180) % 360 - 180,
            "latitude": max(-90, min(90, lat + rng.uniform(-1, 1) * spread)),
        }
        day = date(2010, 1, 1) + timedelta(rng.randrange(0, 900, rng.choice([1, 30])))
        rows.append(scad_row(rng.randrange(1, 200), day, ccode=rng.choice([70, 475, 520]), **point))
    load_scad(db, rows)


@pytest.mark.parametrize(
    ("seed", "km", "within"),
    [(0, [0, 0.05, 100, 250], "world"), (1, [500, 50, 9000, 50], "region"), (2, [250, 30000], "country")],
)
def test_every_cell_equals_a_brute_force_loop(db, seed, km, within):
    load_scattered(db, seed)
    km, days = list(map(float, km)), [90, 1, 30, 400]
    side = {"world": "1", "region": "region", "country": "gw_code"}[within]
    query = f"SELECT location_id, event_id, ARRAY[longitude, latitude], date_start, {side} FROM conflict.event_location"
    rows = rows_of(db, query)[seed :: 1 + (seed == 1)]
    ids = [row[0] for row in rows]
    pairs = [
        (a[0], haversine(a[2], b[2]), (a[3] - b[3]).days)
        for a, b in product(rows, rows)
        if a[1] != b[1] and a[4] == b[4] and a[3] > b[3]
    ]
    steps = rows_of(db, STEPS, json.dumps({"source": "scad", "location_ids": ids}), km, days, within)
    grid = rows_of(
        db, "SELECT * FROM conflict.spillover_grid('scad', %s, %s, %s, %s::bigint[])", km, days, within, ids
    )
    assert [cell[:2] for cell in grid] == sorted(set(product(km, days)))
    for distance, window, n, n_flagged, share in grid:
        expected = sorted({key for key, apart, gap in pairs if apart <= distance + 1e-9 and gap <= window})
        assert sorted(key for key, start, span in steps if start <= distance and window in span) == expected
        assert (n, n_flagged, share) == (len(rows), len(expected), len(expected) / len(rows))


def test_both_limits_are_inclusive(db):
    load_scad(db, [scad_row(1, "2010-01-01"), scad_row(2, "2010-01-31", longitude=9.0, latitude=10.0)])
    km = haversine((7.4, 9.1), (9, 10))
    grid = rows_of(
        db, "SELECT n_flagged FROM conflict.spillover_grid('scad', %s, '{29, 30}')", [km - 1e-6, km]
    )
    assert grid == [(0,), (0,), (0,), (1,)]


def test_shuffling_removes_bursts_and_keeps_places(db):
    # Twenty far-apart towns, each with events on two days running, a year after the last town's.
    towns = [{"longitude": 5.0 * town, "latitude": 0.0} for town in range(20)]
    rows = [
        scad_row(2 * n + day, date(1991 + n, 1, day), **town)
        for n, town in enumerate(towns)
        for day in (1, 2)
    ]
    load_scad(db, rows)
    share = "SELECT share FROM conflict.spillover_grid('scad', %s, '{90}', shuffle_seed => %s::integer)"
    assert rows_of(db, share, [250.0], None) == [(0.5,)]
    shuffled = [rows_of(db, share, [250.0], seed)[0][0] for seed in range(200)]
    # A town's two events land on days running with chance 1 in 39, and then one of them is flagged.
    assert sum(shuffled) / 200 == pytest.approx(0.5 / 39, abs=0.004)
    assert rows_of(db, share, [250.0], 7) == [(shuffled[7],)]
    assert rows_of(db, share, [20000.0], 7) == [(0.5,)]


def test_rates_name_their_base_and_sample(db):
    far = {"longitude": 30.0, "sublocal": 2}
    rows = [
        scad_row(1, "2010-01-05", locnum=7),
        scad_row(2, "2010-02-05"),
        scad_row(2, "2010-02-05", **far),
        scad_row(3, "2010-04-20"),
        scad_row(4, "2010-12-01", ccode=70, longitude=-100.0),
    ]
    load_scad(db, rows)
    rates = {row[:3]: row[3:5] for row in rows_of(db, "SELECT * FROM conflict.spillover_rates('scad')")}
    assert rates["Africa", "locations", "all"] == (4, 2)
    assert rates["Africa", "events", "all"] == (3, 2)
    assert rates["Africa", "locations", "no_centroid_rows"] == (3, 2)
    assert rates["Africa", "locations", "located"] == (3, 1)
    assert rates["Africa", "events", "complete_window"] == (1, 1)
    assert rates["Latin America", "events", "all"] == (1, 0)
    assert rates["all", "locations", "all"] == (5, 2)


@pytest.mark.parametrize(
    "arguments",
    [
        "'scda'",
        "'scad', '{}'",
        "'scad', '{-1}'",
        "'scad', '{NaN}'",
        "'scad', days => '{30, NULL}'",
        "'scad', NULL",
    ],
)
def test_a_bad_argument_is_an_error(db, arguments):
    load_scad(db, [scad_row(1)])
    with pytest.raises(psycopg.errors.InvalidParameterValue):
        db.execute(f"SELECT * FROM conflict.spillover_grid({arguments})")

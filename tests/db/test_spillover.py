import math
import random
from datetime import date, timedelta

import psycopg
import pytest

from conflictgis.etl.loader import load_events
from conflictgis.etl.sources.ged import Ged
from conflictgis.etl.sources.scad import Scad
from conflictgis.refresh import refresh
from tests.samples import ged_row, load_ged, load_scad, rows_of, scad_row

FLAGS = "SELECT location_id, is_spillover, is_spillover_located FROM {} ORDER BY 1"


def haversine(a, b):
    lon1, lat1, lon2, lat2 = map(math.radians, (*a, *b))
    h = math.sin((lat2 - lat1) / 2) ** 2 + math.cos(lat1) * math.cos(lat2) * math.sin((lon2 - lon1) / 2) ** 2
    return 2 * 6371.0088 * math.asin(min(1, math.sqrt(h)))


def brute_force(db, km, days, within):
    side = {"world": "1", "region": "region", "country": "gw_code"}[within]
    rows = rows_of(
        db,
        f"""SELECT location_id, event_id, ARRAY[longitude, latitude], date_start, is_centroid, {side}
            FROM conflict.event_location ORDER BY 1""",
    )
    covered = """SELECT location_id FROM conflict.event_location AS l, conflict.selected_coverage(source) AS c
                 WHERE c.gw_code = l.gw_code AND c.days @> daterange(date_start - %s, date_start)"""
    if_none = {key: False for (key,) in rows_of(db, covered, days)}
    for key, event, point, day, is_centroid, group in rows:
        witnesses = [
            w_centroid
            for _, w_event, w_point, w_day, w_centroid, w_group in rows
            if w_event != event
            and w_group == group
            and 1 <= (day - w_day).days <= days
            and haversine(point, w_point) <= km + 1e-9
        ]
        yield (
            key,
            bool(witnesses) or if_none.get(key),
            None if is_centroid else not all(witnesses) or if_none.get(key),
        )


@pytest.mark.parametrize("seed", range(3))
def test_flags_equal_a_brute_force_loop(db, seed):
    rng = random.Random(seed)
    centres = [(180, 0), (-180, -17), (0, 90), (77, -90), (0, 0), (45, 5), (90, 45)]
    rows = []
    for _ in range(350):
        lon, lat = rng.choice(centres)
        spread = rng.choice([0, 0.001, 1, 4])
        lon += rng.uniform(-1, 1) * spread * (40 if abs(lat) == 90 else 1)
        rows.append(
            scad_row(
                rng.randrange(1, 200),
                date(2010, 1, 1) + timedelta(rng.randrange(0, 900, rng.choice([1, 30]))),
                longitude=lon if abs(lon) <= 180 else (lon + 180) % 360 - 180,
                latitude=max(-90, min(90, lat + rng.uniform(-1, 1) * spread)),
                locnum=rng.choice([1, 1, 7]),
                ccode=rng.choice([70, 475, 520]),
            )
        )
    assert load_scad(db, rows).n_locations == 350
    settings = [(250, 90, "world"), (0, 30, "world"), (0.05, 400, "world"), (100, 1, "world")]
    settings += [(500, 30, "region"), (250, 90, "country"), (9000, 3, "world"), (30000, 2, "country")]
    for km, days, within in settings:
        found = rows_of(db, FLAGS.format("conflict.find_spillover('scad', %s, %s, %s)"), km, days, within)
        assert found == list(brute_force(db, km, days, within)), (km, days, within)


def test_both_limits_are_inclusive_and_the_same_day_does_not_count(db):
    here, there = (10.0, 50.0), (12.3, 51.1)
    load_ged(
        db,
        [
            ged_row(id, longitude=point[0], latitude=point[1], date_start=day)
            for id, point, day in [(1, here, "2020-01-01"), (2, here, "2020-01-01"), (3, there, "2020-03-31")]
        ],
    )
    flagged = "SELECT location_id FROM conflict.find_spillover('ged', %s, %s) WHERE is_spillover"
    km = haversine(here, there)
    assert rows_of(db, flagged, km, 90) == [(3,)]
    assert rows_of(db, flagged, km - 1e-6, 90) == []
    assert rows_of(db, flagged, km, 89) == []


def test_a_window_that_begins_before_the_coverage_is_incomplete(db):
    load_ged(
        db,
        [ged_row(1, date_start="2020-03-30"), ged_row(2, date_start="2020-03-31")],
        covers_from=date(2020, 1, 1),
    )
    refresh(db)
    for relation in ("conflict.spillover", "conflict.find_spillover('ged')"):
        query = f"SELECT is_window_complete, is_spillover FROM {relation} ORDER BY location_id"
        assert rows_of(db, query) == [(False, None), (True, True)]
    prior = "SELECT n_prior_events FROM conflict.find_prior_events('ged', days => %s) ORDER BY location_id"
    assert rows_of(db, prior, 90) + rows_of(db, prior, 30) == [(None,), (1,), (0,), (1,)]


def test_stored_flags_wait_for_a_refresh_and_then_equal_fresh_ones(db):
    days = {1: "2019-01-01", 2: "2019-02-01", 3: "2020-06-01", 4: "2020-08-30"}
    load_ged(
        db,
        [ged_row(id, date_start=days[id]) for id in (1, 2, 4)],
        version="21.1",
        covers_from=date(2018, 1, 1),
    )
    refresh(db)
    load_ged(db, [ged_row(3, date_start=days[3])], version="22.1")
    stored = FLAGS.format("conflict.spillover")
    assert [row[1] for row in rows_of(db, stored)] == [False, True, None, None]
    refresh(db)
    assert [row[1] for row in rows_of(db, stored)] == [False, True, False, True]
    load_ged(db, [ged_row(1, date_start=days[1], longitude=0)], version="23.1")
    refresh(db)
    assert rows_of(db, stored) == list(brute_force(db, 250, 90, "world"))


@pytest.mark.parametrize(
    "arguments", ["'gde'", "'ged', -1", "'ged', 5, 0", "'ged', within => 'earth'", "NULL"]
)
def test_a_bad_argument_is_an_error_and_not_an_empty_answer(db, arguments):
    load_ged(db, [ged_row(1)])
    with pytest.raises(psycopg.errors.InvalidParameterValue):
        db.execute(f"SELECT * FROM conflict.find_spillover({arguments})")


@pytest.mark.parametrize(
    ("source", "file", "expected"),
    [
        (Scad, "scad/SCAD2018LatinAmerica_Final.csv", (5602, 521, 5000, 4513)),
        (Scad, "scad/SCAD_Africa_32.zip", (14616, 1830, 12217, 10594)),
        (Ged, "ged/ged211_world_subset.csv.gz", (176579, 0, 172854, 172854)),
    ],
)
def test_counts_on_real_files(db, real_data, source, file, expected):
    load_events(db, source(), real_data / file)
    counts = """SELECT count(*), count(*) FILTER (WHERE is_centroid AND is_spillover_located IS NULL),
                       sum(is_spillover::int),
                       sum(is_spillover_located::int)
                FROM conflict.find_spillover(%s) JOIN conflict.event_location USING (location_id)"""
    assert rows_of(db, counts, source.name) == [expected]

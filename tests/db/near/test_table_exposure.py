"""Exposure of a table's rows, against loops over all events."""

import random
from datetime import date, timedelta

import numpy as np
import psycopg
import pytest
import shapely
from shapely import box

from conflictgis.db.connection import connect
from tests.db.panels.maps import SPHERE, km_between, load_borders
from tests.samples import ged_row, load_ged, load_scad, rows_of, scad_row

START = date(2010, 1, 1)
WORLDWIDE = {"covers_countries": ["all"], "covers_from": date(2009, 1, 1), "covers_to": date(2011, 12, 31)}
LOCATIONS = """SELECT l.event_id, longitude, latitude, e.date_start, e.date_end, deaths_share
               FROM conflict.event_location AS l JOIN conflict.event AS e USING (event_id)
               WHERE l.source = %s AND geo_precision <= 3"""
EXPOSURE = """SELECT id::integer, time_window, km, events, deaths, nearest_km
              FROM conflict.exposure(%s, 'places', km => %s, windows => %s, nearest => true)"""


@pytest.fixture(scope="module")
def world(new_database):
    rng = random.Random(3)
    hubs = [(7, 9), (179.8, -16), (-179.8, -16), (30, 89.2)]

    def spot():
        lon, lat = rng.choice(hubs)
        return {
            "longitude": round(lon + rng.uniform(-0.2, 0.2), 1),
            "latitude": round(lat + rng.uniform(-0.7, 0.7), 1),
        }

    def days():
        start = START + timedelta(rng.randrange(250))
        return start, start + timedelta(rng.choice([0, 0, 2, 40, 110]))

    ged = [
        ged_row(
            n,
            date_start=start,
            date_end=end,
            **spot(),
            best=rng.randrange(30),
            where_prec=rng.choice([1, 1, 6]),
        )
        for n, (start, end) in enumerate((days() for _ in range(200)), 1)
    ]
    scad = [
        scad_row(n, *span, **spot(), sublocal=k + 1, ndeath=toll)
        for n, (span, toll) in enumerate(((days(), rng.choice([0, 6, 9, -99])) for _ in range(80)), 1)
        for k in range(rng.choice([1, 3]))
    ]
    spots = [spot() for _ in range(15)] + [{"longitude": -60.0, "latitude": -30.0}]
    places = [(n, rng.choice(spots), START + timedelta(rng.randrange(365))) for n in range(60)]
    with new_database() as url, connect(url) as db:
        load_ged(db, ged, **WORLDWIDE)
        load_scad(db, scad, **WORLDWIDE)
        db.execute("CREATE TABLE places (id integer, geom geometry, date date)")
        db.cursor().executemany(
            "INSERT INTO places VALUES (%s, ST_Point(%s, %s, 4326), %s)",
            [(n, *at.values(), day) for n, at, day in places],
        )
        yield db, places


def span_of(window, day):
    first, last = (int(limit.rstrip("m")) for limit in window.split(":"))
    if "m" not in window:
        return day + timedelta(first), day + timedelta(last)
    start, stop = (np.datetime64(day, "M") + np.array([first, last + 1], "m8[M]")).tolist()
    return start, stop - timedelta(1)


def by_loop(locations, distance, km, first, last):
    """Events, deaths and the nearest distance."""
    events, deaths, is_unknown, nearest = set(), 0, False, None
    for event_id, lon, lat, start, end, share in locations:
        away = distance({"longitude": lon, "latitude": lat})
        if first <= end <= last:
            nearest = away if nearest is None else min(nearest, away)
        n_days = (min(end, last) - max(start, first)).days + 1
        if away <= km + 1e-6 and n_days > 0:
            events |= {event_id} if end <= last else set()
            deaths += (share or 0) * n_days / ((end - start).days + 1)
            is_unknown |= share is None
    return len(events), None if is_unknown and not deaths else deaths, nearest


@pytest.mark.parametrize("source", ["ged", "scad"])
def test_points_match_the_loop(world, source):
    db, places = world
    locations, km, windows = rows_of(db, LOCATIONS, source), [0, 30, 120], ["-90:-1", "0:0", "-2m:1m"]
    found = {row[:3]: row[3:] for row in rows_of(db, EXPOSURE, source, km, windows)}
    assert len(found) == len(places) * 9
    for n, at, day in places:
        for window in windows:
            for radius in km:
                expected = by_loop(locations, lambda to: km_between(at, to), radius, *span_of(window, day))  # noqa: B023
                assert found[n, window, radius] == pytest.approx(expected, abs=1e-5)
    assert any(deaths and deaths % 1 for _, deaths, _ in found.values())


@pytest.mark.parametrize("source", ["ged", "scad"])
def test_one_point_at_a_time_gives_the_same(world, source):
    query = """SELECT e.events, e.deaths, c.events,
                      CASE WHEN NOT (c.has_unknown_deaths AND c.deaths = 0) THEN c.deaths END
               FROM conflict.exposure(%s, 'places', km => '{60}', windows => '{-40:9}') AS e
               JOIN places AS p ON p.id::text = e.id, conflict.count_events_near(%s, geom, date, 60, 40, 9) AS c"""
    for row in rows_of(world[0], query, source, source):
        assert row[:2] == pytest.approx(row[2:], abs=1e-5)


def test_lines_and_polygons_match_the_loop(world):
    db, _ = world
    shapes = [
        shapely.LineString([(6.53, 8), (7.26, 9.5), (9, 9.5)]),
        box(6.95, 8.85, 7.55, 9.25),
        box(-20, 20, -5, 35),
        shapely.MultiPolygon([box(179.85, -16.25, 180, -15.95), box(-180, -16.25, -179.85, -15.95)]),
    ]
    locations = rows_of(db, LOCATIONS, "ged")
    with db.transaction(force_rollback=True):
        db.execute("DELETE FROM places")
        for n, shape in enumerate(shapes):
            db.execute("INSERT INTO places VALUES (%s, %s, '2010-08-01')", [n, shape.wkt])
        found = rows_of(db, EXPOSURE, "ged", [0, 20], ["-100:0"])
    for n, window, km, *values in found:
        lons, lats = shapely.get_coordinates(shapes[n].segmentize(0.02 if n == 2 else 0.002)).T

        def distance(to, shape=shapes[n], lons=lons, lats=lats):
            if shape.intersects(shapely.Point(*to.values())):
                return 0
            return (
                SPHERE.inv(lons, lats, *(np.full(len(lons), value) for value in to.values()))[2].min() / 1000
            )

        assert values == pytest.approx(
            by_loop(locations, distance, km, *span_of(window, date(2010, 8, 1))), abs=0.03
        )
    assert len(found) == 8


def test_a_long_events_deaths_change_by_a_day_at_a_time(db):
    load_ged(db, [ged_row(1, date_start="2010-01-01", date_end="2010-12-31", best=730)], **WORLDWIDE)
    query = (
        "SELECT events, deaths FROM conflict.count_events_near('ged', ST_Point(45.2, 5.2), %s, 10, 270, -1)"
    )
    assert rows_of(db, query, "2010-12-31") == [(0, 540)]
    assert rows_of(db, query, "2011-01-01") == [(1, 540)]
    assert rows_of(db, query, "2011-01-02") == [(1, 538)]


def test_a_circle_must_lie_in_covered_countries_and_days(db, tmp_path):
    load_ged(
        db, [ged_row(1, date_start="2010-06-01", longitude=44.1)], **WORLDWIDE | {"covers_countries": ["520"]}
    )
    load_borders(db, tmp_path, [(520, box(43, 0, 48, 10), None), (530, box(38, 0, 43, 10), None)])
    db.execute("""CREATE TABLE places AS SELECT * FROM (VALUES
        (1, ST_Point(43.2, 5.2), DATE '2010-07-01'), (2, ST_Point(44, 5.2), '2010-07-01'),
        (3, ST_Point(40, 5), '2010-07-01'),
        (4, ST_Point(44, 5.2), '2009-02-01'), (5, ST_Point(48.01, 5), '2010-07-01'), (6, ST_Point(0, 0), '2010-07-01'),
        (7, ST_Point(444, 5), '2010-07-01'), (8, NULL, '2010-07-01'), (9, ST_Point(44, 5.2), NULL))
        AS t (id, geom, date)""")
    found = {(row[0], row[2]): row[3:] for row in rows_of(db, EXPOSURE, "ged", [20, 25], ["-60:-1"])}
    unknown, near = (None, None, None), (1, 1, pytest.approx(11.07, abs=0.01))
    assert found == {(n, km): unknown for n in range(1, 10) for km in (20, 25)} | {
        (1, 20): (0, 0, None),
        (2, 20): near,
        (2, 25): near,
        (5, 20): (0, 0, pytest.approx(433.6, abs=0.1)),
        (5, 25): (0, 0, pytest.approx(433.6, abs=0.1)),
    }
    count = "SELECT events, is_covered FROM conflict.count_events_near('ged', ST_Point(43.2, 5.2), '2010-07-01', %s)"
    assert rows_of(db, count, 20) + rows_of(db, count, 25) == [(0, True), (None, False)]


def test_a_place_at_sea_has_the_country_of_its_nearest_event(db):
    rng = random.Random(0)
    spots = [{"longitude": rng.uniform(46, 48), "latitude": rng.uniform(-1, 1)} for _ in range(220)]
    events = [at | {"country_id": rng.choice([520, 530])} for at in spots[:20]]
    load_ged(db, [ged_row(n, date_start="2010-06-01", **event) for n, event in enumerate(events)])
    db.execute("CREATE TABLE places (id integer, geom geometry, date date DEFAULT '2010-06-01')")
    db.cursor().executemany(
        "INSERT INTO places VALUES (%s, ST_Point(%s, %s))",
        [(n, *at.values()) for n, at in enumerate(spots[20:])],
    )
    found = rows_of(db, EXPOSURE, '{"source": "ged", "country": 520}', [5], ["0:0"])
    nearest = [min((km_between(at, event), event["country_id"]) for event in events) for at in spots[20:]]
    expected = {n for n, (km, country) in enumerate(nearest) if km <= 25 and country == 520}
    assert {row[0] for row in found if row[3] is not None} == expected and len(expected) > 20


@pytest.mark.parametrize(("rows", "expected"), [("false", []), ("id = 0", [(None,) * 3])])
def test_no_rows_or_none_that_can_be_placed(world, rows, expected):
    with world[0].transaction(force_rollback=True):
        world[0].execute(f"DELETE FROM places WHERE NOT ({rows}); UPDATE places SET geom = 'POINT EMPTY'")
        assert [row[3:] for row in rows_of(world[0], EXPOSURE, "ged", [5], ["0:9"])] == expected


def test_a_selection_without_events_gives_zeros(world):
    found = rows_of(world[0], EXPOSURE, '{"source": "ged", "min_deaths": 999}', [5], ["0:9"])
    assert {row[3:] for row in found} == {(0, 0, None)}


def test_a_read_only_transaction_will_do(world):
    with world[0].transaction():
        world[0].execute("SET TRANSACTION READ ONLY; SET LOCAL search_path = ''")
        query = (
            "SELECT count(events), count(*) FROM conflict.exposure('ged', 'public.places', nearest => true)"
        )
        assert rows_of(world[0], query) == [(60, 60)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("on_date => 'dat'", "No column of places is named 'dat'. The nearest: date"),
        ("km => '{50, 10}'", "in rising order"),
        ("km => '{-1}'", "km must list"),
        ("km => NULL", "km must list"),
        ("windows => '{5:-5}'", "'5:-5' is not a window"),
        ("windows => '{-9m:0}'", "is not a window"),
        ("windows => '{270}'", "is not a window"),
        ("fit => 'none'", "No zone fit is named"),
    ],
)
def test_a_mistake_is_an_error(world, arguments, message):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=message):
        world[0].execute(f"SELECT * FROM conflict.exposure('ged', 'places', {arguments})")

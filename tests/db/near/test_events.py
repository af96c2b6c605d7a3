"""Prior events, events near a point and links between sources, against loops over all pairs."""

import random
from datetime import date, timedelta

import psycopg
import pytest
from shapely import box

from conflictgis.db.connection import connect
from tests.db.panels.maps import km_between, load_borders
from tests.samples import ged_row, load_ged, load_scad, rows_of, scad_row

ROWS = """SELECT to_jsonb(l) - 'geom' || jsonb_build_object(
                     'first', l.date_start - DATE '2010-01-01', 'last', l.date_end - DATE '2010-01-01')
          FROM conflict.event_location AS l WHERE source = %s"""


@pytest.fixture(scope="module")
def world(new_database):
    rng = random.Random(11)
    hubs = [(7, 9), (179.5, -16), (-179.5, -16), (30, 88.9)]
    spots = [(lon + rng.uniform(-0.5, 0.5), lat + rng.uniform(-1, 1)) for lon, lat in hubs for _ in range(12)]

    def place():
        return dict(zip(("longitude", "latitude"), rng.choice(spots), strict=True))

    def days():
        start = date(2010, 1, 1) + timedelta(rng.randrange(250))
        return start, start + timedelta(rng.choice([0, 0, 2, 40]))

    ged = [
        ged_row(
            id,
            **dict(zip(("date_start", "date_end"), days(), strict=True)),
            **place(),
            country_id=rng.choice([475, 471]),
            where_prec=rng.choice([1, 1, 1, 6]),
            type_of_violence=rng.choice([1, 3]),
        )
        for id in range(1, 251)
    ]
    scad = [
        scad_row(id, *days(), **place(), sublocal=n + 1, etype=etype)
        for id, etype in enumerate(rng.choices([1, 7], k=120), 1)
        for n in range(rng.choice([1, 1, 3]))
    ]
    with new_database() as url, connect(url) as db:
        load_ged(db, ged)
        load_scad(db, scad)
        yield db, {source: [row for (row,) in rows_of(db, ROWS, source)] for source in ("ged", "scad")}


@pytest.mark.parametrize("source", ["ged", "scad"])
@pytest.mark.parametrize(
    ("km", "days", "within", "max_precision"),
    [(250, 90, "world", 7), (60, 7, "country", 3), (0, 30, "world", 7), (20000, 1, "world", 7)],
)
def test_prior_events_match_the_loop(world, source, km, days, within, max_precision):
    db, sources = world
    rows = [row for row in sources[source] if row["geo_precision"] <= max_precision]
    query = """SELECT location_id, coalesce(n_prior_events, 0), nearest_location_id, nearest_km, nearest_days,
                      is_across_border
               FROM conflict.find_prior_events(%s, %s, %s, %s, %s)"""
    found = rows_of(db, query, source, km, days, within, max_precision)
    expected = []
    for row in rows:
        prior = sorted(
            (km_between(row, w), row["first"] - w["first"], w["location_id"], w["event_id"], w["gw_code"])
            for w in rows
            if 1 <= row["first"] - w["first"] <= days
            and w["event_id"] != row["event_id"]
            and (within == "world" or w["gw_code"] == row["gw_code"])
            and km_between(row, w) <= km
        )
        nearest = [(id, pytest.approx(d), ago, code != row["gw_code"]) for d, ago, id, _, code in prior[:1]]
        expected.append((row["location_id"], len({w[3] for w in prior}), *(nearest or [[None] * 4])[0]))
    assert sorted(found) == sorted(expected)
    assert any(row[1] for row in found)


@pytest.mark.parametrize("km", [250, 3])
def test_prior_events_in_a_dense_city(db, km):
    rng = random.Random(5)
    days = [date(2010, 1, 1) + timedelta(rng.randrange(20)) for _ in range(400)]
    places = [{"longitude": rng.gauss(44.4, 0.01), "latitude": rng.gauss(33.3, 0.01)} for _ in days]
    load_ged(db, [ged_row(n + 1, date_start=day, date_end=day, **places[n]) for n, day in enumerate(days)])
    expected = []
    for day, place in zip(days, places, strict=True):
        earlier = (km_between(place, other) for then, other in zip(days, places, strict=True) if then < day)
        near = [distance for distance in earlier if distance <= km]
        expected.append((len(near), pytest.approx(min(near)) if near else None))
    query = """SELECT coalesce(n_prior_events, 0), nearest_km
               FROM conflict.find_prior_events('ged', %s) ORDER BY location_id"""
    assert rows_of(db, query, km) == expected


@pytest.mark.parametrize("source", ["ged", "scad"])
def test_a_prior_event_is_what_spillover_flags(world, source):
    query = """SELECT bool_and((n_prior_events > 0) IS NOT DISTINCT FROM is_spillover
                               AND p.is_window_complete = s.is_window_complete)
               FROM conflict.find_prior_events(%s, 40, 20) AS p
               JOIN conflict.find_spillover(%s, 40, 20) AS s USING (location_id)"""
    assert rows_of(world[0], query, source, source) == [(True,)]


def test_events_near_a_point_match_the_loop(world):
    db, sources = world
    query = """SELECT location_id, km, days FROM conflict.events_near(
                   'ged', ST_Point(%s, %s, 4326), DATE '2010-01-01' + %s, 130, 60, 5) ORDER BY 1"""
    for point in sources["scad"][:60]:
        assert rows_of(db, query, point["longitude"], point["latitude"], point["first"]) == sorted(
            (row["location_id"], pytest.approx(km_between(point, row)), row["last"] - point["first"])
            for row in sources["ged"]
            if row["geo_precision"] <= 3
            and -60 <= row["last"] - point["first"] <= 5
            and km_between(point, row) <= 130
        )


def test_a_count_near_a_point_tells_zero_from_not_covered(db, tmp_path):
    load_scad(db, [scad_row(1, ndeath=6, sublocal=n, longitude=7.4 + n / 100) for n in (1, 2)])
    count = """SELECT events, deaths, is_covered
               FROM conflict.count_events_near('scad', {}, %s, days_before => 30, gw_code => %s)""".format
    close, far, silent = "ST_Point(7.4, 9.1)", "ST_Point(10, 9.1)", [(None, None, False)]
    at_sea, by_cameroon = "ST_Point(4, 4.5)", "ST_Point(12.6, 9.1)"
    assert rows_of(db, count(close), "2010-06-15", None) == [(1, 6, True)]
    assert rows_of(db, count("ST_Transform(ST_Point(7.4, 9.1, 4326), 32632)"), "2010-06-15", None) == [
        (1, 6, True)
    ]
    assert rows_of(db, count(close), "2010-06-14", None) == [(0, 0, True)]
    assert rows_of(db, count(close), "2010-01-15", None) == silent
    assert rows_of(db, count(far), "2010-06-15", None) == [(0, 0, True)]
    assert rows_of(db, count(at_sea), "2010-06-15", None) == silent
    assert rows_of(db, count(at_sea), "2010-06-15", 475) == [(0, 0, True)]
    assert rows_of(db, count(by_cameroon), "2010-06-15", 475) == silent
    assert (
        rows_of(db, count("NULL"), "2010-06-15", 475) == rows_of(db, count(close), None, 475) == [(None,) * 3]
    )
    load_borders(db, tmp_path, [(475, box(3, 4, 14, 13), None)])
    assert rows_of(db, count(at_sea), "2010-06-15", None) == [(0, 0, True)]
    assert rows_of(db, count(by_cameroon), "2010-06-15", None) == [(0, 0, True)]


@pytest.mark.parametrize("types", [None, '{"one-sided violence": ["pro-government violence"]}'])
def test_links_match_the_loop(world, types):
    db, sources = world
    expected = {}
    for a in sources["ged"]:
        for b in sources["scad"]:
            gap = max(a["first"] - b["last"], b["first"] - a["last"], 0)
            is_alike = not types or (
                a["type_of_violence"] == 3 and b["event_type"] == "pro-government violence"
            )
            if is_alike and a["geo_precision"] <= 3 and gap <= 3 and km_between(a, b) <= 60:
                pair = a["event_id"], b["event_id"]
                expected[pair] = min(expected.get(pair, 60), km_between(a, b))
    found = rows_of(db, "SELECT * FROM conflict.link_events('ged', 'scad', 60, 3, %s)", types)
    assert {row[:2]: row[2] for row in found} == pytest.approx(expected)
    best = [row for row in found if row[4]]
    assert 0 < len(best) == len({row[0] for row in best}) == len({row[1] for row in best})
    assert all(
        mine[3] <= rival[3] for mine in best for rival in found if rival[0] == mine[0] or rival[1] == mine[1]
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("events_near('GED', ST_Point(7, 9), '2010-06-01')", "No source or selection is named"),
        ("events_near('ged', ST_Point(7, 9), '2010-06-01', km => -1)", "km must be"),
        ("events_near('ged', ST_Point(7, 9), '2010-06-01', days_before => -30)", "no day in the window"),
        ("count_events_near('ged', ST_Point(500000, 900000), '2010-06-01')", "not a point on the globe"),
        ("events_near('ged', ST_Buffer(ST_Point(7, 9), 1), '2010-06-01')", "not a point on the globe"),
        ("find_prior_events('ged', days => 0)", "days must be"),
        ("find_prior_events('ged', within => 'nation')", "within must be"),
        ("link_events('ged', 'acled')", "No source or selection is named"),
        (
            """link_events('ged', 'scad', types => '{"one-sided violence": ["riot"]}')""",
            "No event type is named 'riot'",
        ),
    ],
)
def test_a_mistake_is_an_error(world, call, message):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=message):
        world[0].execute(f"SELECT * FROM conflict.{call}")

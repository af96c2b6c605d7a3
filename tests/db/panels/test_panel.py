"""Panels, against a loop over every day of every event."""

import csv
import gzip
import math
import random
from collections import defaultdict
from datetime import date, timedelta

import h3
import pandas as pd
import psycopg
import pytest
from shapely import box

from conflictgis.db.connection import connect
from conflictgis.etl.loader import load_events
from conflictgis.etl.sources.ged import Ged
from tests.db.panels.maps import gid_of, load_borders
from tests.samples import ged_row, load_ged, load_layer, load_scad, rows_of, scad_row

STARTS = {
    "day": lambda day: day,
    "week": lambda day: day - timedelta(day.weekday()),
    "month": lambda day: day.replace(day=1),
    "quarter": lambda day: date(day.year, (day.month - 1) // 3 * 3 + 1, 1),
    "year": lambda day: date(day.year, 1, 1),
}


UNITS = {
    "priogrid": (3, lambda row: str(gid_of(row["longitude"], row["latitude"]))),
    "h3": (3, lambda row: h3.latlng_to_cell(row["latitude"], row["longitude"], 5)),
    "country": (7, lambda row: str(row["country_id"])),
    "provinces": (4, lambda row: {45: "west", 46: "east"}.get(math.floor(row["longitude"]))),
}
HOME = gid_of(45.2, 5.2)


@pytest.fixture(scope="module")
def world(new_database):
    rng, rows = random.Random(5), []
    for id in range(1, 301):
        start = date(2019, 1, 1) + timedelta(rng.randrange(600))
        rows.append(
            ged_row(
                id,
                date_start=start,
                date_end=start + timedelta(rng.choice([0, 0, 1, 6, 31, 120])),
                longitude=rng.choice([45.1, 45.5, 46.7, 47.9]),
                latitude=rng.choice([5.2, 5.5]),
                where_prec=rng.choice([1, 1, 1, 2, 3, 4, 5, 6, 7]),
                best=rng.choice([0, 1, 7, 100]),
                type_of_violence=rng.choice([1, 2, 3]),
                country_id=rng.choice([520, 530]),
            )
        )
    with new_database() as url, connect(url) as db:
        load_ged(db, rows, covers_from="2019", covers_to="2020")
        load_layer(db, "provinces", {"west": box(45, 5, 46, 6), "east": box(46, 5, 47, 6)}, level=1)
        yield db, rows


def by_loop(rows, unit_of, period, dates):
    tally = defaultdict(lambda: [0] * 8)
    for row in rows:
        first = row["date_end" if dates == "end" else "date_start"]
        last = row["date_start" if dates == "start" else "date_end"]
        n_days = (last - first).days + 1
        for column in (0, 2 * row["type_of_violence"]):
            tally[unit_of(row), STARTS[period](last)][column] += 1
            for n in range(n_days if row["best"] else 0):
                tally[unit_of(row), STARTS[period](first + timedelta(n))][column + 1] += row["best"] / n_days
    return tally


@pytest.mark.parametrize("unit", UNITS)
@pytest.mark.parametrize("period", STARTS)
@pytest.mark.parametrize("dates", ["split", "end", "start"])
def test_a_panel_matches_the_loop_and_conserves_deaths(world, unit, period, dates):
    db, rows = world
    max_precision, unit_of = UNITS[unit]
    placed = [row for row in rows if row["where_prec"] <= max_precision and unit_of(row)]
    expected = by_loop(placed, unit_of, period, dates)
    found = rows_of(
        db,
        """SELECT code, period_start, events, deaths, events_sb, deaths_sb, events_ns, deaths_ns, events_os, deaths_os,
                  is_covered
           FROM conflict.panel('ged', %s, %s, dates => %s)""",
        *(unit, period, dates),
    )
    assert sorted(row[:2] for row in found) == sorted(expected)
    for row in found:
        # The first and last week reach outside the coverage, where nothing is zero.
        assert row[2:-1] == pytest.approx([n if row[-1] else n or None for n in expected[row[:2]]])
    [(events, deaths)] = rows_of(
        db,
        """SELECT coalesce(sum(events_share), 0), coalesce(sum(deaths), 0)
           FROM conflict.panel_left_out('ged', %s, %s, dates => %s)""",
        *(unit, period, dates),
    )
    assert events + sum(row[2] or 0 for row in found) == len(rows)
    assert deaths + sum(row[3] or 0 for row in found) == pytest.approx(sum(row["best"] for row in rows))


@pytest.mark.parametrize("period", STARTS)
def test_dates_select_whole_periods_and_change_no_number(world, period):
    db, _ = world
    first, last = date(2019, 5, 15), date(2020, 2, 12)
    assert rows_of(
        db, "SELECT * FROM conflict.panel('ged', 'country', %s, %s, %s)", period, first, last
    ) == rows_of(
        db,
        "SELECT * FROM conflict.panel('ged', 'country', %s) WHERE period_start BETWEEN %s AND %s",
        *(period, STARTS[period](first), last),
    )


@pytest.mark.parametrize("period", STARTS)
def test_zero_fill_only_adds_empty_rows(world, period):
    db, _ = world
    query = """SELECT code, period_start, year, events, deaths
               FROM conflict.panel('ged', 'provinces', %s, zero_fill => %s)"""
    filled = rows_of(db, query, period, True)
    starts = {STARTS[period](day.date()) for day in pd.date_range("2019-01-01", "2020-12-31")}
    assert sorted(row[:2] for row in filled) == [
        (code, day) for code in ("east", "west") for day in sorted(starts)
    ]
    assert [row for row in filled if row[3] or row[4]] == rows_of(db, query, period, False)
    assert all(
        year == (day.isocalendar().year if period == "week" else day.year) for _, day, year, *_ in filled
    )


@pytest.mark.parametrize(("places", "dropped"), [("views", {4, 6}), ("views2020", {4, 6, 7}), ("all", set())])
def test_named_rules_for_places(world, places, dropped):
    db, rows = world
    expected = defaultdict(int)
    for row in rows:
        if row["where_prec"] not in dropped:
            month_id = 12 * (row["date_end"].year - 1980) + row["date_end"].month
            expected[gid_of(row["longitude"], row["latitude"]), month_id] += row["best"]
    query = "SELECT gid, month_id, deaths FROM conflict.priogrid_month('ged', dates => 'end', places => %s)"
    assert {(gid, month_id): deaths for gid, month_id, deaths in rows_of(db, query, places)} == expected


def test_filters_choose_units_and_events(world):
    db, rows = world
    total = "SELECT sum(events) FROM conflict.panel('ged', 'country', {})".format
    for argument, count in {
        "gw_codes => '{530}'": sum(row["country_id"] == 530 for row in rows),
        "codes => '{520}'": sum(row["country_id"] == 520 for row in rows),
        "event_types => '{one-sided violence}'": sum(row["type_of_violence"] == 3 for row in rows),
        "event_ids => ARRAY(SELECT generate_series(1::bigint, 20))": 20,
        "max_precision => 2": sum(row["where_prec"] <= 2 for row in rows),
    }.items():
        assert rows_of(db, total(argument)) == [(count,)], argument


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("'GED'", "is named 'GED'. The nearest: ged"),
        ("'ged', 'grid'", "priogrid, h3, country, provinces"),
        ("'ged', period => 'monthly'", "period must be"),
        ("'ged', dates => NULL", "dates must be"),
        ("'ged', places => 'views', max_precision => 2", "goes only with"),
        ("'ged', from_date => '2020-02-01', to_date => '2020-01-01'", "after to_date"),
        ("'ged', 'provinces', codes => '{north}'", "'north' is not a code"),
        ("'ged', codes => '{259201}'", "not a PRIO-GRID gid"),
        ("'ged', 'country', codes => '{SOM}'", "not a Gleditsch-Ward code"),
        ("'ged', event_types => '{riot}'", "The nearest: non-state"),
        ("'ged', zero_fill => true", "load borders"),
        ("'ged', 'h3', zero_fill => true", "list them in codes"),
    ],
)
def test_a_mistake_is_an_error_and_not_an_empty_panel(world, arguments, message):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=message):
        world[0].execute(f"SELECT * FROM conflict.panel({arguments})")


def test_an_event_with_several_locations_counts_once_in_a_unit(db):
    places = [(7.1, 1), (7.2, 2), (8.1, 3), (8.1, 4)]
    load_scad(db, [scad_row(1, ndeath=40, longitude=lon, sublocal=n) for lon, n in places])
    counts = "SELECT events, events_share, deaths FROM conflict.panel('scad', %s)"
    assert rows_of(db, counts, "priogrid") == [(1, 0.5, 20), (1, 0.5, 20)]
    assert rows_of(db, counts, "country") == [(1, 1, 40)]


def test_unknown_deaths_are_not_zero(db):
    load_scad(
        db,
        [
            scad_row(1, "2010-01-10", ndeath=-99),
            scad_row(2, "2010-02-10", ndeath=-77),
            scad_row(3, "2010-02-11", ndeath=5),
            scad_row(4, "2010-03-10", ndeath=0),
        ],
        covers_from="2010",
        covers_to="2010",
    )
    query = "SELECT events, deaths, has_unknown_deaths FROM conflict.priogrid_month('scad')"
    assert rows_of(db, query) == [(1, None, True), (2, 5, True), (1, 0, False)]


def yearly(db, unit, codes=("*",)):
    query = """SELECT code, array_agg(events ORDER BY year), array_agg(is_covered ORDER BY year)
               FROM conflict.panel('ged', %s, 'year', '2019-01-01', '2021-12-31', true, codes => %s) GROUP BY 1"""
    return {code: (events, covered) for code, events, covered in rows_of(db, query, unit, list(codes))}


def test_zero_differs_from_not_covered(db, tmp_path):
    load_ged(db, [ged_row(1, date_start="2019-06-15"), ged_row(2, longitude=44.2)])
    silent = ([None] * 3, [False] * 3)
    assert yearly(db, "country", ["520", "501"]) == {
        "520": ([1, 1, None], [True, True, False]),
        "501": silent,
    }

    home, quiet, abroad = str(HOME), str(HOME + 1), str(HOME + 2)
    cells = {home: ([1, 0, None], [True, True, False]), quiet: silent, abroad: silent}
    assert yearly(db, "priogrid", list(cells)) == cells

    load_borders(db, tmp_path, [(520, box(44, 5, 46.1, 5.5), None), (501, box(46.1, 5, 47, 5.5), None)])
    cells[quiet] = ([0, 0, None], [True, True, False])
    assert yearly(db, "priogrid", list(cells)) == cells
    assert sorted(map(int, yearly(db, "priogrid"))) == [HOME - 2, HOME - 1, HOME, HOME + 1]
    load_layer(db, "parks", {"in": box(45.6, 5.1, 45.7, 5.2), "out": box(46.6, 5.1, 46.7, 5.2)})
    assert yearly(db, "parks") == {"in": cells[quiet], "out": silent}


def test_worldwide_coverage_needs_no_country_and_a_part_of_a_period_is_not_enough(db):
    load_ged(db, [ged_row(1, date_start="2020-01-15")], version="20.0.1", covers_countries=["all"])
    query = """SELECT events, is_covered
               FROM conflict.panel('ged', 'priogrid', %s, '2020-01-01', '2020-02-01', true, codes => %s)"""
    assert rows_of(db, query, "month", ["1"]) == [(0, True), (None, False)]
    assert rows_of(db, query, "year", ["1", str(HOME)]) == [(None, False), (1, False)]


def test_keys_follow_the_borders_and_the_codes_of_the_day(db, tmp_path):
    load_ged(db, [ged_row(1)])
    cell = box(45, 5, 45.5, 5.5)
    load_borders(
        db, tmp_path, [(625, cell, ("1956-01-01", "2011-07-08")), (626, cell, ("2011-07-09", "2100-01-01"))]
    )
    query = "SELECT gw_code, iso3 FROM conflict.priogrid_month('ged', '2011-06-01', '2011-07-01', true, gids => %s)"
    assert rows_of(db, query, [HOME]) == [(625, "SDN"), (626, "SSD")]
    query = """SELECT gw_code, year, cow_code FROM conflict.panel(
               'ged', 'country', 'year', '1989-01-01', '1991-01-01', true, gw_codes => '{260,265}')"""
    assert rows_of(db, query) == [
        *[(260, 1989, 260), (260, 1990, 255), (260, 1991, 255)],
        *[(265, 1989, 265), (265, 1990, 265)],
    ]


def test_it_needs_no_search_path(world):
    db, _ = world
    with db.transaction():
        db.execute("SET LOCAL search_path = ''")
        assert rows_of(db, "SELECT * FROM conflict.panel('ged', 'provinces', zero_fill => true)")
        assert rows_of(db, "SELECT * FROM conflict.panel_left_out('ged')")


def test_mexico_reconciles_with_the_file(db, real_data):
    path = real_data / "ged/ged241_mexico.csv.gz"
    load_events(db, Ged(), path)
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    for unit in ("priogrid", "h3", "country"):
        [(events, deaths)] = rows_of(
            db,
            """SELECT sum(events_share), sum(deaths) FROM (
                   SELECT events_share, deaths FROM conflict.panel('ged', %s) UNION ALL
                   SELECT events_share, deaths FROM conflict.panel_left_out('ged', %s)) AS both_parts""",
            *(unit, unit),
        )
        assert (events, deaths) == (len(rows), pytest.approx(140_695))
    views = defaultdict(int)
    for row in rows:
        if row["where_prec"] not in ("4", "6"):
            views[int(row["priogrid_gid"]), row["date_end"][:7]] += int(row["best"])
    query = """SELECT gid, to_char(month, 'YYYY-MM'), deaths
               FROM conflict.priogrid_month('ged', dates => 'end', places => 'views')"""
    assert {(gid, month): deaths for gid, month, deaths in rows_of(db, query)} == views

"""The SQL behind a report, against counts that can be made by hand from the sample."""

from datetime import date

import psycopg
import pytest
from psycopg.rows import namedtuple_row

from conflictgis.db.connection import connect
from conflictgis.db.query import scalar
from tests.report.sample import NAME, YEARS, event, load_places, load_story
from tests.samples import load_ged, load_scad, scad_row


@pytest.fixture(scope="module")
def story(new_database):
    with new_database() as url, connect(url) as connection:
        load_story(connection)
        yield connection


def call(db, function):
    return db.cursor(row_factory=namedtuple_row).execute(f"SELECT * FROM conflict.{function}").fetchall()


def areas(db, arguments="'ged', 'districts'"):
    return {area.code: area for area in call(db, f"area_changes({arguments})")}


def test_each_area_is_judged_against_its_own_past(story):
    assert {
        code: (
            a.parent_name,
            a.events,
            a.deaths,
            a.civilian_deaths,
            a.usual_events,
            a.change,
            a.is_newly_affected,
        )
        for code, a in areas(story).items()
    } == {
        "Rising": ("West", 6, 30, 12, 1, "worse", False),
        "Falling": ("West", 0, 0, 0, 8, "better", False),
        "Steady": ("East", 2, 63, 31, 2, "no clear change", False),
        NAME: ("East", 1, 7, 0, 0, "no clear change", True),
        "Quiet": ("East", 0, 0, 0, 0, "no clear change", False),
    }
    assert areas(story)[NAME].previous_month == date(2019, 11, 1)
    assert {code for code, area in areas(story).items() if area.is_deaths_peak} == {"Rising", "Steady"}
    assert {(a.parent_code, a.parent_name) for a in areas(story, "'ged', 'regions'").values()} == {
        ("SOM", "Somalia")
    }


def test_areas_and_events_add_up_to_the_total(story):
    total = call(story, "monthly_totals('ged')")[-1]
    left_out = call(story, "panel_left_out('ged', 'districts', 'month', '2020-12-01', '2020-12-01')")
    events = call(story, "month_events('ged', 'districts')")
    assert (total.month, total.events, total.deaths, total.civilian_deaths) == (
        date(2020, 12, 1),
        11,
        123,
        43,
    )
    assert sum(row.deaths for row in [*areas(story).values(), *left_out]) == 123
    assert sum(e.deaths for e in events) == pytest.approx(123)
    assert [(round(e.deaths), e.areas, e.is_within_month) for e in events[:3]] == [
        (62, "Steady", False),
        (20, None, True),
        (7, NAME, True),
    ]


def test_months_and_years_before_the_data_are_unknown(story):
    months = call(story, "monthly_totals('ged', '2019-04-17', 5)")
    assert [(m.events, m.baseline_months, m.usual_events) for m in months] == [
        (None, None, None), (11, 0, None), (11, 1, None), (11, 2, None), (11, 3, 11),
    ]  # fmt: skip
    assert [year[:3] for year in call(story, "year_to_date('ged', '2020-02-01', 3)")] == [
        (2018, None, None), (2019, 22, 22), (2020, 22, 22),
    ]  # fmt: skip


def test_nothing_is_new_without_a_year_of_data_before_it(story):
    assert {a.name: (a.is_new, a.previous_date) for a in call(story, "month_actors('ged')")} == {
        "Side A": (False, date(2020, 11, 10)),
        "Side B1": (False, date(2020, 11, 10)),
        "Returned": (True, date(2019, 11, 5)),
        NAME: (True, None),
    }
    assert {a.name: a.is_new for a in call(story, "month_actors('ged', '2019-11-01')")}["Returned"] is None
    assert areas(story, "'ged', 'districts', '2019-11-01'")[NAME].is_newly_affected is None


def test_a_selection_narrows_the_figures_and_the_month(story):
    assert call(story, """monthly_totals('{"source": "ged", "actor": "Returned"}')""")[-1].deaths == 20
    assert scalar(
        story, """SELECT conflict.last_complete_month('{"source": "ged", "to": "2020-06-29"}')"""
    ) == date(2020, 5, 1)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        ("area_changes('ged', 'districts', '2021-01-01')", "The last complete month is 2020-12"),
        ("monthly_totals('ged', '2018-12-01')", "does not cover all of 2018-12"),
        ("area_changes('ged', 'distrcts')", "No layer is named"),
        ("month_events('ged', 'distrcts')", "No layer is named"),
        ("""month_actors('{"source": "ged", "country": ["Somalia", "Kenya"]}')""", "No whole month"),
    ],
)
def test_what_is_missing_is_an_error(story, function, message):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=message):
        call(story, function)


def test_a_switch_to_candidate_data_is_not_a_trend(db):
    load_places(db)
    load_ged(db, [event("Steady", f"{month}-10") for month in YEARS], covers_to="2020-12-31")
    counts = {1: 20, 2: 20, 3: 20, 4: 20, 5: 70}
    rows = [event("Steady", f"2021-0{month}-10") for month, n in counts.items() for _ in range(n)]
    rows.append(event("Quiet", "2021-01-05", side_b="Small group"))
    load_ged(db, rows, is_candidate=True, covers_from="2021-01-01", covers_to="2021-05-31")

    months = call(db, "monthly_totals('ged', months => 6)")
    assert [m.is_provisional for m in months] == [False] + [True] * 5
    assert [m.change for m in months] == ["no clear change", None, None, None, "no clear change", "worse"]
    january = areas(db, "'ged', 'districts', '2021-01-01'")
    assert (january["Steady"].events, january["Steady"].change, january["Quiet"].is_newly_affected) == (
        20,
        None,
        None,
    )
    assert {a.is_new for a in call(db, "month_actors('ged', '2021-01-01')")} == {False, None}
    assert (areas(db)["Steady"].earlier_events, areas(db)["Steady"].change) == ([20] * 4, "worse")


def test_areas_abroad_are_left_out_unless_they_hold_an_event(db):
    load_places(db)
    db.execute("UPDATE conflict.area SET gw_code = 501 WHERE code IN ('Quiet', 'Rising')")
    load_ged(db, [event("Steady", "2020-12-10"), event("Rising", "2020-12-31")], covers_from="2020-01-01")
    assert {code: (a.events, a.is_covered) for code, a in areas(db).items()} == {
        "Rising": (1, False),
        "Falling": (0, True),
        "Steady": (1, True),
        NAME: (0, True),
    }


def test_tolls_that_a_source_lacks_are_unknown(db):
    rows = [
        scad_row(1, ndeath=6, actor1="Militia", target1="Bridge"),
        scad_row(1, ndeath=6, longitude=8, sublocal=2),
        scad_row(2, "2010-07-15", ndeath=-99),
    ]
    load_scad(db, rows, covers_from="2010-01-01", covers_to="2010-12-31")
    months = call(db, "monthly_totals('scad', '2010-08-01', 3)")
    assert [(m.events, m.deaths, m.civilian_deaths) for m in months] == [
        (1, 6, None),
        (1, None, None),
        (0, 0, None),
    ]
    assert months[-1].usual_deaths is None
    assert [actor.name for actor in call(db, "month_actors('scad', '2010-06-01')")] == ["Militia"]

"""What a file is taken to report on."""

from datetime import UTC, date, datetime, timedelta

import pytest
from psycopg import Rollback

from conflictgis.db.connection import connect
from conflictgis.errors import UsageError
from conflictgis.etl import releases
from conflictgis.etl.editions import Declared
from conflictgis.etl.sources.acled import Acled
from conflictgis.etl.sources.own import OwnEvents
from tests.samples import acled_row, ged_row, load_ged, load_rows, load_scad, rows_of, scad_row, whole_ged

MALI, CHAD, SOMALIA, SYRIA = 432, 483, 520, 652


@pytest.fixture(scope="module")
def shared(new_database):
    with new_database() as url, connect(url) as connection:
        yield connection


@pytest.fixture
def db(shared):
    with shared.transaction():
        yield shared
        raise Rollback


def days(first, last, step=1):
    first, last = date.fromisoformat(first), date.fromisoformat(last)
    return [first + timedelta(n) for n in range(0, (last - first).days + 1, step)]


def covered(db, gw_code):
    query = "SELECT valid_from, valid_to - 1 FROM conflict.coverage WHERE gw_code = %s ORDER BY 1"
    return [f"{first}..{last}" for first, last in rows_of(db, query, gw_code)]


def load_log(db, by_country, **options):
    rows = [
        {"id": f"{country}{day}", "date": day, "country": country, "lon": 1, "lat": 15}
        for country, dates in by_country.items()
        for day in dates
    ]
    return load_rows(db, OwnEvents("log"), rows, **options)


def seconds(day):
    return int(datetime.fromisoformat(day).replace(hour=9, tzinfo=UTC).timestamp())


@pytest.mark.parametrize(
    ("dates", "spans"),
    [
        (days("2019-01-02", "2020-12-30", 4), ["2019-01-01..2020-12-31"]),
        (days("2019-01-02", "2020-06-30"), ["2019-01-01..2020-06-30"]),
        (days("2019-09-01", "2020-12-31"), ["2019-09-01..2020-12-31"]),
        (days("2017-03-01", "2020-09-01", 120), ["2017-01-01..2020-12-31"]),
        (days("1989-11-01", "1990-12-31"), ["1989-01-01..1990-12-31"]),
        (
            days("2011-01-01", "2011-12-30", 3) + days("2018-01-02", "2018-12-31", 3),
            ["2011-01-01..2011-12-31", "2018-01-01..2018-12-31"],
        ),
        # A war ends, and years later there is one more event.
        (days("2011-01-01", "2011-12-30", 3) + days("2018-06-01", "2018-06-01"), ["2011-01-01..2018-12-31"]),
    ],
)
def test_a_ged_extract(db, dates, spans):
    load_ged(db, [ged_row(n, date_start=day) for n, day in enumerate(dates)])
    assert covered(db, SOMALIA) == spans


def test_a_long_event_does_not_hide_the_cut(db):
    rows = [ged_row(n, date_start=day) for n, day in enumerate(days("2020-01-01", "2020-06-30"))]
    load_ged(db, [*rows, ged_row(999, date_start="2020-01-01", date_end="2020-12-31")])
    assert covered(db, SOMALIA) == ["2020-01-01..2020-06-30"]


def test_the_world_cut_in_december_is_not_the_whole_product(db):
    busy = [ged_row(2000 + n, date_start=day) for n, day in enumerate(days("2020-01-01", "2020-12-09"))]
    report = load_ged(db, whole_ged(2019, busy), version="21.1")
    assert not report.is_complete and report.valid_to == date(2020, 12, 10)


def test_a_file_ends_at_the_date_that_it_is_said_to_be_from(db):
    load_log(db, {"Mali": days("2020-02-01", "2020-11-01", 90)}, as_of="2020-11-12")
    assert covered(db, MALI) == ["2020-01-01..2020-11-12"]


def test_a_scad_extract_that_is_cut(db):
    load_scad(db, [scad_row(n + 1, day) for n, day in enumerate(days("2010-01-01", "2010-04-30", 2))])
    assert covered(db, 475) == ["2010-01-01..2010-04-29"]


@pytest.mark.parametrize(("version", "syria"), [("19.1", []), ("20.1", ["1989-01-01..2019-12-31"])])
def test_whole_ged_covers_what_its_codebook_says(db, version, syria):
    last_year = 1999 + int(version[:2])
    rows = [
        row
        for row in whole_ged(last_year, [ged_row(1, date_start="2000-01-01")])
        if row["country_id"] != SYRIA
    ]
    assert load_ged(db, rows, version=version).is_complete
    assert covered(db, SYRIA) == syria
    assert covered(db, 380) == [f"1989-01-01..{last_year}-12-31"]


@pytest.mark.parametrize(
    ("dates", "spans"),
    [
        (days("2021-01-11", "2021-01-29", 3), ["2021-01-01..2021-01-29"]),
        (days("2021-10-11", "2021-10-17", 3), ["2021-10-11..2021-10-17"]),
        (days("2021-01-20", "2021-01-20"), ["2021-01-01..2021-01-20"]),
        (days("2021-02-10", "2021-11-10", 90), ["2021-01-01..2021-12-31"]),
        # The year of one row is mistyped.
        (
            days("2012-12-20", "2012-12-20") + days("2021-01-01", "2021-03-01", 2),
            ["2012-01-01..2012-12-31", "2021-01-01..2021-02-28"],
        ),
    ],
)
def test_a_log(db, dates, spans):
    load_log(db, {"Mali": dates})
    assert covered(db, MALI) == spans


def test_each_country_of_a_log_begins_and_ends_on_its_own(db):
    load_log(
        db,
        {
            "Mali": days("2015-01-01", "2020-12-31", 5),
            "Chad": days("2017-06-01", "2019-03-31", 2),
            "Somalia": days("2018-08-01", "2018-08-01"),
        },
    )
    assert covered(db, MALI) == ["2015-01-01..2020-12-31"]
    assert covered(db, CHAD) == ["2017-06-01..2019-03-31"]
    assert covered(db, SOMALIA) == ["2018-01-01..2020-12-31"]


@pytest.mark.parametrize(
    ("declared", "mali", "chad"),
    [
        ({"covers_from": "2010"}, ["2010-01-01..2020-06-30"], ["2010-01-01..2020-06-30"]),
        ({"covers_to": "2021"}, ["2018-01-01..2021-12-31"], ["2020-01-01..2021-12-31"]),
        ({"covers_to": "2018-03"}, ["2018-01-01..2018-03-31"], []),
        (
            {"covers_from": "2019", "covers_to": "2019"},
            ["2019-01-01..2019-12-31"],
            ["2019-01-01..2019-12-31"],
        ),
        ({"covers_countries": ["TCD"]}, [], ["2018-01-01..2020-06-30"]),
    ],
)
def test_the_user_declares_more_or_less(db, declared, mali, chad):
    report = load_log(
        db, {"Mali": days("2018-01-01", "2020-06-30"), "Chad": days("2020-02-01", "2020-02-01")}
    )
    releases.amend(db, report.release_id, Declared(**declared))
    assert (covered(db, MALI), covered(db, CHAD)) == (mali, chad)


def test_coverage_cannot_end_before_it_starts(db):
    with pytest.raises(UsageError, match="before its start"):
        load_log(db, {"Mali": days("2020-03-01", "2020-03-01")}, covers_to="2019")


@pytest.mark.parametrize(
    ("changes", "file_name", "last_day"),
    [
        ({"timestamp": seconds("2020-11-16")}, "a.csv", "2020-11-16"),
        ({}, "ACLED Data_2020-11-20.csv", "2020-11-20"),
        ({"timestamp": seconds("2022-05-01")}, "a.csv", "2020-12-31"),
    ],
)
def test_a_file_ends_at_its_download(db, changes, file_name, last_day):
    rows = [acled_row(f"S{day}", event_date=day, **changes) for day in days("2020-02-01", "2020-11-01", 90)]
    load_rows(db, Acled(), rows, file_name)
    assert covered(db, SOMALIA) == [f"2020-01-01..{last_day}"]


def test_acled_begins_in_each_country_with_its_first_year(db):
    rows = [acled_row("S1", event_date="1998-02-01"), acled_row("S2", event_date="2019-12-20")]
    load_rows(db, Acled(), [*rows, acled_row("Y1", event_date="2017-02-01", iso=760, country="Syria")])
    assert (covered(db, SOMALIA), covered(db, SYRIA)) == (
        ["1998-01-01..2019-12-31"],
        ["2017-01-01..2019-12-31"],
    )


def test_a_replacing_file_withdraws_only_where_it_covers(db):
    old = {"Mali": days("2015-06-01", "2015-06-01"), "Chad": days("2015-06-01", "2015-06-01")}
    load_log(db, old)
    new = {"Mali": days("2015-02-01", "2018-12-01", 100), "Chad": days("2018-06-01", "2018-06-01")}
    load_log(db, new, is_complete=True)
    assert rows_of(db, "SELECT gw_code FROM conflict.event WHERE date_start = '2015-06-01'") == [(CHAD,)]

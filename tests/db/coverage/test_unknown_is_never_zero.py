"""Delete countries and years from a source, and no function may read the gaps as peace."""

import random
from datetime import date

import psycopg
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import box

from conflictgis.analytics.zones.job import fit_zones
from conflictgis.analytics.zones.settings import ZoneSettings
from conflictgis.db.connection import connect
from tests.db.panels.maps import load_borders
from tests.samples import ged_row, load_ged, load_layer, rows_of

# Three countries side by side, each two degrees wide, with all their fighting in the south.
WEST_EDGES = {520: 40, 530: 42, 501: 44}
YEARS = range(2015, 2020)
# Each gives the country, the year and values that would be zeros or false in a quiet, covered place.
DATES = "'2015-01-01', '2019-12-31'"
POINTS = """(VALUES (520, 41), (530, 43), (501, 45)) AS p (gw_code, lon), generate_series(2015, 2019) AS year,
            ST_Point(lon, 3.5, 4326) AS geom, make_date(year, 12, 31) AS day"""
COUNTS = "events, deaths, events_sb, deaths_sb, events_ns, deaths_os, events_share"
QUERIES = [
    *(
        f"SELECT gw_code, year, {COUNTS} FROM conflict.panel('ged', '{unit}', 'quarter', {DATES}, true, "
        f"places => '{places}', gw_codes => '{{520, 530, 501}}')"
        for unit, places in [("priogrid", "precise"), ("country", "precise"), ("provinces", "spread")]
    ),
    f"""SELECT left(code, 3)::integer, year, outcome, is_onset
        FROM conflict.panel_features('ged', 'provinces', 'year', {DATES}, quiet_periods => 1)""",
    """SELECT left(code, 3)::integer, year - 1, lagged, moving_sum, decay
        FROM conflict.panel_features('ged', 'provinces', 'year', '2016-01-01', '2020-12-31', sum_periods => 1)""",
    """SELECT left(code, 3)::integer, year, events, is_present FROM generate_series(2015, 2019) AS year,
       conflict.presence('ged', 'provinces', make_date(year, 1, 1), make_date(year, 12, 31))""",
    f"""SELECT left(code, 3)::integer, extract(year FROM valid_from), share, area_km2
        FROM conflict.area_exposure('provinces', {DATES}, 'hull')""",
    f"SELECT gw_code, year, conflict.in_zone(1, geom, day, 'hull') FROM {POINTS}",
    f"SELECT gw_code, year, events, deaths FROM {POINTS}, conflict.count_events_near('ged', geom, day, 20, 30)",
    """SELECT left(id, 3)::integer, right(id, 4)::integer, events, deaths
       FROM conflict.exposure('ged', 'asked', km => '{20}', windows => '{-30:0}')""",
    "SELECT gw_code, year, intensity, is_at_war, is_onset FROM conflict.country_year('ged', 1000, 1)",
]


def events(country, year):
    rng = random.Random(country * year)
    return [
        ged_row(
            (country * 10_000 + year) * 100 + n,
            country_id=country,
            date_start=date(year, rng.randint(1, 12), 15),
            longitude=WEST_EDGES[country] + rng.uniform(0.1, 1.9),
            latitude=rng.uniform(0.1, 1.4),
        )
        for n in range(6)
    ]


@pytest.fixture(scope="module")
def mapped_url(new_database, tmp_path_factory):
    provinces = {
        f"{code} {half}": box(x, y, x + 2, y + 2)
        for code, x in WEST_EDGES.items()
        for half, y in (("south", 0), ("north", 2))
    }
    with new_database() as url:
        with connect(url) as db:
            db.execute(
                f"CREATE TABLE asked AS SELECT gw_code || ' ' || year AS id, geom, day AS date FROM {POINTS}"
            )
            borders = [(code, box(x, 0, x + 2, 4), None) for code, x in WEST_EDGES.items()]
            load_borders(db, tmp_path_factory.mktemp("borders"), borders)
            load_layer(db, "provinces", provinces, level=1)
        yield url


def load_spans(db, kept):
    for country, year in sorted(kept):
        span = {"covers_from": str(year), "covers_to": str(year)}
        load_ged(db, events(country, year), as_of=date(year, 1, WEST_EDGES[country] - 39), **span)
    fit_zones(db, ZoneSettings(method="hull", min_events=4), "hull", workers=1)


@settings(max_examples=5)
@given(
    st.sets(st.tuples(st.sampled_from(sorted(WEST_EDGES)), st.sampled_from(YEARS)), min_size=2, max_size=9)
)
def test_no_function_gives_zero_or_false_in_a_gap(new_database, mapped_url, kept):
    with new_database(like=mapped_url) as url, connect(url) as db:
        load_spans(db, kept)
        for query in QUERIES:
            rows = rows_of(db, query)
            in_gaps = [values for country, year, *values in rows if (country, year) not in kept]
            assert all(value is None for values in in_gaps for value in values), query
            # And the rule is not met by saying nothing.
            answered = {(country, year) for country, year, *values in rows if 0 in values}
            assert answered == kept, query
        covered = f"SELECT gw_code, year FROM {POINTS} WHERE conflict.is_covered('ged', geom, day - 30, day)"
        assert set(rows_of(db, covered)) == kept


def test_means_and_cells_in_gaps(new_database, mapped_url):
    with new_database(like=mapped_url) as url, connect(url) as db:
        load_spans(db, {(520, 2015), (520, 2016), (530, 2016), (520, 2019)})
        means = "SELECT code, sign(share) FROM conflict.mean_area_exposure('provinces', 2015, 2016, 'hull')"
        known = {code: sign for code, sign in rows_of(db, means) if sign is not None}
        assert known == {"520 south": 1, "520 north": 0}
        cells = """SELECT DISTINCT gw_code, share IS NULL FROM conflict.mean_priogrid_exposure(2015, 2016, 'hull')
                   JOIN conflict.priogrid_country USING (gid)"""
        assert sorted(rows_of(db, cells)) == [(520, False), (530, True)]
        static = "SELECT code FROM conflict.area_exposure('provinces', fit => 'hull') WHERE share IS NULL"
        assert sorted(rows_of(db, static)) == [("501 north",), ("501 south",)]
        for call, message in {
            "mean_area_exposure('provinces', 2016, 2019, 'hull')": "2015-01-01 to 2016-12-31 and 2019",
            "priogrid_exposure('2016-01-01', '2017-12-31', 'hull')": "no data for 2017-01-01",
        }.items():
            with pytest.raises(psycopg.Error, match=message):
                rows_of(db, f"SELECT * FROM conflict.{call}")
        # A fading zone says nothing of a day on which only another country was watched.
        load_ged(db, events(530, 2017), as_of="2021", covers_from="2017", covers_to="2017")
        fit_zones(db, ZoneSettings(min_events=4), "fading", workers=1)
        inside = """SELECT DISTINCT conflict.in_zone(1, geom, %s, 'fading') FROM conflict.event_location
                    WHERE gw_code = 520 AND date_start BETWEEN '2016-01-01' AND '2016-12-31'"""
        assert (True,) in rows_of(db, inside, "2016-12-31") and rows_of(db, inside, "2017-01-05") == [(None,)]
        # A shape that reaches into another country is covered only if that is too.
        reaching = "SELECT conflict.is_covered('ged', ST_MakeEnvelope(40.5, 1, 42.5, 2, 4326), %s, %s)"
        assert [rows_of(db, reaching, day, day)[0][0] for day in ("2015-06-01", "2016-06-01")] == [
            False,
            True,
        ]


def test_events_without_a_country_do_not_cover_the_world(db):
    rows = [ged_row(1), ged_row(2, country_id="", country="Nowhere")]
    load_ged(db, rows, covers_from="2020", covers_to="2020")
    far = "SELECT events FROM conflict.count_events_near('ged', ST_Point(-70, 4), '2020-12-01', 50, 30)"
    assert rows_of(db, far) == [(None,)]


def test_a_row_outside_the_coverage_has_no_zeros(db):
    load_ged(db, [ged_row(1, best=0), ged_row(2, best=4, type_of_violence=2)], covers_to="2020-06-20")
    query = f"SELECT {COUNTS}, is_covered FROM conflict.panel('ged', 'country')"
    assert rows_of(db, query) == [(2, 4, 1, None, 1, None, 2, False)]

"""Any selection gives what a file of only its rows would."""

import random
from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from psycopg import Rollback
from shapely import box

from conflictgis.db.connection import connect
from tests.db.panels.maps import load_borders
from tests.db.selections.asking import answer, save
from tests.samples import ged_row, load_ged, load_layer, load_scad, scad_row

SIDES = {"Army": 10, "Front": 11, "Front dissidents": 12, "League": 13, "Front, League": 14}
TOLLS = {"best": "best", "low": "low", "high": "high", "civilians": "deaths_civilians"}
SPAN = "from_date => '2019-01-01', to_date => '2020-12-31'"
CALLS = [
    f"panel(%s, 'priogrid', 'month', {SPAN})",
    f"panel(%s, 'country', 'quarter', {SPAN}, zero_fill => true)",
    f"panel(%s, 'borders', 'year', {SPAN}, zero_fill => true, dates => 'end')",
    f"panel_left_out(%s, 'h3', 'year', {SPAN})",
    f"panel_features(%s, 'country', 'quarter', {SPAN}, sum_periods => 2)",
    f"panel_distance(%s, 'borders', 'quarter', {SPAN})",
    "presence(%s, 'borders', '2019-07-01', '2019-12-31')",
    "find_spillover(%s, 80, 20)",
    "spillover_rates(%s, 80, 20)",
    "spillover_grid(%s, '{10, 80}', '{5, 40}')",
    "find_prior_events(%s, 80, 20)",
    "events_near(%s, ST_Point(45.4, 5.3), '2020-01-01', 90)",
    "count_events_near(%s, ST_Point(45.4, 5.3), '2020-01-01', 90, 100)",
    "actor_pairs(%s)",
    "selected_actors(%s)",
    "selected_links(%s, 'borders')",
    "selected_coverage(%s)",
]


def ged_rows():
    rng, rows = random.Random(13), []
    for id in range(1, 241):
        start = date(2019, 1, 1) + timedelta(rng.randrange(650))
        side_a, side_b = rng.sample(sorted(SIDES), 2)
        longitude, dyad = rng.choice([45.1, 45.5, 46.7, 47.9]), rng.randrange(1, 4)
        rows.append(
            ged_row(
                id,
                date_start=start,
                date_end=start + timedelta(rng.choice([0, 0, 6, 45])),
                longitude=longitude,
                where_prec=rng.choice([1, 1, 2, 3, 4, 6]),
                date_prec=rng.randrange(1, 6),
                type_of_violence=rng.randrange(1, 4),
                country="Somalia" if longitude < 46.5 else "Ethiopia",
                country_id=520 if longitude < 46.5 else 530,
                dyad_new_id=dyad,
                conflict_new_id=dyad // 2,
                conflict_name=f"Conflict {dyad // 2}",
                side_a=side_a,
                side_b=side_b,
                side_a_new_id=SIDES[side_a],
                side_b_new_id=SIDES[side_b],
                adm_1=rng.choice(["Bay", "Gedo"]),
                **{column: rng.choice([0, 1, 7, 100]) for column in TOLLS.values()},
            )
        )
    return rows


def scad_rows():
    rng = random.Random(14)
    return [
        scad_row(
            id,
            date(2019, 1, 1) + timedelta(id * 13 % 700),
            sublocal=place + 1,
            ccode=520,
            countryname="Somalia",
            longitude=rng.choice([45.1, 45.5, 46.2]),
            latitude=5.2,
            locnum=rng.choice([1, 2, 6]),
            ndeath=id % 7,
        )
        for id in range(1, 60)
        for place in range(id % 3 + 1)
    ]


GED, SCAD = ged_rows(), scad_rows()
WHOLE_YEARS = {"covers_from": "2019", "covers_to": "2020"}
# Each key's values, with the rows that the value keeps.
LIMITS = {
    "actor": [
        ("front", lambda row: {row["side_a"], row["side_b"]} & {"Front", "Front, League"}),
        ([12, "ARMY"], lambda row: {row["side_a"], row["side_b"]} & {"Front dissidents", "Army"}),
    ],
    "dyad": [(["Side A - Side B1", 3], lambda row: row["dyad_new_id"] != 2)],
    "conflict": [("conflict 1", lambda row: row["conflict_new_id"] == 1)],
    "violence": [(["one-sided", 1], lambda row: row["type_of_violence"] != 2)],
    "event_type": [
        (["Non-state conflict", "state-based conflict"], lambda row: row["type_of_violence"] != 3)
    ],
    "country": [("SOM", lambda row: row["country_id"] == 520)],
    "from": [("2019-06", lambda row: row["date_end"] >= date(2019, 6, 1))],
    "to": [("2020-06", lambda row: row["date_start"] <= date(2020, 6, 30))],
    "max_precision": [(3, lambda row: row["where_prec"] <= 3)],
    "max_date_precision": [(4, lambda row: row["date_prec"] <= 4)],
    "event_ids": [(list(range(30, 400)), lambda row: row["id"] >= 30)],
    "columns": [({"adm_1": ["Bay"]}, lambda row: row["adm_1"] == "Bay")],
}


@pytest.fixture(scope="module")
def databases(new_database, tmp_path_factory):
    """One with all the rows, and one with only the borders."""
    countries = [(520, box(45, 5, 46.5, 6), None), (530, box(46.5, 5, 48, 6), None)]
    with new_database() as one, new_database() as other, connect(one) as whole, connect(other) as bare:
        for db in (whole, bare):
            load_borders(db, tmp_path_factory.mktemp("borders"), countries)
        load_ged(whole, GED, **WHOLE_YEARS)
        load_scad(whole, SCAD, **WHOLE_YEARS)
        yield whole, bare


@settings(max_examples=12)
@given(
    st.fixed_dictionaries({}, optional={key: st.sampled_from(values) for key, values in LIMITS.items()}),
    st.sampled_from(sorted(TOLLS)),
    st.sampled_from([None, 1]),
    st.booleans(),
)
def test_ged(databases, limits, toll, min_deaths, is_pinned):
    whole, bare = databases
    keys = {key: value for key, (value, _) in limits.items()}
    selection = {"source": "ged", "deaths": toll, **keys} | ({"min_deaths": 1} if min_deaths else {})
    rows = [row | {"best": row[TOLLS[toll]]} for row in GED if all(keep(row) for _, keep in limits.values())]
    rows = [row for row in rows if row["best"] >= (min_deaths or 0)]
    with whole.transaction() as outer, bare.transaction():
        save(whole, "chosen", selection, pin=is_pinned)
        if not rows:
            assert answer(whole, "selected_events(%s)", "chosen") == []
            raise Rollback(outer)
        load_ged(
            bare,
            rows,
            covers_from=keys.get("from", "2019"),
            covers_to=keys.get("to", "2020"),
            covers_countries=["SOM"] if "country" in keys else ["SOM", "ETH"],
        )
        # A file without a coalition's member on its own cannot know that member's id.
        are_ids_known = {"Front", "League"} <= {row[side] for row in rows for side in ("side_a", "side_b")}
        for call in CALLS:
            if are_ids_known or "actor" not in call:
                assert answer(whole, call, "chosen") == answer(bare, call, "ged"), call
        raise Rollback(outer)


def test_events_that_lose_some_locations(databases):
    whole, bare = databases
    selection = {"source": "scad", "max_precision": 3}
    with bare.transaction():
        load_scad(bare, [row for row in SCAD if row["locnum"] != 6], **WHOLE_YEARS)
        for call in CALLS:
            assert answer(whole, call, selection) == answer(bare, call, "scad"), call
        tolls = "selected_events(%s)"
        assert [row[-2:] for row in answer(whole, tolls, selection)] == [
            row[-2:] for row in answer(bare, tolls, "scad")
        ]
        raise Rollback


def test_a_layer_without_countries_keeps_its_zeros_for_any_selection(db):
    rows = [ged_row(1, longitude=45.5), ged_row(2, longitude=46.5, type_of_violence=3)]
    load_ged(db, rows, covers_from="2020", covers_to="2020")
    load_layer(db, "units", {"a": box(45, 5, 46, 6), "b": box(46, 5, 47, 6)}, level=1)
    rows = answer(
        db, "panel(%s, 'units', 'year', '2020-01-01', zero_fill => true)", {"source": "ged", "violence": 3}
    )
    assert sorted((row[1], row[6]) for row in rows) == [("a", 0), ("b", 1)]

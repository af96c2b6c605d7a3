"""The keys of a selection, their mistakes, and lists of selections."""

from datetime import date

import pandas as pd
import psycopg
import pytest

from conflictgis.db import roles
from conflictgis.db.connection import connect
from conflictgis.etl.loader import load_events
from conflictgis.etl.sources.ged import Ged
from conflictgis.etl.sources.own import OwnEvents
from tests.db.selections.asking import answer, event_ids, save, text
from tests.samples import ged_row, load_ged, load_rows, load_scad, rows_of, scad_row


@pytest.fixture(scope="module")
def loaded(new_database):
    rows = [
        ged_row(1, best=3, low=1, high=9, adm_1="Bay"),
        ged_row(2, best=8, low=8, high=8, adm_1="Gedo", type_of_violence=3),
        ged_row(3, best=30, low=2, high=40, date_start="2020-08-17", date_end="2020-09-15", longitude=47),
    ]
    log = [
        {"id": id, "date": day, "longitude": 45.21, "latitude": 5.2, "deaths": 5, "country": "Somalia"}
        for id, day in (("a", "2020-06-15"), ("b", "2020-06-15"), ("c", "2020-06-16"), ("d", "2020-07-20"))
    ]
    with new_database() as url, connect(url) as db:
        load_ged(db, rows, covers_from="2020", covers_to="2020")
        load_scad(db, [scad_row(1)])
        load_rows(db, OwnEvents("log"), log, covers_from="2020-06", covers_to="2021-03")
        yield db, url


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        ("GED", "is named 'GED'. The nearest: ged"),
        ({"source": "ged", "actors": "x"}, "key of a selection is named 'actors'. The nearest: actor;"),
        ({"source": "ged", "actor": "Side"}, "No actor is named 'Side'. The nearest: Side A"),
        ({"source": "ged", "actor": None}, '"actor" is null'),
        ({"source": "ged", "dyad": 9}, "No dyad is named '9'"),
        ({"source": "ged", "country": "Somaila"}, "The nearest: Somalia"),
        ({"source": "ged", "violence": "onesided"}, "The nearest: one-sided"),
        ({"source": "scad", "violence": 1}, "no type of violence"),
        ({"source": "ged", "from": "2020-02-30"}, "not a date"),
        ({"source": "ged", "from": 2021, "to": 2020}, "after its end"),
        ({"source": "ged", "max_precision": 8}, "from 1 to 7"),
        ({"source": "ged", "event_ids": ["x"]}, "whole numbers, not 'x'"),
        ({"source": "ged", "deaths": "civilian"}, "The nearest: civilians"),
        ({"source": "ged", "deaths": None}, "No toll is named NULL"),
        ({"source": "ged", "deaths": "civilians"}, "Release 1 of ged .* has no 'civilians' toll"),
        ({"source": ["ged", "scad"], "deaths": "low"}, "Release 2 of scad .* has no 'low' toll"),
        ({"source": ["ged", {"source": "ged", "deaths": "low"}]}, "different tolls"),
        ({"source": "ged", "columns": {"adm1": "Bay"}}, "The nearest: adm_1"),
        ({"source": "ged", "columns": {"adm_1": "Bai"}}, "The nearest: Bay"),
        ({"source": ["ged", "scad"], "columns": {"adm_1": "Bay"}}, "scad .* has no column adm_1"),
        ({"source": "ged", "releases": [9]}, "no release 9"),
        ({"source": "ged", "releases": [1, 2]}, "Not all of those releases are of ged"),
        ({"source": "ged", "releases": []}, "None of those releases"),
        ({"source": "ged", "link": {"km": 5}}, "goes with a list"),
        ({"source": ["ged", "log"], "link": {"miles": 5}}, "must look like"),
        ({"source": []}, "names no source"),
        ({"actor": "Side A"}, "names no source"),
    ],
)
def test_a_mistake_is_an_error(loaded, selection, message):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=message):
        event_ids(loaded[0], selection)


def test_no_list_argument_takes_null_or_nothing_for_all(loaded):
    db, _ = loaded
    lists = rows_of(
        db,
        """SELECT proname, name FROM pg_proc, unnest(proargnames, proargtypes::oid[]) AS argument (name, type)
           WHERE pronamespace = 'conflict'::regnamespace AND proargnames[1] = 'source'
             AND pronargs - pronargdefaults = 1 AND name ~ '_ids$|codes$|_types$|^gids$'""",
    )
    assert len(lists) > 15
    for function, argument in lists:
        with pytest.raises(psycopg.Error, match=f"{argument} is NULL"):
            answer(db, f"{function}(%s, {argument} => NULL)", "ged")
    for argument in ("event_ids", "event_types", "codes", "gw_codes"):
        assert answer(db, f"panel(%s, {argument} => '{{}}')", "ged") == []
    for key in ("event_ids", "actor", "dyad", "country", "violence", "event_type"):
        assert event_ids(db, {"source": "ged", key: []}) == []


def test_dates_cut_a_panel_and_its_coverage(loaded):
    query = "SELECT period_start, deaths, is_covered FROM conflict.panel(%s, 'country', zero_fill => true)"
    assert rows_of(loaded[0], query, text({"source": "ged", "from": "2020-09", "to": "2020-10-15"})) == [
        (date(2020, 9, 1), 15, True),
        (date(2020, 10, 1), None, False),
    ]


def test_narrowing_keeps_the_rows_of_the_inner_selection(loaded):
    db, _ = loaded
    inner = {"source": "ged", "min_deaths": 8, "country": ["Somalia", "Kenya"]}
    assert event_ids(db, {"source": inner, "deaths": "low", "country": 520}) == [2, 3]
    assert event_ids(db, {"source": inner, "deaths": "low", "min_deaths": 3}) == [2]
    assert event_ids(db, {"source": inner, "country": "Ethiopia"}) == []


def test_a_union_counts_a_shared_event_once(loaded):
    db, _ = loaded

    def ids(selection):
        return {str(row[2]) for row in answer(db, "selected_events(%s)", selection)}

    assert ids({"source": ["ged", "log"]}) == {"1", "2", "3", "c", "d"}
    assert ids({"source": ["log", "ged"]}) == {"a", "b", "c", "d", "3"}
    assert len(ids({"source": ["ged", "log"], "link": {"km": 0.5}})) == 7
    assert event_ids(db, [{"source": "ged", "min_deaths": 8}, {"source": "ged", "to": "2020-06"}]) == [
        1,
        2,
        3,
    ]


def test_a_union_is_covered_where_no_part_is_silent(loaded):
    query = "SELECT days::text FROM conflict.selected_coverage(%s)"
    assert rows_of(loaded[0], query, text(["ged", "log"])) == [("{[2020-06-01,2021-01-01)}",)]
    spliced = [{"source": "ged", "to": 2020}, {"source": "log", "from": 2021}]
    assert rows_of(loaded[0], query, text(spliced)) == [("{[2020-01-01,2021-04-01)}",)]


def test_a_reader_can_select_in_a_read_only_transaction(loaded):
    selection = {"source": ["ged", "log"], "min_deaths": 5, "releases": [1, 3]}
    with connect(roles.read_only_url(loaded[1])) as reader:
        reader.execute("SET default_transaction_read_only = on; SET search_path = ''")
        assert rows_of(reader, "SELECT sum(deaths) FROM conflict.panel(%s)", text(selection)) == [(48,)]
        with pytest.raises(psycopg.Error):
            save(reader, "mine", "ged")


def test_colombia_against_pandas(db, real_data):
    path = real_data / "ged/conflict_data_col.csv"
    load_events(db, Ged(), path)
    frame = pd.read_csv(path, skiprows=[1])
    has_farc = frame[["side_a", "side_b"]].isin(["FARC", "ELN, FARC"]).any(axis=1)
    query = "SELECT year, deaths FROM conflict.panel(%s, 'country', 'year') WHERE deaths > 0"
    totals = []
    for toll, column in [("best",) * 2, ("low",) * 2, ("high",) * 2, ("civilians", "deaths_civilians")]:
        totals.append(sum(dict(rows_of(db, query, text({"source": "ged", "deaths": toll}))).values()))
        by_year = frame[has_farc].groupby("year")[column].sum()
        found = dict(rows_of(db, query, text({"source": "ged", "deaths": toll, "actor": "FARC"})))
        assert found == by_year[by_year > 0].to_dict()
    assert totals == [27617, 26988, 33073, 6176]


def test_mexico_by_release_against_pandas(db, real_data):
    paths = [real_data / f"ged/ged{version}_mexico.csv.gz" for version in (231, 241)]
    for path in paths:
        load_events(db, Ged(), path)
    query = "SELECT year, round(deaths) FROM conflict.panel(%s, 'country', 'year') WHERE deaths > 0"
    found = dict(rows_of(db, query, text({"releases": [1]})))
    assert found == pd.read_csv(paths[0]).query("best > 0").groupby("year")["best"].sum().to_dict()
    assert sum(found.values()) == 94904

"""Models given a selection, against the same models on a file of only those rows."""

import json

import pandas as pd

from conflictgis.analytics.labels import short_name
from conflictgis.analytics.spillover.job import report_spillover
from conflictgis.analytics.spillover.study import SpilloverOptions
from conflictgis.analytics.zones.job import fit_zones
from conflictgis.analytics.zones.settings import ZoneSettings
from conflictgis.db.connection import connect
from conflictgis.etl.loader import LoadOptions, load_events
from conflictgis.etl.sources.ged import Ged
from tests.samples import ged_row, load_ged, rows_of

ZONES = """SELECT group_key, group_name, valid_from, n_events, geom FROM conflict.fitted_zone WHERE fit = %s
           ORDER BY 1, 3"""


def clashes(first_id, count, side_a, side_b, **changes):
    return [
        ged_row(
            first_id + n,
            **{
                "dyad_new_id": first_id,
                "side_a": side_a,
                "side_b": side_b,
                "best": 1 + n % 5,
                "high": 9 + n**3,
            },
            **{"longitude": 45 + first_id / 200 + n % 7 / 9, "latitude": 5 + n % 4 / 7},
            **{"date_start": f"2020-{n % 12 + 1:02}-15", **changes},
        )
        for n in range(count)
    ]


ROWS = [
    *clashes(100, 12, "Government", "FARC"),
    *clashes(200, 13, "FARC", "Civilians", type_of_violence=3),
    *clashes(300, 14, "AUC", "ELN, FARC", type_of_violence=2),
    *clashes(400, 15, "Government", "XXX520"),
]


def test_names_of_selections_are_short_and_tell_them_apart():
    assert short_name("paper_2023") == "paper_2023"
    assert short_name('{"actor": ["FARC"], "source": "ged"}') == "ged-actor_farc"
    names = [
        short_name(json.dumps({"source": "ged", "event_ids": [*range(99), last]})) for last in (200, 201)
    ]
    assert names[0] != names[1] and len(names[0]) < 60


def test_an_actors_zone_has_all_its_events(db):
    load_ged(db, ROWS)

    def sizes(grouping, key):
        name = fit_zones(db, ZoneSettings(grouping=grouping, step="none"), workers=1).name
        return dict(rows_of(db, f"SELECT {key}, n_events FROM conflict.fitted_zone WHERE fit = %s", name))

    assert sizes("actor", "group_name") == {"Government": 27, "FARC": 39, "AUC": 14, "ELN": 14}
    keys = """SELECT count(*) FROM conflict.fitted_zone JOIN conflict.actor ON group_key = actor_id::text
              WHERE fit = 'actor' AND name = group_name"""
    assert rows_of(db, keys) == [(4,)]
    assert sizes("actor_1", "group_key") == {"Government": 27, "FARC": 39, "AUC": 14}
    assert sizes("actor_2", "group_key") == {"FARC": 39, "Civilians": 13, "ELN, FARC": 14}


def test_a_selection_with_its_toll_gives_what_a_file_of_those_rows_gives(db, new_database):
    source = '{"source": "ged", "actor": "FARC", "deaths": "high"}'

    def results(connection, source):
        name = fit_zones(connection, ZoneSettings(source, "all", "none", weights="raw"), workers=1).name
        _, study = report_spillover(connection, SpilloverOptions(source, km=30, shuffles=2))
        return rows_of(connection, ZONES, name), study.rates.to_dict(), study.shuffled.to_dict()

    load_ged(db, ROWS)
    with new_database() as url, connect(url) as alone:
        load_ged(alone, [row | {"best": row["high"]} for row in ROWS[:39]])
        assert results(db, source) == results(alone, "ged")
    assert rows_of(db, "SELECT DISTINCT selections FROM conflict.run WHERE job NOT LIKE 'load%%'") == [
        ([{"source": source, "revisions": {"ged": 1}, "saved": {}}],)
    ]
    cell = """SELECT subset FROM conflict.score WHERE subset_values @> '{"km": 50, "days": 30}'"""
    assert rows_of(db, cell) == [("50 km, 30 days",)]


def test_the_zones_of_a_pin_never_change(db):
    load_ged(db, ROWS, version="21.1")
    db.execute("CALL conflict.save_selection('paper', 'ged', true, false)")
    settings = ZoneSettings("paper")
    before = rows_of(db, ZONES, fit_zones(db, settings, "before", workers=1).name)
    renamed = [row | {"dyad_name": "Renamed", "longitude": 44} for row in ROWS]
    load_ged(db, [*renamed, *clashes(500, 11, "A", "B", date_start="2021-12-30")], version="22.1")
    assert fit_zones(db, settings, "before", workers=1).n_changed == 0
    assert rows_of(db, ZONES, fit_zones(db, settings, "after", workers=1).name) == before != []
    assert rows_of(db, "SELECT DISTINCT release_ids FROM conflict.run WHERE job = 'zones fit'") == [([1],)]


def test_farcs_zone_rests_on_all_its_events(db, real_data):
    [path] = real_data.glob("*/conflict_data_col.csv")
    load_events(db, Ged(), path, LoadOptions())
    fit_zones(db, ZoneSettings(grouping="actor", step="none"), "actors", workers=1)
    events = pd.read_csv(path, usecols=["side_a", "side_b", "where_prec"], skiprows=[1]).query(
        "where_prec <= 3"
    )
    members = (events["side_a"] + ", " + events["side_b"]).str.split(", ")
    assert members.map(lambda names: "FARC" in names).sum() == 2467
    query = "SELECT group_name, n_events FROM conflict.fitted_zone WHERE group_key = '743'"
    assert rows_of(db, query) == [("FARC", 2467)]

"""Saved selections follow the data, and pinned ones do not."""

import psycopg
import pytest
from shapely import box

from conflictgis import UsageError
from conflictgis.db import roles
from conflictgis.db.connection import connect
from conflictgis.etl import releases
from conflictgis.etl.editions import Declared
from conflictgis.etl.sources.own import OwnEvents
from tests.db.panels.maps import load_borders
from tests.db.selections.asking import answer, event_ids, save
from tests.samples import ged_row, load_file, load_ged, load_layer, load_rows, rows_of, write_geojson

UNITS = {"west": box(45, 5, 46, 6), "east": box(46, 5, 47, 6)}
CALLS = [
    "panel(%s, 'units', 'year', zero_fill => true)",
    "panel(%s, 'priogrid', 'month')",
    "panel(%s, 'country', 'year', '2018-01-01', '2022-01-01', true)",
    "panel_features(%s, 'units', 'year')",
    "selected_events(%s)",
    "selected_actors(%s)",
    "selected_links(%s, 'units')",
    "selected_releases(%s)",
    "citation(%s)",
    "find_spillover(%s)",
    "count_events_near(%s, ST_Point(45.2, 5.2), '2020-12-01')",
]


def test_a_pin_and_an_as_of_outlast_every_change(db, tmp_path):
    load_layer(db, "units", UNITS, level=1)
    # The third lies just off the coast.
    first = [ged_row(1, best=5), ged_row(2, longitude=46.5), ged_row(3, longitude=47.01), ged_row(4, best=0)]
    load_ged(db, first, version="21.1")
    load_ged(db, [ged_row(2, longitude=46.5, best=2), ged_row(5, date_start="2021-01-09")], version="22.1")
    selection = {"source": "ged", "min_deaths": 1, "actor": "Side A"}
    save(db, "paper", selection, pin=True)
    save(db, "live", selection)
    before = [answer(db, call, "live") for call in CALLS]
    as_of = rows_of(db, "SELECT * FROM conflict.event_as_of(2) ORDER BY 1")
    kenya = [ged_row(n, longitude=46.5, country_id=501, country="Kenya") for n in range(10, 20)]
    changes = [
        lambda: load_ged(db, [ged_row(9, date_start="2018-03-01")], version="19.1"),
        lambda: load_ged(db, [ged_row(1, best=50, longitude=46.5, side_a="Renamed"), *kenya], version="23.1"),
        lambda: releases.amend(db, 2, Declared(is_complete=True, covers_from="2017", citation="Another")),
        lambda: releases.amend(db, 1, Declared(is_candidate=True, version="24.1")),
        lambda: load_borders(db, tmp_path, [(530, box(40, 0, 50, 10), None)]),
        lambda: [releases.set_active(db, id, False) for id in (1, 2)],
    ]
    for change in [lambda: None, *changes]:
        change()
        assert [answer(db, call, "paper") for call in CALLS] == before
        assert rows_of(db, "SELECT * FROM conflict.event_as_of(2) ORDER BY 1") == as_of
    assert event_ids(db, "live") == [9, *range(10, 20)]
    assert event_ids(db, {"source": "paper", "to": 2020, "dyad": 1}) == [1, 2, 3]

    # A layer that comes later is linked to the pinned rows too, and one that is replaced is not used in silence.
    load_layer(db, "later", UNITS, level=1)
    deaths = "SELECT code, sum(deaths) FROM conflict.panel('paper', %s) GROUP BY 1 ORDER BY 1"
    assert rows_of(db, deaths, "later") == [("east", 3), ("west", 6)]
    other = write_geojson(tmp_path / "other.geojson", {"all": box(45, 5, 47, 6)})
    with pytest.raises(UsageError, match="pinned selections: paper"):
        load_file(db, "areas", other, layer="units", level=1)
    assert [answer(db, call, "paper") for call in CALLS] == before
    load_file(db, "areas", other, layer="units", level=1, break_pins=True)
    with pytest.raises(psycopg.Error, match="replaced since the selection was pinned"):
        rows_of(db, deaths, "units")


def test_saving_replacing_and_dropping(db, database_url):
    load_ged(db, [ged_row(1, best=5), ged_row(2)])
    with connect(roles.role_url("loader", database_url)) as loader:
        save(loader, "deadly", {"source": "ged", "min_deaths": 5})
        save(loader, "kept", "deadly", pin=True)
    save(db, "narrower", {"source": "deadly", "to": 2019})
    db.execute("CREATE VIEW public.mine AS SELECT event_id FROM conflict.selection_deadly")
    with connect(roles.read_only_url(database_url)) as reader:
        assert rows_of(reader, "SELECT location_id, ST_X(geom) FROM conflict.selection_deadly") == [(1, 45.2)]
    mistakes = {
        "exists": lambda: save(db, "deadly", "ged"),
        "name of a source": lambda: save(db, "scad", "ged"),
        "cannot name": lambda: save(db, "x'; --", "ged"),
        "refers to itself": lambda: save(db, "deadly", "narrower", replace=True),
        "takes no other": lambda: event_ids(db, {"source": "kept", "releases": [1]}),
        "builds on": lambda: db.execute("CALL conflict.drop_selection('deadly')"),
        "The nearest: deadly": lambda: db.execute("CALL conflict.drop_selection('deadlly')"),
        "A saved selection is named": lambda: load_rows(
            db, OwnEvents("kept"), [{"date": "2020-01-01", "lon": 1, "lat": 1}]
        ),
    }
    for message, mistake in mistakes.items():
        with pytest.raises(psycopg.Error, match=message):
            mistake()

    save(db, "deadly", "ged", replace=True)
    assert rows_of(db, "SELECT * FROM public.mine ORDER BY 1") == [(1,), (2,)]
    assert event_ids(db, "kept") == [1]
    save(db, "kept", {"source": "kept", "deaths": "best"}, pin=True, replace=True)
    assert event_ids(db, "kept") == [1]
    db.execute("CALL conflict.drop_selection('kept')")
    assert rows_of(db, "SELECT to_regclass('conflict.selection_kept')") == [(None,)]

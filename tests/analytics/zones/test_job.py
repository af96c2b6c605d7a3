"""Stored zones: what gets one, in_zone, and refreshing."""

import os
import sys
from datetime import date

import numpy as np
import psycopg
import pytest
import shapely

from conflictgis.analytics.zones import ocsvm
from conflictgis.analytics.zones.events import Events
from conflictgis.analytics.zones.job import fit_zones
from conflictgis.analytics.zones.settings import ZoneSettings
from conflictgis.db import status
from conflictgis.db.connection import connect
from conflictgis.errors import UsageError
from conflictgis.refresh import refresh
from tests.samples import ged_row, load_ged, load_layer, load_scad, rows_of, scad_row

TABLES = ("zone", "zone_period", "zone_priogrid", "zone_area")


def snapshot(db):
    return {table: rows_of(db, f"SELECT * FROM conflict.{table} ORDER BY 1, 2") for table in TABLES}


def test_which_dyads_get_a_zone(db, war):
    vague = [*war(3, 12)[:9], *war(3, 12, where_prec=4)[9:]]
    unknown = war(4, side_b="XXX520", dyad_name="Side A - XXX520")
    load_ged(db, [*war(1, 10), *war(2, 9), *vague, *unknown])
    refresh(db)
    assert rows_of(db, "SELECT zone_id, dyad_name, n_events FROM conflict.zone") == [
        (1, "Side A - Side B1", 10)
    ]
    assert rows_of(db, "SELECT n_events, n_imprecise, outcome FROM conflict.zone_group ORDER BY dyad_id") == [
        (10, 0, "fitted"),
        (9, 0, "too few events"),
        (9, 3, "too few events"),
        (60, 0, "placeholder"),
    ]
    [(stored, measured)] = rows_of(db, "SELECT area_km2, ST_Area(geom::geography) / 1e6 FROM conflict.zone")
    assert stored == pytest.approx(measured, rel=1e-3)
    assert rows_of(db, "SELECT sum(area_km2) FROM conflict.zone_priogrid") == [
        (pytest.approx(stored, rel=1e-3),)
    ]


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_in_zone_agrees_with_the_polygons_and_the_smoothed_model(db, war, preset):
    rows = war(1, 200, drift=4)
    load_ged(db, rows, covers_countries=["all"])
    settings = ZoneSettings(preset=preset, dating="smoothed")
    name = fit_zones(db, settings).name
    probes = rows_of(
        db,
        """SELECT x, y, day - DATE '1970-01-01', conflict.in_zone(1, point, day, z.fit),
                  conflict.in_zone(1, point, fit => z.fit) = ST_Intersects(z.geom, point)
           FROM generate_series(0, 1500) AS n, conflict.fitted_zone AS z,
                LATERAL (SELECT 43.5::float8 + n %% 71 / 10.0 AS x, 3.5::float8 + n %% 31 / 10.0 AS y,
                                DATE '2018-03-01' + n * 7 %% 901 AS day) AS probe, ST_Point(x, y, 4326) AS point
           WHERE z.fit = %s AND z.valid_from IS NULL""",
        name,
    )
    x, y, day, is_inside, agrees = map(np.array, zip(*probes, strict=True))
    assert agrees.all()

    columns = ([row[column] for row in rows] for column in ("longitude", "latitude", "date_start", "best"))
    longitude, latitude, dates, deaths = columns
    events = Events.at(longitude, latitude, np.array(dates, "M8[D]").astype(float), deaths)
    scores = ocsvm.fit_models(events, settings, [0], dated=True)[0].score(Events.at(x, y, day))
    assert 0.05 < is_inside.mean() < 0.6
    assert (np.abs(scores[is_inside != (scores >= 1)] - 1) < 0.01).all()


def test_in_zone_at_its_limits(db):
    load_ged(db, [ged_row(id, date_start=f"2020-06-{id + 10}") for id in range(11)], covers_countries=["all"])
    refresh(db)

    def in_zone(dyad=1, geom="POINT(45.2 5.2)", on_date=None, fit="default"):
        db.execute("SET search_path = ''")
        return rows_of(db, "SELECT conflict.in_zone(%s, %s, %s, %s)", dyad, geom, on_date, fit)[0][0]

    assert (
        in_zone()
        and in_zone(geom="SRID=3857;POINT(5031641 579658)")
        and in_zone(geom="LINESTRING(45 5, 46 6)")
    )
    assert [in_zone(on_date=date(2020, 6, day)) for day in (9, 18, 19, 20)] == [None, None, True, True]
    assert in_zone(geom="POINT(-135 -5)") is False
    assert in_zone(dyad=2) is None and in_zone(geom=None) is None
    with pytest.raises(psycopg.Error, match="pick one of: default"):
        in_zone(fit="defualt")
    with pytest.raises(psycopg.Error, match="takes a point"):
        in_zone(geom="LINESTRING(45 5, 46 6)", on_date=date(2020, 6, 20))
    db.execute("RESET search_path")
    fit_zones(db, ZoneSettings(step="none"))
    with pytest.raises(psycopg.Error, match="no dated zones"):
        in_zone(on_date=date(2020, 6, 15))


def test_refresh_redoes_only_what_changed_and_equals_a_fresh_database(db, new_database, war):
    old = [*war(1)[:50], *war(2, longitude=46), *war(3, 10)]
    # Dyad 1 grows, dyad 3 loses an event to dyad 4 and with it its zone, and dyad 4 is new.
    new = [*war(1)[50:], {**war(3, 10)[0], "dyad_new_id": 4, "dyad_name": "Side A - Side B4"}, *war(4)]
    parks = {"west": shapely.box(44, 4, 45, 6), "east": shapely.box(45, 4, 47, 6)}
    load_ged(db, old, version="21.1")
    load_layer(db, "parks", parks)
    load_layer(db, "farms", parks)
    refresh(db)
    untouched = """SELECT xmin::text FROM conflict_store.zone_polygon WHERE group_id = 2
                   UNION SELECT xmin::text FROM conflict.zone_priogrid WHERE zone_id = 2
                   UNION SELECT xmin::text FROM conflict.zone_area WHERE zone_id = 2 AND layer = 'parks'"""
    before = rows_of(db, untouched)
    assert refresh(db) == []

    def load_changes(connection):
        load_ged(connection, new, version="22.1")
        load_layer(connection, "farms", {"west": shapely.box(44, 5, 46, 6)})

    load_changes(db)
    assert "2 fitted" in " ".join(refresh(db))
    assert sorted(rows_of(db, untouched)) == sorted(before)
    incremental = snapshot(db)
    assert [row[0] for row in incremental["zone"]] == [1, 2, 4] and all(incremental.values())

    refresh(db, rebuild=True)
    assert snapshot(db) == incremental
    with new_database() as url, connect(url) as fresh:
        load_changes(fresh)
        load_layer(fresh, "parks", parks)
        load_ged(fresh, old[::-1], version="21.1")
        refresh(fresh)
        assert snapshot(fresh) == incremental


def test_refresh_keeps_the_chosen_step(db, war):
    load_ged(db, war(1, days=60)[:50])
    fit_zones(db, ZoneSettings(step="month"))
    load_ged(db, war(1, days=90)[59:])
    refresh(db)
    assert rows_of(db, "SELECT valid_from, valid_to FROM conflict.zone_period ORDER BY 1 LIMIT 1") == [
        (date(2018, 3, 1), date(2018, 4, 1))
    ]


def test_a_failing_dyad_is_reported_and_tried_again(db, war, monkeypatch):
    load_ged(db, [*war(1), *war(2, 13), *war(3)])
    tune = ocsvm.tune
    with monkeypatch.context() as patch:
        patch.setattr(
            ocsvm, "tune", lambda events, *a, **k: 1 / 0 if len(events) == 13 else tune(events, *a, **k)
        )
        summary = fit_zones(db, workers=1)
    assert summary.failures == {"Side A - Side B2": "ZeroDivisionError: division by zero"}
    assert rows_of(db, "SELECT dyad_id FROM conflict.zone ORDER BY 1") == [(1,), (3,)]
    assert rows_of(db, "SELECT dyad_id FROM conflict.zone_group WHERE outcome = 'failed'") == [(2,)]
    assert fit_zones(db, workers=1).n_fitted == 1


def test_other_groupings_and_sources_are_kept_side_by_side(db, war):
    load_ged(db, [*war(1), *war(2, longitude=30), *war(3, type_of_violence=3, conflict_new_id=2)])
    load_ged(db, war(4, conflict_new_id=3, type_of_violence=2, side_b="XXX520", dyad_name="Side A - XXX520"))
    load_scad(db, [scad_row(id, latitude=9 + id / 50) for id in range(1, 13)])
    for settings in (
        {},
        {"grouping": "conflict"},
        {"grouping": "type"},
        {"source": "scad", "grouping": "country"},
    ):
        fit_zones(db, ZoneSettings(step="none", **settings), workers=1)
    query = "SELECT fit, group_key, group_name, n_events FROM conflict.fitted_zone WHERE fit <> 'default'"
    assert sorted(rows_of(db, query)) == [
        ("conflict", "1", "Conflict 1", 120),
        ("conflict", "2", "Conflict 1", 60),
        ("scad-country", "475", "Nigeria", 12),
        ("type", "1", "State-based", 120),
        ("type", "2", "Non-state", 60),
        ("type", "3", "One-sided", 60),
    ]
    assert rows_of(db, "SELECT count(*) FROM conflict.zone") == [(3,)]
    assert rows_of(db, "SELECT conflict.in_group_zone('1', 'POINT(30 5)', fit => 'conflict')") == [(True,)]
    with pytest.raises(psycopg.Error, match="not by dyad"):
        rows_of(db, "SELECT conflict.in_zone(1, 'POINT(30 5)', fit => 'conflict')")
    with pytest.raises(UsageError, match="Pick a grouping with --by"):
        fit_zones(db, ZoneSettings(source="scad"))
    with pytest.raises(UsageError, match="another --name"):
        fit_zones(db, ZoneSettings(grouping="type"), "default")


def test_commands(db, cli, war):
    assert "No source or selection is named 'ged'" in cli("zones", "fit", fails=True).stderr
    assert "none, year, month, day" in cli("zones", "fit", "--step", "week", fails=True).stderr
    load_ged(db, [*war(1), *war(2)])
    assert "'raw' of ged by dyad: 2 fitted" in cli("zones", "fit", "--weights", "raw").stdout
    assert rows_of(db, "SELECT name, weights FROM conflict.zone_fit") == [("raw", "raw")]
    cli("zones", "drop", "raw")
    assert rows_of(db, "SELECT FROM conflict_store.zone_polygon") == []


def test_a_load_during_a_refresh_leaves_the_zones_stale(db, database_url, war, monkeypatch):
    load_ged(db, war(1))
    tune = ocsvm.tune

    def load_and_tune(*arguments, **options):
        with connect(database_url) as other:
            other.execute("SET lock_timeout = '2s'")
            load_ged(other, war(2), file_name="later.csv")
        return tune(*arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(ocsvm, "tune", load_and_tune)
        refresh(db)
    assert rows_of(db, "SELECT dyad_id FROM conflict.zone_group") == [(1,)] and status.stale(db)
    with pytest.raises(psycopg.Error, match="are stale"):
        rows_of(db, "SELECT * FROM conflict.zone")
    assert "1 fitted" in " ".join(refresh(db)) and not status.stale(db)


@pytest.mark.skipif(sys.platform != "linux", reason="the patch reaches forked workers only")
def test_a_killed_worker_ends_the_job_and_changes_nothing(db, war, monkeypatch):
    load_ged(db, [*war(1), *war(2)])
    refresh(db)
    before, parent = snapshot(db), os.getpid()
    monkeypatch.setattr(
        "conflictgis.analytics.zones.workers._batches", lambda tasks: [[task] for task in tasks]
    )
    monkeypatch.setattr(ocsvm, "tune", lambda *a, **k: os.getpid() == parent or os.kill(os.getpid(), 9))
    with pytest.raises(UsageError, match="was killed"):
        fit_zones(db, rebuild=True, workers=2)
    assert snapshot(db) == before and status.last_job(db)[0] == "failed"

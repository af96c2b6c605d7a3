"""A result that is older than its events is refused, listed, and mended where a refresh can."""

import psycopg
import pytest
from shapely import box

from conflictgis.analytics.runner import Method, run_method
from conflictgis.analytics.zones.job import drop_fit, fit_zones
from conflictgis.analytics.zones.settings import ZoneSettings
from conflictgis.db import status
from conflictgis.etl import releases
from conflictgis.refresh import refresh
from tests.db.selections.asking import save
from tests.samples import ged_row, load_ged, load_layer, load_scad, rows_of, scad_row

WHOLE = {"covers_from": "2020", "covers_to": "2020", "covers_countries": ["all"]}


def war(first_id, west):
    return [
        ged_row(
            first_id + n,
            longitude=west + n % 4 / 10,
            latitude=5 + n // 4 / 10,
            date_start=f"2020-06-{n + 1:02}",
        )
        for n in range(12)
    ]


def fit(db, name, source):
    fit_zones(db, ZoneSettings(source=source, method="hull"), name, workers=1)


def exposure(db, name):
    return rows_of(db, "SELECT share FROM conflict.area_exposure('land', fit => %s)", name)[0][0]


def model_run(db, source):
    method = Method("forecast", lambda snapshot: snapshot.use(source), lambda _: None, lambda *_: None)
    return run_method(db, method, {})[0]


def test_a_load_makes_results_stale_until_a_refresh(db):
    load_ged(db, war(1, 45), version="21.1", **WHOLE)
    load_layer(db, "land", {"a": box(45, 5, 47, 6)})
    save(db, "paper", "ged", pin=True)
    fit(db, "named", "ged")
    fit(db, "pinned", '{"source": "paper", "country": "Somalia"}')
    refresh(db)
    run_id, before = model_run(db, "ged"), exposure(db, "pinned")

    load_scad(db, [scad_row(1)])
    assert exposure(db, "named") == before and rows_of(db, "SELECT count(*) FROM conflict.zone") == [(1,)]

    load_ged(db, war(21, 46), version="22.1", **WHOLE)
    for query in (
        "* FROM conflict.zone",
        "* FROM conflict.zone_period",
        "* FROM conflict.fitted_zone WHERE fit = 'named'",
        "* FROM conflict.area_exposure('land')",
        "* FROM conflict.priogrid_exposure(fit => 'named')",
        "conflict.in_zone(1, ST_Point(46.1, 5.1))",
        "conflict.in_zone(1, ST_Point(46.1, 5.1), '2020-12-01', 'named')",
        "conflict.latest_run('forecast')",
    ):
        with pytest.raises(psycopg.Error, match="stale, since the events of ged changed"):
            rows_of(db, f"SELECT {query}")
    assert rows_of(db, "SELECT count(is_spillover) FROM conflict.spillover WHERE source = 'ged'") == [(0,)]
    overlays = " UNION ".join(
        f"SELECT count(share) > 0 FROM conflict.zone_{unit}" for unit in ("area", "priogrid")
    )
    assert rows_of(db, overlays) == [(False,)]
    assert exposure(db, "pinned") == before
    assert rows_of(db, "SELECT count(*) > 0 FROM conflict.fitted_zone WHERE fit = 'pinned'") == [(True,)]
    assert "the zones 'named': the events of ged changed" in status.stale(db)

    refresh(db)
    assert exposure(db, "named") > 3 * before and status.stale(db) == []
    assert rows_of(db, overlays) == [(True,)]
    assert (
        "Stale",
        f"the last forecast, run {run_id}: the events of ged changed. Run it again",
    ) in status.report(db)
    assert rows_of(
        db, "SELECT conflict.is_stale(%s), conflict.is_stale(%s)", run_id, model_run(db, "ged")
    ) == [(True, False)]

    drop_fit(db, "default")
    assert status.stale(db) == ["the default zones: they were dropped"]
    for release_id in (1, 3):
        releases.set_active(db, release_id, False)
    assert "Zones 'named' stay stale" in " ".join(refresh(db))
    assert status.stale(db) == ["the zones 'named': the events of ged changed"]
    assert exposure(db, "pinned") == before
    drop_fit(db, "named")


def test_saving_a_selection_again_makes_what_rests_on_it_stale(db):
    load_ged(db, war(1, 45))
    save(db, "inner", "ged")
    save(db, "outer", {"source": "inner", "min_deaths": 1})
    run_id = model_run(db, "outer")
    save(db, "other", "ged")
    assert rows_of(db, "SELECT conflict.is_stale(%s)", run_id) == [(False,)]
    save(db, "inner", {"source": "ged", "to": 2019}, replace=True)
    assert status.stale_models(db) == [
        f"the last forecast, run {run_id}: the selection inner changed. Run it again"
    ]

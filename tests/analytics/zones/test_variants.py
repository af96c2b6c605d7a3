"""Daily, trailing and bootstrapped zones, and the same results from any workers."""

import threading
import time
from datetime import date

import numpy as np
import pyproj
import pytest
import shapely

from conflictgis.analytics.zones import bootstrap, ocsvm, trials
from conflictgis.analytics.zones.events import Events
from conflictgis.analytics.zones.job import fit_zones
from conflictgis.analytics.zones.settings import ZoneSettings
from tests.samples import load_ged, rows_of


def polygons(db, fit):
    query = "SELECT dyad_id, bound, valid_from, geom FROM conflict.fitted_zone WHERE fit = %s"
    return {row[:3]: row[3] for row in rows_of(db, query, fit)}


def test_smoothed_daily_zones_cover_the_dyads_days_and_make_up_the_months(db, war):
    load_ged(db, war(1, days=120, drift=2))
    fit_zones(db, ZoneSettings(step="day", dating="smoothed"), "default")
    fit_zones(db, ZoneSettings(step="month", dating="smoothed"), "monthly")
    days = "SELECT min(valid_from), max(valid_to), count(*), max(valid_to - valid_from) FROM conflict.zone_period"
    assert rows_of(db, days) == [(date(2018, 3, 1), date(2018, 6, 30), 121, 1)]
    differences = """
        SELECT ST_Area(ST_SymDifference(m.geom, ST_Union(d.geom))) / ST_Area(m.geom)
        FROM conflict.fitted_zone AS m
        JOIN conflict.zone_period AS d ON d.valid_from >= m.valid_from AND d.valid_to <= m.valid_to
        WHERE m.fit = 'monthly' GROUP BY m.geom"""
    assert rows_of(db, differences) == [(pytest.approx(0, abs=0.01),)] * 4


def test_a_months_zone_is_that_of_its_last_day(db, war):
    load_ged(db, war(1, days=305, drift=2))
    fit_zones(db, ZoneSettings(step="day"))
    fit_zones(db, ZoneSettings(step="month"), "monthly")
    query = """SELECT m.geom = d.geom FROM conflict.fitted_zone AS m JOIN conflict.zone_period AS d USING (valid_to)
               WHERE m.fit = 'monthly'"""
    assert rows_of(db, query) == [(True,)] * 9


def test_a_trailing_zone_never_changes_with_later_events(db, war):
    rows = war(1, 80, drift=3)
    settings = ZoneSettings(step="month", trailing_days=200)
    load_ged(db, [row for row in rows if row["date_start"] < "2020-01-01"], version="20.1")
    fit_zones(db, settings, "before")
    before = polygons(db, "before")
    load_ged(db, rows, version="21.1")
    fit_zones(db, settings, "after")
    after = polygons(db, "after")
    months = sorted(key[2] for key in before if key[2])
    # The tenth event is on 11 June 2018.
    assert months[0] == date(2018, 7, 1) and len(months) > 9
    assert all(after[1, "estimate", month] == before[1, "estimate", month] for month in months)
    in_zone = "SELECT conflict.in_zone(1, 'POINT(45.2 5)', %s, 'after')"
    assert [rows_of(db, in_zone, date(2018, month, 15))[0][0] for month in (6, 7)] == [None, True]


def test_redrawn_events_fill_their_disc_and_their_days():
    count = 4000
    precision = np.repeat([1.0, 2.0], count)
    events = Events(*(np.full(2 * count, value) for value in (179.9, 60.0, 10.0, 13.0, 1.0)), precision)
    drawn = bootstrap.redraw(events, np.random.default_rng(0))
    km = pyproj.Geod(a=6371.0088, f=0).inv(
        events.longitude, events.latitude, drawn.longitude, drawn.latitude
    )[2]
    assert km[:count].max() == 0 and np.abs(drawn.longitude).max() <= 180
    assert np.quantile(km[count:], [0.25, 1]) == pytest.approx([12.5, 25], rel=0.03)
    assert np.bincount(drawn.day.astype(int))[10:] == pytest.approx([count / 2] * 4, rel=0.1)


def test_bounds_are_the_replicates_mean_and_spread():
    replicates = np.random.default_rng(0).normal(1, 0.2, (30, 50)).astype(np.float32)
    lower, upper = bootstrap.bounds(np.ones(50, dtype=np.float32), replicates.copy())
    mean, spread = replicates.mean(axis=0), 1.96 * replicates.std(axis=0, ddof=1)
    assert (lower, upper) == (pytest.approx(mean - spread, abs=1e-5), pytest.approx(mean + spread, abs=1e-5))


def test_bounds_nest_widen_with_imprecision_and_ignore_the_number_of_workers(db, war):
    load_ged(db, [*war(1, 600), *war(2, 600, where_prec=2), *war(3, 600, where_prec=3)])
    for name, seed, workers in (("one", 0, 1), ("two", 0, 2), ("reseeded", 1, 1)):
        fit_zones(db, ZoneSettings(replicates=8, seed=seed), name, workers=workers)
    stored = polygons(db, "one")
    assert stored == polygons(db, "two") != polygons(db, "reseeded")
    for start in (None, date(2019, 1, 1)):
        widths = []
        for dyad in (1, 2, 3):
            lower, estimate, upper = (
                shapely.from_wkb(stored[dyad, b, start]) for b in ("lower", "estimate", "upper")
            )
            assert (lower - estimate).area + (estimate - upper).area < 1e-3 * estimate.area
            widths.append((upper.area - lower.area) / estimate.area)
        assert 0.02 < widths[0] < widths[1] < widths[2]


@pytest.mark.parametrize(("noise", "widest"), [(0, 2.5), (1, 4)])
def test_bounds_hold_the_true_border_even_if_events_said_to_be_exact_are_not(noise, widest):
    territory = shapely.box(40, 0, 43, 8) | shapely.box(40, 0, 48, 3)
    border = shapely.line_interpolate_point(territory.boundary, np.linspace(0, 1, 300), normalized=True)
    [trial] = trials.simulation_trials("L", territory, 1, 0, [noise])
    _, outlines = ocsvm.fit_static(trial.events, ZoneSettings(replicates=20), [0])
    _, lower, upper = (shapely.from_wkb(outline.wkb) for outline in outlines)
    assert (shapely.intersects(upper, border) & ~shapely.intersects(lower, border)).mean() > 0.85
    assert upper.area < widest * lower.area


def test_a_town_stays_in_the_lower_bound_beside_a_far_busier_one():
    events = Events.at([45] * 500 + [47] * 20, 2)
    _, (_, lower, _) = ocsvm.fit_static(events, ZoneSettings(replicates=20), [0])
    assert shapely.contains_xy(shapely.from_wkb(lower.wkb), [45, 47], 2).all()


def test_a_dask_cluster_gives_the_same_zones_even_if_it_loses_a_worker(db, war):
    distributed = pytest.importorskip("distributed")
    load_ged(db, [row for dyad in range(1, 9) for row in war(dyad, days=600, longitude=5 * dyad)])
    settings = ZoneSettings(step="day")
    fit_zones(db, settings, "local", workers=1)
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster:
        killed = []

        def kill_a_busy_worker():
            for _ in range(6000):
                busy = [
                    worker.name for worker in list(cluster.scheduler.workers.values()) if worker.processing
                ]
                if busy:
                    killed.append(busy[0])
                    return cluster.workers[busy[0]].process.process._process.kill()
                time.sleep(0.01)

        killer = threading.Thread(target=kill_a_busy_worker)
        killer.start()
        summary = fit_zones(db, settings, "dask", scheduler=cluster.scheduler_address)
        killer.join()
    assert killed and not summary.failures
    assert polygons(db, "dask") == polygons(db, "local")

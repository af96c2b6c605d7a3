"""The rival zonings, and the comparison."""

from dataclasses import replace

import h3
import numpy as np
import pandas as pd
import pytest
import shapely

from conflictgis.analytics.zones import baselines, trials
from conflictgis.analytics.zones.compare import read_presences
from conflictgis.analytics.zones.events import Events
from conflictgis.analytics.zones.job import fit_zones
from conflictgis.analytics.zones.rivals import rival_zone
from conflictgis.analytics.zones.settings import ZoneSettings
from conflictgis.errors import UsageError
from tests.samples import load_ged, load_layer, rows_of, write_csv


def rival(method, longitude, latitude):
    return rival_zone(method, Events.at(longitude, latitude), np.random.default_rng(0))


@pytest.mark.parametrize(
    ("strays", "area"),
    [
        ([(30, 5)], 100),
        ([(13, 5)], 115),  # adds under a fifth
        ([(30, 5)] * 6, 200),  # over a twentieth of the events
        ([(30, 5), (5, -90)], 100),
    ],
)
def test_the_hull_drops_few_events_that_add_much_area(strays, area):
    square = [(0, 0), (0, 10), (10, 0), (10, 10)] * 25
    assert rival("hull", *np.transpose(square + strays)).area == pytest.approx(area)


@pytest.mark.parametrize("method", ["buffer", "kde", "grid", "h3", "hull", "svm", "maxent"])
def test_rivals_hold_their_events_across_the_antimeridian(method):
    east, latitude = np.random.default_rng(0).normal((0, -17), 0.4, (150, 2)).T
    longitude = (east + 360) % 360 - 180
    shape = rival(method, longitude, latitude)
    assert shape.is_valid and shape.bounds[::2] == (-180, 180) and shape.area < 8
    assert shapely.intersects_xy(shape, longitude, latitude).mean() > 0.8


def test_rival_layers_are_the_units_that_hold_an_event(db, war):
    load_ged(db, war(1))
    load_layer(
        db, "admin", {"held": shapely.box(40, 0, 50, 10), "empty": shapely.box(50, 0, 60, 10)}, level=1
    )
    for method in ("grid", "h3", "admin"):
        fit_zones(db, ZoneSettings(method=method, layer="admin" if method == "admin" else None), method)
    area = dict(rows_of(db, "SELECT fit, area_km2 FROM conflict.fitted_zone WHERE valid_from IS NULL"))
    cells = rows_of(db, "SELECT DISTINCT h3_cell FROM conflict.event_location")
    assert area["h3"] == pytest.approx(sum(h3.cell_area(cell) for (cell,) in cells), rel=0.01)
    assert rows_of(db, "SELECT area_km2 FROM conflict.area WHERE code = 'held'") == [
        (pytest.approx(area["admin"]),)
    ]
    events = "SELECT DISTINCT priogrid_gid, date_trunc('year', date_start)::date FROM conflict.event_location"
    exposed = "SELECT gid, valid_from FROM conflict.priogrid_exposure('2000-01-01', NULL, 'grid') WHERE share > 0.999"
    assert sorted(rows_of(db, exposed)) == sorted(rows_of(db, events))


def test_buffers_as_polygons_and_as_counted_on_the_lattice():
    events = Events.at(*np.random.default_rng(0).normal((20, 60), 0.5, (40, 2)).T)
    assert trials.area_km2(rival("buffer", 20, 60)) == pytest.approx(np.pi * 20**2, rel=0.005)
    probes = Events.at(*np.random.default_rng(1).normal((20, 60), 0.7, (300, 2)).T)
    [drawn] = trials.score(
        trials.Trial({}, events, probes, np.ones(300), np.ones(300, bool), [0]), ["buffer"]
    )
    [counted] = [row for row in baselines.buffer_scores(events, probes) if row["km"] == 20]
    assert [counted[name] for name in ("coverage", "area_km2")] == pytest.approx(
        [drawn["coverage"], drawn["area_km2"]], rel=0.02
    )


def test_scores_of_a_known_confusion_table():
    probes = Events.at([0.1, 0.2, 0.3, 5, 6, 7, 8], 0.1)
    truth = np.array([1, 1, 0, 1, 0, 0, 0], dtype=bool)
    [row] = trials.score(trials.Trial({}, Events.at(0.2, 0.2), probes, np.ones(7), truth, [0]), ["grid"])
    expected = {
        "accuracy": 5 / 7,
        "balanced_accuracy": (2 / 3 + 3 / 4) / 2,
        "iou": 2 / 4,
        "area_km2": 55.6**2,
    }
    assert {name: row[name] for name in expected} == pytest.approx(expected, rel=1e-3)


def test_folds_test_only_on_places_that_they_did_not_fit():
    places = Events.at(np.arange(20), 0)
    first, second = trials.validation_trials(places, np.arange(20) < 8, 1, 0)
    assert sorted([*first.probes.longitude, *second.probes.longitude]) == list(range(20))
    assert (
        list(first.events.longitude) == list(second.probes.longitude[second.truth]) and len(first.events) == 4
    )


def test_the_default_matches_the_recipe_on_somalia_and_ignores_paris(real_data):
    import pyogrio

    countries = pyogrio.read_dataframe(real_data / "boundaries/ne_50m_shp/ne_50m_admin_0_countries.shp")
    somalia = countries[countries["ADMIN"].isin(["Somalia", "Somaliland"])].union_all()
    rows, with_paris = [], []
    for trial in trials.simulation_trials("Somalia", somalia, 3, 0, (0, 0.5, 1)):
        rows += trials.score(trial, ["ocsvm", "paper"])
        events = Events.at([*trial.events.longitude, 2.35], [*trial.events.latitude, 48.86])
        with_paris += trials.score(replace(trial, events=events), ["ocsvm", "paper"])
    iou, moved = (pd.DataFrame(r).pivot_table("iou", "noise", "zoning") for r in (rows, with_paris))
    assert (iou["ocsvm"] > iou["paper"] - 0.01).all()
    assert (abs(moved - iou)["ocsvm"] < 0.02).all() and (abs(moved - iou)["paper"] > 0.05).all()


def test_presence_files(tmp_path):
    rows = [{"Lon": n, "LAT": 1, "Status": " Burnt" if n < 6 else "intact"} for n in range(9)]
    path = write_csv(tmp_path / "villages.csv", rows)
    assert read_presences(path, "status", ["burnt"])[1].sum() == 6
    with pytest.raises(UsageError, match="values include: burnt, intact"):
        read_presences(path, "status", ["burnt", "razed"])
    with pytest.raises(UsageError, match="It has: lon, lat, status"):
        read_presences(path, "damage", [])
    with pytest.raises(UsageError, match="Record 10 "):
        read_presences(
            write_csv(path, [*rows, {"Lon": 1, "LAT": 95, "Status": "intact"}]), "status", ["burnt"]
        )


def test_compare_command(db, cli, war, tmp_path):
    report = tmp_path / "zones.html"
    assert "nothing to compare" in cli("zones", "compare", "--report", report, fails=True).stderr
    load_ged(db, war(1, 120))
    load_layer(db, "land", {"<b>Squareland": shapely.box(40, 0, 50, 10)}, level=0)
    places = np.random.default_rng(0).uniform(0, 1, (200, 2))
    villages = write_csv(
        tmp_path / "v.csv", [{"lon": x, "lat": y, "status": int(x < 0.4)} for x, y in places]
    )
    options = ("--territory", "<b>squareland", "--layer", "land", "--presence", villages, "--repeats", 1)
    zonings = ("--zoning", "ocsvm", "--zoning", "admin", "--zoning", "hull")
    assert (
        "Held-out events"
        in cli("zones", "compare", *options, *zonings, "--workers", 1, "--report", report).stdout
    )
    scores = {
        row[:3]: row[3] for row in rows_of(db, "SELECT subset, model, metric, value FROM conflict.score")
    }
    assert scores["simulation: <b>squareland, noise 0", "admin", "iou"] == pytest.approx(1, abs=0.02)
    assert scores["next year, 60 km", "buffer", "coverage"] > scores["next year, 10 km", "buffer", "coverage"]
    assert "of the next year&#39;s events" in report.read_text() and "from 2018 to 2020" in report.read_text()
    assert scores["held out", "admin", "coverage"] == 1
    assert scores["validation", "admin", "balanced_accuracy"] == 0.5
    assert scores["validation", "ocsvm", "balanced_accuracy"] > 0.75
    assert report.read_text().count("<img") == 6 and "<b>square" not in report.read_text()

import math
from datetime import date

import psycopg
import pytest

from conflictgis.analytics.zones.job import fit_zones
from conflictgis.analytics.zones.settings import ZoneSettings
from conflictgis.db.connection import connect
from conflictgis.errors import UsageError
from conflictgis.etl.features import FeatureOptions, load_features
from conflictgis.maps.draw import MapOptions, write_maps
from conflictgis.maps.scene import Layers, read_scene
from conflictgis.maps.subject import find_subject
from conflictgis.maps.zonings import find_fits
from tests.maps.sample import NAME
from tests.samples import ged_row, load_ged, rows_of, write_csv


def scene_of(db, fits=(), rivals=False, zones_on=None, **keys):
    subject = find_subject(db, keys)
    return read_scene(db, subject, Layers(find_fits(db, subject, fits, rivals), zones_on))


@pytest.mark.parametrize(
    ("choices", "summary"),
    [
        ({"dyad": "1"}, "24 events with 48 deaths, 10 Jan 2018 to 10 Dec 2019"),
        ({"dyad": "a & b"}, "24 events with 48 deaths, 10 Jan 2018 to 10 Dec 2019"),
        ({"country": "somalia"}, "26 events with 555 deaths, 10 Jan 2018 to 15 Jun 2020"),
        (
            {"country": "SOM", "from": "2019", "to": "2019"},
            "12 events with 24 deaths, 1 Jan 2019 to 31 Dec 2019",
        ),
        (
            {"country": "520", "from": "2018-02-10", "to": "2018-02"},
            "1 event with 2 deaths, 10 Feb 2018 to 28 Feb 2018",
        ),
        ({"actor": "side b3", "min_deaths": 1}, "2 events with 2 deaths, 15 Jun 2020"),
        ({"dyad": "2", "deaths": "high"}, "2 events with 907 deaths (high estimate), 15 Jun 2020"),
        ({"dyad": "2", "deaths": "civilians"}, "2 events with 40 civilian deaths, 15 Jun 2020"),
        ({"source": "scad"}, "2 events with 45 deaths (no count for 1 of the events), 15 Jun 2010"),
    ],
)
def test_the_summary_counts_each_chosen_event_once(db, choices, summary):
    assert scene_of(db, **choices).summary == summary


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"dyad": "Side A"}, "2 dyads match 'Side A'. Give the id of one: 2 Side A - Side B2; 3 "),
        ({"dyad": "99"}, "No dyad"),
        ({"country": "Atlantis"}, "No country is named 'Atlantis'"),
        ({"from": "2019-13"}, "not a date"),
        ({"from": "2020", "to": "2019"}, "after its end"),
        ({"dyad": "1", "country": "Fiji"}, "No events match"),
        ({"fits": ["grid"]}, "Those that do: default, hull"),
        ({"source": "scad", "rivals": True}, "No rival zoning"),
    ],
)
def test_a_wrong_choice_is_explained(db, choices, message):
    with pytest.raises((UsageError, psycopg.DataError), match=message):
        scene_of(db, **choices)


def test_drawn_zones_keep_their_true_areas(db):
    scene = scene_of(db, dyad="1", rivals=True)
    assert scene.title == NAME
    assert [zoning.name for zoning in scene.zonings] == ["One-class SVM", "Convex hull"]
    stored = "SELECT bound, area_km2 FROM conflict.fitted_zone WHERE fit = %s AND valid_from IS NULL"
    for fit, zoning in zip(("default", "hull"), scene.zonings, strict=True):
        drawn = {zone.bound: zone.shape.area for zone in zoning.zones}
        assert drawn == pytest.approx(dict(rows_of(db, stored, fit)), rel=0.002)
    [zoning] = scene_of(db, dyad="1", to="2018").zonings
    [lower], [estimate], [upper] = map(zoning.shapes, ("lower", "estimate", "upper"))
    assert lower.area < estimate.area < upper.area


def test_zones_follow_the_dates(db):
    stored = "SELECT area_km2 FROM conflict.zone_period WHERE valid_from = '2019-01-01'"
    [(km2,)] = rows_of(db, stored)
    for choices in ({"from": "2019-03", "to": "2019-04"}, {"zones_on": (date(2019, 5, 1), date(2019, 5, 1))}):
        scene = scene_of(db, dyad="1", **choices)
        assert [shape.area for shape in scene.zonings[0].shapes("estimate")] == pytest.approx(
            [km2], rel=0.002
        )
        assert "Zones: 2019-01-01 to 2019-12-31." in scene.credits[-1]
    assert scene_of(db, country="Somalia", **{"from": "2020"}).zonings == []
    with pytest.raises(UsageError, match="hull has no dated zones"):
        scene_of(db, fits=["hull"], zones_on=(date(2019, 1, 1), date(2019, 1, 1)))


def test_a_country_gets_only_the_zones_of_its_dyads(db):
    assert len(scene_of(db, country="Somalia").zonings) == 1
    assert scene_of(db, country="Fiji").zonings == []


def test_a_map_across_the_antimeridian_is_small_and_whole(db):
    scene = scene_of(db, country="Fiji")
    [(km,)] = rows_of(db, "SELECT ST_Distance(ST_Point(179.5, -17)::geography, ST_Point(-179.5, -17)) / 1000")
    assert math.dist(*scene.events[["x", "y"]].to_numpy()) == pytest.approx(km, rel=1e-4)
    assert scene.frame[2] - scene.frame[0] < 200
    assert {border.name for border in scene.borders} == {"West", "East"}


def test_far_apart_events_get_a_world_map_that_holds_them_all(db):
    scene = scene_of(db)
    west, south, east, north = scene.frame
    assert scene.projection.name == "Equal Earth"
    assert (scene.events["x"].between(west, east) & scene.events["y"].between(south, north)).sum() == 28


@pytest.mark.parametrize(
    ("keys", "title"),
    [
        ({}, "All events"),
        ({"actor": "side b3", "country": "FJI"}, "Side B3, in Fiji"),
        ({"violence": 1, "country": "Somalia"}, "State-based violence, in Somalia"),
        ({"min_deaths": 5}, "Selected events"),
    ],
)
def test_the_title_names_what_is_selected(db, keys, title):
    assert scene_of(db, **keys).title == title


def test_a_pinned_map_and_its_credits_outlive_their_release(new_database):
    with new_database() as url, connect(url) as db:
        load_ged(db, [ged_row(1, best=5)], version="21.1")
        db.execute("CALL conflict.save_selection('paper', 'ged', true)")
        load_ged(db, [ged_row(1, best=9), ged_row(2, date_start="2021-03-01")], version="22.1")
        pinned, today = (read_scene(db, find_subject(db, source)) for source in ("paper", "ged"))
    assert (pinned.title, pinned.summary) == ("paper", "1 event with 5 deaths, 15 Jun 2020")
    assert today.summary.startswith("2 events with 10 deaths")
    assert ["21.1" in credit for credit in pinned.credits if "UCDP" in credit] == [True]


def test_a_pin_gets_only_zones_that_were_fitted_to_it(new_database, database_url):
    with new_database(like=database_url) as url, connect(url) as db:
        db.execute("CALL conflict.save_selection('paper', 'ged', true)")
        assert find_fits(db, find_subject(db, "paper"), (), False) == []
        fit_zones(db, ZoneSettings(source="paper", step="none"), "published", workers=1)
        assert find_fits(db, find_subject(db, "paper"), (), False) == ["published"]
        assert find_fits(db, find_subject(db, "ged"), (), False) == ["default"]


def test_a_layer_names_the_towns_from_the_most_populous_down(db, tmp_path):
    towns = [("Small", 45, 3, 900), ("Large", 46, 3, 10_000), ("Place 0", 45, 5, ""), ("Far", -70, 3, 10**7)]
    rows = [dict(zip(("name", "longitude", "latitude", "POP_MAX"), town, strict=True)) for town in towns]
    load_features(db, write_csv(tmp_path / "places.csv", rows), FeatureOptions("cities", name="name"))
    subject = find_subject(db, {"country": "Somalia"})
    scene = read_scene(db, subject, Layers(towns="cities"))
    assert [town.name for town in scene.towns[:4]] == ["Large", "Small", "Place 0", "Place 1"]
    assert "Towns: places.csv." in scene.credits[-1]
    with pytest.raises(UsageError, match="No layer of points is named 'villages'"):
        read_scene(db, subject, Layers(towns="villages"))


def test_stale_zones_are_left_off_unless_they_are_asked_for(new_database, tmp_path):
    with new_database() as url, connect(url) as db:
        load_ged(db, [ged_row(n, longitude=45 + n % 4 / 5, latitude=5 + n // 4 / 5) for n in range(1, 13)])
        fit_zones(db, ZoneSettings(step="none"), None, workers=1)
        load_ged(db, [ged_row(99, date_start="2021-01-05")], file_name="later.csv")
        assert "older than the events" in write_maps(db, [tmp_path / "map.html"]).hints[0]
        with pytest.raises(psycopg.DataError, match="stale"):
            write_maps(db, [tmp_path / "map.html"], None, MapOptions(zones=True))

import math

import pytest

from conflictgis.errors import UsageError
from conflictgis.maps.scene import read_scene
from conflictgis.maps.selection import select
from tests.maps.sample import NAME
from tests.samples import rows_of


def scene_of(db, **choices):
    return read_scene(db, select(db, **choices))


@pytest.mark.parametrize(
    ("choices", "summary"),
    [
        ({"dyad": "1"}, "24 events with 48 deaths, 10 Jan 2018 to 10 Dec 2019"),
        ({"dyad": "a & b"}, "24 events with 48 deaths, 10 Jan 2018 to 10 Dec 2019"),
        ({"country": "somalia"}, "26 events with 555 deaths, 10 Jan 2018 to 15 Jun 2020"),
        (
            {"country": "SOM", "start": "2019", "end": "2019"},
            "12 events with 24 deaths, 10 Jan 2019 to 10 Dec 2019",
        ),
        ({"country": "520", "start": "2018-02-10", "end": "2018-02"}, "1 event with 2 deaths, 10 Feb 2018"),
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
        ({"country": "Atlantis"}, "no events in a country called 'Atlantis'"),
        ({"start": "2019-13"}, "not a date"),
        ({"start": "2020", "end": "2019"}, "later than"),
        ({"dyad": "1", "country": "Fiji"}, "No events match"),
        ({"fits": ["grid"]}, "Those that do: default, hull"),
        ({"source": "scad", "rivals": True}, "No rival zoning"),
    ],
)
def test_a_wrong_choice_is_explained(db, choices, message):
    with pytest.raises(UsageError, match=message):
        scene_of(db, **choices)


def test_drawn_zones_keep_their_true_areas(db):
    scene = scene_of(db, dyad="1", rivals=True)
    assert scene.title == NAME
    assert [zoning.name for zoning in scene.zonings] == ["One-class SVM", "Convex hull"]
    stored = "SELECT bound, area_km2 FROM conflict.fitted_zone WHERE fit = %s"
    for fit, zoning in zip(("default", "hull"), scene.zonings, strict=True):
        drawn = {bound: shape.area for bound, [shape] in zoning.shapes.items()}
        assert drawn == pytest.approx(dict(rows_of(db, stored, fit)), rel=0.002)
    [lower], [estimate], [upper] = (
        scene.zonings[0].shapes[bound] for bound in ("lower", "estimate", "upper")
    )
    assert lower.area < estimate.area < upper.area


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

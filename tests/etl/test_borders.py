"""The countries of polygons, and of events that name none."""

import json
from datetime import date

import pytest
from shapely import box

from conflictgis.errors import UsageError
from conflictgis.etl.areas import LayerOptions, load_areas
from conflictgis.etl.sources.own import OwnEvents
from tests.samples import load_layer, load_rows, rows_of

TWO_COUNTRIES = [({"iso3": "MLI"}, box(0, 10, 4, 20)), ({"iso3": "TCD"}, box(15, 10, 20, 20))]
# The last is 2 km outside.
EVENTS = [
    {"date": day, "lon": lon, "lat": 15, "deaths": 4}
    for day, lon in [("2020-02-01", 1), ("2020-06-01", 2), ("2020-11-01", 4.02)]
]


@pytest.fixture
def load(db, tmp_path):
    def load_features(features, **options):
        listed = [{"type": "Feature", "properties": p, "geometry": g.__geo_interface__} for p, g in features]
        (tmp_path / "a.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": listed}))
        load_areas(db, tmp_path / "a.geojson", "a", LayerOptions(**options))

    return load_features


@pytest.mark.parametrize("borders_first", [True, False])
def test_events_without_a_country_take_it_from_the_borders(db, load, borders_first):
    if borders_first:
        load(TWO_COUNTRIES, level=0)
    report = load_rows(db, OwnEvents("mine"), EVENTS)
    assert ("names no country" in str(report.lines())) != borders_first
    load(TWO_COUNTRIES, level=0)
    panel = """SELECT gw_code, events, deaths
               FROM conflict.panel(%s, 'country', 'year', zero_fill => true, codes => '{432,483}') ORDER BY 1"""
    assert rows_of(db, panel, "mine") == [(432, 3, 12), (483, None, None)]
    assert rows_of(db, "SELECT count(*) FROM conflict.location_area") == [(3,)]
    selected = "SELECT region, count(*) FROM conflict.selected_events(%s) GROUP BY 1"
    assert rows_of(db, selected, '{"source": "mine", "country": "Mali"}') == [("Africa", 3)]
    assert load_rows(db, OwnEvents("mine"), [*EVENTS, EVENTS[0] | {"lon": 16}]).gw_codes == [432, 483]


def test_a_pinned_release_stays_as_it_is(db, load):
    load_rows(db, OwnEvents("mine"), EVENTS)
    db.execute("CALL conflict.save_selection('paper', 'mine', pin => true)")
    load(TWO_COUNTRIES, level=0)
    assert rows_of(db, "SELECT DISTINCT gw_code FROM conflict.selected_events('paper')") == [(None,)]


def test_the_first_column_that_names_a_state_counts(db, load):
    properties = [
        {"ID_0": "BDI"},
        {"ID_0": "4", "ISO": "RWA"},
        {"ISO_A3": "-99", "NAME_0": "France"},
        {"ISO_A3": "PSE"},
        {"ID_0": "4"},
    ]
    load([(p, box(n, 0, n + 1, 1)) for n, p in enumerate(properties)], level=1)
    assert rows_of(db, "SELECT gw_code FROM conflict.area ORDER BY code") == [
        (516,),
        (517,),
        (220,),
        (666,),
        (None,),
    ]


def test_areas_that_name_no_country_are_in_the_one_given(db, load):
    features = [({"iso3": "TCD"}, box(0, 0, 1, 1)), ({"iso3": ""}, box(1, 0, 2, 1))]
    load(features, in_country="Mali")
    assert rows_of(db, "SELECT gw_code FROM conflict.area ORDER BY code") == [(483,), (432,)]
    with pytest.raises(UsageError, match="not a country"):
        load(features, in_country="Atlantis")


def test_cshapes_from_its_site_is_day_first_and_shifted_to_utc(db, load):
    spells = [("30.06.1960 23:00:00", "08.07.2011 00:00:00"), ("08.07.2011 22:00:00", "30.12.2019 23:00:00")]
    load(
        [
            ({"gwcode": 625, "cntry_name": "Sudan", "gwsdate": a, "gwedate": b}, box(0, 0, 1, 1))
            for a, b in spells
        ]
    )
    assert rows_of(db, "SELECT valid_from, valid_to FROM conflict.area ORDER BY 1") == [
        (date(1960, 7, 1), date(2011, 7, 9)),
        (date(2011, 7, 9), None),
    ]
    with pytest.raises(UsageError, match="day or the month comes first"):
        load([({"since": "01.02.2003"}, box(0, 0, 1, 1))], first_day="since")


def test_an_edge_across_the_antimeridian_goes_the_short_way(db):
    shapes = {
        "jump": "POLYGON((178 0, -179 0, -179 1, 178 1, 178 0))",
        "stitched": "POLYGON((178 0, 180 0, -180 0, -179 0, -179 1, -180 1, 180 1, 178 1, 178 0))",
        "band": box(-180, 0, 180, 1),
    }
    load_layer(db, "a", shapes)
    areas = dict(rows_of(db, "SELECT code, ST_Area(geom) FROM conflict.area"))
    assert areas == pytest.approx({"jump": 3, "stitched": 3, "band": 360})
    with pytest.raises(UsageError, match=r"spans 200 degrees.*either way"):
        load_layer(db, "a", {"wide": box(-100, 0, 100, 1)})

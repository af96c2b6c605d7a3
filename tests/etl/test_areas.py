import shutil

import geopandas
import pytest
import shapely
from shapely import box

from conflictgis.errors import UsageError
from conflictgis.etl.areas import LayerOptions, load_areas
from conflictgis.etl.loader import load_events
from conflictgis.etl.sources.scad import Scad
from tests.samples import ged_row, load_ged, load_layer, rows_of, write_geojson

LINKS = """SELECT location_id, code, method FROM conflict.location_area JOIN conflict.area USING (area_id, layer)
           WHERE layer = %s ORDER BY 1, 2"""


def at(id, lon, lat, **changes):
    return ged_row(id, longitude=lon, latitude=lat, **changes)


def test_a_bow_tie_keeps_both_halves_and_the_repair_is_reported(db):
    report = load_layer(db, "a", {"tie": "POLYGON((0 0,2 2,2 0,0 2,0 0))", "dot": "POINT(1 1)"})
    assert "Self-intersection" in report.repairs["tie"]
    assert report.skipped == ["dot"]
    assert rows_of(db, "SELECT ST_Area(geom), ST_IsValid(geom) FROM conflict.area") == [(2, True)]


def test_shapefiles_in_the_folders_of_a_zip_file_are_its_layers(db, tmp_path):
    def zipped_with(folder, side):
        (folder := tmp_path / "all" / folder).mkdir(parents=True)
        geopandas.GeoSeries([box(0, 0, side, side)], crs=4326).to_file(folder / "parks.shp")
        (folder / "._parks.shp").write_text("what a Mac adds")
        return tmp_path / shutil.make_archive(tmp_path / "my parks", "zip", tmp_path / "all")

    load_areas(db, zipped_with("año 1", 1), "a", LayerOptions())
    both = zipped_with("año 2", 2)
    for unclear in (None, "parks"):
        with pytest.raises(UsageError, match=r"holds the layers año \d/parks, año \d/parks\. Pick one"):
            load_areas(db, both, "b", LayerOptions(file_layer=unclear))
    load_areas(db, both, "b", LayerOptions(file_layer="año 2/parks"))
    assert rows_of(db, "SELECT layer, ST_Area(geom) FROM conflict.area ORDER BY 1") == [("a", 1), ("b", 4)]


@pytest.mark.parametrize("events_first", [True, False])
def test_shared_borders_give_one_area_and_overlaps_each(db, events_first):
    events = [at(1, 1, 0.5), at(2, 0.7, 0.5), at(3, 9, 9)]
    if events_first:
        load_ged(db, events)
    load_layer(db, "units", {"west": box(0, 0, 1, 1), "east": box(1, 0, 3, 1)}, level=1)
    load_layer(db, "parks", {"a": box(0, 0, 0.8, 1), "b": box(0.6, 0, 0.9, 1)})
    load_ged(db, events)
    assert rows_of(db, LINKS, "units") == [(1, "west", "border"), (2, "west", "inside")]
    assert rows_of(db, LINKS, "parks") == [(2, "a", "inside"), (2, "b", "inside")]


def test_a_point_off_the_coast_snaps_but_not_one_across_a_border(db):
    abroad = [at(n, -0.005, 0.5, country_id=501) for n in range(10, 15)]
    load_ged(db, [at(1, 0.5, 0.5), at(2, 1.0045, 0.5), at(3, 3.7, 0.5), *abroad])
    load_layer(db, "units", {"coast": box(0, 0, 1, 1)}, level=1)
    assert rows_of(db, LINKS, "units") == [(1, "coast", "inside"), (2, "coast", "snapped")]
    assert rows_of(db, "SELECT max(distance_km) FROM conflict.location_area") == [
        (pytest.approx(0.5, abs=0.01),)
    ]


def test_links_follow_a_moved_event_and_a_replaced_layer(db):
    load_layer(db, "units", {"west": box(0, 0, 1, 1), "east": box(1, 0, 2, 1)}, level=2)
    load_ged(db, [at(1, 0.5, 0.5)], version="21.1")
    load_ged(db, [at(1, 1.5, 0.5, where_prec=4)], version="22.1")
    assert rows_of(db, LINKS, "units") == [(1, "east", "inside")]
    assert rows_of(db, "SELECT is_precise_enough FROM conflict.location_area") == [(False,)]
    load_layer(db, "units", {"all": box(0, 0, 2, 1)}, level=1)
    assert rows_of(db, "SELECT is_precise_enough FROM conflict.location_area") == [(True,)]
    assert load_layer(db, "units", {"all": box(0, 0, 2, 1)}, level=1).is_unchanged


def test_a_projected_polygon_across_the_antimeridian_keeps_its_area(db, tmp_path):
    square = box(1_900_000, 3_900_000, 2_300_000, 4_100_000)
    geopandas.GeoDataFrame(geometry=[square], crs=3460).to_file(tmp_path / "fiji.gpkg")
    load_areas(db, tmp_path / "fiji.gpkg", "fiji", LayerOptions())
    [(parts, km2)] = rows_of(db, "SELECT ST_NumGeometries(geom), area_km2 FROM conflict.area")
    assert (parts, km2) == (2, pytest.approx(80_000, rel=0.002))


@pytest.mark.parametrize(("code", "message"), [("iso", 'is "-99" for 2'), ("nope", "columns are: iso")])
def test_codes_that_cannot_be_keys_are_refused(db, tmp_path, code, message):
    frame = geopandas.GeoDataFrame(
        {"iso": ["-99"] * 2}, geometry=[box(0, 0, 1, 1), box(1, 0, 2, 1)], crs=4326
    )
    frame.to_file(tmp_path / "a.shp")
    with pytest.raises(UsageError, match=message):
        load_areas(db, tmp_path / "a.shp", "a", LayerOptions(code=code))


def test_links_agree_with_shapely_on_real_borders(db, real_data):
    path = real_data / "boundaries/NGA_adm1.geojson"
    states = geopandas.read_file(path).geometry.make_valid()
    points = shapely.get_parts(geopandas.GeoSeries([box(*states.total_bounds)]).sample_points(2000, rng=0)[0])
    load_ged(db, [at(n, point.x, point.y) for n, point in enumerate(points)])
    load_areas(db, path, "states", LayerOptions())
    inside = shapely.STRtree(states).query(points, "within").T
    assert rows_of(db, LINKS, "states") == sorted((n, str(state + 1), "inside") for n, state in inside)


def test_codes_are_opaque_and_names_may_be_missing(db, tmp_path):
    attributes = {"id": ["NA", "Z06.6_1"], "label": ["Gora?de", None]}
    geopandas.GeoDataFrame(attributes, geometry=[box(0, 0, 1, 1)] * 2, crs=4326).to_file(tmp_path / "a.gpkg")
    load_areas(db, tmp_path / "a.gpkg", "a", LayerOptions(code="id", name="label"))
    assert rows_of(db, "SELECT code, name FROM conflict.area ORDER BY 1") == [
        ("NA", "Gora?de"),
        ("Z06.6_1", None),
    ]


def load_two_sudans(db, tmp_path):
    attributes = {
        "gwcode": [625, 625, 626],
        "country_name": ["Sudan", "Sudan", "South Sudan"],
        "start": ["1956-01-01", "2011-07-09", "2011-07-09"],
        "end": ["2011-07-08", "2019-12-31", "2019-12-31"],
    }
    shapes = [box(22, 3, 38, 22), box(22, 10, 38, 22), box(22, 3, 38, 10)]
    geopandas.GeoDataFrame(attributes, geometry=shapes, crs=4326).to_file(tmp_path / "cshapes.gpkg")
    load_areas(db, tmp_path / "cshapes.gpkg", "borders", LayerOptions())


def test_an_event_gets_the_border_in_force_on_its_date(db, tmp_path):
    load_two_sudans(db, tmp_path)
    load_ged(
        db,
        [
            at(n, 31.6, 4.8, date_start=day)
            for n, day in enumerate(["2011-07-08", "2011-07-09", "2024-01-01"])
        ],
    )
    assert [link[1] for link in rows_of(db, LINKS, "borders")] == ["625", "626", "626"]


def test_suspect_points_are_loaded_and_listed(db, tmp_path):
    load_two_sudans(db, tmp_path)
    points = [(31.6, 4.8), (31.6, 2.5), (4.8, 31.6), (0, 0), (60, 5)]
    load_ged(db, [at(n, *point, country_id=626) for n, point in enumerate(points)])
    assert rows_of(db, "SELECT location_id, reason FROM conflict.suspect_location ORDER BY 1") == [
        (2, "longitude and latitude swapped"),
        (3, "at 0, 0"),
        (4, "far outside its country"),
    ]


def test_scads_known_strays_are_suspect_without_any_borders(db, real_data):
    load_events(db, Scad(), real_data / "scad/SCAD_Africa_32.zip")
    suspects = dict(rows_of(db, "SELECT source_event_id, reason FROM conflict.suspect_location"))
    assert {"6260008", "6260009", "4380145", "4380148", "4380149", "4380152", "6510485"} <= suspects.keys()
    assert "swapped" in suspects["6260008"] and len(suspects) < 100


def test_an_encoding_for_a_format_that_has_only_one(db, tmp_path):
    path = write_geojson(tmp_path / "a.geojson", {"a": "POLYGON((0 0, 1 0, 1 1, 0 0))"})
    with pytest.raises(UsageError, match="Only a shapefile takes --encoding"):
        load_areas(db, path, "x", LayerOptions(encoding="latin1"))


def test_names_come_from_the_usual_column_of_the_smallest_units(db, tmp_path):
    columns = {"ADM0_EN": ["Somalia"], "ADM1_EN": ["Bay"], "ADM2_EN": ["Baydhaba"]}
    geopandas.GeoDataFrame(columns, geometry=[box(0, 0, 1, 1)], crs=4326).to_file(tmp_path / "a.gpkg")
    load_areas(db, tmp_path / "a.gpkg", "usual", LayerOptions())
    load_areas(db, tmp_path / "a.gpkg", "given", LayerOptions(name="ADM1_EN"))
    assert dict(rows_of(db, "SELECT layer, name FROM conflict.area")) == {"usual": "Baydhaba", "given": "Bay"}

"""Coverage where borders are missing, against the distances to real ones."""

import geopandas
import numpy as np
import pytest
import shapely

from conflictgis.db.bulk import read_frame, write_rows
from tests.db.panels.maps import km_between, load_borders
from tests.samples import ged_row, load_ged, load_layer, rows_of

YEAR = {"covers_from": "2020", "covers_to": "2020"}
# Dhobley is on the border with Kenya, and Liboi 15 km beyond it. Garoowe is some 55 km from Ethiopia.
TOWNS = {
    "Dhobley": (41.01, 0.41),
    "Liboi": (40.87, 0.36),
    "Garoowe": (48.48, 8.41),
    "Mogadishu": (45.34, 2.04),
}
EXPOSURE = "SELECT * FROM conflict.exposure('ged', 'places', km => %s, windows => '{-90:0}')"


@pytest.mark.parametrize("has_own_borders", [False, True])
def test_a_circle_that_reaches_a_neighbour_is_not_covered(db, tmp_path, has_own_borders):
    load_ged(db, [ged_row(1, longitude=41.01, latitude=0.41)], **YEAR)
    if has_own_borders:
        load_borders(db, tmp_path, [(520, shapely.box(41, -1, 46, 3), None)])
    db.execute("CREATE TABLE places (id text, geom geometry, date date DEFAULT '2020-07-01')")
    for town, at in TOWNS.items():
        db.execute("INSERT INTO places VALUES (%s, ST_Point(%s, %s))", [town, *at])
    expected = {(town, km): None for town in TOWNS for km in (25, 100)}
    expected |= {("Garoowe", 25): 0, ("Mogadishu", 25): 0, ("Mogadishu", 100): 0}
    assert {(row[0], row[2]): row[3] for row in rows_of(db, EXPOSURE, [25, 100])} == expected
    one_by_one = """SELECT id, km, is_covered FROM places, unnest('{25, 100}'::float8[]) AS km,
                    conflict.count_events_near('ged', geom, date, km, 90)"""
    assert {row[:2] for row in rows_of(db, one_by_one) if row[2]} == {k for k in expected if expected[k] == 0}


@pytest.mark.parametrize("countries", [["Somalia"], ["Somalia", "Ethiopia", "Kenya"]])
def test_a_far_event_is_the_nearest_only_if_the_countries_between_are_covered(db, countries):
    event = dict(zip(("longitude", "latitude"), TOWNS["Dhobley"], strict=True))
    load_ged(db, [ged_row(1, **event)], **YEAR, covers_countries=countries)
    db.execute("CREATE TABLE places AS SELECT 1 AS id, ST_Point(46, 4) AS geom, DATE '2020-07-01' AS date")
    query = "SELECT nearest_km FROM conflict.exposure('ged', 'places', windows => '{-90:0}', nearest => true)"
    km = km_between({"longitude": 46, "latitude": 4}, event)
    assert rows_of(db, query) == [(pytest.approx(km) if "Kenya" in countries else None,)]


def test_a_shape_is_covered_only_inside_the_country(db):
    load_ged(db, [ged_row(1, longitude=41.2, latitude=0.4)], **YEAR)
    query = "SELECT conflict.is_covered('ged', %s::geometry, '2020-01-01', '2020-12-31')"
    inland, across, liboi = (
        shapely.box(41.2, 0, 42, 1),
        shapely.box(40.9, 0, 42, 1),
        shapely.Point(TOWNS["Liboi"]),
    )
    assert [rows_of(db, query, shape.wkt)[0][0] for shape in (inland, across, liboi)] == [True, False, False]
    load_layer(db, "districts", {"1": across}, level=2, in_country="Somalia")
    assert rows_of(db, query, across.wkt) == [(True,)]


def test_the_outlines_follow_detailed_borders_within_a_few_km(db, real_data):
    world = geopandas.read_file(real_data / "boundaries/ne_10m_admin_0_countries_deu.zip").to_crs(32638)
    somalia = world.loc[world["ADM0_A3"].isin(["SOM", "SOL"])].union_all()
    abroad = world.loc[world["ADM0_A3"].isin(["ETH", "KEN", "DJI"])].union_all()
    places = geopandas.GeoSeries([somalia], crs=32638).sample_points(2000, rng=0).explode(ignore_index=True)
    load_ged(db, [ged_row(1, longitude=45.34, latitude=2.04)], **YEAR)
    db.execute("CREATE TABLE places (id integer, geom geometry, date date DEFAULT '2020-07-01')")
    write_rows(db, "places", places.to_crs(4326).to_wkb(hex=True).to_frame("geom").reset_index(names="id"))
    found = read_frame(db, EXPOSURE + " ORDER BY id::integer", [[50]])
    km = places.distance(abroad).to_numpy() / 1000
    assert found.events[km < 43].isna().all() and np.mean(km < 43) > 0.1
    assert found.events[km > 57].notna().mean() > 0.995

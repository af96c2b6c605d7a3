"""Overlays, against plain intersections measured on the ellipsoid."""

import psycopg
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from tests.samples import load_layer, rows_of

PLAIN_GRID = """
    SELECT * FROM (
        SELECT g.gid, ST_Area(ST_CollectionExtract(ST_Intersection(g.geom, shape), 3)::geography) / 1e6 AS km2
        FROM ST_GeomFromText(%s, 4326) AS shape JOIN conflict.priogrid AS g ON ST_Intersects(g.geom, shape)
    ) AS overlay WHERE km2 > 1e-6
"""
GRID = "SELECT gid, area_km2 FROM conflict.overlay_priogrid(ST_GeomFromText(%s, 4326)) WHERE area_km2 > 1e-6"


def assert_grid_overlay(db, shape):
    rows = rows_of(db, GRID, shape.wkt)
    assert len(rows) == len(dict(rows))
    assert dict(rows) == pytest.approx(dict(rows_of(db, PLAIN_GRID, shape.wkt)), rel=0.005)


# Quarter degrees put corners and edges exactly on the grid's lines, where clipping goes wrong.
corners = st.tuples(*[st.integers(0, 12).map(lambda quarters: quarters / 4) | st.floats(0.01, 3)] * 2)
hulls = st.lists(corners, min_size=3, max_size=6).map(lambda points: shapely.MultiPoint(points).convex_hull)


@given(st.lists(hulls, min_size=2, max_size=4), st.sampled_from([(0, 0), (-2, -1), (177, 60), (-180, -48)]))
def test_grid_overlay_of_any_shape(db, hulls, origin):
    solid = [shapely.set_precision(hull, 1 / 1024) for hull in hulls if hull.area > 0.01]
    shape = shapely.transform(
        shapely.union_all(solid[:1]) ^ shapely.union_all(solid[1:2]), lambda xy: xy + origin
    )
    assert_grid_overlay(db, shapely.union_all([shape, *solid[2:]]))


def test_grid_overlay_of_a_ring_with_whole_cells_inside_and_in_its_hole(db):
    ring = shapely.Point(45.1, 35.2).buffer(4) - shapely.Point(45, 35).buffer(1.5)
    assert_grid_overlay(db, ring)
    query = (
        "SELECT sum(area_km2), max(share), conflict.area_km2(%s::geometry) FROM conflict.overlay_priogrid(%s)"
    )
    [(total, largest_share, whole)] = rows_of(db, query, *[f"SRID=4326;{ring.wkt}"] * 2)
    assert (total, largest_share) == (pytest.approx(whole, rel=1e-4), 1)


def test_grid_overlay_where_a_hole_touches_the_outline(db):
    shell = "10.25 46, 11.25 47.5, 12.0625 47.5, 12.5 47.75, 13 47.25, 12.75 45, 10.25 46"
    hole = "12.333 47.5, 12.35 47.5, 12.5 47.75, 12.333 47.5"
    assert_grid_overlay(db, shapely.from_wkt(f"POLYGON(({shell}), ({hole}))"))


@pytest.mark.parametrize("shape", [None, "POLYGON EMPTY", "POINT(1 1)", "LINESTRING(0 0, 2 2)"])
def test_what_has_no_area_covers_nothing(db, shape):
    load_layer(db, "parks", {"a": shapely.box(0, 0, 2, 2)})
    assert rows_of(db, "SELECT FROM conflict.overlay_priogrid(%s)", shape) == []
    assert rows_of(db, "SELECT FROM conflict.overlay_area(%s, 'parks')", shape) == []


def test_area_overlay(db):
    shape = shapely.Point(10, 50).buffer(1) | shapely.Point(13, 50).buffer(0.4)
    areas = {
        "detailed": shapely.Point(11.5, 50).buffer(1.5, quad_segs=300),
        "inside": shapely.box(9.9, 49.9, 10.1, 50.1),
        "touching": shapely.box(8, 49, 9, 51),
    }
    load_layer(db, "parks", areas)
    load_layer(db, "other", {"everything": shapely.box(0, 40, 20, 60)})
    db.execute("SET search_path = ''")
    query = """SELECT code, o.area_km2, share FROM conflict.overlay_area(%s, 'parks') AS o
               JOIN conflict.area USING (area_id) ORDER BY code"""
    rows = rows_of(db, query, shape.wkt)
    db.execute("RESET search_path")

    def km2(geometry):
        return rows_of(db, "SELECT ST_Area(%s::geography) / 1e6", geometry.wkt)[0][0]

    assert [row[0] for row in rows] == ["detailed", "inside"]
    for code, area_km2, share in rows:
        assert area_km2 == pytest.approx(km2(shape & areas[code]), rel=0.001)
        assert share == pytest.approx(area_km2 / km2(areas[code]), rel=0.001)
    with pytest.raises(psycopg.Error, match="Loaded layers: other, parks"):
        rows_of(db, "SELECT FROM conflict.overlay_area(%s, 'park')", shape.wkt)


@pytest.mark.parametrize("call", ["overlay_priogrid(%s::geometry)", "overlay_area(%s::geometry, 'x')"])
def test_a_polygon_that_crosses_itself_is_refused(db, call):
    load_layer(db, "x", {"a": "POLYGON((0 0, 1 0, 1 1, 0 0))"})
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=r"Self-intersection.*ST_MakeValid"):
        db.execute(f"SELECT * FROM conflict.{call}", ["POLYGON((0 0, 9 9, 9 0, 0 9, 0 0))"])

"""A reload writes only the rows that differ, and takes nothing from users' tables."""

import pytest

from conflictgis.db import roles
from conflictgis.db.connection import connect
from conflictgis.errors import UsageError
from conflictgis.etl.areas import LayerOptions, load_areas
from conflictgis.etl.indicator_layouts import IndicatorOptions
from conflictgis.etl.indicators import load_indicators
from tests.samples import ged_row, load_ged, load_layer, rows_of, write_csv, write_geojson

LINKS = "SELECT location_id, code, method FROM conflict.location_area JOIN conflict.area USING (area_id) ORDER BY 1"


def box(west, east):
    return f"POLYGON(({west} 5, {east} 5, {east} 6, {west} 6, {west} 5))"


BOXES = {"a": box(45, 46), "b": box(46, 47), "c": box(47, 48)}


def written_by(db, table, key, action):
    """The keys of the rows that the action inserted or updated."""
    query = f"SELECT {key}, xmin::text FROM conflict.{table}"
    before = set(rows_of(db, query))
    action()
    return sorted(row[0] for row in set(rows_of(db, query)) - before)


def test_only_changed_areas_and_links_are_written(db):
    load_ged(db, [ged_row(n, longitude=x) for n, x in enumerate([45.5, 46.5, 46.7, 46.9, 47.5], 1)])
    load_layer(db, "x", BOXES, level=1)
    db.execute("""CREATE TABLE plain (id bigint REFERENCES conflict.area);
                  CREATE TABLE cascading (id bigint REFERENCES conflict.area ON DELETE CASCADE);
                  INSERT INTO plain SELECT area_id FROM conflict.area; INSERT INTO cascading TABLE plain""")
    moved = BOXES | {"b": box(46, 46.7), "c": box(46.8, 48)}

    def reload():
        assert written_by(db, "area", "code", lambda: load_layer(db, "x", moved, level=1)) == ["b", "c"]

    assert written_by(db, "location_area", "location_id", reload) == [3, 4]
    assert rows_of(db, "SELECT count(*) FROM plain JOIN cascading USING (id)") == [(3,)]
    assert rows_of(db, LINKS) == [
        (1, "a", "inside"),
        (2, "b", "inside"),
        (3, "b", "border"),
        (4, "c", "inside"),
        (5, "c", "inside"),
    ]
    load_layer(db, "fresh", moved, level=1)
    sizes = "SELECT code, area_km2 FROM conflict.area WHERE layer = %s ORDER BY 1"
    assert rows_of(db, sizes, "x") == rows_of(db, sizes, "fresh")


@pytest.mark.parametrize("action", ["", "ON DELETE CASCADE", "ON DELETE SET NULL", "INITIALLY DEFERRED"])
def test_an_area_goes_only_if_no_row_refers_to_it(db, database_url, action):
    load_layer(db, "x", BOXES)
    db.execute(f"""CREATE TABLE notes (id bigint REFERENCES conflict.area {action});
                   INSERT INTO notes SELECT area_id FROM conflict.area WHERE code = 'b'""")
    with connect(roles.role_url("loader", database_url)) as loader:
        load_layer(loader, "x", {"a": BOXES["a"], "b": BOXES["b"]})
        with pytest.raises(UsageError, match=r"rows of (public.)?notes refer"):
            load_layer(loader, "x", {"a": BOXES["a"]})
    assert rows_of(
        db, "SELECT code, id IS NOT NULL FROM conflict.area FULL JOIN notes ON id = area_id ORDER BY 1"
    ) == [
        ("a", False),
        ("b", True),
    ]


def test_values_never_move_to_other_polygons(db, tmp_path):
    def load(polygons):
        load_areas(db, write_geojson(tmp_path / "x.geojson", polygons), "x", LayerOptions())

    backwards = dict(reversed(BOXES.items()))
    load(backwards)
    load(BOXES)
    values = write_csv(tmp_path / "v.csv", [{"code": 1, "people": 10}])
    load_indicators(db, values, IndicatorOptions(layer="x", code="code"))
    with pytest.raises(UsageError, match=r'was "1" in x is "3".*values of people would move'):
        load(backwards)
    load(BOXES | {"a": box(45, 45.2)})
    place = "SELECT ST_XMin(geom), value FROM conflict.area JOIN conflict.indicator USING (layer, code)"
    assert rows_of(db, place) == [(45, 10)]


def test_only_changed_values_are_written(db, tmp_path):
    def load(values, **options):
        rows = [{"gwno": 520, "year": year, "gdp": value} for year, value in values.items()]
        return load_indicators(
            db, write_csv(tmp_path / "v.csv", rows), IndicatorOptions("country", **options)
        )

    load({2000: 1, 2001: 2, 2002: 3})
    assert written_by(db, "indicator", "year", lambda: load({2001: 2, 2002: 4, 2003: 5}, replace=True)) == [
        2002,
        2003,
    ]
    assert written_by(db, "indicator", "year", lambda: load({2001: 2, 2002: 6}, replace=False)) == [2002]
    assert rows_of(db, "SELECT year, value FROM conflict.indicator ORDER BY 1") == [
        (2001, 2),
        (2002, 6),
        (2003, 5),
    ]

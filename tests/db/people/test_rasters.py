"""Loading rasters, against exactextract and sums that are plain to see."""

import geopandas
import numpy as np
import pandas as pd
import psycopg
import pytest
import shapely
from exactextract import exact_extract
from pytest import approx
from shapely import box

from conflictgis.errors import UsageError
from conflictgis.etl import raster_file
from conflictgis.etl.rasters import RasterOptions, load_raster
from tests.db.panels.maps import gid_of, load_borders
from tests.db.people.rasters import load_cells
from tests.samples import load_layer, rows_of

ONES = np.ones((120, 120))


def people_in(db, shape, year=None):
    return rows_of(db, "SELECT conflict.people_in(%s::geometry, %s)", shape.wkt, year)[0][0]


def values(db, layer, variable="population"):
    return dict(
        rows_of(
            db,
            "SELECT code, value FROM conflict.indicator WHERE (layer, variable) = (%s, %s)",
            layer,
            variable,
        )
    )


def test_any_polygon_matches_exactextract(db, tmp_path, monkeypatch):
    monkeypatch.setattr(raster_file, "CELLS_AT_ONCE", 20_000)
    random = np.random.default_rng(0)
    cells = random.lognormal(0, 2, (200, 420))
    cells[random.random(cells.shape) < 0.02] = np.nan
    cells[100, 128:256] = np.nan
    report = load_cells(db, tmp_path / "a.tif", cells, west=-1.003, north=0.7)
    assert report.total == approx(np.nansum(cells))
    blobs = [
        shapely.MultiPoint(random.uniform((-0.8, -0.8), (2.3, 0.5), (n, 2))).buffer(0.15, quad_segs=2)
        for n in range(1, 30, 3)
    ]
    shapes = [*blobs, box(-0.9, -0.9, 2.4, 0.6) - blobs[3], box(-1.01, -0.97, 2.5, 0.71).reverse()]
    expected = exact_extract(
        tmp_path / "a.tif", geopandas.GeoDataFrame(geometry=shapes, crs=4326), "sum", output="pandas"
    )
    db.execute("SET LOCAL search_path = ''")
    found = [rows_of(db, "SELECT conflict.people_in(%s)", shape.wkb_hex)[0][0] for shape in shapes]
    assert found == approx(expected["sum"].tolist(), rel=1e-3)


def test_the_grid_and_every_layer_get_sums_whenever_they_are_loaded(db, tmp_path):
    load_layer(
        db, "early", {"a": box(10, 0, 10.25, 1), "tiny": box(10, 0, 10.01, 0.01), "out": box(10.5, 0, 12, 1)}
    )
    load_cells(db, tmp_path / "a.tif", ONES, west=10, north=1)
    assert values(db, "early") == {"a": approx(3600)}
    assert values(db, "priogrid") == {str(gid_of(x, y)): approx(3600) for x in (10, 10.5) for y in (0, 0.5)}
    db.execute("DROP TABLE pg_temp.staged_area")
    load_layer(db, "late", {"b": box(10.5, 0, 11, 0.25)})
    assert values(db, "late") == {"b": approx(1800)}


def test_cells_without_data_are_unknown_unless_they_are_sea_or_declared_empty(db, tmp_path):
    cells = np.where(np.arange(120) < 60, ONES, np.nan)
    load_cells(db, tmp_path / "a.tif", cells, west=10, north=1)
    coast, east = box(10, 0, 11, 1), box(10.6, 0, 11, 1)
    assert (people_in(db, coast), people_in(db, east)) == (None, None)
    load_borders(db, tmp_path, [(481, box(10, 0, 10.5, 1), None)])
    assert (people_in(db, coast), people_in(db, east)) == (approx(7200), None)
    load_cells(db, tmp_path / "a.tif", cells, west=10, north=1, empty_is_zero=True)
    assert (people_in(db, east), people_in(db, box(20, 0, 21, 1))) == (0, None)


def test_neighbouring_files_add_up_and_overlapping_ones_are_refused(db, tmp_path):
    west = np.where(np.arange(120) < 60, ONES, np.nan)
    load_cells(db, tmp_path / "west.tif", west, west=10, north=1, year=2020)
    load_cells(db, tmp_path / "east.tif", 2 * west[:, ::-1], west=10, north=1, year=2020)
    assert load_cells(db, tmp_path / "again.tif", west, west=10, north=1, year=2020).total == approx(7200)
    whole = box(10, 0, 11, 1)
    assert people_in(db, whole) == approx(3 * 7200)
    with pytest.raises(UsageError, match="same ground"):
        load_cells(db, tmp_path / "new.tif", ONES, west=10, north=1, year=2020)
    load_cells(db, tmp_path / "new.tif", ONES, west=10, north=1, year=2020, replace=True)
    load_cells(db, tmp_path / "old.tif", ONES / 2, west=10, north=1, year=2010)
    assert [people_in(db, whole, year) for year in (2000, 2019, 2020, None)] == approx(
        [7200, 7200, 14400, 14400]
    )


def test_merged_and_projected_cells_keep_their_people(db, tmp_path, monkeypatch):
    monkeypatch.setattr(raster_file, "MOST_CELLS", 100)
    load_cells(db, tmp_path / "fine.tif", np.ones((241, 241)), west=10, north=1, size=1 / 480, year=2000)
    assert rows_of(db, "SELECT n_columns, 1 / cell_width FROM conflict_store.raster") == [(61, approx(120))]
    assert people_in(db, box(10, 0.5, 10.25, 1)) == approx(120 * 240)
    utm = {"west": 500_000, "north": 7_000_000, "size": 500, "crs": "EPSG:32633", "year": 2001}
    assert load_cells(db, tmp_path / "utm.tif", np.ones((200, 200)), **utm).total == approx(40_000, rel=1e-3)
    inside = "SELECT conflict.people_in(ST_MakeEnvelope(520000, 6920000, 560000, 6980000, 32633))"
    assert rows_of(db, inside) == [(approx(80 * 120, rel=2e-3),)]


def test_means_and_maxima(db, tmp_path):
    load_layer(db, "parks", {"a": box(10, 0, 10.75, 1), "edge": box(10.9, 0, 12, 1)})
    cells = np.where(np.arange(120) < 60, ONES, 4)
    for stat, expected in (("mean", 2), ("max", 4)):
        load_cells(db, tmp_path / "a.tif", cells, west=10, north=1, variable=stat, stat=stat)
        assert values(db, "parks", stat) == {"a": approx(expected)}
    load_cells(
        db, tmp_path / "a.tif", np.where(cells == 1, np.nan, 3), 10, 1, variable="mean", empty_is_zero=True
    )
    assert values(db, "parks", "mean") == {"a": approx(1)}


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (-ONES, {}, "has the value -1"),
        (ONES * np.nan, {}, "No cell"),
        (np.ones((2, 9, 9)), {}, "--band"),
        (ONES, {"crs": None}, "no coordinate system"),
        (ONES, {"variable": "lights"}, "Give --stat"),
        (ONES, {"stat": "mean"}, "population is a sum"),
    ],
)
def test_a_mistake_loads_nothing(db, tmp_path, cells, options, message):
    with pytest.raises(UsageError, match=message):
        load_cells(db, tmp_path / "a.tif", cells, west=10, north=1, **options)
    assert rows_of(db, "SELECT count(*) FROM conflict_store.raster") == [(0,)]


def test_a_file_that_is_cut_off_or_no_raster(db, tmp_path):
    load_cells(db, tmp_path / "a.tif", ONES, west=10, north=1)
    for content in ((tmp_path / "a.tif").read_bytes()[:9000], b"<html>"):
        (tmp_path / "a.tif").write_bytes(content)
        with pytest.raises(UsageError, match="cannot be read as a raster"):
            load_raster(db, tmp_path / "a.tif", RasterOptions("population"))
    assert people_in(db, box(10, 0, 11, 1)) == approx(14400)
    with pytest.raises(psycopg.Error, match="Buffer"):
        people_in(db, shapely.Point(10, 0))


def test_real_rasters_match_the_reference(db, real_data):
    reference = pd.read_csv(real_data / "rasters/zonal_reference.csv")
    shapes = {}
    for name, code, where in [
        ("SOM_adm1.geojson", "admin1Pcode", None),
        ("SOM_adm2.geojson", "admin2Pcode", None),
        ("ne_10m_admin_1.shp.zip", "adm1_code", "adm1_code LIKE 'BDI%'"),
    ]:
        shapes |= (
            geopandas.read_file(real_data / "boundaries" / name, where=where)
            .set_index(code)
            .geometry.to_dict()
        )
    load_layer(db, "units", shapes)
    for n, (name, rows) in enumerate(reference.groupby("raster")):
        stat = "mean" if "lights" in name else "sum"
        load_raster(db, real_data / "rasters" / name, RasterOptions(f"v{n}", stat=stat))
        assert values(db, "units", f"v{n}") == approx(
            dict(zip(rows["unit"], rows[stat], strict=True)), rel=0.01
        )

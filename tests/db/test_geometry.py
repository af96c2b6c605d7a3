import pytest

from tests.samples import rows_of


@pytest.mark.parametrize(
    ("lon", "lat", "gid"),
    [
        (38, 35, 180437),
        (-180, -90, 1),
        (180, 0, 130320),
        (180, 90, 259200),
        (-74.5, 4.5, 136292),
        (181, 0, None),
    ],
)
def test_cell_of_points_on_edges(db, lon, lat, gid):
    assert rows_of(db, "SELECT conflict.priogrid_gid(%s, %s)", lon, lat) == [(gid,)]


def test_the_grid_tiles_the_ellipsoid(db):
    [(cells, km2, misplaced)] = rows_of(
        db,
        """SELECT count(*), sum(area_km2), count(*) FILTER (
               WHERE gid <> conflict.priogrid_gid(ST_XMin(geom), ST_YMin(geom))) FROM conflict.priogrid""",
    )
    assert (cells, misplaced) == (259200, 0)
    assert km2 == pytest.approx(510_065_621.7, rel=1e-8)


def test_haversine_agrees_with_postgis_on_the_sphere(db):
    db.execute("SELECT setseed(0.5)")
    [(worst, of_null)] = rows_of(
        db,
        """SELECT max(abs(conflict.haversine_km(a, b, c, d)
                          - ST_Distance(ST_Point(a, b)::geography, ST_Point(c, d)::geography, false) / 1000)),
                  conflict.haversine_km(NULL, 0, 0, 0)
           FROM (SELECT random() * 360 - 180, random() * 180 - 90, random() * 360 - 180, random() * 180 - 90
                 FROM generate_series(1, 1000)) AS pair (a, b, c, d)""",
    )
    assert worst < 0.001
    assert of_null is None

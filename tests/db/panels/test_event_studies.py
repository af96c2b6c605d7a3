"""Lags, leads and bands against a dense table; distances against pyproj."""

import geopandas
import numpy as np
import pandas as pd
import psycopg
import pyreadstat
import pytest
import shapely
from pytest import approx
from shapely import box

import conflictgis
from conflictgis.errors import UsageError
from tests.db.panels.maps import SPHERE, gid_of, load_borders
from tests.samples import ged_row, load_ged, load_layer, rows_of

CENTRES = np.array([(45.25 + east / 2, 5.25 + north / 2) for north in range(5) for east in range(5)])
CELLS = [gid_of(*centre) for centre in CENTRES]
RANDOM = np.random.default_rng(3)
DEATHS = RANDOM.integers(1, 9, (25, 24)) * (RANDOM.random((25, 24)) < 0.2)


def km(a, b):
    return SPHERE.inv(*a, *b)[2] / 1000


@pytest.fixture(scope="module")
def api(new_database, tmp_path_factory):
    """Somalia is covered in 2019 and 2020. Kenya, to its west, is not."""
    places = [dict(zip(("longitude", "latitude"), centre, strict=True)) for centre in CENTRES]
    rows = [
        ged_row(
            n,
            date_start=f"{2019 + month // 12}-{month % 12 + 1:02}-09",
            best=DEATHS[cell, month],
            **places[cell],
        )
        for n, (cell, month) in enumerate(np.argwhere(DEATHS))
    ]
    countries = [(520, box(45, 5, 47.5, 7.5), None), (501, box(43, 5, 45, 7.5), None)]
    with new_database() as url, conflictgis.connect(url) as api:
        load_ged(api.connection, rows, covers_from="2019", covers_to="2020", covers_countries=["520"])
        load_borders(api.connection, tmp_path_factory.mktemp("borders"), countries)
        squares = {
            str(gid): box(*(centre - 0.25), *(centre + 0.25))
            for gid, centre in zip(CELLS, CENTRES, strict=True)
        }
        load_layer(api.connection, "districts", squares, level=2)
        yield api


@pytest.mark.parametrize("unit", ["priogrid", "districts"])
def test_lags_leads_and_bands_match_a_dense_table(api, unit):
    panel = api.panel(
        unit=unit, first_day="2019-03", last_day=2020, lags="12,1", leads=[2], km=[60, 120], spatial_lag=3
    )
    panel = panel.sort_values(["code", "period_start"])
    assert panel["code"].unique().tolist() == list(map(str, CELLS))
    apart = np.array([[km(a, b) for b in CENTRES] for a in CENTRES])
    everywhere = np.pad(DEATHS.astype(float), [(0, 0), (12, 12)], constant_values=np.nan)

    def expected(shift, members=None, blind_to=0):
        values = everywhere[:, 14 + shift : 36 + shift]
        values = values if members is None else members @ values
        # The grid goes on into Kenya, and the layer does not.
        return np.where((CENTRES[:, [0]] < blind_to) & (unit == "priogrid"), np.nan, values).ravel()

    ring, near, far = (apart > 0) & (apart < 90), (apart > 0) & (apart <= 60), (apart > 60) & (apart <= 120)
    columns = {
        "outcome": expected(0),
        "lag_12": expected(-12),
        "lag_1": expected(-1),
        "outcome_lead_2": expected(2),
        "outcome_ring": expected(0, ring, 45.5),
        "ring_lag_3": expected(-3, ring, 45.5),
        "outcome_km_0_60": expected(0, near, 45.5),
        "km_0_60_lag_3": expected(-3, near, 45.5),
        "outcome_km_60_120": expected(0, far, 46),
        "km_60_120_lag_3": expected(-3, far, 46),
    }
    assert list(panel.columns[5:]) == list(columns)
    for name, values in columns.items():
        np.testing.assert_array_equal(panel[name].to_numpy(float, na_value=np.nan), values, name)


def test_countries_have_lags_and_rings(api):
    panel = api.panel(unit="country", period="year").set_index(["code", "year"])
    assert panel.loc[("520", 2020), ["outcome", "lag_1"]].tolist() == [
        DEATHS[:, 12:].sum(),
        DEATHS[:, :12].sum(),
    ]
    assert panel["outcome_ring"].isna().all()


def test_distances_to_the_border_and_capital_reach_stata(api, tmp_path):
    (tmp_path / "towns.csv").write_text(
        "Name;Lon;Lat;Kind\nOurs;47,55;6;capital\nTheirs;44,9;6;capital\nB;46;6;town\nC;;;capital\n"
    )
    report = api.load("features", tmp_path / "towns.csv", layer="capitals", only="kind=capital")
    assert (report.n_points, report.unplaced) == (2, ["4"])
    api.panel_file(tmp_path / "p.dta", first_day="2020-02", last_day="2020-02", capitals="capitals")
    panel, meta = pyreadstat.read_dta(tmp_path / "p.dta", disable_datetime_conversion=True)
    assert panel["capital_km"].tolist() == approx([km(centre, (47.55, 6)) for centre in CENTRES])
    assert panel["border_km"].tolist() == approx([km((x, y), (45, y)) for x, y in CENTRES], rel=1e-4)
    assert (set(panel["ym"]), meta.original_variable_types["ym"]) == ({60 * 12 + 1}, "%tm")
    assert meta.column_names_to_labels["lag_1"] == "deaths, 1 month earlier"
    assert meta.column_names_to_labels["period_start"] == "First day of the period."
    assert "capitals came from towns.csv" in (tmp_path / "p.dta.citation.txt").read_text()
    districts = api.call("unit_geography", "districts").sort_values("code")
    assert districts["border_km"].tolist() == approx(panel["border_km"].tolist(), rel=1e-4)
    assert districts["capital_km"].isna().all()


def test_the_nearest_feature_is_nearest_on_the_sphere(api, tmp_path):
    points = np.column_stack([RANDOM.uniform(-180, 180, 60), RANDOM.uniform(55, 85, 60)])
    pd.DataFrame(points, columns=["x", "y"]).to_csv(tmp_path / "huts.csv", index=False)
    api.load("features", tmp_path / "huts.csv", layer="huts")
    nearest = "SELECT code, km FROM conflict.nearest_feature(%s, ST_Point(%s, %s))"
    for place in [(179.9, 70), (-179.9, 60), (0, 0), *RANDOM.uniform((-180, 50), (180, 89), (20, 2))]:
        distances = [km(place, point) for point in points]
        assert rows_of(api.connection, nearest, "huts", *place) == [
            (str(np.argmin(distances) + 1), approx(min(distances)))
        ]
    roads = geopandas.GeoDataFrame(
        {"ref": ["A1", "B2"]}, geometry=shapely.linestrings([[(9, 0), (9, 2)], [(8, 0), (8, 2)]]), crs=4326
    )
    roads.to_crs(3857).to_file(tmp_path / "roads.gpkg")
    api.load("features", tmp_path / "roads.gpkg", layer="roads", code="ref")
    assert rows_of(api.connection, nearest, "roads", 9.1, 1) == [
        ("A1", approx(km((9, 1), (9.1, 1)), rel=1e-4))
    ]
    assert rows_of(api.connection, nearest, "roads", None, None) == [(None, None)]

    api.connection.execute("""CREATE TABLE toll AS SELECT feature_id FROM conflict.line_feature WHERE code = 'B2';
        ALTER TABLE toll ADD FOREIGN KEY (feature_id) REFERENCES conflict.line_feature ON DELETE CASCADE""")
    with pytest.raises(UsageError, match="toll refer to"):
        api.load("features", tmp_path / "roads.gpkg", layer="roads", code="ref", only="ref=A1")
    api.load("features", tmp_path / "roads.gpkg", layer="roads", code="ref", only="ref=B2")
    assert rows_of(
        api.connection, "SELECT code FROM conflict.line_feature LEFT JOIN toll USING (feature_id)"
    ) == [("B2",)]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("id,x,y\na,1,1\na,2,2", {"code": "id"}, '2 features have the code "a"'),
        ("id,x,y\na,1,1\n,2,2", {"code": "id"}, "no code"),
        ("x,y\n500000,90000", {}, "--crs"),
        ("x,y,kind\n1,1,town", {"only": "kind=city"}, "Some have: town"),
        ("east,north\n1,1", {}, "needs one column named longitude"),
    ],
)
def test_a_faulty_file_of_features_is_refused(api, tmp_path, text, options, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(UsageError, match=message):
        api.load("features", tmp_path / "a.csv", layer="faulty", **options)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("panel_lags('ged', lags => '{0}')", "from 1 to 1000"),
        ("panel_lags('ged', leads => '{NULL}')", "from 1 to 1000"),
        ("panel_lags('ged', km => '{100, 50}')", "rising order"),
        ("panel_lags('ged', 'country', km => '{100}')", "no centre"),
        ("unit_geography('priogrid', capitals => 'seats')", "No layer of features"),
    ],
)
def test_mistakes_are_errors(api, call, message):
    with pytest.raises(psycopg.Error, match=message):
        api.query(f"SELECT * FROM conflict.{call}")

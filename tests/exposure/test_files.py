"""Exposure from a file or frame: the input survives, and bad rows are counted."""

import random
from datetime import date, timedelta

import geopandas
import pandas as pd
import pyreadstat
import pytest
from shapely import LineString, Point, box

import conflictgis
from conflictgis.db.roles import read_only_url
from conflictgis.errors import UsageError
from tests.samples import ged_row, load_ged

OPTIONS = {"date": "born", "km": "10,25", "window": ["-270:-1", "infant=0:364"]}
ADDED = [
    f"{total}_{km}km_{window}"
    for window in ("pre270_pre1", "infant")
    for km in (10, 25)
    for total in ("events", "deaths")
]
# Three deaths at the place itself before the birth, and seven 22 km north after it.
EXPOSED = [1, 3, 1, 3, 0, 0, 1, 7]


@pytest.fixture(scope="module")
def url(new_database):
    rng = random.Random(0)
    war = [
        ged_row(
            10 + n,
            date_start=f"2019-06-{1 + n % 28:02}",
            longitude=rng.gauss(30, 0.1),
            latitude=rng.gauss(2, 0.1),
            dyad_new_id=2,
        )
        for n in range(40)
    ]
    events = [
        ged_row(1, date_start="2020-01-15", best=3),
        ged_row(2, date_start="2020-07-01", latitude=5.4, best=7),
    ]
    with new_database() as url, conflictgis.connect(url) as db:
        load_ged(
            db.connection,
            events + war,
            covers_countries=["all"],
            covers_from=date(2018, 1, 1),
            covers_to=date(2021, 12, 31),
        )
        yield url


@pytest.fixture(scope="module")
def api(url):
    with conflictgis.connect(url) as db:
        yield db


def test_a_messy_csv_keeps_its_text_and_counts_its_bad_rows(api, tmp_path):
    lines = [
        "Child ID;Village;LONGNUM;LATNUM;Born",
        "007;Béled;45,2;5,2;13/03/2020",
        "008;x;45,2;5,2;31/02/2020",
        "009;x;0;0;13/03/2020",
        "010;x;;;13/03/2020",
        "011;x;45,2;5,2;13/03/2021",
        "012;x;45,2;-0,4;13/03/2031",
    ]
    (tmp_path / "in.csv").write_text("\r\n".join(lines), encoding="utf-8-sig")
    measured = api.exposure_file(tmp_path / "in.csv", tmp_path / "out.csv", **OPTIONS)
    assert (measured.n_undated, measured.n_unplaced, measured.n_uncovered) == (1, 2, 2)
    out = pd.read_csv(tmp_path / "out.csv", dtype={"Child ID": str})
    assert list(out) == [*lines[0].split(";"), *ADDED, "has_unknown_deaths"]
    assert out.iloc[0, :-1].tolist() == [*lines[1].split(";"), *EXPOSED]
    assert out[ADDED].notna().sum(axis=1).tolist() == [8, 0, 0, 0, 4, 0]
    assert out["has_unknown_deaths"].notna().tolist() == [True, False, False, False, True, False]
    assert out["LATNUM"][5] == "-0,4"
    assert "events.csv" in (tmp_path / "out.csv.citation.txt").read_text()
    api.exposure_file(tmp_path / "in.csv", tmp_path / "out.dta", **OPTIONS)
    assert pd.read_stata(tmp_path / "out.dta").iloc[0, :3].tolist() == ["007", "Béled", 45.2]
    assert (
        pyreadstat.read_dta(tmp_path / "out.dta")[1].column_labels[5]
        == "Events within 10 km, days -270 to -1"
    )


def test_stata_keeps_labels_formats_and_missing_values(api, tmp_path):
    born = (date(2020, 3, 13) - date(1960, 1, 1)).days
    frame = pd.DataFrame({"sex": [1, "a"], "lon": 45.2, "lat": 5.2, "born": born, "month": 722, "b3": 1443})
    labels = {
        "column_labels": {"sex": "Sex of child"},
        "variable_value_labels": {"sex": {1: "boy", 2: "girl"}},
        "variable_format": {"born": "%td", "month": "%tm"},
    }
    pyreadstat.write_dta(frame, tmp_path / "in.dta", "Births", missing_user_values={"sex": ["a"]}, **labels)
    api.exposure_file(tmp_path / "in.dta", tmp_path / "out.dta", **OPTIONS)
    out, meta = pyreadstat.read_dta(tmp_path / "out.dta", user_missing=True)
    assert out["sex"].tolist() == [1, "a"] and out["born"][0] == date(2020, 3, 13)
    assert out[ADDED].iloc[1].tolist() == EXPOSED
    assert (meta.file_label, meta.variable_value_labels) == ("Births", labels["variable_value_labels"])
    assert meta.column_names_to_labels["sex"] == "Sex of child"
    assert meta.column_names_to_labels["deaths_25km_infant"] == "Deaths within 25 km, days 0 to 364"
    for months in ({"date": "month"}, {"date": "b3", "cmc": True}):
        added = api.exposure_file(
            tmp_path / "in.dta", tmp_path / "m.csv", overwrite=True, window="-2m:-2m,4m:4m", **months
        ).columns
        assert (
            added["deaths_50km_pre2m_pre2m"][0].as_py(),
            added["deaths_50km_post4m_post4m"][0].as_py(),
        ) == (3, 7)
        with pytest.raises(UsageError, match="give the windows in months"):
            api.exposure_file(tmp_path / "in.dta", tmp_path / "d.csv", **months)


@pytest.mark.parametrize("name", ["in.gpkg", "in.shp", "in.parquet"])
def test_a_projected_layer_keeps_its_shapes(api, tmp_path, name):
    lines = [LineString([(45.1, 5.2), (45.3, 5.2)]), LineString([(47, 5), (48, 5)]), None]
    layer = geopandas.GeoDataFrame({"born": "2020-03-13"}, range(3), geometry=lines, crs=4326).to_crs(32638)
    (layer.to_parquet if name.endswith("parquet") else layer.to_file)(tmp_path / name)
    api.exposure_file(tmp_path / name, tmp_path / "out.gpkg", **OPTIONS)
    out = geopandas.read_file(tmp_path / "out.gpkg")
    assert out.crs == layer.crs and out.geometry[:2].geom_equals(layer.geometry[:2]).all()
    assert out[ADDED].fillna(-1).to_numpy().tolist() == [EXPOSED, [0] * 8, [-1] * 8]


def test_a_reader_gets_a_frame_with_its_own_index(url):
    frame = pd.DataFrame(
        {"lon": [47.2, 45.2, 45.2], "lat": 5.2, "born": pd.to_datetime(["2020-03-13 23:30"] * 2 + [None])},
        list("bab"),
    )
    frame["born"] = frame["born"].dt.tz_localize("America/Tijuana")
    with (
        conflictgis.connect(read_only_url(url)) as reader,
        pytest.warns(UserWarning, match="1 row has no readable date"),
    ):
        out = reader.exposure(frame, nearest=True, **OPTIONS)
        same_day = reader.exposure(frame[1:2], date="born", window="-58:-58")
    assert out[list(frame)].equals(frame) and out.loc["a", ADDED].tolist() == EXPOSED
    assert out["nearest_id_infant"].tolist() == [2, 2, pd.NA]
    assert out["nearest_km_pre270_pre1"][:2].tolist() == pytest.approx([221.47, 0], abs=0.01)
    assert same_day["deaths_50km_pre58_pre58"].tolist() == [3]


def test_many_sites_that_are_shared_among_workers_keep_their_order(api):
    rng = random.Random(0)
    frame = pd.DataFrame(
        {"x": rng.choice([rng.gauss(30, 0.2), 45.2]), "y": 2, "date": "2019-09-01"} for _ in range(1200)
    )
    assert frame["x"].nunique() > 500
    halves = pd.concat(api.exposure(half, km=20, nearest=True) for half in (frame[:600], frame[600:]))
    assert api.exposure(frame, km=20, nearest=True).equals(halves)
    assert halves["events_20km_pre365_pre1"].nunique() > 5
    with pytest.raises(Exception, match="is not a window"):
        api.exposure(frame, window="5:1")


@pytest.mark.filterwarnings("ignore:.*does not cover")
def test_zones_on_the_date(api):
    api.fit_zones(step="year", workers=1)
    shapes = [Point(30, 2), Point(30, 2), Point(33, 2), box(29, 1, 31, 3), Point(30, 2)]
    days = ["2019-07-15", "2019-05-15", "2019-07-15", "2020-06-15", "2023-01-01"]
    out = api.exposure(geopandas.GeoDataFrame({"date": days}, geometry=shapes, crs=4326), zones="default")
    assert out["is_in_zone"].tolist() == [True, False, False, True, pd.NA]
    rng = random.Random(1)
    rows = pd.DataFrame(
        {
            "x": rng.gauss(30, 0.2),
            "y": rng.gauss(2, 0.2),
            "date": date(2019, 7, 1) + timedelta(rng.randrange(900)),
        }
        # Enough places for the server's workers.
        for _ in range(500)
    )
    api.upload(rows, "asked")
    expected = api.query("SELECT conflict.in_zone(2, ST_Point(x, y), date) AS inside FROM asked")["inside"]
    assert (
        api.exposure(rows, zones="default")["is_in_zone"].tolist() == expected.tolist()
        and expected.nunique() == 2
    )


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("x,y,when\n45,5,2020-01-01", {}, "needs one column named date. Name it with --date"),
        ("e,n,date\n45,5,2020-01-01", {}, "Name it with --longitude"),
        ("x,y,date\n500000,570000,2020-01-01", {}, "in degrees"),
        ("x,y,date\n45,5,1443", {}, "give --cmc"),
        ("x,y,date\n45,5,03/04/2020", {}, "--date-order"),
        ("x,y,date,has_unknown_deaths\n45,5,2020-01-01,1", {}, "Give a --suffix"),
        ("x,y,date\n45,5,2020-01-01", {"window": "a=0:1,a=2:3"}, "the same name"),
    ],
)
def test_a_mistake_names_its_remedy_and_writes_nothing(api, tmp_path, text, options, message):
    (tmp_path / "in.csv").write_text(text + "\n")
    with pytest.raises(UsageError, match=message):
        api.exposure_file(tmp_path / "in.csv", tmp_path / "out.csv", **options)
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]

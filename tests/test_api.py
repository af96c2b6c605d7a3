import subprocess
import sys
from datetime import date

import geopandas
import numpy as np
import pandas as pd
import psycopg
import pytest
from sqlalchemy import func, inspect, select

import conflictgis
from conflictgis import models
from conflictgis.db.roles import read_only_url
from tests.samples import ged_row, load_ged, load_scad, rows_of, scad_row


@pytest.fixture(scope="module")
def url(new_database):
    with new_database() as url:
        with conflictgis.connect(url) as api:
            load_ged(
                api.connection,
                [ged_row(1, best=5, side_a="O'Side %s"), ged_row(2, longitude=45.7)],
                version="21.1",
            )
            load_scad(api.connection, [scad_row(1, ndeath=8, sublocal=n, longitude=7 + n) for n in (1, 2)])
        yield url


@pytest.fixture
def api(url):
    with conflictgis.connect(url) as api:
        yield api


def test_importing_the_package_loads_no_heavy_library():
    check = "import sys, conflictgis.cli; assert not {'pandas', 'psycopg', 'numpy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_geometry_gives_a_geodataframe(api):
    frame = api.query("event_location").sort_values("longitude")
    assert isinstance(frame, geopandas.GeoDataFrame) and frame.crs == "EPSG:4326"
    assert frame.geometry.x.tolist() == [8, 9, 45.2, 45.7]
    assert not isinstance(api.query("event"), geopandas.GeoDataFrame)
    assert api.query("SELECT ST_Transform(geom, 32638) FROM conflict.ged").crs == "EPSG:32638"
    assert api.query("SELECT * FROM conflict.ged WHERE false").empty


def test_values_keep_their_types_and_text_stays_text(api):
    api.connection.execute("SET DateStyle = 'SQL, DMY'")
    frame = api.query(
        "SELECT date_start, deaths FROM conflict.event WHERE actor_1 = %s; -- a note", ["O'Side %s"]
    )
    assert frame.values.tolist() == [[pd.Timestamp("2020-06-15"), 5]]
    frame = api.query("SELECT * FROM (VALUES ('NA', true), ('', NULL), (NULL, false)) AS t (code, flag)")
    assert frame.code.isna().tolist() == [False, False, True]
    assert frame[frame.flag].code.tolist() == ["NA"]


def test_an_error_after_the_first_rows_is_raised_and_the_connection_lives(api):
    with pytest.raises(psycopg.errors.DivisionByZero):
        api.query("SELECT 1 / (50000 - n) FROM generate_series(1, 60000) AS n")
    assert len(api.query("SELECT * FROM generate_series(1, 60000)")) == 60000


def test_call_takes_python_values(api):
    panel = api.call(
        "panel",
        "ged",
        unit="country",
        period="year",
        from_date=date(2019, 1, 1),
        to_date=pd.Timestamp("2020-01-01"),
        zero_fill=True,
        codes=np.array([520]),
        max_precision=None,
    )
    assert panel.deaths.fillna(-1).tolist() == [-1, 6]
    assert api.call(
        "link_events", "ged", "scad", types={"state-based conflict": ["organised demonstration"]}
    ).empty


def test_an_uploaded_frame_joins_to_events_for_a_reader_too(url):
    survey = geopandas.GeoDataFrame(
        {
            "cluster id": ["a", "b"],
            "day": pd.to_datetime(["2020-12-31", None]),
            "gw": 520,
            "kind": pd.Categorical("xy"[n] for n in (0, 1)),
        },
        geometry=geopandas.points_from_xy([45.2, 45.7], [5.2, 5.2], crs=4326),
    ).to_crs(3857)
    with conflictgis.connect(read_only_url(url)) as api:
        api.upload(survey.head(1), "survey")
        api.upload(survey, "survey")
        frame = api.query(
            """SELECT "cluster id", kind, deaths
               FROM survey, conflict.count_events_near('ged', geometry, day, 10, gw_code => gw) ORDER BY 1"""
        )
    assert frame.fillna(-1).values.tolist() == [["a", "x", 5], ["b", "y", -1]]


def test_the_models_match_the_database_and_link_up(api):
    for name in models.__all__:
        table = inspect(getattr(models, name)).local_table
        columns = "SELECT attname FROM pg_attribute WHERE attrelid = %s::regclass AND attnum > 0"
        assert {row[0] for row in rows_of(api.connection, columns, table.fullname)} >= set(
            table.columns.keys()
        )
    with api.session() as session:
        event = session.scalars(select(models.Event).where(models.Event.source == "scad")).one()
        assert [location.deaths_share for location in event.locations] == [4, 4]
        assert session.get(models.EventLocation, 1).event.dyad.name == "Side A - Side B1"
        assert session.scalar(select(func.max(models.EventLocation.geom.ST_X()))) == 45.7
    assert "UCDP GED version 21.1" in api.citations()[0]

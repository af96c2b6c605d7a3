"""What 0.1.0 inferred of its files is put right by the upgrade, and equals what loading them now gives."""

import json

import pytest
from shapely import box
from typer.testing import CliRunner

from conflictgis.cli import build_app
from conflictgis.db.connection import connect, connect_bare
from tests.db.upgrading.released import Release
from tests.samples import acled_row, ged_row, rows_of, write_csv

STATE = [
    "SELECT source, event_id, date_start, gw_code, region, deaths, release_id FROM conflict.event",
    "SELECT * FROM conflict.coverage",
    "SELECT release_id, n_events, n_rejected, declared FROM conflict.release",
    # A user's own files keep the ranks that they had, where a new load ranks by its time.
    "SELECT release_id, as_of, revised_at FROM conflict.release WHERE source IN ('acled', 'ged', 'icews')",
    "SELECT location_id, area_id FROM conflict.location_area",
    "SELECT release_id, record_number, event_id FROM conflict.rejected_row",
    "SELECT area_id, gw_code FROM conflict.area",
    "SELECT event_id, name FROM conflict.event_actor",
    "SELECT r.release_id, e.event_id FROM conflict.release AS r, conflict.event_as_of(r.release_id) AS e",
]


def icews(id, day, **changes):
    row = {"Event ID": id, "Event Date": day, "CAMEO Code": 190, "Source Name": "Police", "City": "Baidoa"}
    return row | {"Province": "Bay", "Country": "Somalia", "Latitude": 3.1, "Longitude": 43.6, **changes}


def write_files(folder):
    stamp = {"timestamp": 1_620_000_000}
    tables = {
        "year": [ged_row(1, date_start="2019-02-01"), ged_row(2, date_start="2019-11-01")],
        "half": [ged_row(n, date_start=f"2019-{1 + n % 6:02}-{1 + n % 25:02}") for n in range(10, 60)],
        "acled": [
            acled_row("S1", event_date="2010-03-01", **stamp),
            acled_row("S2", event_date="2021-04-30", **stamp),
            acled_row("P1", event_date="2016-03-01", iso=275, country="Palestine", region="Levant", **stamp),
        ],
        "corrected": [acled_row("S1", event_date="2010-03-01", fatalities=8, timestamp=1_690_000_000)],
        "icews1": [
            icews(1, "2013-05-01"),
            icews(2, "2013-06-01"),
            icews(2, "2013-07-01"),
            icews(1, "2013-05-01"),
        ],
        "icews2": [icews(1, "2014-05-01"), icews(3, "2014-06-01"), icews(4, "2014-06-01", Latitude="")],
        "log": [{"id": n, "date": f"2021-01-{n}", "lon": 44, "lat": 3} for n in (11, 15, 22, 27)],
        "congo": [{"id": 1, "date": "2021-06-01", "lon": 25, "lat": -2, "country": "Congo (Kinshasa)"}],
    }
    for name, rows in tables.items():
        write_csv(folder / f"{name}.csv", rows)
    feature = {
        "type": "Feature",
        "properties": {"ID_0": "SOM"},
        "geometry": box(43, 2, 46, 6).__geo_interface__,
    }
    (folder / "gadm.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": [feature]}))


COMMANDS = [
    "load areas gadm.geojson --layer admin1 --level 1",
    "load ged year.csv --version 20.1",
    "load ged half.csv --version 21.1 --replace",
    "load acled acled.csv corrected.csv",
    "load icews icews1.csv icews2.csv",
    "load events log.csv --source log",
    "load events congo.csv --source congo --covers-from 2000 --covers-to 2021",
]


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    release = Release("0.1.0", tmp_path_factory.mktemp("released"))
    write_files(release.folder)
    return release


@pytest.fixture(scope="module")
def upgraded(release, new_database):
    with new_database(has_schema=False) as url:
        release.run(url, *COMMANDS)
        with connect_bare(url) as old:
            assert rows_of(old, "SELECT count(*) FROM conflict.icews") == [(3,)]
        with connect(url) as db:
            yield db


def test_the_right_values(upgraded):
    assert rows_of(
        upgraded,
        "SELECT source, gw_code, count(*), sum(deaths) FROM conflict.event GROUP BY 1, 2 ORDER BY 1, 2",
    ) == [
        ("acled", 520, 2, 9),
        ("acled", 666, 1, 1),
        ("congo", 490, 1, None),
        ("ged", 520, 51, 51),
        ("icews", 520, 5, None),
        ("log", 520, 4, None),
    ]
    query = """SELECT file_name, gw_code, valid_from::text, valid_to::text FROM conflict.coverage
               JOIN conflict.release USING (release_id) WHERE file_name ~ 'acled|congo|half|log' ORDER BY 1, 2"""
    assert rows_of(upgraded, query) == [
        ("acled.csv", 520, "2010-01-01", "2021-05-04"),
        ("acled.csv", 666, "2016-01-01", "2021-05-04"),
        ("congo.csv", 490, "2000-01-01", "2022-01-01"),
        ("half.csv", 520, "2019-01-01", "2019-06-25"),
        ("log.csv", 520, "2021-01-01", "2021-01-28"),
    ]


def test_it_equals_a_new_database(upgraded, release, db, database_url, monkeypatch):
    monkeypatch.chdir(release.folder)
    for command in COMMANDS:
        assert CliRunner().invoke(build_app(), [*command.split(), "--db", database_url]).exit_code == 0
    for query in STATE:
        assert sorted(map(str, rows_of(upgraded, query))) == sorted(map(str, rows_of(db, query))), query

"""`conflictgis qgis`: the project in real QGIS, and its service entry."""

import os
import socket
import stat
import subprocess
import sys
from pathlib import Path

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

from conflictgis.db import embedded
from conflictgis.db.service import ensure_service
from conflictgis.errors import UsageError
from conflictgis.etl.features import FeatureOptions, load_features
from tests.qgis.sample import HERE, load_sample
from tests.samples import ged_row, load_ged, write_geojson

SETTINGS = {"host": "127.0.0.1", "port": "1", "dbname": "events", "user": "reader"}


@pytest.fixture
def project(cli, db, database_url, tmp_path):
    if not embedded.serves(database_url):
        pytest.skip("only the embedded server's reader has a known password")
    load_sample(db)
    cli("qgis", tmp_path / "my map.qgs")
    return tmp_path / "my map.qgs"


def test_the_project_opens_read_only_with_its_time_slider(project, qgis):
    opened = qgis("open_project", project)
    assert (opened["crs"], opened["time"]) == ("EPSG:4326", ["2019-01-01T00:00:00Z", "2021-01-01T00:00:00Z"])
    for name, layer in opened["layers"].items():
        assert layer["is_valid"] and layer["crs"] == "EPSG:4326" and len(layer["key"]) == 1, name
        assert not layer["is_editable"] and not layer["unknown_columns"], name
    visible = {name: layer["count"] for name, layer in opened["layers"].items() if layer["is_visible"]}
    assert visible == {"Events (ged)": 13, "Zones with their bounds": 1, "countries": 1}
    assert {"Events (scad)", "Spillover (ged)", "Zones by period", "PRIO-GRID"} < set(opened["layers"])

    days = ["2020-02-29", "2020-03-01", "2020-03-02", "2020-03-03"]
    assert [qgis("painted_pixels", "Events (ged)", HERE, days[n : n + 2]) > 0 for n in range(3)] == [0, 1, 0]
    for name in ("countries", "Zones with their bounds"):
        assert qgis("painted_pixels", name, [44, 4, 47, 7], days[:2]) > 0, "an undated layer stays"
    for year, is_drawn in ((2018, False), (2019, True), (2022, False)):
        span = [f"{year}-01-01", f"{year + 1}-01-01"]
        assert bool(qgis("painted_pixels", "Zones by period", [44, 4, 47, 7], span)) == is_drawn


def test_each_saved_selection_is_a_styled_layer(project, qgis, cli, db):
    db.execute("""CALL conflict.save_selection('late', '{"source": "ged", "from": "2020"}')""")
    db.execute("""CALL conflict.save_selection('paper', '{"source": "ged", "from": "2020"}', true)""")
    load_ged(db, [ged_row(99, date_start="2021-05-01", type_of_violence=3)], file_name="later.csv")
    cli("qgis", project)
    layers = qgis("open_project", project)["layers"]
    for name in ("late", "paper (pinned)"):
        assert (layers[name]["key"], layers[name]["type"]) == (["location_id"], "Point")
        assert not layers[name]["unknown_columns"]
    assert qgis("legend_labels", "late") == {"1": ["State-based"], "99": ["One-sided"]}
    assert qgis("legend_labels", "paper (pinned)") == {"1": ["State-based"]}
    days = ["2020-02-29", "2020-03-01", "2020-03-02"]
    assert [qgis("painted_pixels", "paper (pinned)", HERE, days[n : n + 2]) > 0 for n in range(2)] == [0, 1]


def test_points_and_lines_are_drawn(project, qgis, cli, db, tmp_path):
    for layer, shape in {"towns": "POINT(50 10)", "roads": "LINESTRING(49 9, 51 11)"}.items():
        path = write_geojson(tmp_path / f"{layer}.geojson", {"A": shape})
        load_features(db, path, FeatureOptions(layer, name="code"))
    cli("qgis", project)
    qgis("open_project", project)
    assert 0 < qgis("painted_pixels", "towns", HERE) < qgis("painted_pixels", "roads", HERE)


def test_no_password_is_in_the_project_or_the_service_file(project, service_file, home):
    secrets = embedded.cluster.Cluster.at(home).read_state().passwords
    assert not any(secret in project.read_text() + service_file.read_text() for secret in secrets.values())
    password_file = home / "server" / "reader.pgpass"
    assert stat.S_IMODE(password_file.stat().st_mode) == 0o600
    assert [role for role, secret in secrets.items() if secret in password_file.read_text()] == [
        embedded.READER
    ]


def test_it_still_opens_after_a_reload_and_is_not_written_over_once_saved(project, qgis, cli, db):
    load_ged(db, [ged_row(99, longitude=-70)], file_name="later.csv")
    assert qgis("open_project", project)["layers"]["Events (ged)"]["count"] == 14
    assert qgis("keys_in_box", "Events (ged)", [-71, 0, -69, 10]) == [99]

    cli("qgis", project)
    assert qgis("save_project")
    saved = project.read_bytes()
    assert "--force" in cli("qgis", project, fails=True).stderr
    assert project.read_bytes() == saved and b"password" not in saved
    cli("qgis", project, "--force")
    assert project.read_bytes() != saved


def test_it_still_opens_after_a_restart_on_another_port(tmp_path, qgis):
    home = tmp_path / "home"
    try:
        command = [Path(sys.executable).with_name("conflictgis"), "qgis"]
        subprocess.run(command, cwd=tmp_path, env=os.environ | {"CONFLICTGIS_HOME": str(home)}, check=True)
        port = int(conninfo_to_dict(embedded.ensure_running(home))["port"])
        embedded.stop(home)
        with socket.create_server(("127.0.0.1", port)):
            assert int(conninfo_to_dict(embedded.ensure_running(home))["port"]) != port
        layers = qgis("open_project", tmp_path / "conflictgis.qgs")["layers"]
        assert layers and all(layer["is_valid"] for layer in layers.values())
    finally:
        embedded.stop(home)


def test_the_command_takes_a_service_as_its_database(project, cli, db, service_file):
    before = service_file.read_text()
    with psycopg.connect(f"service={db.info.dbname}") as reader:
        assert reader.info.user == embedded.READER
    assert cli(
        "sql", "SELECT count(*) FROM conflict.event", "--db", f"service={db.info.dbname}"
    ).stdout.split() == [
        "count",
        "14",
    ]
    cli("qgis", project, "--db", f"service={db.info.dbname}")
    assert service_file.read_text() == before


def test_a_wrong_name_is_refused(cli, tmp_path):
    assert ".qgs" in cli("qgis", tmp_path / "map.qgz", fails=True).stderr
    assert "no folder" in cli("qgis", tmp_path / "missing" / "map.qgs", fails=True).stderr


def test_other_service_entries_are_left_alone(service_file):
    theirs = "# Mine\n[events]\n  host=127.0.0.2\npassword=100%"
    service_file.write_text(theirs)
    assert ensure_service(SETTINGS) == ensure_service(SETTINGS) == "events_2"
    assert ensure_service(SETTINGS | {"port": "2"}) == "events_3"
    with pytest.raises(UsageError, match="names another database"):
        ensure_service(SETTINGS, "events")
    assert service_file.read_text().startswith(f"{theirs}\n[events_2]\nhost=127.0.0.1\n")

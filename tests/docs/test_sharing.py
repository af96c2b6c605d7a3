"""The feature and tile server of the page on sharing, and the Compose service's entry point."""

import os
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

import httpx
import pyogrio
import pytest
from psycopg.conninfo import conninfo_to_dict

from conflictgis.db import roles
from tests.docs.pages import PAGES
from tests.samples import ged_row, load_ged, load_layer

DOCKER = Path(__file__).parents[2] / "docker"


def test_tipg_serves_features_and_tiles_as_the_reader(db, database_url, tmp_path):
    pytest.importorskip("tipg")
    load_ged(
        db, [ged_row(1, best=4), ged_row(2, best=9, date_start="2021-03-01"), ged_row(3, country_id=530)]
    )
    load_layer(db, "admin1", {"a": "POLYGON((45 5, 46 5, 46 6, 45 6, 45 5))"}, level=1)
    reader = {key: quote(value) for key, value in conninfo_to_dict(roles.read_only_url(database_url)).items()}
    url = "postgresql://{user}:{password}@{host}:{port}/{dbname}".format(**reader)
    examples = [
        line for line in PAGES["sharing.md"].read_text().split("`") if line.startswith("/collections/")
    ]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, "-m", "uvicorn", "tipg.main:app", f"--env-file={DOCKER / 'tipg.env'}"]
        server = subprocess.Popen(
            [*command, f"--fd={listener.fileno()}"],
            env=os.environ | {"DATABASE_URL": url},
            cwd=tmp_path,
            pass_fds=[listener.fileno()],
        )
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
    try:
        with httpx.Client(base_url=address, timeout=120, trust_env=False) as web:
            served = {collection["id"] for collection in web.get("/collections").json()["collections"]}
            assert served == {
                f"conflict.{name}" for name in ("event_location", "zone", "zone_period", "area")
            }
            features, table, tile = (
                web.get(path.format(z=0, x=0, y=0)).raise_for_status() for path in examples
            )
    finally:
        server.terminate()
        server.wait()
    assert [(f["id"], f["properties"]["deaths_share"]) for f in features.json()["features"]] == [(2, 9)]
    assert len(table.text.splitlines()) == 3
    (tmp_path / "tile.pbf").write_bytes(tile.content)
    assert sorted(pyogrio.read_dataframe(tmp_path / "tile.pbf")["event_id"]) == [1, 2, 3]


def test_the_service_runs_any_command_that_it_is_given(database_url):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"CONFLICTGIS_DB": database_url, "PATH": path}
    command = [DOCKER / "conflictgis-service", "sql", "SELECT 6 * 7 AS answer"]
    assert subprocess.check_output(command, env=environment, text=True, timeout=120).split() == [
        "answer",
        "42",
    ]

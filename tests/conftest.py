"""Every test database is a copy of a template on a real server, which lives as long as the test run."""

import os
import subprocess
import sys
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest
from hypothesis import HealthCheck, settings
from psycopg.conninfo import make_conninfo

from conflictgis.db import embedded
from conflictgis.db.connection import connect

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=25, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    path = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CONFLICTGIS_HOME", str(path))
        patch.delenv("CONFLICTGIS_DB", raising=False)
        yield path
    embedded.stop(path)


@pytest.fixture(scope="session")
def new_database(home):
    """A context manager that gives the URL of a fresh database, for fixtures of a wider scope."""
    template = embedded.ensure_running(home, "template")
    connect(template).close()
    admin = psycopg.connect(embedded.admin_url(home), autocommit=True)

    @contextmanager
    def create():
        name = f"test_{uuid.uuid4().hex}"
        admin.execute(f"CREATE DATABASE {name} TEMPLATE template OWNER {embedded.OWNER} STRATEGY file_copy")
        yield make_conninfo(template, dbname=name)
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")

    with admin:
        yield create


@pytest.fixture
def database_url(new_database):
    with new_database() as url:
        yield url


@pytest.fixture
def db(database_url):
    with connect(database_url) as connection:
        yield connection


@pytest.fixture
def cli(database_url):
    """Runs the installed command on this test's database. It must succeed unless `fails` is set."""

    def run(*arguments, fails=False):
        result = subprocess.run(
            [Path(sys.executable).with_name("conflictgis"), *map(str, arguments)],
            env={**os.environ, "CONFLICTGIS_DB": database_url},
            capture_output=True,
            text=True,
        )
        assert (result.returncode != 0) == fails, result.stderr
        assert "Traceback" not in result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def real_data():
    if "CONFLICTGIS_TEST_DATA" not in os.environ:
        pytest.skip("CONFLICTGIS_TEST_DATA does not name a folder of real data")
    return Path(os.environ["CONFLICTGIS_TEST_DATA"])

"""Every test database is a copy of a template on a real server, which lives as long as the test run.

CONFLICTGIS_TEST_DB names a database on another server to use instead: see `postgis_url`.
"""

import os
import subprocess
import sys
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest
from hypothesis import HealthCheck, settings
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from conflictgis.db import embedded
from conflictgis.db.connection import connect

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=25, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    path = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CONFLICTGIS_HOME", str(path))
        for name in (
            "CONFLICTGIS_DB",
            "CONFLICTGIS_CONFIG",
            "UCDP_API_TOKEN",
            "ACLED_USERNAME",
            "ACLED_PASSWORD",
        ):
            patch.delenv(name, raising=False)
        yield path
    embedded.stop(path)


@pytest.fixture(scope="session")
def postgis_url(home):
    """A database with PostGIS and nothing else, whose owner may create databases and is no superuser."""
    if outside := os.environ.get("CONFLICTGIS_TEST_DB"):
        return outside
    with psycopg.connect(embedded.admin_url(home), autocommit=True) as admin:
        admin.execute("ALTER SYSTEM SET fsync = off")
        admin.execute("SELECT pg_reload_conf()")
    return embedded.ensure_running(home, "postgis_only")


@pytest.fixture(scope="session")
def new_database(postgis_url):
    """A context manager that gives the URL of a fresh database, for fixtures of a wider scope."""
    owner = psycopg.connect(postgis_url, dbname="postgres", autocommit=True)

    @contextmanager
    def copy_of(url):
        name, source = f"test_{uuid.uuid4().hex}", conninfo_to_dict(url)["dbname"]
        owner.execute(f"CREATE DATABASE {name} TEMPLATE {source} STRATEGY file_copy")
        yield make_conninfo(url, dbname=name)
        with dropper() as connection:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")

    def dropper():
        # Only a superuser may end the sessions of autovacuum and of other roles.
        url = embedded.admin_url() if embedded.serves(postgis_url) else postgis_url
        return psycopg.connect(url, dbname="postgres", autocommit=True)

    with owner, copy_of(postgis_url) as template:
        connect(template).close()
        yield lambda has_schema=True, like=None: copy_of(like or (template if has_schema else postgis_url))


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

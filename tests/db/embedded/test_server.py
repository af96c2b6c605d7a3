import os
import signal
import socket
import stat
import subprocess
import sys
import threading
import time
from urllib.parse import urlsplit

import psycopg
import pytest

from conflictgis.db import embedded
from conflictgis.db.embedded import binaries, disk_guard, locks
from conflictgis.db.embedded.cluster import Cluster
from conflictgis.errors import UsageError


@pytest.fixture(scope="module")
def own_home(tmp_path_factory):
    """A home inside a closed folder, first started by three processes at once."""
    closed = tmp_path_factory.mktemp("closed")
    closed.chmod(0o700)
    own_home = closed / "it's my home"
    program = "from conflictgis.db import embedded; print(embedded.ensure_running())"
    environment = os.environ | {
        "CONFLICTGIS_HOME": str(own_home),
        "PGSSLMODE": "require",
        "PGDATA": "/nowhere",
    }
    starters = [
        subprocess.Popen([sys.executable, "-c", program], env=environment, stdout=subprocess.PIPE, text=True)
        for _ in range(3)
    ]
    urls = {starter.communicate()[0].strip() for starter in starters}
    assert urls == {embedded.ensure_running(own_home)}
    yield own_home
    embedded.stop(own_home)


def ask(url, query):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(query)
        return cursor.fetchone() if cursor.description else None


def test_owner_has_postgis_and_is_no_superuser(own_home):
    query = """
        SELECT current_setting('is_superuser'), current_setting('server_encoding'), current_setting('fsync'),
               lower('É'), round(ST_X(ST_Transform(ST_Point(1, 0, 4326), 3857)))
    """
    assert ask(embedded.ensure_running(own_home), query) == ("off", "UTF8", "on", "é", 111319)


def test_server_is_closed_to_others(own_home):
    admin = embedded.admin_url(own_home)
    assert ask(admin, "SHOW listen_addresses") == ("127.0.0.1",)
    assert ask(admin, "SELECT array_agg(DISTINCT auth_method) FROM pg_hba_file_rules") == (["scram-sha-256"],)
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(admin, password="wrong")
    assert stat.S_IMODE((own_home / "server/credentials.json").stat().st_mode) == 0o600
    assert stat.S_IMODE(own_home.parent.stat().st_mode) == 0o700
    assert urlsplit(admin).password not in (own_home / "server/server.log").read_text()


def test_restart_after_kill_keeps_data_and_url(own_home):
    url = embedded.ensure_running(own_home)
    ask(url, "CREATE TABLE kept AS SELECT 7 AS n")
    pid_file = own_home / "server/data/postmaster.pid"
    pid, rest = pid_file.read_text().split("\n", 1)
    os.kill(int(pid), signal.SIGKILL)
    while embedded.is_running(own_home):
        pass
    pid_file.write_text(f"{os.getpid()}\n{rest}")  # As after a reboot: the number is another process's.
    assert embedded.ensure_running(own_home) == url
    assert ask(url, "SELECT n FROM kept") == (7,)


def test_moves_when_its_port_is_taken(own_home):
    port = urlsplit(embedded.ensure_running(own_home)).port
    embedded.stop(own_home)
    assert not embedded.is_running(own_home)
    with socket.create_server(("127.0.0.1", port)):
        url = embedded.ensure_running(own_home)
    assert urlsplit(url).port != port
    assert ask(url, "SELECT 1") == (1,)


def test_dropped_database_is_made_again(own_home):
    ask(embedded.ensure_running(own_home, "odd/name"), "CREATE TABLE gone ()")
    ask(embedded.admin_url(own_home), 'DROP DATABASE "odd/name" WITH (FORCE)')
    url = embedded.ensure_running(own_home, "odd/name")
    assert ask(url, "SELECT to_regclass('gone'), ST_X(ST_Point(2, 3))") == (None, 2)


def test_failed_start_names_its_cause(own_home):
    embedded.stop(own_home)
    settings = own_home / "server/data/postgresql.auto.conf"
    before = settings.read_text()
    settings.write_text("work_mem = 'plenty'\n")
    with pytest.raises(UsageError, match=r"could not start.*contains errors.*server\.log"):
        embedded.ensure_running(own_home)
    settings.write_text(before)


def test_stopping_a_server_that_never_ran_creates_nothing(tmp_path):
    embedded.stop(tmp_path / "home")
    assert not (tmp_path / "home").exists()


def test_a_copied_home_never_answers_to_the_originals_url_and_a_moved_one_does(own_home, tmp_path):
    url = embedded.ensure_running(own_home)
    embedded.stop(own_home)
    copy = tmp_path / "copy"
    subprocess.run(["cp", "-a", own_home, copy], check=True)
    try:
        copys_url = embedded.ensure_running(copy)
        assert ask(copys_url, "SELECT 1") == (1,)
        assert not embedded.serves(url, copy) and urlsplit(copys_url).port != urlsplit(url).port
        embedded.stop(copy)
        copy = copy.rename(tmp_path / "moved")
        assert embedded.ensure_running(copy) == copys_url
    finally:
        embedded.stop(copy)
    assert embedded.ensure_running(own_home) == url


def test_the_readers_password_comes_back(own_home):
    url = embedded.ensure_running(own_home, role=embedded.READER)
    ask(url, "ALTER ROLE CURRENT_USER PASSWORD 'mine'")
    embedded.mend_reader(own_home)
    assert ask(url, "SHOW temp_file_limit") == ("2GB",)


def test_a_reader_is_stopped_while_the_disk_runs_short_and_the_owner_is_not(own_home):
    owner_url, reader_url = (
        embedded.ensure_running(own_home, role=r) for r in (embedded.OWNER, embedded.READER)
    )
    guard = threading.Thread(target=disk_guard.guard, args=[Cluster.at(own_home), 2**62])
    guard.start()
    slow_filling = """CREATE TEMP TABLE filling AS
                      SELECT ARRAY(SELECT random() + n FROM generate_series(1, 5000)), pg_sleep(0.01)::text
                      FROM generate_series(1, {}) AS n"""
    try:
        ask(owner_url, slow_filling.format(100))
        with pytest.raises(psycopg.errors.AdminShutdown):
            ask(reader_url, slow_filling.format(3000))
    finally:
        embedded.stop(own_home)
        guard.join()


def test_the_guard_starts_and_ends_with_the_server(own_home):
    embedded.ensure_running(own_home)
    embedded.guard_disk(own_home)
    for step, is_guarded in (
        (embedded.ensure_running, True),
        (embedded.stop, False),
        (embedded.ensure_running, True),
    ):
        step(own_home)
        deadline = time.monotonic() + 30
        while locks.is_held(Cluster.at(own_home).guard_lock) != is_guarded:
            assert time.monotonic() < deadline
            time.sleep(0.05)


def test_arm_is_told_its_routes(tmp_path, monkeypatch):
    monkeypatch.setenv("CONFLICTGIS_CACHE", str(tmp_path))
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr("platform.machine", lambda: "aarch64")
    with pytest.raises(UsageError, match=r"no PostGIS for Linux on aarch64.*Docker Compose"):
        binaries.ensure_installed()

"""Real kill -9 and a real full disk, on a server of this module's own."""

import os
import signal
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psycopg
import pytest

from conflictgis.db import embedded, status
from conflictgis.db.connection import connect
from conflictgis.refresh import refresh
from tests.samples import ged_row, load_ged, load_layer, load_scad, rows_of, scad_row, write_csv
from tests.snapshots import snapshot

GATE = 42
SQUARE = "POLYGON((45 5, 46 5, 46 6, 45 6, 45 5))"
# Holds a job after the given statement for as long as the test keeps the gate shut.
STOP = """CREATE TRIGGER stop AFTER {} EXECUTE FUNCTION public.wait_at_gate()"""
BEFORE_COMMIT = "UPDATE ON conflict.run FOR EACH ROW WHEN (NEW.outcome = 'succeeded')"


@pytest.fixture(scope="module")
def own_home(tmp_path_factory):
    """On a small file system of its own, where this user may mount one."""
    path = tmp_path_factory.mktemp("disk")
    mount = ["mount", "-t", "tmpfs", "-o", "size=600m", "tmpfs", path]
    is_mounted = subprocess.run(mount, capture_output=True).returncode == 0
    try:
        with connect(embedded.ensure_running(path)) as db:
            load_ged(db, events(0, 30))
            load_layer(db, "admin1", {"a": SQUARE}, level=1)
            refresh(db)
            db.execute(f"""CREATE FUNCTION public.wait_at_gate() RETURNS trigger LANGUAGE plpgsql
                           AS 'BEGIN PERFORM pg_advisory_xact_lock({GATE}); RETURN NULL; END'""")
        yield path
    finally:
        embedded.stop(path)
        if is_mounted:
            subprocess.run(["umount", "--lazy", path], check=True)


def events(first, count):
    return [
        ged_row(
            n, longitude=45 + n % 17 / 20, latitude=5 + n % 13 / 20, date_start=f"2020-06-{n % 28 + 1:02}"
        )
        for n in range(first, first + count)
    ]


def open_db(home):
    return closing(connect(embedded.ensure_running(home)))


def state(home):
    with open_db(home) as db:
        db.execute("SET lock_timeout = '1s'")
        return snapshot(db)


def new_events(home, folder, count):
    """Writes events that the database lacks. Gives the config that loads them, and the total afterwards."""
    known = state(home)["event"][0]
    write_csv(folder / "new.csv", events(known, count))
    (folder / "sources.toml").write_text('[[source]]\nkind = "ged"\nfile = "new.csv"')
    return folder / "sources.toml", known + count


def start(home, *arguments):
    return subprocess.Popen(
        [Path(sys.executable).with_name("conflictgis"), *arguments],
        env=os.environ | {"CONFLICTGIS_HOME": str(home)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def assert_next_run_succeeds(home, config, total):
    process = start(home, "run", config)
    errors = process.communicate()[1]
    assert process.returncode == 0, errors
    with open_db(home) as db:
        assert rows_of(db, "SELECT count(*), count(is_window_complete) FROM conflict.spillover") == [
            (total, total)
        ]
        assert rows_of(db, "SELECT 1 FROM conflict.run WHERE outcome = 'running'") == []
        assert status.stale(db) == []


@contextmanager
def held_at(home, statement, *arguments):
    """Gives the command's process and its backend's pid, once it has reached the statement."""
    with open_db(home) as gate:
        gate.execute(STOP.format(statement))
        gate.execute("SELECT pg_advisory_lock(%s)", [GATE])
        process = start(home, *arguments)
        waiting = "SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND objid = %s AND NOT granted"
        while not (backends := rows_of(gate, waiting, GATE)):
            assert process.poll() is None, process.communicate()
            time.sleep(0.05)
        yield process, backends[0][0]
    with open_db(home) as db:
        db.execute(f"DROP TRIGGER stop ON {statement.split()[2]}")


@pytest.mark.parametrize(
    ("victim", "statement"),
    [
        ("client", "INSERT ON conflict_store.ged_record"),
        ("client", BEFORE_COMMIT),
        ("backend", "INSERT ON conflict.release"),
        ("server", BEFORE_COMMIT),
        ("client", f"{BEFORE_COMMIT[:-1]} AND NEW.job = 'refresh')"),
        ("server", "INSERT ON conflict_store.spillover_flag"),
    ],
    ids=[
        "client copying",
        "client committing",
        "backend",
        "server committing",
        "client refreshing",
        "server refreshing",
    ],
)
def test_kill_loses_nothing_and_readers_see_no_half_job(own_home, tmp_path, victim, statement):
    config, total = new_events(own_home, tmp_path, 40)
    if "refresh" in statement or "spillover" in statement:
        start(own_home, "load", "ged", tmp_path / "new.csv").communicate()
    before = state(own_home)
    with held_at(own_home, statement, "run", config) as (process, backend):
        assert state(own_home) == before
        postmaster = int((own_home / "server/data/postmaster.pid").read_text().split()[0])
        os.kill({"client": process.pid, "backend": backend, "server": postmaster}[victim], signal.SIGKILL)
        if victim == "server":
            with suppress(ProcessLookupError):
                os.kill(backend, signal.SIGKILL)
        assert "Traceback" not in process.communicate()[1]
        assert process.returncode != 0
    assert state(own_home) == before
    assert_next_run_succeeds(own_home, config, total)
    with open_db(own_home) as db:
        assert rows_of(db, "SELECT 1 FROM conflict.run WHERE outcome = 'interrupted'")


def test_overlapping_runs_wait_and_say_so(own_home, tmp_path):
    config, total = new_events(own_home, tmp_path, 40)
    with held_at(own_home, BEFORE_COMMIT, "run", config) as (first, _):
        second = start(own_home, "run", config)
        assert second.stderr.readline().startswith("Waiting for another")
    first.communicate()
    assert (second.communicate()[0], first.returncode, second.returncode) == ("Nothing new.\n", 0, 0)
    assert state(own_home)["event"][0] == total


def test_long_reader_does_not_hold_up_a_job(db):
    """So no job takes a lock that would queue later readers behind it."""
    load_ged(db, events(0, 30))
    load_layer(db, "admin1", {"a": SQUARE}, level=1)
    refresh(db)
    with psycopg.connect(db.info.dsn, password=db.info.password) as reader:
        snapshot(reader)
        reader.execute("SELECT FROM conflict.run, conflict.priogrid LIMIT 1")
        db.execute("SET lock_timeout = '2s'")
        load_ged(db, events(20, 30), is_complete=True)
        load_scad(db, [scad_row(4750001)])
        load_layer(db, "admin1", {"b": SQUARE}, level=1)
        refresh(db, rebuild=True)
        assert rows_of(reader, "SELECT count(is_window_complete) FROM conflict.spillover") == [(31,)]


@pytest.mark.parametrize("full", ["tables", "write-ahead log"])
def test_full_disk_loses_nothing(own_home, tmp_path, full):
    if not own_home.is_mount():
        pytest.skip("needs the right to mount a tmpfs")
    config, total = new_events(own_home, tmp_path, 3000)
    before = state(own_home)
    with (own_home / "ballast").open("wb", buffering=0) as ballast, suppress(OSError):
        while ballast.write(bytes(2**20)):
            pass
    os.truncate(own_home / "ballast", (own_home / "ballast").stat().st_size - 300_000)
    if full == "write-ahead log":
        with (
            psycopg.connect(embedded.admin_url(own_home), autocommit=True) as admin,
            pytest.raises(psycopg.Error),
        ):
            for _ in range(40):
                admin.execute("SELECT pg_logical_emit_message(true, '', ''), pg_switch_wal()")
    process = start(own_home, "run", config)
    errors = process.communicate()[1]
    (own_home / "ballast").unlink()
    assert process.returncode == 1 and "No space left" in errors and "Traceback" not in errors, errors
    assert state(own_home) == before
    assert_next_run_succeeds(own_home, config, total)

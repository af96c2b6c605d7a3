"""No job waits in silence or for ever, and none dies of a server's timeouts."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from psycopg.conninfo import make_conninfo

from conflictgis.db import backup, jobs, roles, schema
from conflictgis.db.connection import connect, connect_bare
from conflictgis.errors import UsageError
from conflictgis.refresh import refresh
from tests.samples import ged_row, load_ged, rows_of


@pytest.mark.parametrize(
    "hold", [f"SELECT pg_advisory_xact_lock({jobs.WRITER_LOCK})", "LOCK conflict.release"]
)
def test_a_load_names_its_blocker_and_gives_up(db, database_url, hold, monkeypatch, capsys):
    monkeypatch.setenv("CONFLICTGIS_WAIT", "3")
    with connect(make_conninfo(database_url, application_name="forgotten")) as other, other.transaction():
        other.execute(hold)
        name = rf"process {other.info.backend_pid} \(conflictgis, forgotten, idle in transaction\)"
        with pytest.raises(UsageError, match=f"Gave up after 3 s.*{name}"):
            load_ged(db, [ged_row(1)])
    assert "forgotten" in capsys.readouterr().err
    assert rows_of(db, "SHOW lock_timeout") == [("0",)]
    load_ged(db, [ged_row(1)])


def test_readers_go_on_while_an_upgrade_waits(db, database_url, capsys):
    reader_url = roles.read_only_url(database_url)
    with connect(reader_url) as idle, connect(reader_url) as reader, ThreadPoolExecutor() as pool:
        with idle.transaction():
            idle.execute("SELECT count(*) FROM conflict.event")
            upgrade, said = pool.submit(schema.upgrade, db, reapply=True), ""
            while f"process {idle.info.backend_pid} (conflictgis_reader" not in said:
                assert not upgrade.done()
                time.sleep(0.05)
                said += capsys.readouterr().err
            reader.execute("SET lock_timeout = 1")
            for session in (reader, idle):
                session.execute("SELECT count(*) FROM conflict.event, conflict.area, conflict.zone")
            assert not upgrade.done()
        upgrade.result()


def test_an_upgrade_gives_up(db, database_url, monkeypatch):
    monkeypatch.setenv("CONFLICTGIS_WAIT", "1")
    with connect(database_url) as idle, idle.transaction():
        idle.execute("SELECT count(*) FROM conflict.area")
        with pytest.raises(UsageError, match=rf"pg_terminate_backend\({idle.info.backend_pid}\)"):
            schema.upgrade(db, reapply=True)


def test_jobs_finish_under_short_timeouts_and_odd_settings(new_database, tmp_path):
    settings = {
        "statement_timeout": "300ms",
        "idle_in_transaction_session_timeout": "300ms",
        "idle_session_timeout": "300ms",
        "DateStyle": "SQL, DMY",
        "IntervalStyle": "sql_standard",
        "extra_float_digits": "-5",
        "standard_conforming_strings": "off",
        "quote_all_identifiers": "on",
        "default_transaction_isolation": "serializable",
        "TimeZone": "Pacific/Kiritimati",
        "search_path": "nowhere",
    }
    with new_database(has_schema=False) as url, new_database(has_schema=False) as other_url:
        for each in (url, other_url):
            with connect_bare(each) as db:
                extra = {"transaction_timeout": "300ms"} if db.info.server_version >= 170000 else {}
                for name, value in (settings | extra).items():
                    db.execute(f"ALTER DATABASE {db.info.dbname} SET {name} = '{value}'")
        with connect(url) as db, connect_bare(other_url) as restored:
            load_ged(
                db, [ged_row(n, longitude=45.123456789012 + n / 20, side_a="A\\B") for n in range(1, 13)]
            )
            with jobs.job(db, "slow"):
                db.execute("SELECT pg_sleep(0.4)")
                time.sleep(0.4)
            refresh(db)
            backup.backup(db, tmp_path / "dump", check=False)
            backup.restore(restored, tmp_path / "dump")
            query = (
                "SELECT date_start::text, longitude, actor_1 FROM conflict.event_location WHERE event_id = 1"
            )
            assert rows_of(restored, query) == [("2020-06-15", 45.123456789012 + 1 / 20, "A\\B")]
            assert rows_of(restored, "SELECT count(*) FROM conflict.zone") == [(1,)]

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from conflictgis.db import backup, roles, schema
from conflictgis.db.connection import connect, connect_bare
from conflictgis.errors import UsageError
from conflictgis.refresh import refresh
from tests.samples import ged_row, load_ged, load_layer, load_scad, rows_of, scad_row
from tests.snapshots import snapshot


@pytest.fixture(scope="module")
def saved(new_database, tmp_path_factory):
    path = tmp_path_factory.mktemp("backups") / "it's mine.dump"
    with new_database() as url, connect(url) as db, pytest.MonkeyPatch.context() as patch:
        load_ged(db, [ged_row(n, longitude=45 + n / 20, side_a="Côte\\.\nSET x") for n in range(1, 13)])
        load_scad(db, [scad_row(4750001)])
        load_layer(db, "admin1", {"a": "POLYGON((45 5, 46 5, 46 6, 45 6, 45 5))"}, level=1)
        refresh(db)
        db.execute("""CREATE TABLE public.notes AS SELECT 1 AS event_id, 'mine' AS note;
                      CREATE VIEW public.noted AS
                      SELECT note, deaths FROM notes JOIN conflict.event USING (event_id)""")
        commands, run = [], subprocess.run
        patch.setattr(
            subprocess, "run", lambda command, **more: commands.append(command) or run(command, **more)
        )
        backup.backup(db, path, check=False)
        assert commands and db.info.password not in str(commands)
        return path, snapshot(db)


def test_round_trip_into_a_database_that_a_command_has_already_opened(saved, database_url, db):
    path, before = saved
    with connect_bare(database_url) as connection:
        backup.restore(connection, path)
    assert snapshot(db) == before
    assert rows_of(db, "SELECT * FROM noted") == [("mine", 1)]
    assert path.stat().st_mode & 0o077 == 0
    load_ged(db, [ged_row(99, date_start="2020-06-16")])
    refresh(db)
    with connect(roles.read_only_url(database_url)) as reader:
        assert rows_of(reader, "SELECT is_spillover FROM conflict.spillover WHERE location_id = 99") == [
            (True,)
        ]


@pytest.mark.parametrize("length", [lambda n: n // 4, lambda n: n - 30], ids=["in the rows", "at the end"])
def test_cut_off_backup_restores_nothing(saved, new_database, tmp_path, length):
    whole = saved[0].read_bytes()
    (tmp_path / "cut").write_bytes(whole[: length(len(whole))])
    with new_database(has_schema=False) as url, connect_bare(url) as connection:
        with pytest.raises(UsageError, match=r"cut off.*nothing was restored"):
            backup.restore(connection, tmp_path / "cut")
        assert schema.stored_stamp(connection) is None


@pytest.mark.parametrize(
    "use",
    [
        lambda db: load_ged(db, [ged_row(1)]),
        lambda db: db.execute("CREATE VIEW public.mine AS SELECT * FROM conflict.event"),
        lambda db: db.execute("CREATE TABLE conflict.mine AS SELECT 1"),
    ],
    ids=["events", "a view on ours", "a table among ours"],
)
def test_restore_never_overwrites(saved, db, use):
    use(db)
    objects = "SELECT oid FROM pg_class WHERE relpersistence = 'p' ORDER BY 1"
    before = rows_of(db, objects)
    with pytest.raises(UsageError, match="already in use"):
        backup.restore(db, saved[0])
    assert rows_of(db, objects) == before


def test_other_files_are_neither_overwritten_nor_restored(db, tmp_path):
    thesis = tmp_path / "thesis.txt"
    thesis.write_text("my thesis")
    for action in (backup.backup, backup.restore):
        with pytest.raises(UsageError, match="not a backup"):
            action(db, thesis)
    assert thesis.read_text() == "my thesis"


def test_a_backup_replaces_only_one_of_the_same_database(saved, db, tmp_path):
    path = Path(shutil.copy(saved[0], tmp_path))
    with pytest.raises(UsageError, match="another database"):
        backup.backup(db, path, check=False)
    assert path.read_bytes() == saved[0].read_bytes()
    path.unlink()
    backup.backup(db, path, check=False)
    backup.backup(db, path, check=False)
    assert list(tmp_path.iterdir()) == [path]


def test_sigterm_leaves_nothing(db, database_url, tmp_path):
    db.execute("CREATE TABLE held ()")
    with db.transaction():
        db.execute("LOCK held")
        command = [Path(sys.executable).with_name("conflictgis"), "db", "backup", tmp_path / "dump"]
        environment = os.environ | {"CONFLICTGIS_DB": database_url}
        with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
            assert any(
                f"Waiting for a lock of process {db.info.backend_pid}" in line for line in process.stderr
            )
            assert len(list(tmp_path.iterdir())) == 1
            process.terminate()
    assert (process.returncode, list(tmp_path.iterdir())) == (143, [])

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from conflictgis.db import embedded, roles, schema
from conflictgis.db.connection import connect, connect_bare
from conflictgis.errors import UsageError
from conflictgis.refresh import refresh
from tests.samples import ged_row, load_ged, load_layer, load_scad, rows_of, scad_row

SQUARE = {"a": "POLYGON((45 5, 46 5, 46 6, 45 6, 45 5))"}
RELATIONS = """
    SELECT oid::regclass::text, relkind FROM pg_class
    WHERE relnamespace::regnamespace::text IN ('conflict', 'conflict_store') AND relkind IN ('r', 'p', 'v')
"""


def test_reader_reads_everything_and_writes_nothing(db, database_url):
    load_ged(db, [ged_row(1)])
    db.execute("CREATE TABLE conflict.added_later (n integer)")
    with connect(roles.read_only_url(database_url)) as reader:
        assert rows_of(reader, "SELECT location_id FROM conflict.find_spillover('ged')") == [(1,)]
        relations = rows_of(reader, RELATIONS)
        assert len(relations) > 20
        writes = [
            "CREATE TABLE conflict.mine ()",
            "CREATE TABLE public.mine ()",
            "CREATE SCHEMA mine",
            "CALL conflict_store.resolve('ged')",
            "SELECT nextval(pg_get_serial_sequence('conflict.run', 'run_id'))",
        ]
        for name, kind in relations:
            reader.execute(f"SELECT * FROM {name} LIMIT 1")
            if kind != "v":
                writes += [f"DELETE FROM {name}", f"TRUNCATE {name}", f"INSERT INTO {name} DEFAULT VALUES"]
        for statement in writes:
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                reader.execute(statement)
        with pytest.raises(UsageError, match="conflictgis_reader can only read"):
            refresh(reader)
    assert rows_of(db, "SELECT count(*) FROM conflict.event") == [(1,)]


def test_loader_loads_and_refreshes_but_cannot_alter(db, database_url):
    with connect(roles.role_url("loader", database_url)) as loader:
        load_ged(
            loader, [ged_row(n, longitude=45 + n / 20, date_start=f"2020-06-{n:02}") for n in range(1, 13)]
        )
        load_ged(loader, [ged_row(13)])
        load_scad(loader, [scad_row(4750001)])
        load_layer(loader, "admin1", SQUARE, level=1)
        refresh(loader)
        for statement in (
            "DROP VIEW conflict.event",
            "CREATE TABLE conflict_store.mine ()",
            "TRUNCATE conflict.run",
            "DELETE FROM conflict_store.alembic_version",
        ):
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                loader.execute(statement)
        with pytest.raises(UsageError, match="Only the role conflictgis may upgrade"):
            schema.upgrade(loader, reapply=True)
    counts = "SELECT count(*), sum(is_spillover::int), (SELECT count(*) FROM conflict.location_area)"
    assert rows_of(db, f"{counts} FROM conflict.spillover") == [(14, 12, 13)]


def test_superusers_upgrade_leaves_everything_to_the_owner(db, database_url):
    if not embedded.serves(database_url):
        pytest.skip("needs the embedded server's superuser")
    db.execute("DROP VIEW conflict.coverage CASCADE")
    with connect_bare(make_conninfo(embedded.admin_url(), dbname=db.info.dbname)) as admin:
        schema.upgrade(admin, reapply=True)
    assert rows_of(db, "SELECT viewowner FROM pg_views WHERE viewname = 'coverage'") == [(embedded.OWNER,)]


def test_read_only_url_of_another_server_has_no_password(database_url, monkeypatch, tmp_path):
    monkeypatch.setenv("CONFLICTGIS_HOME", str(tmp_path))
    expected = conninfo_to_dict(database_url) | {"user": "conflictgis_reader"}
    expected.pop("password", None)
    assert conninfo_to_dict(roles.read_only_url(database_url)) == expected


@pytest.mark.parametrize(
    "settings",
    [
        {"service": "my service"},
        {"host": "/run/postgresql", "port": "5433", "dbname": "a/b?c", "user": "me@lab"},
        {"host": "::1", "sslmode": "require"},
        {"host": "a,b", "port": "1,2"},
    ],
)
def test_without_password_keeps_the_rest(settings):
    url = roles.without_password(make_conninfo(**settings, password="secret", sslpassword="secret"))
    assert conninfo_to_dict(url) == settings

import shutil
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files

import psycopg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from conflictgis.db import migrate, schema
from conflictgis.db.connection import connect, connect_bare
from conflictgis.db.tables import metadata
from conflictgis.errors import UsageError
from tests.samples import ged_row, load_ged, rows_of

NEXT_REVISION = """
from alembic import op
revision, down_revision = "9000", "{head}"
def upgrade():
    op.execute("ALTER TABLE conflict_store.location ADD COLUMN added integer")
"""
USERS_VIEW = """
    CREATE VIEW public.mine AS
    SELECT e.event_id, e.deaths, s.is_spillover, conflict.priogrid_gid(0, 0) AS gid
    FROM conflict.event AS e JOIN conflict.find_spillover('ged') AS s ON s.location_id = e.event_id
"""


@pytest.fixture
def next_version(tmp_path, monkeypatch):
    """Turns the program into a later one, with one more migration and one more SQL file."""

    def become(script):
        folder = shutil.copytree(str(files("conflictgis.migrations")), tmp_path / "migrations")
        (folder / "versions/9000_next.py").write_text(NEXT_REVISION.format(head=schema.revisions()[-1]))
        scripts = [*schema.sql_files()[:-1], script, schema.sql_files()[-1]]
        monkeypatch.setattr(migrate, "files", lambda package: folder)
        monkeypatch.setattr(schema, "revisions", lambda: ["9000"])
        monkeypatch.setattr(schema, "sql_files", lambda: scripts)

    return become


def test_migrated_database_equals_the_models(db):
    load_ged(db, [ged_row(1)])
    with migrate.sqlalchemy_connection(db) as wrapped:
        context = MigrationContext.configure(wrapped, opts=migrate.CONTEXT_OPTIONS)
        assert compare_metadata(context, metadata) == []
        assert context.get_current_heads() == (schema.revisions()[-1],)
    assert len(set(schema.revisions())) == len(schema.revisions())


def test_upgrade_keeps_data_and_a_users_view_and_the_old_program_is_refused(
    db, database_url, next_version, monkeypatch
):
    load_ged(db, [ged_row(1, best=4), ged_row(2, date_start="2020-06-16")])
    db.execute(USERS_VIEW)
    next_version("CREATE VIEW conflict.newer AS SELECT added FROM conflict_store.location")
    with connect(database_url) as upgraded:
        assert rows_of(upgraded, "SELECT * FROM mine ORDER BY 1") == [
            (1, 4, False, 129961),
            (2, 1, True, 129961),
        ]
        assert rows_of(upgraded, "SELECT * FROM conflict.newer") == [(None,), (None,)]
    monkeypatch.undo()
    with pytest.raises(UsageError, match=r"newer conflictgis.*schema 9000.*Upgrade the program"):
        connect(database_url)


def test_failed_upgrade_changes_nothing(db, database_url, next_version):
    before = schema.stored_stamp(db)
    next_version("SELECT 1 / 0")
    with pytest.raises(psycopg.errors.DivisionByZero):
        connect(database_url)
    assert schema.stored_stamp(db) == before
    assert rows_of(db, "SELECT * FROM conflict_store.alembic_version") == [(before.revision,)]
    assert rows_of(db, "SELECT 1 FROM information_schema.columns WHERE column_name = 'added'") == []


@pytest.mark.parametrize(("stored_version", "is_refused"), [("99.0.0", True), ("0.0.1", False)])
def test_other_sql_on_the_same_tables_is_replaced_only_if_older(db, database_url, stored_version, is_refused):
    stamp = f"conflictgis {schema.revisions()[-1]} another {stored_version}"
    db.execute(f"COMMENT ON SCHEMA conflict_store IS '{stamp}'")
    if is_refused:
        with pytest.raises(UsageError, match=r"newer conflictgis \(99\.0\.0"):
            connect(database_url)
    else:
        connect(database_url).close()
    assert schema.expected_stamp().matches(schema.stored_stamp(db)) != is_refused


def test_first_revision_upgrades_with_its_rows_when_two_commands_race(new_database):
    with new_database(has_schema=False) as url, connect_bare(url) as old:
        with migrate.sqlalchemy_connection(old) as wrapped:
            old.execute("CREATE SCHEMA conflict; CREATE SCHEMA conflict_store")
            migrate.upgrade_tables(wrapped, schema.revisions()[0])
        old.execute("""INSERT INTO conflict.run (job, parameters, release_ids, product_version, outcome)
                       VALUES ('old', '{}', '{}', '0', 'succeeded')""")
        with ThreadPoolExecutor(2) as pool:
            for connection in pool.map(connect, [url, url]):
                with connection:
                    query = "SELECT job, (SELECT count(*) FROM conflict.priogrid) FROM conflict.run"
                    assert rows_of(connection, query) == [("old", 259_200)]


def test_unsuitable_database_names_the_remedy(postgis_url):
    with pytest.raises(UsageError, match=r"may not create schemas.*owner"):
        connect(psycopg.conninfo.make_conninfo(postgis_url, dbname="postgres"))
    with (
        psycopg.connect(postgis_url, dbname="postgres") as bare,
        pytest.raises(UsageError, match="CREATE EXTENSION"),
    ):
        schema.require_postgis(bare)

"""What a later version may change in its SQL, tried on a small function of two made-up versions."""

import psycopg
import pytest

from conflictgis.db import backup, roles, schema
from conflictgis.db.connection import connect, connect_bare
from conflictgis.errors import UsageError
from tests.samples import rows_of

FIRST = """
    CREATE TABLE IF NOT EXISTS conflict_store.number AS SELECT generate_series(1, 3) AS n;
    CREATE OR REPLACE VIEW conflict_store.small AS SELECT n FROM conflict_store.number;
    CREATE OR REPLACE VIEW conflict.numbers AS SELECT n FROM conflict_store.small;
    CALL conflict_store.declare_type('conflict_store.step', 'A step.', 'n integer');
    CREATE OR REPLACE FUNCTION conflict_store.times(factor integer) RETURNS SETOF conflict_store.step
    BEGIN ATOMIC SELECT n * factor FROM conflict_store.small; END;
    CALL conflict_store.declare_type('conflict.multiple', 'A row.', 'n integer');
    CREATE OR REPLACE FUNCTION conflict.multiples(factor integer DEFAULT 2) RETURNS SETOF conflict.multiple
    BEGIN ATOMIC SELECT * FROM conflict_store.times(factor); END;
    COMMENT ON FUNCTION conflict.multiples IS 'Multiples.';
    CREATE OR REPLACE FUNCTION conflict.twice(n integer) RETURNS integer IMMUTABLE RETURN 2 * n;
"""
SECOND = """
    CREATE TABLE IF NOT EXISTS conflict_store.made_up AS SELECT 'row' AS label;
    CREATE OR REPLACE VIEW conflict_store.labelled AS
    SELECT label, n FROM conflict_store.number, conflict_store.made_up;
    CREATE OR REPLACE VIEW conflict.numbers AS SELECT n, label FROM conflict_store.labelled;
    CREATE OR REPLACE FUNCTION conflict_store.times(by integer) RETURNS TABLE (n integer, label text)
    BEGIN ATOMIC SELECT n * by, label FROM conflict_store.labelled; END;
    CALL conflict_store.declare_type('conflict.multiple', 'A row.', E'n integer\\nlabel text');
    CREATE OR REPLACE FUNCTION conflict.multiples(factor integer DEFAULT 10, plus integer DEFAULT 0)
    RETURNS SETOF conflict.multiple BEGIN ATOMIC SELECT n + plus, label FROM conflict_store.times(factor); END;
    COMMENT ON FUNCTION conflict.multiples IS 'Multiples.';
    CREATE OR REPLACE FUNCTION conflict.twice(n integer, plus integer DEFAULT 0) RETURNS integer IMMUTABLE
    RETURN 2 * n + plus;
"""
THIRD = SECOND.replace("plus integer DEFAULT 0", "plus integer DEFAULT 0, unused text DEFAULT NULL")
LEFT_OVER = """
    SELECT regexp_replace(name, '_\\d+', '') FROM (SELECT proname FROM pg_proc UNION ALL SELECT typname FROM pg_type)
    AS object (name) WHERE name ~ '^(former|retired|rehearsal)_' ORDER BY 1
"""


@pytest.fixture
def become(db, monkeypatch):
    *scripts, grants = schema.sql_files()

    def upgrade_to(script):
        monkeypatch.setattr(schema, "sql_files", lambda: [*scripts, script, grants])
        schema.upgrade(db)

    upgrade_to(FIRST)
    return upgrade_to


def total(db, relation):
    return rows_of(db, f"SELECT sum(n) FROM {relation}")[0][0]


def test_views_and_functions_move_to_the_new_function_and_nothing_old_stays(db, become, capsys):
    db.execute("""
        CREATE VIEW "Mine; 1" WITH (security_barrier) AS SELECT * FROM conflict.multiples(3);
        CREATE VIEW above AS SELECT n FROM "Mine; 1" JOIN conflict.numbers USING (n);
        CREATE VIEW conflict.selection_kept WITH (security_invoker) AS
        SELECT n, 'a' COLLATE "C" AS letter FROM conflict.multiples(factor => 4);
        CREATE FUNCTION bound() RETURNS bigint RETURN (SELECT sum(conflict.twice(n)) FROM conflict.multiples(1));
        CREATE TABLE held AS SELECT m FROM conflict.multiples(1) AS m;
        COMMENT ON VIEW above IS 'Mine.'; GRANT SELECT ON above TO conflictgis_reader;
        REVOKE EXECUTE ON FUNCTION conflict.twice FROM PUBLIC;
        GRANT EXECUTE ON FUNCTION conflict.twice TO conflictgis_loader WITH GRANT OPTION
    """)
    kept = """SELECT oid, relacl, reloptions, obj_description(oid) FROM pg_class
              WHERE relname IN ('Mine; 1', 'above', 'selection_kept') ORDER BY 1"""
    rights = "SELECT ARRAY(SELECT unnest(proacl)::text ORDER BY 1) FROM pg_proc WHERE proname = 'twice'"
    before = rows_of(db, kept), rows_of(db, rights)
    become(SECOND)
    assert (rows_of(db, kept), rows_of(db, rights)) == before
    assert [total(db, name) for name in ('"Mine; 1"', "above", "conflict.selection_kept")] == [18, 3, 24]
    assert rows_of(db, "SELECT bound(), sum((m).n) FROM held") == [(12, 6)]
    assert rows_of(db, "SELECT * FROM conflict.multiples(plus => 1) LIMIT 1") == [(11, "row")]
    assert rows_of(db, "SELECT to_regclass('conflict_store.small'), to_regtype('conflict_store.step')") == [
        (None, None)
    ]
    assert rows_of(db, "SELECT count(*) FROM pg_proc WHERE proname IN ('multiples', 'twice', 'times')") == [
        (3,)
    ]
    assert rows_of(db, LEFT_OVER) == []
    assert "internal" not in capsys.readouterr().err


def test_what_cannot_be_redefined_keeps_its_rows_and_follows_the_new_function(
    db, database_url, become, new_database, tmp_path
):
    db.execute("""
        CREATE MATERIALIZED VIEW frozen AS SELECT * FROM conflict.multiples();
        CREATE TABLE doubled (n integer, twice integer GENERATED ALWAYS AS (conflict.twice(n)) STORED);
        CREATE SCHEMA theirs; GRANT ALL ON SCHEMA theirs TO conflictgis_loader
    """)
    with connect(roles.role_url("loader", database_url)) as colleague:
        colleague.execute("CREATE VIEW theirs.plain AS SELECT * FROM conflict.multiples()")
        colleague.execute("GRANT SELECT ON theirs.plain TO conflictgis")
    for version in (SECOND, THIRD):
        become(version)
        assert (total(db, "frozen"), total(db, "theirs.plain")) == (12, 60)
        assert rows_of(db, LEFT_OVER) == [("former_multiples",), ("former_twice",)]
    db.execute("REFRESH MATERIALIZED VIEW frozen")
    assert rows_of(db, "INSERT INTO doubled VALUES (4) RETURNING twice") == [(8,)]
    backup.backup(db, tmp_path / "dump", check=False)
    with new_database(has_schema=False) as url, connect_bare(url) as restored:
        backup.restore(restored, tmp_path / "dump")
        assert total(restored, "frozen") == total(db, "frozen") == 60
    db.execute("DROP MATERIALIZED VIEW frozen; DROP TABLE doubled; DROP VIEW theirs.plain")
    schema.upgrade(db, reapply=True)
    assert rows_of(db, LEFT_OVER) == []


def test_a_view_on_an_internal_one_that_is_gone_still_answers_and_is_named(db, become, capsys):
    db.execute("CREATE VIEW prying AS SELECT * FROM conflict_store.small")
    become(SECOND)
    assert total(db, "prying") == 6
    assert "prying is built on an internal part" in capsys.readouterr().err


def test_a_role_that_could_read_everything_reads_the_new_tables(db, become):
    db.execute("GRANT SELECT ON ALL TABLES IN SCHEMA conflict, conflict_store TO PUBLIC")
    become(SECOND)
    query = "SELECT bool_and(has_table_privilege('public', t, 'SELECT')) FROM unnest(%s::text[]) AS t"
    assert rows_of(db, query, ["conflict_store.made_up", "conflict_store.labelled"]) == [(True,)]


def test_a_migration_may_alter_what_our_views_and_functions_name(db, become, monkeypatch):
    def retype(wrapped):
        db.execute("ALTER TABLE conflict_store.number ALTER n TYPE integer USING n + 1")

    with pytest.raises(psycopg.errors.FeatureNotSupported):
        retype(None)
    db.execute("CREATE VIEW mine AS SELECT * FROM conflict.numbers")
    monkeypatch.setattr("conflictgis.db.migrate.upgrade_tables", retype)
    become(SECOND)
    assert total(db, "mine") == 9


def test_a_users_function_under_one_of_our_names_is_not_lost(db, become):
    db.execute("CREATE FUNCTION conflict.twice(word text) RETURNS text RETURN word || word")
    with pytest.raises(UsageError, match=r"conflict.twice\(text\) has the name.*Rename it"):
        become(SECOND)
    assert rows_of(db, "SELECT conflict.twice('ab'::text), sum(n) FROM conflict.numbers") == [("abab", 6)]

"""Whatever users make comes back from a backup: rows, owners and grants."""

import random

import pytest
from psycopg.conninfo import make_conninfo

from conflictgis.db import backup, doctor, embedded, users
from conflictgis.db.administrator import administrator
from conflictgis.db.connection import connect, connect_bare
from conflictgis.errors import UsageError
from tests.db.colleagues import colleague
from tests.samples import ged_row, load_ged, rows_of

# Each makes {new} from {old}, an earlier relation of the same maker with a column n.
MAKERS = [
    "CREATE TABLE {new} AS SELECT n, E'a\\n\\\\.\\nCOMMIT;' AS note, now() AS at, 0.1::float8 / 3 AS third FROM {old}",
    "CREATE TABLE {new} (id serial PRIMARY KEY, n integer); INSERT INTO {new} (n) SELECT n FROM {old}",
    "CREATE VIEW {new} AS SELECT n + 1 AS n FROM {old}",
    "CREATE VIEW {new} AS SELECT deaths::integer AS n FROM conflict.priogrid_month('ged')",
    "CREATE MATERIALIZED VIEW {new} AS SELECT n FROM {old}; CREATE INDEX ON {new} (n)",
    "CREATE MATERIALIZED VIEW {new} AS SELECT deaths::integer AS n, geom FROM conflict.event JOIN "
    "conflict.event_location USING (event_id); COMMENT ON COLUMN {new}.n IS 'Mine.'",
    "CREATE MATERIALIZED VIEW {new} AS SELECT (random() * 1e9)::integer AS n FROM {old}",
    "CREATE TABLE {new} (n integer) PARTITION BY LIST (n); CREATE TABLE {part} PARTITION OF {new} DEFAULT;"
    "ALTER TABLE {new} ADD CHECK (n > -5); INSERT INTO {new} SELECT n FROM {old}",
    "CREATE FUNCTION {part}(n integer) RETURNS float8 IMMUTABLE LANGUAGE sql AS 'SELECT ST_X(ST_Point(n, 0))';"
    "CREATE TABLE {new} (n integer, x float8 GENERATED ALWAYS AS ({part}(n)) STORED);"
    "INSERT INTO {new} SELECT n FROM {old}",
    "CREATE FUNCTION {part}(k integer) RETURNS boolean LANGUAGE sql AS $f$SELECT k IN (SELECT n FROM {old})$f$;"
    "CREATE TABLE {new} (n integer CHECK ({part}(n))); INSERT INTO {new} SELECT n FROM {old}",
    "CREATE TYPE {part} AS ENUM ('a'); CREATE TABLE {new} AS SELECT n, 'a'::{part} AS kind FROM {old};"
    "ALTER TABLE {new} ENABLE ROW LEVEL SECURITY; CREATE POLICY small ON {new} TO {other} USING (n < 3)",
    "CREATE TABLE {new} AS SELECT n, whole FROM {old} AS whole",
]
GRANTS = [
    "GRANT SELECT ON {new} TO {other} WITH GRANT OPTION",
    "GRANT SELECT (n) ON {new} TO conflictgis_reader",
    "GRANT SELECT ON {new} TO PUBLIC",
    "ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO {other}",
    "",
]
ACCESS = """
    SELECT oid::regclass::text, relkind, relowner::regrole::text,
           ARRAY(SELECT unnest(coalesce(relacl, acldefault('r', relowner)))::text ORDER BY 1),
           ARRAY(SELECT concat(attname, attacl, col_description(c.oid, attnum)) FROM pg_attribute
                 WHERE attrelid = c.oid AND attnum > 0 ORDER BY attnum),
           (SELECT count(*) FROM pg_index WHERE indrelid = c.oid),
           (SELECT count(*) FROM pg_constraint WHERE conrelid = c.oid AND contype = 'c'),
           (SELECT polroles::regrole[]::text FROM pg_policy WHERE polrelid = c.oid)
    FROM pg_class AS c WHERE relname ~ 'made \\d+$' ORDER BY 1
"""


def everything(db):
    with connect_bare(make_conninfo(db.info.dsn, password=db.info.password)) as fresh:
        access = rows_of(fresh, ACCESS)
        return access, [sorted(rows_of(fresh, f"SELECT t::text FROM {name} AS t")) for name, *_ in access]


@pytest.mark.parametrize("seed", range(2))
def test_random_objects_of_the_owner_and_of_a_colleague(seed, db, database_url, new_database, tmp_path):
    draw = random.Random(seed)
    load_ged(db, [ged_row(n, best=n) for n in range(1, 4)])
    with colleague(db, database_url) as user:
        for maker, other, schema in ((db, user, "public"), (user, db, user.info.user)):
            made = [f'{schema}."{schema} made 0"']
            maker.execute(f"CREATE TABLE {made[0]} AS SELECT generate_series(1, 4) AS n")
            for n, recipe in enumerate(draw.sample(MAKERS, len(MAKERS)) + draw.choices(MAKERS, k=4), 1):
                names = {
                    "new": f'{schema}."É; made {n}"',
                    "part": f"{schema}.part_{n}",
                    "old": draw.choice(made),
                }
                maker.execute(f"{recipe}; {draw.choice(GRANTS)}".format(other=other.info.user, **names))
                made.append(names["new"])
            maker.execute(f"DELETE FROM {made[0]} WHERE n = 1")
    load_ged(db, [ged_row(9, best=9)])
    before = everything(db)
    backup.backup(db, tmp_path / "dump", check=seed == 0)
    with new_database(has_schema=False) as url, connect_bare(url) as restored:
        assert backup.restore(restored, tmp_path / "dump").failures == []
        assert everything(restored) == before


def test_a_materialized_view_has_its_old_rows_until_it_is_refreshed(db, new_database, tmp_path):
    load_ged(db, [ged_row(1, best=4)])
    db.execute("""CREATE TABLE divisor AS SELECT 1 AS n;
                  CREATE MATERIALIZED VIEW old AS SELECT sum(deaths) AS n FROM conflict.event;
                  CREATE MATERIALIZED VIEW failing AS SELECT 8 / n AS n FROM divisor;
                  CREATE MATERIALIZED VIEW fresh AS SELECT n FROM old;
                  CREATE MATERIALIZED VIEW unfilled AS SELECT 1 WITH NO DATA; UPDATE divisor SET n = 0""")
    load_ged(db, [ged_row(2, best=3)])
    backup.backup(db, tmp_path / "first")
    with new_database(has_schema=False) as url, connect_bare(url) as restored:
        notes = backup.restore(restored, tmp_path / "first").notes
        assert sum("has its saved rows" in note for note in notes) == 2
        backup.backup(restored, tmp_path / "second")
    with new_database(has_schema=False) as url, connect_bare(url) as restored:
        backup.restore(restored, tmp_path / "second")
        assert rows_of(restored, "SELECT * FROM old, failing, fresh") == [(4, 8, 4)]
        assert rows_of(restored, "SELECT viewname FROM pg_views WHERE viewname ~ '_query' ORDER BY 1") == [
            ("failing_query",),
            ("old_query",),
        ]
        assert rows_of(restored, "SELECT matviewname FROM pg_matviews WHERE NOT ispopulated") == [
            ("unfilled",)
        ]
        restored.execute("REFRESH MATERIALIZED VIEW old")
        assert rows_of(restored, "SELECT * FROM old") == [(7,)]


def test_a_server_that_lacks_the_user_gets_one_without_a_password(db, database_url, new_database, tmp_path):
    with colleague(db, database_url) as user:
        name = user.info.user
        user.execute("CREATE TABLE notes AS SELECT 'mine'; CREATE FUNCTION f() RETURNS integer RETURN 1")
    [note] = backup.backup(db, tmp_path / "dump")
    assert f"not checked, since that would run the functions of {name} as the owner" in note
    users.remove_user(db, name)
    with new_database(has_schema=False) as url, connect_bare(url) as restored:
        notes = backup.restore(restored, tmp_path / "dump").notes
        assert any(note.endswith(f"db user add {name} --new-password") for note in notes)
        with connect(make_conninfo(url, user=name, password=users.add_user(restored, name, True))) as user:
            assert rows_of(user, "DELETE FROM notes RETURNING *") == [("mine",)]
            assert rows_of(user, "SELECT count(*) FROM conflict.event") == [(0,)]


def test_the_check_names_what_does_not_come_back_and_a_restore_keeps_the_rest(
    db, new_database, tmp_path, monkeypatch
):
    monkeypatch.setattr("secrets.token_hex", lambda n_bytes: "known")
    db.execute("""CREATE FUNCTION f(n integer) RETURNS integer IMMUTABLE RETURN n;
                  CREATE TABLE numbers (n integer, drifted integer GENERATED ALWAYS AS (f(n)) STORED);
                  INSERT INTO numbers VALUES (1), (2); CREATE UNIQUE INDEX broken ON numbers (f(n));
                  CREATE OR REPLACE FUNCTION f(n integer) RETURNS integer IMMUTABLE RETURN 0""")
    with pytest.raises(UsageError, match=r"INDEX public broken.*rows of public.numbers came back changed"):
        backup.backup(db, tmp_path / "dump")
    [kept] = tmp_path.iterdir()
    assert kept.name == "dump.failed-check"
    assert rows_of(db, "SELECT FROM pg_database WHERE datname = 'conflictgis_check_known'") == []
    with new_database(has_schema=False) as url, connect_bare(url) as restored:
        assert len(backup.restore(restored, kept).failures) == 1
        assert rows_of(restored, "SELECT sum(n) FROM numbers") == [(3,)]


def test_a_role_made_by_hand(db, database_url, tmp_path, monkeypatch):
    """The embedded server backs it up as it is. Elsewhere the doctor and the backup give the remedy."""
    if not embedded.serves(database_url):
        pytest.skip("needs the embedded server's superuser")
    with administrator(db) as admin:
        admin.execute("""CREATE ROLE stranger; CREATE SCHEMA AUTHORIZATION stranger;
                         CREATE EXTENSION pg_trgm SCHEMA public;
                         INSERT INTO public.spatial_ref_sys (srid) VALUES (990001);
                         SET ROLE stranger; CREATE TABLE stranger.notes AS SELECT 1""")
    backup.backup(db, tmp_path / "dump", check=True)
    assert rows_of(db, "SELECT pg_has_role('stranger', 'MEMBER')") == [(False,)]
    monkeypatch.setenv("CONFLICTGIS_HOME", str(tmp_path / "another home"))
    [finding] = [finding for finding in doctor.examine(database_url) if finding.check == "backup"]
    assert not finding.is_ok and finding.text.endswith("GRANT pg_read_all_data TO conflictgis")
    with pytest.raises(UsageError, match=r"stranger\.notes, which belongs to stranger"):
        backup.backup(db, tmp_path / "dump")


def test_a_hosted_servers_backup_with_postgis_in_another_schema(new_database, tmp_path):
    with new_database(has_schema=False) as url, connect_bare(url) as db:
        if not embedded.serves(url):
            pytest.skip("needs the embedded server's superuser")
        db.execute("CREATE SCHEMA extensions")
        with administrator(db) as admin:
            admin.execute("DROP EXTENSION postgis; CREATE EXTENSION postgis SCHEMA extensions")
        with connect(url) as hosted:
            load_ged(hosted, [ged_row(1, best=4)])
            backup.backup(hosted, tmp_path / "dump", check=False)
    with new_database() as url, connect_bare(url) as restored:
        assert backup.restore(restored, tmp_path / "dump") == ([], [])
        assert rows_of(restored, "SELECT deaths FROM conflict.priogrid_month('ged')") == [(4,)]


def test_without_the_right_to_check_a_backup_says_so(db, database_url, tmp_path, monkeypatch):
    if not embedded.serves(database_url):
        pytest.skip("needs a server whose template1 lacks PostGIS")
    monkeypatch.setenv("CONFLICTGIS_HOME", str(tmp_path / "another home"))
    [note] = backup.backup(db, tmp_path / "dump")
    assert note.startswith("The backup could not be checked") and "template1" in note
    with pytest.raises(UsageError, match="could not be checked"):
        backup.backup(db, tmp_path / "dump", check=True)

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from conflictgis.db import backup, embedded, roles, users
from conflictgis.db.connection import connect
from conflictgis.errors import UsageError
from tests.db.colleagues import colleague
from tests.samples import ged_row, load_ged, rows_of


def test_from_the_service_entry_to_removal(db, cli, tmp_path, monkeypatch):
    load_ged(db, [ged_row(1, best=4)])
    added = cli("db", "user", "add", "amina")
    assert "can read every loaded source" in added.stderr
    (tmp_path / "services").write_text(added.stdout)
    monkeypatch.setenv("PGSERVICEFILE", str(tmp_path / "services"))
    amina = connect(f"service={db.info.dbname}")
    amina.execute("CREATE TABLE notes AS SELECT deaths FROM conflict.priogrid_month('ged')")
    assert [(u.n_connections, u.n_bytes > 0) for u in users.list_users(db) if u.name == "amina"] == [
        (1, True)
    ]
    cli("db", "user", "remove", "amina")
    with pytest.raises(psycopg.OperationalError):
        amina.execute("SELECT 1")
    assert rows_of(db, "SELECT * FROM amina.notes") == [(4,)]
    assert "amina" not in [user.name for user in users.list_users(db)]


def test_a_user_writes_only_in_their_schema_which_only_the_owner_sees(db, database_url):
    with colleague(db, database_url) as one, colleague(db, database_url) as other:
        other.execute("CREATE TABLE private AS SELECT 1")
        theirs = f"{other.info.user}.private"
        refused = [
            "DELETE FROM conflict.release",
            "CREATE TABLE public.mine ()",
            "CREATE TABLE refers (id bigint REFERENCES conflict.area)",
            f"TABLE {theirs}",
            "ALTER ROLE conflictgis_reader PASSWORD 'mine'",
            "ALTER ROLE CURRENT_USER CONNECTION LIMIT -1",
            "SET temp_file_limit = -1",
        ]
        for statement in refused + ["SET ROLE conflictgis_reader"] * (db.info.server_version >= 160000):
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                one.execute(statement)
        limits = "SELECT current_setting('temp_file_limit'), rolconnlimit FROM pg_roles WHERE rolname = user"
        assert rows_of(one, limits) == [("2GB", 10)]
        assert rows_of(db, f"TABLE {theirs}") == [(1,)]
        with pytest.raises(UsageError, match="Only the role conflictgis"):
            users.add_user(one, "friend")


def test_names_and_passwords(db, database_url):
    db.execute("CREATE SCHEMA taken")
    for name in (
        "Amina",
        "a b",
        "pg_x",
        "conflict_store",
        "conflictgis_reader",
        "postgres",
        "public",
        "taken",
        "",
    ):
        with pytest.raises(UsageError, match=r"name"):
            users.add_user(db, name)
    for name in ("postgres", "conflictgis", "conflictgis_loader", "nobody"):
        with pytest.raises(UsageError, match="is not a user"):
            users.remove_user(db, name)
    with colleague(db, database_url) as user:
        name, url = user.info.user, make_conninfo(user.info.dsn, password=user.info.password)
    with pytest.raises(UsageError, match="--new-password"):
        users.add_user(db, name)
    psycopg.connect(url).close()
    psycopg.connect(url, password=users.add_user(db, name, new_password=True)).close()
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(url)


def test_a_reader_cannot_stop_a_backup(db, database_url, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("CONFLICTGIS_WAIT", "6")
    with colleague(db, database_url) as user:
        user.execute("""CREATE TABLE hidden AS SELECT 1; REVOKE ALL ON hidden FROM CURRENT_USER;
                        ALTER TABLE hidden ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
                        CREATE TABLE held ()""")
        if embedded.serves(database_url):
            with connect(roles.read_only_url(database_url)) as reader:
                reader.execute("SELECT lo_from_bytea(0, 'x')")
        user.execute("BEGIN; LOCK held")
        backup.backup(db, tmp_path / "dump", check=True)
        assert f"Ended process {user.info.backend_pid} ({user.info.user}" in capsys.readouterr().err
        user.close()

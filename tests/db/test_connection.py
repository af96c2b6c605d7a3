import pytest
from psycopg.conninfo import conninfo_to_dict

from conflictgis.db.connection import connect, connect_bare
from conflictgis.errors import UsageError
from tests.samples import rows_of


@pytest.mark.parametrize(
    "template",
    [
        "postgresql://{user}:hunter2@{host}:{port}/{dbname}",
        "postgresql://{user}:x@hunter2@{host}:{port}/{dbname}",
        "postgresql://{user}:hunter2/x@{host}:{port}/{dbname}",
        "postgresql://{user}:hunter2%zz@{host}:{port}/{dbname}",
        "postgresql+psycopg://{user}:hunter2@{host}:{port}/{dbname}",
        "postgres:/{user}:hunter2@{host}:{port}/{dbname}",
        "host={host} port={port} user={user} password=x hunter2",
    ],
)
def test_failure_to_connect_shows_no_password(postgis_url, template):
    with pytest.raises(UsageError, match=r"malformed|password authentication failed") as failure:
        connect_bare(template.format(**conninfo_to_dict(postgis_url)))
    assert "hunter2" not in str(failure.value)
    assert "\n" not in str(failure.value)


def test_service_file(database_url, tmp_path, monkeypatch):
    settings = conninfo_to_dict(database_url)
    (tmp_path / "services").write_text("[lab]\n" + "".join(f"{k}={v}\n" for k, v in settings.items()))
    monkeypatch.setenv("PGSERVICEFILE", str(tmp_path / "services"))
    with connect("service=lab") as connection:
        assert rows_of(connection, "SELECT current_database()") == [(settings["dbname"],)]

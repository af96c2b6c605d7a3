import pytest

from conflictgis.db import doctor, status
from conflictgis.db.jobs import job
from conflictgis.refresh import refresh
from tests.samples import ged_row, load_ged, load_layer


@pytest.fixture
def failures(database_url, monkeypatch):
    monkeypatch.setenv("CONFLICTGIS_DB", database_url)
    monkeypatch.setattr(doctor, "MIN_FREE_BYTES", 0)
    # The test server runs without fsync.
    return lambda: {f.check: f.text for f in doctor.examine() if not f.is_ok and f.check != "durability"}


def test_stale_layers_are_named_until_a_refresh(db, failures):
    assert (failures(), status.stale(db)) == ({}, [])
    load_ged(db, [ged_row(1)])
    assert status.stale(db) == ["spillover and zones of ged: its events changed"]
    assert "conflictgis refresh" in failures()["layers"]
    refresh(db)
    load_ged(db, [ged_row(1)])
    assert (failures(), status.stale(db)) == ({}, [])
    load_layer(db, "parks", {"a": "POLYGON((0 0, 1 0, 1 1, 0 0))"})
    assert ("Stale", "overlays with parks: its polygons changed") in status.report(db)


@pytest.mark.parametrize(
    ("damage", "check", "remedy"),
    [
        ("GRANT DELETE ON conflict.run TO conflictgis_reader", "reader", "Revoke"),
        ("REVOKE SELECT ON conflict.event FROM conflictgis_reader", "reader", "db upgrade"),
        ("DROP VIEW conflict.spillover CASCADE", "functions", "db upgrade"),
        ("COMMENT ON SCHEMA conflict_store IS 'conflictgis 0000 old 0'", "schema", "db upgrade"),
        ("COMMENT ON SCHEMA conflict_store IS 'conflictgis 9999 new 9'", "schema", "Upgrade the program"),
    ],
)
def test_each_failure_has_a_remedy(db, failures, cli, damage, check, remedy):
    db.execute(damage)
    found = failures()
    assert list(found) == [check] and remedy in found[check]
    if remedy == "db upgrade":
        cli("db", "upgrade")
        assert failures() == {}


def test_failed_job_and_unreachable_database(db, database_url, failures, monkeypatch):
    with pytest.raises(ValueError), job(db, "fit"):
        raise ValueError("no luck")
    assert "failed: no luck" in failures()["jobs"]
    monkeypatch.setattr(doctor, "MIN_FREE_BYTES", 2**60)
    monkeypatch.setenv("CONFLICTGIS_DB", f"{database_url} dbname=absent")
    assert '"absent" does not exist' in failures()["connection"]

import pytest

import conflictgis
from conflictgis.etl.download import transport
from tests.publisher import serving


@pytest.fixture
def publisher(monkeypatch):
    monkeypatch.setattr(transport, "RETRY_WAITS_S", (0,))
    monkeypatch.setattr(transport, "PATIENT_WAITS_S", (0, 0))
    with serving() as server:
        yield server


@pytest.fixture
def api(database_url, monkeypatch):
    """Its runs skip the refresh, which has tests of its own."""
    monkeypatch.setattr("conflictgis.api.Database.refresh", lambda self: [])
    with conflictgis.connect(database_url) as api:
        yield api

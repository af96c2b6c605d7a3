import pytest

from conflictgis.etl.download import transport, ucdp_api
from tests.publisher import TOKEN, serving


@pytest.fixture
def publisher(monkeypatch, tmp_path):
    monkeypatch.setenv("CONFLICTGIS_HOME", str(tmp_path))
    monkeypatch.setenv("UCDP_API_TOKEN", TOKEN)
    monkeypatch.setattr(transport, "RETRY_WAITS_S", (0, 0))
    monkeypatch.setattr(transport, "PATIENT_WAITS_S", (0,) * 5)
    monkeypatch.setattr(ucdp_api, "PAUSE_S", 0)
    with serving() as server:
        yield server

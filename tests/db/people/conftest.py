import pytest

from conflictgis.db.connection import connect


@pytest.fixture(scope="module")
def shared_db(new_database):
    with new_database() as url, connect(url) as db:
        yield db


@pytest.fixture
def db(shared_db):
    with shared_db.transaction(force_rollback=True):
        yield shared_db

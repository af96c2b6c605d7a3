"""The most able role at hand: the embedded server's superuser, and on any other server the one that connected."""

from collections.abc import Iterator
from contextlib import contextmanager

from psycopg.conninfo import make_conninfo

from conflictgis.db import embedded
from conflictgis.db.connection import connect_bare
from conflictgis.db.query import Connection


def is_embedded_owner(connection: Connection) -> bool:
    return connection.info.user == embedded.OWNER and embedded.serves(connection.info.password)


def url_of(connection: Connection, database: str | None = None) -> str:
    """With its password."""
    info = connection.info
    return make_conninfo(info.dsn, password=info.password, dbname=database or info.dbname)


@contextmanager
def administrator(connection: Connection, database: str | None = None) -> Iterator[Connection]:
    """A session of its own. It is for statements that run none of the users' code."""
    url = url_of(connection, database)
    if is_embedded_owner(connection):
        url = make_conninfo(embedded.admin_url(), dbname=database or connection.info.dbname)
    with connect_bare(url) as session:
        session.execute("SET search_path = pg_catalog, pg_temp")
        yield session

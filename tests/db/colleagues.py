"""Users with names of their own, since roles belong to the whole server."""

import uuid
from contextlib import contextmanager

from psycopg.conninfo import make_conninfo

from conflictgis.db import users
from conflictgis.db.connection import connect_bare


@contextmanager
def colleague(db, url):
    """A new user's connection."""
    name = f"u{uuid.uuid4().hex[:12]}"
    with connect_bare(make_conninfo(url, user=name, password=users.add_user(db, name))) as connection:
        yield connection

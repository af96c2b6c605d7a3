"""A PostGIS database of conflict events, with SQL-first analytics."""

from typing import TYPE_CHECKING

from conflictgis.db import layouts as _layouts
from conflictgis.errors import UsageError
from conflictgis.etl import sources as _sources

if TYPE_CHECKING:
    from conflictgis.api import Database

__all__ = ["UsageError", "connect"]

# The schema has a table and a view for each publisher, but db may not import etl.
_layouts.suppliers.append(_sources)


def connect(url: str | None = None) -> "Database":
    """Open the database at `url`, else the one in CONFLICTGIS_DB, else the embedded one."""
    # Imported here, so that the command line starts without pandas.
    from conflictgis.api import Database

    return Database(url)

"""A PostGIS database of conflict events, with SQL-first analytics."""

from typing import TYPE_CHECKING

from conflictgis.db import hooks as _hooks
from conflictgis.db import layouts as _layouts
from conflictgis.errors import UsageError
from conflictgis.etl import sources as _sources

if TYPE_CHECKING:
    from conflictgis.api import Database
    from conflictgis.db.query import Connection

__all__ = ["UsageError", "connect"]


def _reconsider_releases(connection: "Connection", revision: str) -> None:
    if revision <= "0002":
        from conflictgis.etl.upgrading import reconsider_releases

        reconsider_releases(connection)


# The schema follows the sources, and an upgrade judges their files anew, but db may not import etl.
_layouts.suppliers.append(_sources)
_hooks.after_upgrade.append(_reconsider_releases)


def connect(url: str | None = None) -> "Database":
    """Open the database at `url`, else the one in CONFLICTGIS_DB, else the embedded one."""
    # Imported here, so that the command line starts without pandas.
    from conflictgis.api import Database

    return Database(url)

"""Running a database: the scheduled run, its state and backups."""

from pathlib import Path
from typing import TYPE_CHECKING, cast

from conflictgis.api.queries import Queries
from conflictgis.db.connection import connect_bare
from conflictgis.progress import progress

if TYPE_CHECKING:
    from conflictgis.api import Database
    from conflictgis.db.doctor import Finding


class Upkeep(Queries):
    def run(self, config: str | Path | None = None) -> None:
        """Download, load and refresh from a TOML file of sources. Raises at the end if any step failed."""
        from conflictgis.schedule.config import read_config
        from conflictgis.schedule.runner import run

        run(cast("Database", self), read_config(Path(config) if config else None))

    def status(self) -> list[tuple[str, str]]:
        """What is loaded, what is stale and how the last job ended, as labelled lines."""
        from conflictgis.db.status import report

        return report(self.connection)


# These take a URL, since opening a Database would create or upgrade the schema first.


def upgrade(url: str | None = None) -> str:
    """Create or upgrade the schema, and put back its functions, views and grants. Returns its revision."""
    from conflictgis.db import schema

    with connect_bare(url) as connection:
        schema.upgrade(connection, reapply=True)
    return schema.expected_stamp().revision


def backup(file: str | Path, url: str | None = None) -> None:
    """Save the whole database, with its users' own tables and views."""
    from conflictgis.db import backup

    with connect_bare(url) as connection, progress("Backing up"):
        backup.backup(connection, Path(file))


def restore(file: str | Path, url: str | None = None) -> None:
    """Fill an unused database from a backup."""
    from conflictgis.db import backup

    with connect_bare(url) as connection, progress("Restoring"):
        backup.restore(connection, Path(file))


def doctor(url: str | None = None) -> list["Finding"]:
    """Check the server, the schema and the last jobs."""
    from conflictgis.db.doctor import examine

    return list(examine(url))

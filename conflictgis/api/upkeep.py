"""Running a database: the scheduled run, its state, users and backups."""

from pathlib import Path
from typing import TYPE_CHECKING, cast

from conflictgis.api.queries import Queries
from conflictgis.db.connection import connect_bare
from conflictgis.errors import UsageError
from conflictgis.progress import progress

if TYPE_CHECKING:
    from conflictgis.api import Database
    from conflictgis.db.doctor import Finding
    from conflictgis.db.users import User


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

    def add_user(self, name: str, new_password: bool = False) -> dict[str, str]:
        """Give a colleague a login, read access and a schema. Returns their libpq settings, with the password."""
        from conflictgis.db.service import address_settings
        from conflictgis.db.users import add_user

        password = add_user(self.connection, name, new_password)
        return address_settings(self.connection, name) | {"password": password}

    def users(self) -> list["User"]:
        from conflictgis.db.users import list_users

        return list_users(self.connection)

    def remove_user(self, name: str) -> None:
        """End a colleague's login. What they made stays, and becomes the owner's."""
        from conflictgis.db.users import remove_user

        remove_user(self.connection, name)


# These take a URL, since opening a Database would create or upgrade the schema first.


def upgrade(url: str | None = None) -> str:
    """Create or upgrade the schema, and put back its functions, views and grants. Returns its revision."""
    from conflictgis.db import schema

    with connect_bare(url) as connection:
        schema.upgrade(connection, reapply=True)
    return schema.expected_stamp().revision


def backup(file: str | Path, url: str | None = None, check: bool | None = None) -> list[str]:
    """Save the whole database, with all that its users made. `check=False` skips the trial restore. Returns notes."""
    from conflictgis.db import backup

    with connect_bare(url) as connection, progress("Backing up"):
        return backup.backup(connection, Path(file), check)


def restore(file: str | Path, url: str | None = None) -> list[str]:
    """Fill an unused database from a backup. Returns notes."""
    from conflictgis.db import backup

    with connect_bare(url) as connection, progress("Restoring"):
        notes, failures = backup.restore(connection, Path(file))
    if failures:
        raise UsageError(
            f"Everything was restored but these, which are still in {file}: {'; '.join(failures)}. {' '.join(notes)}"
        )
    return notes


def doctor(url: str | None = None) -> list["Finding"]:
    """Check the server, the schema and the last jobs."""
    from conflictgis.db.doctor import examine

    return list(examine(url))

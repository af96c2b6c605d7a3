"""The PostgreSQL + PostGIS server that conflictgis runs for itself when no other is named."""

from pathlib import Path

from conflictgis.db.embedded import server
from conflictgis.db.embedded.cluster import LOADER, OWNER, READER, SUPERUSER, Cluster, default_home
from conflictgis.errors import UsageError

__all__ = [
    "LOADER",
    "OWNER",
    "READER",
    "admin_url",
    "default_home",
    "ensure_running",
    "guard_disk",
    "is_running",
    "mend_reader",
    "serves",
    "stop",
    "url",
]


def ensure_running(home: Path | None = None, database: str = "conflictgis", role: str = OWNER) -> str:
    """The URL of a database with PostGIS. Installs, starts and creates whatever is missing."""
    cluster = Cluster.at(home)
    server.ensure_started(cluster)
    if not cluster.has_database(database):
        from conflictgis.db.embedded import databases

        databases.create(cluster, database)
    return cluster.url(role, database)


def admin_url(home: Path | None = None) -> str:
    """The superuser's URL for the `postgres` database."""
    cluster = Cluster.at(home)
    server.ensure_started(cluster)
    return cluster.url(SUPERUSER, "postgres")


def serves(url: str, home: Path | None = None) -> bool:
    """Whether the URL is one of this server's own, with the password that it generated."""
    cluster = Cluster.at(home)
    try:
        passwords = cluster.read_state().passwords
    except UsageError, OSError:
        return False
    return any(password in url for password in passwords.values())


def url(role: str, database: str, home: Path | None = None) -> str:
    """A role's URL for an existing database. Starts nothing."""
    return Cluster.at(home).url(role, database)


def is_running(home: Path | None = None) -> bool:
    return server.is_ready(Cluster.at(home))


def stop(home: Path | None = None) -> None:
    """Shut the server down cleanly, if it runs. Open transactions are rolled back."""
    server.stop(Cluster.at(home))


def guard_disk(home: Path | None = None) -> None:
    """From now on, whenever the server runs, readers are stopped before they fill its disk."""
    cluster = Cluster.at(home)
    cluster.guard_lock.touch()
    server.start_guard(cluster)


def mend_reader(home: Path | None = None) -> None:
    """Give the shared reader its limits if it lacks them, and its password, which any of its users can change."""
    from conflictgis.db.embedded import databases

    databases.mend_reader(Cluster.at(home))

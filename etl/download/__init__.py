"""URLs as inputs: each becomes a file under CONFLICTGIS_HOME/downloads."""

from pathlib import Path

from conflictgis.errors import UsageError


def is_url(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def local_file(location: str | Path) -> Path:
    """A path as it is; for a URL, an up-to-date copy that has the publisher's file name."""
    if isinstance(location, Path) or not is_url(location):
        if not Path(location).exists():
            raise UsageError(f"There is no file {location}. Check the path.")
        return Path(location)
    from conflictgis.etl.download import files

    return files.fetch(location)

"""URLs as inputs: each becomes a file under CONFLICTGIS_HOME/downloads."""

from pathlib import Path


def is_url(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def local_file(location: str) -> Path:
    """A path as it is; for a URL, an up-to-date copy that has the publisher's file name."""
    if not is_url(location):
        return Path(location)
    from conflictgis.etl.download import files

    return files.fetch(location)

"""Where a source's files come from: paths, URLs and the publishers' APIs."""

import glob
import os
from collections.abc import Callable, Iterator
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

from conflictgis.db.connection import Connection
from conflictgis.errors import UsageError
from conflictgis.etl import download
from conflictgis.options import as_list
from conflictgis.periods import first_and_last_day

# Each file that is to be loaded, with the options that only the download can know.
Files = Iterator[tuple[Path, dict[str, Any]]]
Feed = Callable[[Connection], Files]


def take_feeds(kind: str, table: dict[str, Any], folder: Path) -> list[Feed]:
    """Takes the keys that say where the files are out of a [[source]] table."""
    feeds: list[Feed] = [partial(_files, folder, location) for location in _texts(table, "file")]
    if kind == "ged":
        api_url = table.pop("api_url", None)
        feeds += [partial(_api_version, api_url, version) for version in _texts(table, "api")]
        feeds += [
            partial(_api_months, api_url, first_and_last_day(text)[0]) for text in _texts(table, "api_since")
        ]
    if not feeds:
        raise UsageError('it needs file = "a path or URL", or a list of them.')
    return feeds


def _texts(table: dict[str, Any], key: str) -> list[str]:
    return [str(item) for item in as_list(table.pop(key, []))]


def _files(folder: Path, location: str, connection: Connection) -> Files:
    if download.is_url(location):
        yield download.local_file(location), {}
        return
    # Unlike pathlib's, this leaves a name such as ~data alone if it is nobody's home.
    path = os.path.expanduser(location)  # noqa: PTH111
    matches = [path] if (folder / path).exists() else glob.glob(path, root_dir=folder)  # noqa: PTH207
    if not matches:
        raise UsageError(f"There is no file {folder / path}. Check the path.")
    for match in sorted(matches):
        yield (folder / match).absolute(), {}


def _api_version(api_url: str | None, version: str, connection: Connection) -> Files:
    from conflictgis.etl.download import ucdp_api

    yield ucdp_api.fetch(version, api_url or ucdp_api.BASE_URL), {"version": version}


def _api_months(api_url: str | None, first: date, connection: Connection) -> Files:
    from conflictgis.etl.download import ucdp_api

    for version, path in ucdp_api.candidates_since(first, date.today(), api_url or ucdp_api.BASE_URL):
        yield path, {"version": version}

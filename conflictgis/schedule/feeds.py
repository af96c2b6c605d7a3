"""Where a source's files come from: paths, URLs and the publishers' APIs."""

import glob
import os
from collections.abc import Callable, Iterator
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

from conflictgis.db.query import Connection, scalar
from conflictgis.errors import UsageError
from conflictgis.etl import download
from conflictgis.options import as_list, words
from conflictgis.periods import first_and_last_day
from conflictgis.progress import progress

# Each file that is to be loaded, with the options that only the download can know.
Files = Iterator[tuple[Path, dict[str, Any]]]
Feed = Callable[[Connection], Files]
# More than this, and it is the server that is down.
_MOST_FAILURES = 2


def take_feeds(kind: str, table: dict[str, Any], folder: Path) -> list[Feed]:
    """Takes the keys that say where the files are out of a [[source]] table."""
    feeds: list[Feed] = [partial(_files, folder, location) for location in _texts(table, "file")]
    if kind == "ged":
        api_url = next(iter(_texts(table, "api_url")), None)
        feeds += [partial(_newest_ged, url) for url in _texts(table, "follow")]
        feeds += [partial(_api_version, api_url, version) for version in _texts(table, "api")]
        feeds += [
            partial(_api_months, api_url, first_and_last_day(text)[0]) for text in _texts(table, "api_since")
        ]
    if kind == "acled" and (countries := words(table.pop("api_countries", None))):
        api_url = next(iter(_texts(table, "api_url")), None)
        since = next((first_and_last_day(text)[0] for text in _texts(table, "api_since")), None)
        feeds.append(partial(_acled_changes, api_url, countries, since))
    if not feeds:
        raise UsageError('it needs file = "a path or URL", or a list of them.')
    return feeds


def _texts(table: dict[str, Any], key: str) -> list[str]:
    return [str(item) for item in as_list(table.pop(key, []))]


def _files(folder: Path, location: str, connection: Connection) -> Files:
    if download.is_url(location):
        yield download.local_file(location), {}
        return
    # Unlike pathlib's, this expanduser leaves a folder like ~data alone.
    path = os.path.expanduser(location)  # noqa: PTH111
    matches = [path] if (folder / path).exists() else glob.glob(path, root_dir=folder)  # noqa: PTH207
    # Excel keeps such a file beside each workbook that somebody has open.
    matches = [match for match in matches if not Path(match).name.startswith("~$")]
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


def _newest_ged(base_url: str, connection: Connection) -> Files:
    """The newest yearly release and the candidate files after it. One that fails does not hold back the rest."""
    from conflictgis.etl.download import files, transport, ucdp_files

    failures: list[str] = []

    def fetch(address: str) -> Path | None:
        try:
            return files.fetch_if_published(f"{base_url.rstrip('/')}/{address}")
        except UsageError as error:
            failures.append(str(error))
            if len(failures) > _MOST_FAILURES:
                raise
            return None

    if final := ucdp_files.newest_final(fetch, date.today(), _last_final_year(connection)):
        yield final[1], {"version": ucdp_files.final_version(final[0]), "followed": True}
    elif not failures:
        failures.append(
            f"{transport.shown(base_url)} has no yearly release under its usual name. Check the address."
        )
    # By now the yearly release has been loaded, or refused. If refused, its year's candidate files still count.
    if last_year := _last_final_year(connection):
        for version, path in ucdp_files.candidates_after(fetch, last_year):
            yield path, {"version": version, "followed": True}
    if failures:
        raise UsageError(" ".join(failures))


def _last_final_year(connection: Connection) -> int | None:
    """Of the highest yearly release. An extract counts only where there is no whole one."""
    year: int | None = scalar(
        connection,
        r"""SELECT 1999 + left(version, 2)::integer FROM conflict.release
            WHERE source = 'ged' AND is_active AND version ~ '^\d\d\.[1-9]$' ORDER BY is_complete DESC, 1 DESC""",
    )
    return year


def _acled_changes(
    api_url: str | None, countries: list[str], since: date | None, connection: Connection
) -> Files:
    from conflictgis.etl.acled_updates import fetch_update, iso_numbers
    from conflictgis.etl.download import acled_api, cache

    api_url, isos = api_url or acled_api.BASE_URL, iso_numbers(connection, countries)
    with cache.folder_for(api_url) as folder, acled_api.session(api_url) as api:
        path = folder / "acled_api.csv"
        try:
            with path.open("w", encoding="utf-8", newline="") as file, progress("Asking ACLED for changes"):
                update = fetch_update(connection, api, isos, since, file)
            if update:
                yield path, {"update": update}
        finally:
            path.unlink(missing_ok=True)

"""The TOML file of sources."""

import glob
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

from conflictgis.errors import UsageError
from conflictgis.etl import download

# Gives each file that is to be loaded, with the options that only the download can know.
Fetch = Callable[[], Iterator[tuple[Path, list[str]]]]


@dataclass(frozen=True)
class Source:
    kind: str
    options: list[str]
    fetches: list[Fetch]


def default_text() -> str:
    return files(__package__).joinpath("default_sources.toml").read_text("utf-8")


def read_sources(path: Path | None) -> list[Source]:
    """Paths in the file are relative to it, since cron's working directory is anyone's guess."""
    if path and not path.is_file():
        raise UsageError(
            f"There is no file {path}. `conflictgis run --print-config` prints one to start from."
        )
    try:
        document = tomllib.loads(path.read_text("utf-8-sig") if path else default_text())
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UsageError(f"{path} is not valid TOML in UTF-8: {error}.") from None
    tables = document.pop("source", None)
    if document or not tables or not isinstance(tables, list) or not all(isinstance(t, dict) for t in tables):
        raise UsageError(f"{path} must hold [[source]] tables only. See `conflictgis run --print-config`.")
    sources = []
    for number, table in enumerate(tables, 1):
        try:
            sources.append(_source(table, path.parent if path else Path()))
        except UsageError as error:
            raise UsageError(f"Source {number} of {path}: {error}") from None
    return sources


def _source(table: dict[str, Any], folder: Path) -> Source:
    kind = table.pop("kind", None)
    if not isinstance(kind, str):
        raise UsageError('it needs a kind, such as kind = "ged".')
    fetches: list[Fetch] = [partial(_files, folder, location) for location in _texts(table.pop("file", []))]
    if kind == "ged":
        api_url = table.pop("api_url", None)
        fetches += [partial(_api_version, api_url, version) for version in _texts(table.pop("api", []))]
        fetches += [
            partial(_api_months, api_url, _month(text)) for text in _texts(table.pop("api_since", []))
        ]
    if not fetches:
        raise UsageError('it needs file = "a path or URL", or a list of them.')
    if "db" in table:
        raise UsageError("a run has one database. Name it with --db or CONFLICTGIS_DB.")
    return Source(kind, [word for key, value in table.items() for word in _option(key, value)], fetches)


def _texts(value: Any) -> list[str]:
    return [str(item) for item in (value if isinstance(value, list) else [value])]


def _option(key: str, value: Any) -> list[str]:
    option = "--" + key.replace("_", "-")
    if value is False:
        raise UsageError(f"{key} = false is ambiguous. Leave it out, or set its opposite to true.")
    return [option] if value is True else [f"{option}={text}" for text in _texts(value)]


def _month(text: str) -> date:
    try:
        return datetime.strptime(text[:7], "%Y-%m").date()
    except ValueError:
        raise UsageError('write api_since as a month, like "2026-01".') from None


def _files(folder: Path, location: str) -> Iterator[tuple[Path, list[str]]]:
    if download.is_url(location):
        yield download.local_file(location), []
        return
    path = Path(location).expanduser()
    matches = [str(path)] if (folder / path).exists() else glob.glob(str(path), root_dir=folder)  # noqa: PTH207
    if not matches:
        raise UsageError(f"There is no file {folder / path}. Check the path.")
    for match in sorted(matches):
        yield (folder / match).absolute(), []


def _api_version(api_url: str | None, version: str) -> Iterator[tuple[Path, list[str]]]:
    from conflictgis.etl.download import ucdp_api

    yield ucdp_api.fetch(version, api_url or ucdp_api.BASE_URL), [f"--version={version}"]


def _api_months(api_url: str | None, first: date) -> Iterator[tuple[Path, list[str]]]:
    from conflictgis.etl.download import ucdp_api

    for version, path in ucdp_api.candidates_since(first, date.today(), api_url or ucdp_api.BASE_URL):
        yield path, [f"--version={version}"]

"""The TOML file of sources and outputs. All of it is checked before anything is downloaded."""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

from conflictgis.errors import UsageError
from conflictgis.loading import loader
from conflictgis.schedule.feeds import Feed, take_feeds
from conflictgis.schedule.outputs import Output, read_output

# The commands' flags that turn another option off.
_OPPOSITES = {"add": "replace", "final": "candidate"}


@dataclass(frozen=True)
class Source:
    """`options` are the keywords of `Database.load`."""

    kind: str
    options: dict[str, Any]
    feeds: list[Feed]


@dataclass(frozen=True)
class Config:
    name: str | None
    sources: list[Source]
    outputs: list[Output]


def default_text() -> str:
    return files(__package__).joinpath("default_sources.toml").read_text("utf-8")


def read_config(path: Path | None) -> Config:
    if path and not path.is_file():
        raise UsageError(
            f"There is no file {path}. `conflictgis run --print-config` prints one to start from."
        )
    try:
        document = tomllib.loads(path.read_text("utf-8-sig") if path else default_text())
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid TOML in UTF-8: {error}.") from None
    sources = _entries(document, "source", _source, path)
    outputs = _entries(document, "output", read_output, path)
    if document or not (sources or outputs):
        raise UsageError(
            f"{path} must hold [[source]] and [[output]] tables only. See `conflictgis run --print-config`."
        )
    files = [file for output in outputs for file in output.files]
    if twice := [file for file in files if files.count(file) > 1]:
        raise UsageError(f"{path} names the output {twice[0]} twice. Give each a file of its own.")
    return Config(path.name if path else None, sources, outputs)


def _entries[Entry](
    document: dict[str, Any], name: str, read: Callable[[dict[str, Any], Path], Entry], path: Path | None
) -> list[Entry]:
    """Takes the [[name]] tables out of the document. Their paths are relative to it, not to cron's folder."""
    tables = document.get(name)
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        return []
    entries = []
    for number, table in enumerate(document.pop(name), 1):
        try:
            entries.append(read(_flat(table), path.parent if path else Path()))
        except UsageError as error:
            raise UsageError(f"{name.capitalize()} {number} of {path}: {error}") from None
    return entries


def _flat(table: dict[str, Any]) -> dict[str, Any]:
    for key, value in table.items():
        if any(isinstance(item, dict | list) for item in (value if isinstance(value, list) else [value])):
            raise UsageError(f"{key} is nested. Give it one value, or a list of values.")
    if "db" in table:
        raise UsageError("a run has one database. Name it with --db or CONFLICTGIS_DB.")
    return {key.replace("-", "_"): value for key, value in table.items()}


def _source(table: dict[str, Any], folder: Path) -> Source:
    kind = table.pop("kind", None)
    if not isinstance(kind, str):
        raise UsageError('it needs a kind, such as kind = "ged".')
    feeds = take_feeds(kind, table, folder)
    for key, value in table.items():
        if value is False:
            raise UsageError(f"{key} = false is ambiguous. Leave it out, or set its opposite to true.")
    for flag, option in _OPPOSITES.items():
        if table.get(flag) is True and option not in table:
            table[option] = not table.pop(flag)
    loader(kind, table)
    return Source(kind, table, feeds)

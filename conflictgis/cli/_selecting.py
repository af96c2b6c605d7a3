"""The options that choose events, for every command that takes a source."""

import functools
from collections.abc import Callable
from typing import Annotated, Any, Literal

import typer

from conflictgis.cli._shared import parameters_of, set_parameters
from conflictgis.errors import UsageError
from conflictgis.selection import selection_text, with_default_source

Command = Callable[..., None]


def _option(kind: Any, flag: str, metavar: str | None, text: str, **limits: Any) -> tuple[str, Any]:
    return flag, Annotated[kind | None, typer.Option(flag, metavar=metavar, help=text, **limits)]


# Each key of a selection, with its flag and annotation.
_OPTIONS = {
    "actor": _option(list[str], "--actor", "NAME", "Only this actor's events, by whole name or id."),
    "dyad": _option(list[str], "--dyad", "NAME", "Only this dyad's."),
    "conflict": _option(list[str], "--conflict", "NAME", "Only this conflict's."),
    "violence": _option(list[str], "--violence", "KIND", "state-based, non-state, one-sided; or 1, 2, 3."),
    "event_type": _option(list[str], "--event-type", "TYPE", "Only this type of event."),
    "country": _option(list[str], "--country", "NAME", "By name, ISO letters or Gleditsch-Ward code."),
    "from": _option(str, "--from", "DATE", "The first year, month or day."),
    "to": _option(str, "--to", "DATE", "The last one, inclusive."),
    "max_precision": _option(int, "--max-precision", "N", "The coarsest geo_precision.", min=1, max=7),
    "max_date_precision": _option(
        int, "--max-date-precision", "N", "The coarsest date_precision.", min=1, max=5
    ),
    "min_deaths": _option(int, "--min-deaths", "N", "Only events with this many deaths or more.", min=0),
    "releases": _option(list[int], "--release", "ID", "The data as these releases alone give it."),
    "columns": _option(list[str], "--column", "NAME=VALUE", "A value of a publisher's or a kept column."),
    "deaths": _option(Literal["best", "low", "high", "civilians"], "--deaths", None, "Default: best."),
    "km": _option(float, "--link-km", "KM", "Two sources' events this near count once.", min=0),
    "days": _option(int, "--link-days", "DAYS", "And this many days apart.", min=0),
}
_SOURCE_HELP = "A source, saved selection or JSON object. Repeat it, or an option below, for several."


def selects(command: Command) -> Command:
    """Gives a command the selection options, and passes them in its parameter `source`, as one text.

    `source: str = "ged"` sets the default source. With `source: str | None = None` the command gets None, or
    limits without a source, and chooses one by `with_default_source`. A flag that it declares stays its own.
    One that declares `limits` gets them there, and keeps its own --source.
    """
    own = parameters_of(command)
    target = "limits" if "limits" in own else "source"
    _, default = own.pop(target)
    flags = {flag for name, (annotation, _) in own.items() for flag in _flags(name, annotation)}
    added = {f"only_{key}": (kind, None) for key, (flag, kind) in _OPTIONS.items() if flag not in flags}

    @functools.wraps(command)
    def selecting(**given: Any) -> None:
        limits = {name.removeprefix("only_"): given.pop(name) for name in added}
        text = _text(given.pop(target, None) or [], limits)
        command(**given, **{target: with_default_source(text, default) if default else text})

    source_help = f"{_SOURCE_HELP} Default: {default}." if default else _SOURCE_HELP
    _, sources = _option(list[str], "--source", "NAME", source_help)
    first = {"source": (sources, None)} if target == "source" else {}
    set_parameters(selecting, own | first | added)
    return selecting


def _flags(name: str, annotation: Any) -> list[str]:
    for info in getattr(annotation, "__metadata__", ()):
        if isinstance(info.default, str):
            return [info.default, *(info.param_decls or ())]
    return ["--" + name.replace("_", "-")]


def _text(sources: list[str], limits: dict[str, Any]) -> str | None:
    given = {key: value for key, value in limits.items() if value not in (None, [], ())}
    if "columns" in given:
        given["columns"] = _columns(given["columns"])
    if link := {key: given.pop(key) for key in ("km", "days") if key in given}:
        given["link"] = link
    if not sources and not given:
        return None
    return selection_text(sources[0] if len(sources) == 1 else sources or None, **given)


def _columns(pairs: list[str]) -> dict[str, list[str]]:
    columns: dict[str, list[str]] = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals:
            raise UsageError(f"--column {pair} has no value. Write it as NAME=VALUE.")
        columns.setdefault(name.strip(), []).append(value)
    return columns

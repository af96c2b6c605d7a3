"""Keywords from Python, a command or a TOML file, as the dataclass of options that a job takes."""

import difflib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from conflictgis.errors import UsageError

_KINDS = {bool: "true or false", int: "a whole number", float: "a number", Path: "a path", str: "one text"}


def checked[Options](kind: type[Options], given: Mapping[str, Any], **renamed: str) -> Options:
    """None leaves an option at its default. `renamed` gives the field of each keyword that has another name."""
    field_of = keywords(kind, **renamed)
    refuse_unknown(given, field_of)
    types = get_type_hints(kind)
    return kind(
        **{
            field_of[name]: _converted(name, value, types[field_of[name]])
            for name, value in given.items()
            if value is not None
        }
    )


def keywords(kind: Any, **renamed: str) -> dict[str, str]:
    """The keywords that a dataclass of options takes, each with its field."""
    return {field.name: field.name for field in fields(kind) if field.name not in renamed.values()} | renamed


def taken(given: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """Moves these keywords out of `given`."""
    return {name: given.pop(name) for name in names if name in given}


def refuse_unknown(given: Iterable[str], known: Iterable[str]) -> None:
    known = sorted(known)
    for name in given:
        if name not in known:
            nearest = difflib.get_close_matches(name, known)
            advice = f"Did you mean {' or '.join(nearest)}?" if nearest else f"Use {', '.join(known)}."
            raise UsageError(f'There is no option "{name}". {advice}')


def as_list(value: Any) -> list[Any]:
    return list(value) if _is_many(value) else [value]


def words(value: Any) -> list[str] | None:
    """The items of an option that may be repeated or hold commas."""
    texts = [] if value is None else map(str, as_list(value))
    return [word.strip() for text in texts for word in text.split(",") if word.strip()] or None


def _is_many(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _converted(name: str, value: Any, kind: Any) -> Any:
    if get_origin(kind) in (Union, UnionType):
        members = [member for member in get_args(kind) if member is not NoneType]
        kind = str if str in members else members[0]
    if get_origin(kind) in (list, Sequence) and not isinstance(value, Mapping):
        return [_converted(name, item, get_args(kind)[0]) for item in as_list(value)]
    if get_origin(kind) is Literal:
        if value not in get_args(kind):
            raise UsageError(f"{name} takes {' or '.join(map(repr, get_args(kind)))}, not {value!r}.")
        return value
    if get_origin(kind) is tuple or (is_dataclass(kind) and is_dataclass(value)):
        return value
    if not _is_many(value) and isinstance(value, bool) == (kind is bool):
        with suppress(ValueError):
            return value if kind is bool else kind(str(value))
    raise UsageError(f"{name} takes {_KINDS.get(kind, 'another kind of value')}, not {str(value)[:80]!r}.")

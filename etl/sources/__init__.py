"""One module per source: its columns, its options, and how its rows map to events and locations.

Every `Source` in this folder is found. The modules are imported late, since every command imports this one.
"""

import hashlib
import importlib
import pkgutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

from conflictgis.db.layouts import Layout
from conflictgis.errors import UsageError

if TYPE_CHECKING:
    from conflictgis.etl.source import Source

OWN_KIND = "events"


def kinds() -> dict[str, type[Source]]:
    """By the word that follows `load`."""
    from conflictgis.etl.source import Source

    modules = [
        importlib.import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)
    ]
    return {
        member.name: member
        for module in modules
        for member in vars(module).values()
        if isinstance(member, type) and issubclass(member, Source) and member.__module__ == module.__name__
    }


def publishers() -> dict[str, type[Source]]:
    return {name: source for name, source in kinds().items() if name != OWN_KIND}


def new_source(kind: str, /, **options: Any) -> Source:
    """A reader for one file. None means not given, and a list may be text with commas."""
    if not (source := kinds().get(kind)):
        raise UsageError(f'"{kind}" is not a kind of source. Use one of: {", ".join(kinds())}.')
    given = {name: value for name, value in options.items() if value is not None}
    if unknown := sorted(given.keys() - {option.name for option in source.options}):
        raise UsageError(f"`load {kind}` has no option --{unknown[0].replace('_', '-')}.")
    if missing := [option for option in source.options if option.is_required and option.name not in given]:
        raise UsageError(f"`load {kind}` needs --{missing[0].name.replace('_', '-')}. {missing[0].help}")
    return source(**{o.name: o.parse(given[o.name]) for o in source.options if o.name in given})


def source_named(name: str) -> Source:
    """The reader of a loaded source, with no options."""
    return new_source(name) if name in publishers() else new_source(OWN_KIND, source=name)


def layouts() -> list[Layout]:
    return [
        Layout(name, source.summary, source.columns) for name, source in kinds().items() if source.summary
    ]


def fingerprint() -> str:
    modules = sorted(module for folder in __path__ for module in Path(folder).glob("*.py"))
    return hashlib.sha256(b"".join(module.read_bytes() for module in modules)).hexdigest()

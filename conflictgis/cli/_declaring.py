"""The options that say what a file is, for `load` and `release amend`."""

from dataclasses import fields
from typing import Annotated, Any

import typer

Version = Annotated[str | None, typer.Option(help="The publisher's version, if the file name lacks it.")]
AsOf = Annotated[
    str | None, typer.Option(metavar="DATE", help="Ranks a file that has no version. Default: its last date.")
]
Replace = Annotated[
    bool | None,
    typer.Option(
        "--replace/--add", help="Withdraw the older events that the file covers but lacks, or keep them."
    ),
]
Candidate = Annotated[
    bool | None,
    typer.Option("--candidate/--final", help="Whether the data is provisional, and so ranks lower."),
]
CoversFrom = Annotated[
    str | None, typer.Option(metavar="DATE", help="The first year, month or day that the file reports on.")
]
CoversTo = Annotated[str | None, typer.Option(metavar="DATE", help="The last one, inclusive.")]
CoversCountries = Annotated[
    list[str] | None,
    typer.Option(
        metavar="LIST", help='The countries that it reports on: names, ISO codes or gw_codes, or "all".'
    ),
]
Citation = Annotated[str | None, typer.Option(help="How to cite the data.")]


def words(lists: list[str] | None) -> list[str] | None:
    """The items of an option that may be repeated or hold commas."""
    return [word.strip() for text in lists or [] for word in text.split(",") if word.strip()] or None


def as_fields(given: dict[str, Any], options: type) -> dict[str, Any]:
    """A command's parameters as the fields of Declared or of a subclass."""
    renamed = {"is_complete": given["replace"], "is_candidate": given["candidate"]}
    values = given | renamed | {"covers_countries": words(given["covers_countries"])}
    return {field.name: values[field.name] for field in fields(options)}

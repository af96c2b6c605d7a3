"""The options that say what a file is, for `load` and `release amend`."""

from typing import Annotated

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

"""What the commands share: common options, passing their options on, and printing a result."""

import inspect
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

if TYPE_CHECKING:
    from conflictgis.api.analyses import Result

# Each parameter's annotation and default, by name.
Parameters = dict[str, tuple[Any, Any]]


def _choose_database(context: typer.Context, url: str | None) -> str | None:
    """The option works before the command too: a command's context shares `meta` with the root's."""
    chosen: str | None = url or context.meta.get("db")
    context.meta["db"] = chosen
    return chosen


Database = Annotated[
    str | None,
    typer.Option(
        "--db",
        metavar="URL",
        callback=_choose_database,
        help="PostgreSQL URL or libpq string. Default: CONFLICTGIS_DB, else the embedded server.",
    ),
]
ReportFile = Annotated[Path, typer.Option(metavar="FILE", help="The HTML report.")]
MaxPrecision = Annotated[int, typer.Option(min=1, max=7, help="The coarsest geo_precision.")]
OutFile = Annotated[Path, typer.Argument(help="Ends in .csv, .parquet, .gpkg, .dta, .rds or .xlsx.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")]
Longitude = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="Of longitudes, if it has an unusual name.")
]
Latitude = Annotated[str | None, typer.Option(metavar="COLUMN", help="Of latitudes, likewise.")]
Encoding = Annotated[str | None, typer.Option(help="The file's text encoding, if not UTF-8.")]
DateOrder = Annotated[Literal["dmy", "mdy", "ymd"] | None, typer.Option(help="For dates like 01/02/2024.")]
Distances = Annotated[str, typer.Option(metavar="LIST", help="The distances, like 10,25,50.")]


def option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


def keywords(parameters: Mapping[str, Any], *but: str) -> dict[str, Any]:
    """A command's `locals()`, taken in its first line, as the keywords of the API's method."""
    return {name: value for name, value in parameters.items() if name not in ("db", *but)}


def parameters_of(function: Callable[..., None]) -> Parameters:
    return {
        name: (parameter.annotation, parameter.default)
        for name, parameter in inspect.signature(function).parameters.items()
        if parameter.kind is not parameter.VAR_KEYWORD
    }


def set_parameters(function: Callable[..., None], parameters: Parameters) -> None:
    """Makes typer see these parameters, on a function that takes them as keywords."""
    function.__annotations__ = {name: annotation for name, (annotation, _) in parameters.items()}
    function.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)
            for name, (annotation, default) in parameters.items()
        ]
    )


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"Note: {note}", file=sys.stderr)


def print_result(result: Result, tables: str) -> None:
    print(result.summary)
    print_notes(result.notes)
    print(f"Wrote {', '.join(map(str, result.files))}, and run {result.run_id} to {tables}.", file=sys.stderr)

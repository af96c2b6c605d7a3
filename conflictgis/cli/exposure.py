"""`conflictgis exposure`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from conflictgis import connect
from conflictgis.cli._selecting import selects
from conflictgis.cli._shared import Database, MaxPrecision, Overwrite, keywords

commands = typer.Typer()


@commands.command()
@selects
def exposure(
    places: Annotated[Path, typer.Argument(help="A table with coordinates, a Stata file, or a map layer.")],
    out: Annotated[Path, typer.Argument(help="Ends in .csv, .parquet, .gpkg, .dta, .rds or .xlsx.")],
    date: Annotated[str, typer.Option(metavar="COLUMN", help="The column of dates.")] = "date",
    km: Annotated[str, typer.Option(metavar="LIST", help="The distances.")] = "50",
    window: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[NAME=]FIRST:LAST",
            help="Days from the date, like -270:-1, or months, like 0m:11m. Repeat it. Default: -365:-1.",
        ),
    ] = None,
    max_precision: MaxPrecision = 3,
    nearest: Annotated[bool, typer.Option("--nearest", help="Add each window's nearest event.")] = False,
    zones: Annotated[
        str | None,
        typer.Option(metavar="FIT", help="Add whether the row lay in a zone of a fit, such as default."),
    ] = None,
    suffix: Annotated[str, typer.Option(help="Ends the name of each new column.")] = "",
    longitude: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="If it has an unusual name.")
    ] = None,
    latitude: Annotated[str | None, typer.Option(metavar="COLUMN", help="Likewise.")] = None,
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None, typer.Option(help="For dates like 03/04/2020.")
    ] = None,
    cmc: Annotated[bool, typer.Option("--cmc", help="The dates are DHS's century month codes.")] = False,
    encoding: Annotated[str | None, typer.Option(help="The file's encoding. Default: utf-8.")] = None,
    file_layer: Annotated[
        str | None, typer.Option(help="The layer or sheet, if the file has several.")
    ] = None,
    overwrite: Overwrite = False,
    source: str = "ged",
    db: Database = None,
) -> None:
    """Add the events and deaths nearby to each row of a file of dated points, lines or polygons."""
    options = keywords(locals())
    with connect(db) as database:
        measured = database.exposure_file(**options)
    for note in measured.notes():
        print(f"Note: {note}", file=sys.stderr)
    print(f"Wrote {len(measured.columns):,} rows to {out}, with their citations beside it.", file=sys.stderr)

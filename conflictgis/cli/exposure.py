"""`conflictgis exposure`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from conflictgis import connect
from conflictgis.cli._selecting import selects
from conflictgis.cli._shared import (
    Database,
    DateOrder,
    Distances,
    Encoding,
    Latitude,
    Longitude,
    MaxPrecision,
    OutFile,
    Overwrite,
    keywords,
    print_notes,
)

commands = typer.Typer()


@commands.command()
@selects
def exposure(
    places: Annotated[Path, typer.Argument(help="A table with coordinates, a Stata file, or a map layer.")],
    out: OutFile,
    date: Annotated[str, typer.Option(metavar="COLUMN", help="The column of dates.")] = "date",
    km: Distances = "50",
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
    longitude: Longitude = None,
    latitude: Latitude = None,
    date_order: DateOrder = None,
    cmc: Annotated[bool, typer.Option("--cmc", help="The dates are DHS's century month codes.")] = False,
    encoding: Encoding = None,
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
    print_notes(measured.notes())
    print(f"Wrote {len(measured.columns):,} rows to {out}, with their citations beside it.", file=sys.stderr)

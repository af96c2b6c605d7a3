"""`conflictgis report`."""

from pathlib import Path
from typing import Annotated

import typer

from conflictgis.cli._selecting import selects
from conflictgis.cli._shared import Database

commands = typer.Typer()


@commands.command()
@selects
def report(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FILE]...",
            help="Names ending in .html or .xlsx, which may hold {month}. Default: report.html and report.xlsx.",
        ),
    ] = None,
    source: str | None = None,
    layer: Annotated[
        str | None, typer.Option(metavar="NAME", help="The areas. Default: the finest admin layer there.")
    ] = None,
    month: Annotated[
        str | None, typer.Option(metavar="YYYY-MM", help="Default: the last complete one.")
    ] = None,
    title: Annotated[str | None, typer.Option(help="Default: the names of what is selected.")] = None,
    km: Annotated[float, typer.Option(help="People count as near violence within this distance.")] = 5,
    db: Database = None,
) -> None:
    """Write what changed in a month, by area, as an offline page and an Excel workbook.

    The source is ged by default, if it is loaded.
    """
    from conflictgis import connect
    from conflictgis.report.job import check_targets
    from conflictgis.text import printable

    paths = files or [Path("report.html"), Path("report.xlsx")]
    check_targets(paths)
    with connect(db) as database:
        written = database.report(paths, source, layer=layer, month=month, title=title, km=km)
    print(*map(printable, [written.title, *written.headlines]), sep="\n")
    for line in [*written.hints, f"Wrote {', '.join(map(str, written.files))}."]:
        typer.echo(line, err=True)

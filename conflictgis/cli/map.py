"""`conflictgis map`."""

from pathlib import Path
from typing import Annotated

import typer

from conflictgis.cli._selecting import selects
from conflictgis.cli._shared import Database

commands = typer.Typer()


@commands.command("map")
@selects
def map_command(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FILE]...", help="Names ending in .png, .pdf, .svg or .html. Default: map.png."
        ),
    ] = None,
    source: str | None = None,
    fit: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A zone fit to draw; repeatable. Default: default."),
    ] = None,
    rivals: Annotated[
        bool, typer.Option("--rivals", help="Draw every stored fit by dyad, side by side.")
    ] = False,
    zones: Annotated[bool, typer.Option(help="Whether to draw zones.")] = True,
    title: Annotated[str | None, typer.Option(help="Default: the names of what is selected.")] = None,
    dpi: Annotated[int, typer.Option(min=50, max=1200, help="Resolution of a PNG.")] = 300,
    db: Database = None,
) -> None:
    """Draw events and their zones, for print or as an interactive page that works offline.

    The source is ged by default, if it is loaded. --dyad also takes a part of a name.
    """
    from conflictgis import connect
    from conflictgis.maps.draw import check_targets

    paths = files or [Path("map.png")]
    check_targets(paths)
    with connect(db) as database:
        drawn = database.map(paths, source, fit=fit or (), rivals=rivals, zones=zones, title=title, dpi=dpi)
    for path in paths:
        print(f"Wrote {path}: {drawn.summary}.")
    for hint in drawn.hints:
        typer.echo(hint, err=True)

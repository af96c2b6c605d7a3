"""`conflictgis map`."""

from pathlib import Path
from typing import Annotated

import typer

from conflictgis.cli._selecting import selects
from conflictgis.cli._shared import Database, keywords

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
    zones: Annotated[
        bool | None, typer.Option(help="Whether to draw zones. Default: yes, unless shaded.")
    ] = None,
    zones_on: Annotated[
        str | None, typer.Option(metavar="DATE", help="Draw the zones of this year, month or day.")
    ] = None,
    shade: Annotated[
        str | None, typer.Option(metavar="UNIT", help="Shade a layer, or country, priogrid or h3.")
    ] = None,
    value: Annotated[
        str | None,
        typer.Option(
            help="What to shade by: a panel's column, or a SELECT of a key and a number. Default: deaths."
        ),
    ] = None,
    markers: Annotated[
        bool | None, typer.Option(help="Whether to print the events. Default: yes, unless shaded.")
    ] = None,
    towns: Annotated[int, typer.Option(min=0, max=200, help="How many towns to name in print.")] = 10,
    towns_layer: Annotated[
        str | None, typer.Option(metavar="LAYER", help="Points that name them. Default: towns, if loaded.")
    ] = None,
    title: Annotated[str | None, typer.Option(help="Default: the names of what is selected.")] = None,
    dpi: Annotated[int, typer.Option(min=50, max=1200, help="Resolution of a PNG.")] = 300,
    db: Database = None,
) -> None:
    """Draw events and their zones, for print or as an interactive page that works offline.

    The source is ged by default, if it is loaded. --dyad also takes a part of a name.
    """
    options = keywords(locals(), "files")
    from conflictgis import connect
    from conflictgis.maps.draw import check_targets

    paths = files or [Path("map.png")]
    check_targets(paths)
    with connect(db) as database:
        drawn = database.map(paths, **options)
    for path in paths:
        print(f"Wrote {path}: {drawn.summary}.")
    for hint in drawn.hints:
        typer.echo(hint, err=True)

"""`conflictgis map`."""

from pathlib import Path
from typing import Annotated

import typer

from conflictgis.cli._shared import Database
from conflictgis.errors import UsageError

commands = typer.Typer()

FORMATS = ("png", "pdf", "svg", "html")


@commands.command("map")
def map_command(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FILE]...", help="Names ending in .png, .pdf, .svg or .html. Default: map.png."
        ),
    ] = None,
    dyad: Annotated[str | None, typer.Option(help="A dyad's id, or its name or a part of it.")] = None,
    country: Annotated[str | None, typer.Option(help="A country's name, ISO or Gleditsch-Ward code.")] = None,
    source: Annotated[str | None, typer.Option(help="The events to draw. Default: ged, if loaded.")] = None,
    start: Annotated[
        str | None, typer.Option("--from", metavar="DATE", help="The first year, month or day.")
    ] = None,
    end: Annotated[str | None, typer.Option("--to", metavar="DATE", help="The last one, inclusive.")] = None,
    fit: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A zone fit to draw; repeatable. Default: default."),
    ] = None,
    rivals: Annotated[
        bool, typer.Option("--rivals", help="Draw every stored fit by dyad, side by side.")
    ] = False,
    zones: Annotated[bool, typer.Option(help="Whether to draw zones.")] = True,
    title: Annotated[str | None, typer.Option(help="Default: the dyad's or country's name.")] = None,
    dpi: Annotated[int, typer.Option(min=50, max=1200, help="Resolution of a PNG.")] = 300,
    db: Database = None,
) -> None:
    """Draw a dyad's or country's events and zones, for print or as an interactive page that works offline."""
    formats = {path: path.suffix.lower().lstrip(".") for path in files or [Path("map.png")]}
    for path, file_format in formats.items():
        if file_format not in FORMATS:
            raise UsageError(
                f"{path} does not end in .png, .pdf, .svg or .html. To choose events, use --dyad or --country."
            )
        if not path.parent.is_dir():
            raise UsageError(f"There is no folder {path.parent}. Create it first.")

    from dataclasses import replace

    from conflictgis.db.connection import connect
    from conflictgis.maps.scene import read_scene
    from conflictgis.maps.selection import select

    with connect(db) as connection:
        selection = select(connection, source, dyad, country, start, end, fit or (), rivals)
        selection = replace(selection, title=title or selection.title, fits=selection.fits if zones else [])
        scenes = {
            is_page: read_scene(connection, selection, is_page)
            for is_page in {f == "html" for f in formats.values()}
        }
    for path, file_format in formats.items():
        scene = scenes[file_format == "html"]
        if file_format == "html":
            from conflictgis.maps.page import draw_page

            path.write_bytes(draw_page(scene))
        else:
            from conflictgis.maps.figure import draw_figure

            path.write_bytes(draw_figure(scene, file_format, dpi))
        print(f"Wrote {path}: {scene.summary}.")
    if zones and not scene.zonings and selection.source == "ged":
        typer.echo(
            "No zone is stored for these events: it takes 10 of a dyad, and `conflictgis refresh`.", err=True
        )
    if not scene.borders:
        typer.echo(
            "For borders, run `conflictgis load areas FILE --layer countries --level 0` first.", err=True
        )

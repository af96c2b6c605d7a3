"""`conflictgis load`."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from conflictgis.cli._shared import Database, input_file
from conflictgis.errors import UsageError

if TYPE_CHECKING:
    from conflictgis.etl.source import Source

commands = typer.Typer()
load = typer.Typer(no_args_is_help=True, help="Load events, polygons or variables from files.")
commands.add_typer(load, name="load")

Encoding = Annotated[str | None, typer.Option(help="The file's text encoding, if not the publisher's.")]


def _source(name: str) -> "Source":
    from conflictgis.etl.sources.ged import Ged
    from conflictgis.etl.sources.scad import Scad

    return Ged() if name == "ged" else Scad()


@load.command("ged", help="Load UCDP GED: final, candidate or an extract.")
@load.command("scad", help="Load SCAD event-location pairs.")
def load_published(
    context: typer.Context,
    files: Annotated[list[Path], typer.Argument(metavar="FILE_OR_URL...", parser=input_file)],
    version: Annotated[
        str | None, typer.Option(help="The publisher's version, if the file name lacks it.")
    ] = None,
    as_of: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="Ranks a file that has no version.")
    ] = None,
    replace: Annotated[
        bool | None,
        typer.Option("--replace/--add", help="Retire older events that the file lacks, or keep them."),
    ] = None,
    encoding: Encoding = None,
    db: Database = None,
) -> None:
    from conflictgis.cli._progress import progress
    from conflictgis.db.connection import connect
    from conflictgis.etl.loader import LoadOptions, load_events

    _require_files(files)
    options = LoadOptions(version, as_of.date() if as_of else None, replace, encoding)
    with connect() as connection:
        for path in files:
            with progress(f"Loading {path.name}") as on_progress:
                report = load_events(connection, _source(str(context.info_name)), path, options, on_progress)
            print(*report.lines(), sep="\n")


def _require_files(paths: list[Path]) -> None:
    for path in paths:
        if not path.exists():
            raise UsageError(f"There is no file {path}. Check the path.")

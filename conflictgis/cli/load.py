"""`conflictgis load`, for events."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from conflictgis.cli import _declaring as declaring
from conflictgis.cli._shared import Database, input_file

if TYPE_CHECKING:
    from conflictgis.etl.source import Source

commands = typer.Typer()
load = typer.Typer(no_args_is_help=True, help="Load events, polygons or variables from files.")
commands.add_typer(load, name="load")

Files = Annotated[list[Path], typer.Argument(metavar="FILE_OR_URL...", parser=input_file)]
Supersede = Annotated[
    bool, typer.Option("--supersede", help="The file is a corrected copy: disable the earlier ones.")
]
Encoding = Annotated[str | None, typer.Option(help="The file's text encoding, if not the usual one.")]
DateOrder = Annotated[Literal["dmy", "mdy", "ymd"] | None, typer.Option(help="For dates like 01/02/2024.")]
DecimalMark = Annotated[Literal[".", ","] | None, typer.Option(help="Default: that of the coordinates.")]
Sheet = Annotated[str | None, typer.Option(help="Which sheet, layer or R object, if the file has several.")]


def _column(meaning: str) -> Any:
    return typer.Option(metavar="COLUMN", help=meaning)


@load.command("ged", help="Load UCDP GED: final, candidate or an extract.")
@load.command("scad", help="Load SCAD event-location pairs.")
@load.command("acled", help="Load an ACLED export.")
@load.command("icews", help="Load ICEWS events: the violent types, unless --cameo names others.")
def load_published(
    context: typer.Context,
    files: Files,
    version: declaring.Version = None,
    as_of: declaring.AsOf = None,
    replace: declaring.Replace = None,
    supersede: Supersede = False,
    candidate: declaring.Candidate = None,
    covers_from: declaring.CoversFrom = None,
    covers_to: declaring.CoversTo = None,
    covers_countries: declaring.CoversCountries = None,
    citation: declaring.Citation = None,
    cameo: Annotated[
        list[str] | None, typer.Option(metavar="LIST", help='ICEWS only: CAMEO codes like 14,18, or "all".')
    ] = None,
    encoding: Encoding = None,
    date_order: DateOrder = None,
    decimal_mark: DecimalMark = None,
    sheet: Sheet = None,
    db: Database = None,
) -> None:
    from conflictgis.etl.sources import new_source

    _load(files, lambda: new_source(str(context.info_name), cameo=cameo or None), context.params)


@load.command("events")
def load_own_events(
    context: typer.Context,
    files: Files,
    source: Annotated[str, typer.Option(metavar="NAME", help="Your name for the data, in lower case.")],
    id: Annotated[str | None, _column("Unique ids, by which later files update events.")] = None,
    date: Annotated[str | None, _column("The day, or the first day.")] = None,
    end_date: Annotated[str | None, _column("The last day, inclusive.")] = None,
    longitude: Annotated[str | None, _column("Degrees east. A point layer needs none.")] = None,
    latitude: Annotated[str | None, _column("Degrees north.")] = None,
    deaths: Annotated[str | None, _column("Deaths. An empty cell means unknown.")] = None,
    precision: Annotated[
        str | None, _column("GED's 1 to 7 scale. Without it, places count as exact.")
    ] = None,
    country: Annotated[str | None, _column("Names, ISO letters or Gleditsch-Ward numbers.")] = None,
    type: Annotated[str | None, _column("The kind of event.")] = None,
    actor_1: Annotated[str | None, _column("The first side, or the actor.")] = None,
    actor_2: Annotated[str | None, _column("The second side, or the target.")] = None,
    dyad: Annotated[str | None, _column("Names of the pairs of actors, or of other groups.")] = None,
    in_country: Annotated[
        str | None, typer.Option(metavar="COUNTRY", help="The country of the rows that name none.")
    ] = None,
    version: declaring.Version = None,
    as_of: declaring.AsOf = None,
    replace: declaring.Replace = None,
    supersede: Supersede = False,
    candidate: declaring.Candidate = None,
    covers_from: declaring.CoversFrom = None,
    covers_to: declaring.CoversTo = None,
    covers_countries: declaring.CoversCountries = None,
    citation: declaring.Citation = None,
    encoding: Encoding = None,
    date_order: DateOrder = None,
    decimal_mark: DecimalMark = None,
    sheet: Sheet = None,
    db: Database = None,
) -> None:
    """Load any table of dated points. Columns with usual names are found without options."""
    from conflictgis.etl.sources.own import ROLES, OwnEvents

    columns = {role: context.params[role] for role in ROLES}
    _load(files, lambda: OwnEvents(source, in_country, **columns), context.params)


def _load(files: list[Path], new_source: Callable[[], "Source"], given: dict[str, Any]) -> None:
    from conflictgis.cli._progress import progress
    from conflictgis.db.connection import connect
    from conflictgis.etl.loader import LoadOptions, load_events
    from conflictgis.reading.packing import check_file

    options = LoadOptions(**declaring.as_fields(given, LoadOptions))
    sources = [new_source() for _ in files]
    for path in files:
        check_file(path)
    with connect(given["db"]) as connection:
        for source, path in zip(sources, files, strict=True):
            with progress(f"Loading {path.name}") as on_progress:
                report = load_events(connection, source, path, options, on_progress)
            print(*report.lines(), sep="\n")

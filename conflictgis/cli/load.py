"""`conflictgis load`, with a command for each source of events."""

from typing import Annotated, Any, Literal

import typer
from typer.core import TyperGroup

from conflictgis import connect
from conflictgis.cli import _declaring as declaring
from conflictgis.cli._shared import Database, DateOrder, keywords, parameters_of, set_parameters

Files = Annotated[list[str], typer.Argument(metavar="FILE_OR_URL...")]
Supersede = Annotated[
    bool, typer.Option("--supersede", help="The file is a corrected copy: disable the earlier ones.")
]
Encoding = Annotated[str | None, typer.Option(help="The file's text encoding, if not the usual one.")]
DecimalMark = Annotated[Literal[".", ","] | None, typer.Option(help="Default: that of the coordinates.")]
Sheet = Annotated[str | None, typer.Option(help="Which sheet, layer or R object, if the file has several.")]


class _WithSources(TyperGroup):
    """Builds the sources' commands on demand, since finding the sources takes heavy imports."""

    def list_commands(self, context: Any) -> list[str]:
        from conflictgis.etl.sources import kinds

        return [*kinds(), *super().list_commands(context)]

    def get_command(self, context: Any, name: str) -> Any:
        if command := super().get_command(context, name):
            return command
        return _source_command(name) if name in self.list_commands(context) else None


commands = typer.Typer()
load = typer.Typer(
    cls=_WithSources, no_args_is_help=True, help="Load events, polygons or variables from files."
)
commands.add_typer(load, name="load")


def load_files(kind: str, files: list[str], options: dict[str, Any], db: str | None) -> None:
    """A mistake in an option or a file's name is found before the server starts or any file is loaded."""
    from conflictgis.etl.download import local_file
    from conflictgis.loading import loader

    loader(kind, options)
    paths = list(map(local_file, files))
    with connect(db) as database:
        for path in paths:
            print(*database.load(kind, path, **options).lines(), sep="\n")


def _source_command(kind: str) -> Any:
    from conflictgis.etl.sources import kinds

    def load_events(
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
        encoding: Encoding = None,
        date_order: DateOrder = None,
        decimal_mark: DecimalMark = None,
        sheet: Sheet = None,
        db: Database = None,
        **of_source: Any,
    ) -> None:
        options = keywords(locals(), "kind", "files", "of_source") | of_source
        load_files(kind, files, options, db)

    source = kinds()[kind]
    of_source = {
        option.name: (
            Annotated[
                list[str] | None if option.is_list else str | None,
                typer.Option("--" + option.name.replace("_", "-"), metavar=option.metavar, help=option.help),
            ],
            ... if option.is_required else None,
        )
        for option in source.options
    }
    set_parameters(load_events, of_source | parameters_of(load_events))
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.command(kind, help=source.help)(load_events)
    return typer.main.get_command(app)

"""`conflictgis run`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from conflictgis.cli._shared import Database
from conflictgis.errors import UsageError

commands = typer.Typer()


@commands.command()
def run(
    context: typer.Context,
    config: Annotated[
        Path | None,
        typer.Argument(
            envvar="CONFLICTGIS_CONFIG",
            help="TOML file of sources. Default: the publishers' GED, SCAD and Natural Earth downloads.",
        ),
    ] = None,
    print_config: Annotated[
        bool, typer.Option("--print-config", help="Print the default sources, to start a file from.")
    ] = False,
    db: Database = None,
) -> None:
    """Download, load and refresh: the one line for cron."""
    from conflictgis.cli._invoke import invoke
    from conflictgis.db.connection import connect
    from conflictgis.schedule import runner
    from conflictgis.schedule.config import default_text, read_sources

    if print_config:
        print(default_text(), end="")
        return
    sources = read_sources(config)
    root: Any = context.find_root().command
    loaders = root.commands["load"].commands
    for number, source in enumerate(sources, 1):
        where = f"Source {number} of {config}"
        if source.kind not in loaders:
            raise UsageError(f'{where}: there is no kind "{source.kind}". Use one of {", ".join(loaders)}.')
        try:
            loaders[source.kind].make_context(source.kind, [*source.options, "FILE"])
        except typer.TyperException as error:
            raise UsageError(f"{where}: {error.format_message()}") from None
    with connect(db) as connection:
        runner.run(connection, sources, lambda words: invoke(context, db, words), config)

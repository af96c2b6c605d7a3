"""`conflictgis run`."""

from pathlib import Path
from typing import Annotated

import typer

from conflictgis import connect
from conflictgis.cli._shared import Database

commands = typer.Typer()


@commands.command()
def run(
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
    """Download and load the latest data, by hand or from cron."""
    from conflictgis.schedule.config import default_text

    if print_config:
        print(default_text(), end="")
        return
    with connect(db) as database:
        database.run(config)

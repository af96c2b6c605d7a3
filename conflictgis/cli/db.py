"""conflictgis db: the database and the embedded server."""

from typing import Annotated

import typer

from conflictgis.cli._shared import Database

commands = typer.Typer()
group = typer.Typer(no_args_is_help=True, help="Connect to, inspect, stop, upgrade or back up the database.")
commands.add_typer(group, name="db")


@group.command()
def url(
    read_only: Annotated[bool, typer.Option("--read-only", help="For the role that can only read.")] = False,
    loader: Annotated[
        bool, typer.Option("--loader", help="For the role that can load but not alter.")
    ] = False,
    db: Database = None,
) -> None:
    """Print the database's URL, for psql, R, pandas or QGIS. Starts the embedded server if need be."""
    from conflictgis.db import roles
    from conflictgis.db.connection import connect, database_url

    if read_only or loader:
        print(roles.role_url("reader" if read_only else "loader"))
    else:
        connect().close()
        print(database_url())


@group.command()
def stop() -> None:
    """Stop the embedded server. The next command starts it again."""
    from conflictgis.db import embedded

    was_running = embedded.is_running()
    embedded.stop()
    typer.echo(
        "Stopped the embedded server." if was_running else "The embedded server is not running.", err=True
    )

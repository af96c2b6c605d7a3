"""conflictgis db: the database and the embedded server."""

from pathlib import Path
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
    demo: Annotated[bool, typer.Option("--demo", help="For the demo's database.")] = False,
    db: Database = None,
) -> None:
    """Print the database's URL, for psql, R, pandas or QGIS. Starts the embedded server if need be."""
    from conflictgis.cli.demo import DATABASE
    from conflictgis.db import embedded, roles
    from conflictgis.db.connection import connect, database_url

    owner_url = embedded.ensure_running(database=DATABASE) if demo else database_url(db)
    if read_only or loader:
        print(roles.role_url("reader" if read_only else "loader", owner_url))
    else:
        connect(owner_url).close()
        print(owner_url)


@group.command()
def stop() -> None:
    """Stop the embedded server. The next command starts it again."""
    from conflictgis.db import embedded

    was_running = embedded.is_running()
    embedded.stop()
    typer.echo(
        "Stopped the embedded server." if was_running else "The embedded server is not running.", err=True
    )


@group.command()
def status(db: Database = None) -> None:
    """Show what is loaded, what is stale and how the last job ended."""
    from conflictgis import connect

    with connect(db) as database:
        for label, text in database.status():
            print(f"{label:10}{text}")


@group.command()
def upgrade(db: Database = None) -> None:
    """Create or upgrade the schema, and put back its functions, views and grants."""
    from conflictgis.api import upkeep

    print(f"The schema is at {upkeep.upgrade(db)}.")


@group.command()
def backup(file: Path, db: Database = None) -> None:
    """Save the whole database, with your own tables and views, to FILE."""
    from conflictgis.api import upkeep

    upkeep.backup(file, db)
    print(f"Saved {file} ({file.stat().st_size / 1e6:,.1f} MB).")


@group.command()
def restore(file: Path, db: Database = None) -> None:
    """Fill an unused database from a backup."""
    from conflictgis.api import upkeep

    upkeep.restore(file, db)
    print(f"Restored {file}.")

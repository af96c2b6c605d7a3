"""conflictgis db: the database and the embedded server."""

from pathlib import Path
from typing import Annotated

import typer

from conflictgis.cli._shared import Database, print_notes

commands = typer.Typer()
group = typer.Typer(
    no_args_is_help=True, help="Connect to, inspect, stop, upgrade, share or back up the database."
)
commands.add_typer(group, name="db")
user = typer.Typer(no_args_is_help=True, help="Add, list or remove colleagues.")
group.add_typer(user, name="user")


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
def backup(
    file: Path,
    check: Annotated[
        bool | None,
        typer.Option(
            "--check/--no-check",
            help="Restore it into a scratch database, and compare the two. Default: where that is safe.",
        ),
    ] = None,
    db: Database = None,
) -> None:
    """Save the whole database, with everyone's own tables and views, to FILE."""
    from conflictgis.api import upkeep

    print_notes(upkeep.backup(file, db, check))
    print(f"Saved {file} ({file.stat().st_size / 1e6:,.1f} MB).")


@group.command()
def restore(file: Path, db: Database = None) -> None:
    """Fill an unused database from a backup."""
    from conflictgis.api import upkeep

    print_notes(upkeep.restore(file, db))
    print(f"Restored {file}.")


@user.command("add")
def add_user(
    name: str,
    new_password: Annotated[bool, typer.Option("--new-password", help="For a user who exists.")] = False,
    host: Annotated[str | None, typer.Option(help="The server's address as they see it, if another.")] = None,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="Its port as they see it.")] = None,
    db: Database = None,
) -> None:
    """Give a colleague a login, read access and a schema, and print their service entry for QGIS, psql and R."""
    from conflictgis import connect
    from conflictgis.db.service import service_name

    with connect(db) as database:
        settings = database.add_user(name, new_password)
    settings |= {key: str(value) for key, value in (("host", host), ("port", port)) if value}
    print(
        f"[{service_name(settings['dbname'])}]",
        *(f"{key}={value}" for key, value in settings.items()),
        sep="\n",
    )
    typer.echo(
        f"Send {name} that entry privately, for their ~/.pg_service.conf. The password is not shown again.\n"
        "They can read every loaded source, layer and result: disabled releases, rejected rows and your own "
        f"event logs too. They can write only in the schema {name}.",
        err=True,
    )


@user.command("list")
def list_users(db: Database = None) -> None:
    """Show each user, their open connections and the size of their tables."""
    from conflictgis import connect

    with connect(db) as database:
        for name, n_connections, n_bytes in database.users():
            print(f"{name:20} {n_connections} connected, {n_bytes / 1e6:,.1f} MB")


@user.command("remove")
def remove_user(name: str, db: Database = None) -> None:
    """End a colleague's login and sessions. What they made stays, and becomes the owner's."""
    from conflictgis import connect

    with connect(db) as database:
        database.remove_user(name)
    print(f"Removed {name}. Their tables and views are still in the schema {name}.")

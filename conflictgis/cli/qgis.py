"""`conflictgis qgis`."""

from pathlib import Path
from typing import Annotated

import typer

from conflictgis.cli._shared import Database

commands = typer.Typer()


@commands.command()
def qgis(
    file: Annotated[Path, typer.Argument(help="The project to write.")] = Path("conflictgis.qgs"),
    service: Annotated[
        str | None, typer.Option(metavar="NAME", help="Name of the service entry. Default: the database's.")
    ] = None,
    user: Annotated[
        str | None, typer.Option(metavar="ROLE", help="The role that QGIS uses. Default: the read-only one.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace a project that QGIS has saved.")] = False,
    db: Database = None,
) -> None:
    """Write a styled QGIS project, and the service entry through which it reads the database."""
    from psycopg.conninfo import conninfo_to_dict

    from conflictgis.db.connection import connect, database_url
    from conflictgis.db.roles import read_only_url
    from conflictgis.db.service import ensure_service, service_file, service_settings
    from conflictgis.errors import UsageError
    from conflictgis.qgis.project import check_target, write_project

    check_target(file, force)
    url = database_url(db)
    with connect(url) as connection:
        try:
            role = user or str(conninfo_to_dict(read_only_url(url))["user"])
        except UsageError as error:
            raise UsageError(f"{error} Or name another role with --user.") from None
        settings = service_settings(connection, url, role)
        name = ensure_service(settings, service)
        layers = write_project(connection, file, name)
    print(
        f"Wrote {file}, with {len(layers)} layers. It connects as {role} by service {name} in {service_file()}."
    )
    if "passfile" not in settings:
        typer.echo(f"QGIS asks for the password of {role}, unless ~/.pgpass has it.", err=True)
    if not any(layer.table == "area" and layer.is_visible for layer in layers):
        typer.echo(
            "For borders, run `conflictgis load areas FILE --layer countries --level 0` first.", err=True
        )

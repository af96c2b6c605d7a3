"""A project together with the service entry through which it reads the database."""

from dataclasses import dataclass
from pathlib import Path

from psycopg.conninfo import conninfo_to_dict

from conflictgis.db.connection import Connection
from conflictgis.db.roles import read_only_url
from conflictgis.db.service import ensure_service, service_file, service_settings
from conflictgis.errors import UsageError
from conflictgis.qgis.project import check_target, write_project


@dataclass(frozen=True)
class Written:
    summary: str
    hints: list[str]


def write_qgis(
    connection: Connection, url: str, path: Path, service: str | None, user: str | None, force: bool
) -> Written:
    check_target(path, force)
    try:
        role = user or str(conninfo_to_dict(read_only_url(url))["user"])
    except UsageError as error:
        raise UsageError(f"{error} Or name another role with --user.") from None
    settings = service_settings(connection, url, role)
    name = ensure_service(settings, service)
    layers = write_project(connection, path, name)
    hints = []
    if "passfile" not in settings:
        hints.append(f"QGIS asks for the password of {role}, unless ~/.pgpass has it.")
    if not any(layer.table == "area" and layer.is_visible for layer in layers):
        hints.append("For borders, run `conflictgis load areas FILE --layer countries --level 0` first.")
    return Written(
        f"{len(layers)} layers. It connects as {role} by service {name} in {service_file()}", hints
    )

"""Entries in libpq's service file, which let a QGIS project name a database without its address or password."""

import re
from configparser import ConfigParser, Error
from itertools import count
from pathlib import Path

from conflictgis.db import embedded
from conflictgis.db.connection import Connection
from conflictgis.db.embedded.cluster import HOST, READER, Cluster
from conflictgis.db.service_file import read_services
from conflictgis.db.service_file import service_file as service_file
from conflictgis.errors import UsageError

_IDENTITY = ("host", "port", "dbname", "user")
_CARRIED_OVER = ("sslmode", "sslrootcert", "sslcrl", "channel_binding")


def address_settings(connection: Connection, user: str) -> dict[str, str]:
    info = connection.info
    settings = {"host": info.host, "port": str(info.port), "dbname": info.dbname, "user": user}
    return settings | {key: value for key, value in info.get_parameters().items() if key in _CARRIED_OVER}


def service_name(database: str) -> str:
    return re.sub(r"[^\w.-]", "_", database, flags=re.ASCII)


def service_settings(connection: Connection, url: str, user: str) -> dict[str, str]:
    """How `user` reaches this connection's database. The embedded reader's password goes in a file of its own."""
    info, settings = connection.info, address_settings(connection, user)
    given = info.get_parameters()
    if user == info.user and "passfile" in given and Path(given["passfile"]).is_file():
        settings["passfile"] = given["passfile"]
    if user == READER and embedded.serves(url):
        cluster = Cluster.at(None)
        path = cluster.reader_password_file
        path.touch(0o600)
        path.write_text(f"{HOST}:*:*:{READER}:{cluster.read_state().passwords[READER]}\n")
        settings["passfile"] = str(path)
    return settings


def ensure_service(settings: dict[str, str], name: str | None = None) -> str:
    """The name of an entry with these settings, added if need be. No entry is pointed at another database."""
    path = service_file()
    text = read_services()
    entries = ConfigParser(interpolation=None, strict=False, delimiters="=", allow_no_value=True)
    try:
        entries.read_string("\n".join(line.strip() for line in text.splitlines()))
    except Error as error:
        raise UsageError(f"{path} is not a service file ({str(error).splitlines()[0]}) Mend it.") from None
    if name is not None and not re.fullmatch(r"[\w.-]+", name, re.ASCII):
        raise UsageError("A service's name takes letters, digits, dots, hyphens and underscores.")
    stem = name or service_name(settings["dbname"])
    for number in count(1):
        candidate = stem if number == 1 else f"{stem}_{number}"
        if not entries.has_section(candidate):
            break
        if all(entries[candidate].get(key) == settings.get(key) for key in (*_IDENTITY, "passfile")):
            return candidate
        if name:
            raise UsageError(f"The service {name} in {path} names another database. Choose another name.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o600)
    with path.open("a", encoding="utf-8") as file:
        file.write("\n" * bool(text) + f"[{candidate}]\n")
        file.writelines(f"{key}={value}\n" for key, value in settings.items())
    return candidate

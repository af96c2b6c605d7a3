"""Entries in libpq's service file, which let a QGIS project name a database without its address or password."""

import os
import re
from configparser import ConfigParser, Error
from itertools import count
from pathlib import Path

from conflictgis.db import embedded
from conflictgis.db.connection import Connection
from conflictgis.db.embedded.cluster import HOST, READER, Cluster
from conflictgis.errors import UsageError

_IDENTITY = ("host", "port", "dbname", "user")
_CARRIED_OVER = ("sslmode", "sslrootcert", "sslcrl", "channel_binding")


def service_file() -> Path:
    if chosen := os.environ.get("PGSERVICEFILE"):
        return Path(chosen)
    if os.name == "nt":
        return Path(os.environ["APPDATA"], "postgresql", ".pg_service.conf")
    return Path.home() / ".pg_service.conf"


def service_settings(connection: Connection, url: str, user: str) -> dict[str, str]:
    """How `user` reaches this connection's database. The embedded reader's password goes in a file of its own."""
    info = connection.info
    given = info.get_parameters()
    settings = {"host": info.host, "port": str(info.port), "dbname": info.dbname, "user": user}
    settings |= {key: given[key] for key in _CARRIED_OVER if key in given}
    if user == info.user and "passfile" in given and Path(given["passfile"]).is_file():
        settings["passfile"] = given["passfile"]
    if user == READER and embedded.serves(url):
        cluster = Cluster.at(None)
        path = _password_file(cluster)
        path.touch(0o600)
        path.write_text(f"{HOST}:*:*:{READER}:{cluster.read_state().passwords[READER]}\n")
        settings["passfile"] = str(path)
    return settings


def ensure_service(settings: dict[str, str], name: str | None = None) -> str:
    """The name of an entry with these settings, added if need be. No entry is pointed at another database."""
    path = service_file()
    text = _read(path)
    entries = ConfigParser(interpolation=None, strict=False, delimiters="=", allow_no_value=True)
    try:
        entries.read_string("\n".join(line.strip() for line in text.splitlines()))
    except Error as error:
        raise UsageError(f"{path} is not a service file ({str(error).splitlines()[0]}) Mend it.") from None
    if name is not None and not re.fullmatch(r"[\w.-]+", name, re.ASCII):
        raise UsageError("A service's name takes letters, digits, dots, hyphens and underscores.")
    stem = name or re.sub(r"[^\w.-]", "_", settings["dbname"], flags=re.ASCII)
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


def follow_port(cluster: Cluster, port: int) -> None:
    """Keep the embedded server's entries right when it has to move to another port."""
    path = service_file()
    text = _read(path)
    moved = "".join(
        re.sub(r"(?m)^port=\d+", f"port={port}", entry)
        if f"passfile={_password_file(cluster)}" in entry.splitlines()
        else entry
        for entry in re.split(r"(?m)^(?=\[)", text)
    )
    if moved != text:
        path.write_text(moved, "utf-8", "surrogateescape")


def _password_file(cluster: Cluster) -> Path:
    return cluster.folder / "reader.pgpass"


def _read(path: Path) -> str:
    return path.read_text("utf-8", "surrogateescape") if path.exists() else ""

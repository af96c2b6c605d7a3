"""Where libpq's service file is, and keeping its entries right when a server moves."""

import os
import re
from pathlib import Path


def service_file() -> Path:
    if chosen := os.environ.get("PGSERVICEFILE"):
        return Path(chosen)
    if os.name == "nt":
        return Path(os.environ["APPDATA"], "postgresql", ".pg_service.conf")
    return Path.home() / ".pg_service.conf"


def read_services() -> str:
    path = service_file()
    return path.read_text("utf-8", "surrogateescape") if path.exists() else ""


def follow_port(password_file: Path, port: int) -> None:
    """Point the entries that use this password file at another port."""
    text = read_services()
    moved = "".join(
        re.sub(r"(?m)^port=\d+", f"port={port}", entry)
        if f"passfile={password_file}" in entry.splitlines()
        else entry
        for entry in re.split(r"(?m)^(?=\[)", text)
    )
    if moved != text:
        service_file().write_text(moved, "utf-8", "surrogateescape")

"""PostgreSQL's client programs, run so that no password is among their arguments."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from psycopg.conninfo import make_conninfo

from conflictgis.db.connection import Connection
from conflictgis.db.embedded import binaries
from conflictgis.db.roles import without_password
from conflictgis.errors import UsageError


def folder_for(connection: Connection) -> Path:
    """Where the programs are: pg_dump must be no older than the server."""
    server_major = connection.info.server_version // 10_000
    if server_major <= binaries.MAJOR_VERSION and binaries.is_installed():
        return binaries.ensure_installed() / "bin"
    if found := shutil.which("pg_dump"):
        banner = subprocess.run([found, "--version"], capture_output=True, text=True).stdout
        if (major := re.search(r"\d+", banner)) and int(major[0]) >= server_major:
            return Path(found).parent
    if server_major > binaries.MAJOR_VERSION:
        raise UsageError(
            f"This server needs pg_dump {server_major} or later. Install it, and put it on PATH."
        )
    return binaries.ensure_installed() / "bin"


def target(connection: Connection, application_name: str) -> str:
    info = connection.info
    # Named in full, since the bundled programs' defaults may differ from those of psycopg's libpq.
    url = make_conninfo(
        info.dsn,
        host=info.host,
        port=info.port,
        user=info.user,
        dbname=info.dbname,
        application_name=application_name,
    )
    return f"--dbname={without_password(url)}"


def environment(connection: Connection) -> dict[str, str]:
    return os.environ | {"PGPASSWORD": connection.info.password}


def cause(stderr: bytes) -> str:
    lines = stderr.decode(errors="replace").splitlines()
    return next((line for line in lines if "error" in line.lower()), " ".join(lines) or "no message")

"""Backups in pg_dump's custom format, and restoring one without a superuser."""

import os
import re
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO

from conflictgis.db import client_tools, jobs, schema
from conflictgis.db.connection import Connection
from conflictgis.db.query import scalar
from conflictgis.db.styles.install import remove_styles
from conflictgis.errors import UsageError

# These belong to whoever set up the database, and the new database has its own.
_NOT_RESTORED = re.compile(
    r"\d+; \d+ \d+ COMMENT - (EXTENSION|SCHEMA public) |.* TABLE DATA \S+ spatial_ref_sys "
)
_OBJECTS_OF_USERS = """
    SELECT count(*) FROM (
        SELECT relnamespace FROM pg_attribute JOIN pg_class ON oid = attrelid WHERE NOT attisdropped
        UNION ALL SELECT pronamespace FROM pg_proc
        UNION ALL SELECT connamespace FROM pg_constraint
    ) AS object (namespace) JOIN pg_namespace ON oid = namespace
    WHERE nspname NOT IN ('conflict', 'conflict_store', 'pg_toast')
"""


def backup(connection: Connection, path: Path) -> None:
    """One snapshot of the whole database, the user's own tables included. Upgrades nothing."""
    if schema.stored_stamp(connection) is None:
        raise UsageError("This database holds no conflictgis data, so there is nothing to back up.")
    if path.exists() and not _is_backup(path):
        raise UsageError(f"{path} exists and is not a backup. Choose another name.")
    if not path.parent.is_dir():
        raise UsageError(f"There is no folder {path.parent}. Create it first.")
    pg_dump = client_tools.folder_for(connection) / "pg_dump"
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".conflictgis-") as folder:
        draft = Path(folder) / "backup"
        draft.touch(0o600)
        options = ["--format=custom", "--compress=1", "--no-password", f"--file={draft}"]
        command = [str(pg_dump), *options, client_tools.target(connection)]
        result = subprocess.run(command, env=client_tools.environment(connection), capture_output=True)
        if result.returncode:
            raise UsageError(f"The backup failed, and {path} is as it was: {_cause(result.stderr)}")
        draft.replace(path)


def restore(connection: Connection, path: Path) -> None:
    """Fill a database that has no data yet, in one transaction, and bring it to this version."""
    if not _is_backup(path):
        raise UsageError(f"{path} is not a backup. Give a file that `conflictgis db backup` wrote.")
    tools = client_tools.folder_for(connection)
    listing = subprocess.run([tools / "pg_restore", "--list", path.absolute()], capture_output=True)
    if listing.returncode:
        raise UsageError(f"{path} cannot be read: {_cause(listing.stderr)}")
    entries = listing.stdout.decode(errors="replace").splitlines()
    if not any(" SCHEMA - conflict_store " in entry for entry in entries):
        raise UsageError(f"{path} is a backup of some other database, not of conflictgis.")
    with jobs.turn(connection), tempfile.NamedTemporaryFile("w") as chosen:
        schema.require_postgis(connection)
        _clear_empty_schema(connection)
        chosen.write("\n".join(entry for entry in entries if not _NOT_RESTORED.match(entry)))
        chosen.flush()
        options = ["--single-transaction", "--no-owner", "--no-privileges", "--no-tablespaces", "--file=-"]
        _replay(connection, tools, [*options, f"--use-list={chosen.name}", str(path.absolute())])
        schema.upgrade(connection, reapply=True)
        with jobs.job(connection, "restore", {"file": path.name}):
            connection.execute("ANALYZE")


def _is_backup(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(5) == b"PGDMP"


def _clear_empty_schema(connection: Connection) -> None:
    """Any command creates the schema, even `db url`. It may go only while nothing is in it or built on it."""
    if schema.stored_stamp(connection) is None:
        return
    from conflictgis.db.tables import metadata

    schema.ensure_current(connection)
    is_used = scalar(
        connection,
        """SELECT EXISTS (SELECT FROM conflict.run WHERE outcome = 'succeeded' AND job NOT IN ('refresh', 'run'))
               OR EXISTS (SELECT FROM conflict.release)
               OR EXISTS (SELECT FROM pg_tables
                          WHERE schemaname = 'conflict' AND 'conflict.' || tablename <> ALL (%s))""",
        [list(metadata.tables)],
    )
    refusal = UsageError(
        "This database is already in use, and a restore never overwrites. "
        "Restore into a new one: set CONFLICTGIS_HOME to a new folder, or give --db."
    )
    if is_used:
        raise refusal
    with connection.transaction():
        remove_styles(connection)
        before = scalar(connection, _OBJECTS_OF_USERS)
        connection.execute("DROP SCHEMA conflict, conflict_store CASCADE")
        if scalar(connection, _OBJECTS_OF_USERS) != before:
            raise refusal


def _replay(connection: Connection, tools: Path, arguments: list[str]) -> None:
    """Through psql, to leave out a setting that older servers lack. A cut-off file never reaches its COMMIT."""
    psql = [str(tools / "psql"), "--no-psqlrc", "--no-password", "--quiet", "--set=ON_ERROR_STOP=1"]
    with tempfile.TemporaryFile() as errors:
        with (
            suppress(BrokenPipeError),
            subprocess.Popen(
                [str(tools / "pg_restore"), *arguments], stdout=subprocess.PIPE, stderr=errors
            ) as reader,
            subprocess.Popen(
                [*psql, f"--output={os.devnull}", client_tools.target(connection)],
                env=client_tools.environment(connection),
                stdin=subprocess.PIPE,
                stderr=errors,
            ) as writer,
        ):
            assert reader.stdout and writer.stdin
            _copy_script(reader.stdout, writer.stdin)
        if reader.wait() or writer.wait():
            errors.seek(0)
            raise UsageError(f"The restore failed, and nothing was restored: {_cause(errors.read())}")


def _copy_script(source: IO[bytes], destination: IO[bytes]) -> None:
    for line in source:
        if line != b"SET transaction_timeout = 0;\n":
            destination.write(line)
        if line.startswith(b"-- Name:"):
            break
    shutil.copyfileobj(source, destination)


def _cause(stderr: bytes) -> str:
    lines = stderr.decode(errors="replace").splitlines()
    return next((line for line in lines if "error" in line.lower()), " ".join(lines) or "no message")

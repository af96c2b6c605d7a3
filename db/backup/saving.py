"""Writing a backup."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from conflictgis.db import client_tools, schema, users, waiting
from conflictgis.db.administrator import administrator
from conflictgis.db.backup import checking, contents, materialized, obstacles
from conflictgis.db.backup.archive import Archive, Manifest, is_dump
from conflictgis.db.backup.restoring import NoRightError
from conflictgis.db.query import Connection, scalar
from conflictgis.errors import UsageError

_ORIGIN = """
    SELECT system_identifier || '/' || oid FROM pg_control_system(), pg_database WHERE datname = current_database()
"""
_ROLES = """
    SELECT ARRAY(SELECT DISTINCT pg_get_userbyid(refobjid)::text FROM pg_shdepend JOIN pg_database AS d ON d.oid = dbid
                 WHERE datname = current_database() AND refclassid = 'pg_authid'::regclass)
"""


def backup(connection: Connection, path: Path, check: bool | None = None) -> list[str]:
    """One snapshot of the whole database, with all that its users made. Upgrades nothing. Returns notes.

    By default it is checked wherever that is allowed and safe.
    """
    if schema.stored_stamp(connection) is None:
        raise UsageError("This database holds no conflictgis data, so there is nothing to back up.")
    if not path.parent.is_dir():
        raise UsageError(f"There is no folder {path.parent}. Create it first.")
    tools = client_tools.folder_for(connection)
    _refuse_to_overwrite(connection, path, tools)
    with _exit_on_sigterm(), _draft_of(path) as draft:
        with (
            administrator(connection) as admin,
            waiting.watched(admin),
            admin.transaction(),
        ):
            admin.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            contents.standardise_text(admin)
            obstacles.require_none(admin)
            skips_large_objects = obstacles.has_others_large_objects(admin)
            _dump(admin, tools, draft, ["-B"] * skips_large_objects)
            _append(admin, draft)
            authors = checking.other_authors(admin, connection.info.user) if check is None else None
            expected = None if authors or check is False else contents.describe(admin)
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        notes = [
            "Other roles' large objects were left out, since only they can read them."
        ] * skips_large_objects
        if authors:
            notes.append(
                f"The backup was not checked, since that would run the functions of {authors} as the owner. "
                "If you trust them, give --check."
            )
        try:
            faults = checking.differences(connection, Archive(draft, tools), expected) if expected else []
        except NoRightError as error:
            notes.append(f"The backup could not be checked. {error}")
            faults = notes[-1:] if check else []
        if faults:
            kept = draft.replace(path.with_name(f"{path.name}.failed-check"))
            raise UsageError(
                f"The backup failed its check, so it was saved as {kept}: {'; '.join(faults[:5])}"
            )
        draft.replace(path)
    return notes


def _refuse_to_overwrite(connection: Connection, path: Path, tools: Path) -> None:
    if not path.exists():
        return
    if not is_dump(path):
        raise UsageError(f"{path} exists and is not a backup. Choose another name.")
    try:
        earlier = Archive(path, tools)
    except UsageError:
        is_ours = False
    else:
        manifest = earlier.manifest
        is_ours = (
            manifest.origin == scalar(connection, _ORIGIN)
            if manifest
            else earlier.database == connection.info.dbname
        )
    if not is_ours:
        raise UsageError(f"{path} is a backup of another database. Choose another name, or delete it first.")


@contextmanager
def _exit_on_sigterm() -> Iterator[None]:
    """By an exception, so that the draft is removed."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f"{path.name}.", suffix=".partial")
    os.close(descriptor)
    try:
        yield Path(name)
    finally:
        Path(name).unlink(missing_ok=True)


def _dump(admin: Connection, tools: Path, draft: Path, options: list[str]) -> None:
    snapshot = scalar(admin, "SELECT pg_export_snapshot()")
    name = f"conflictgis backup {snapshot}"
    command = [str(tools / "pg_dump"), "--format=custom", "--compress=1", "--encoding=UTF8", "--no-password"]
    command += [
        f"--snapshot={snapshot}",
        f"--lock-wait-timeout={waiting.limit_s()}s",
        f"--file={draft}",
        *options,
    ]
    with waiting.Watcher(admin, name) as watcher:
        result = subprocess.run(
            [*command, client_tools.target(admin, name)],
            env=client_tools.environment(admin),
            capture_output=True,
        )
    if result.returncode and watcher.blockers and b"LOCK TABLE" in result.stderr:
        raise waiting.gave_up(watcher.blockers, waiting.limit_s())
    if result.returncode:
        raise UsageError(f"The backup failed, and no file was changed: {client_tools.cause(result.stderr)}")


def _append(admin: Connection, draft: Path) -> None:
    with zipfile.ZipFile(draft, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as appendix:
        Manifest(
            origin=scalar(admin, _ORIGIN),
            users=[user.name for user in users.list_users(admin)],
            roles=scalar(admin, _ROLES),
            materialized=materialized.save(admin, appendix),
        ).write(appendix)

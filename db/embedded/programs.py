"""Running PostgreSQL's server programs, which refuse to run as root."""

import os
import pwd
import subprocess
from collections.abc import Sequence
from pathlib import Path

from conflictgis.db.embedded import binaries
from conflictgis.errors import UsageError


def hand_over(target: Path | int) -> None:
    """As root, give a new folder or open file to the unprivileged account that will run the server."""
    if os.geteuid() == 0:
        account = pwd.getpwnam("nobody")
        os.chown(target, account.pw_uid, account.pw_gid)


def run(program: str, *arguments: str, data: Path, log: Path, keep_open: Sequence[int] = ()) -> bool:
    """Run a program on a data directory, as that directory's owner. True if it succeeded."""
    prefix = binaries.ensure_installed()
    is_root = os.geteuid() == 0
    owner = data.stat()
    if is_root and owner.st_uid == 0:
        raise UsageError(f"{data} belongs to root, so PostgreSQL cannot use it. Run: chown -R nobody {data}")
    # The child enters the directory while still root and then names it as its own working directory,
    # so the folders above it can stay closed to the server's account.
    own_directory = Path("/proc/self/cwd")
    environment = {
        "PGDATA": str(own_directory if is_root and own_directory.exists() else data),
        "PATH": os.defpath,
        "LC_ALL": "C",
        "PROJ_DATA": str(prefix / "share" / "proj"),
        "PROJ_SKIP_READ_USER_WRITABLE_DIRECTORY": "YES",
    }
    with log.open("ab") as output:
        try:
            result = subprocess.run(
                [prefix / "bin" / program, *arguments],
                cwd=data,
                env=environment,
                user=owner.st_uid if is_root else None,
                group=owner.st_gid if is_root else None,
                extra_groups=[] if is_root else None,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=keep_open,
            )
        except PermissionError:
            raise UsageError(
                f"The server's account may not run the programs in {prefix}. "
                "Set CONFLICTGIS_CACHE to a folder that every user can read."
            ) from None
    return result.returncode == 0


def failure(action: str, log: Path) -> UsageError:
    lines = log.read_text(errors="replace").splitlines()
    causes = [line for line in lines if any(word in line for word in ("FATAL", "PANIC", "error:"))]
    cause = (causes or lines or ["no message; is the disk full?"])[-1].strip()
    return UsageError(f"The embedded server could not {action} ({cause}). Its log is {log}.")

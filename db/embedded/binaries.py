"""PostgreSQL and PostGIS from conda-forge, installed once per user and shared between homes."""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from conflictgis.db.embedded import locks
from conflictgis.errors import UsageError

# Pinned so that a data directory always opens, and finds the PostGIS library that it names.
MAJOR_VERSION = 18
_PACKAGES = (f"postgresql {MAJOR_VERSION}.*", "postgis 3.6.*")
_FOLDER = f"postgresql-{MAJOR_VERSION}-postgis-3.6"


def cache_folder() -> Path:
    if chosen := os.environ.get("CONFLICTGIS_CACHE"):
        return Path(os.path.expanduser(chosen)).absolute()  # noqa: PTH111
    if sys.platform != "win32" and os.geteuid() == 0:
        # Root's server runs under another account, which cannot enter root's home.
        return Path("/var/cache/conflictgis")
    import platformdirs

    return platformdirs.user_cache_path("conflictgis")


def is_installed() -> bool:
    return (cache_folder() / _FOLDER / ".complete").exists()


def ensure_installed() -> Path:
    """The installation's prefix, which holds bin/postgres."""
    prefix = cache_folder() / _FOLDER
    if is_installed():
        return prefix
    if sys.platform == "linux" and platform.machine() != "x86_64":
        raise UsageError(
            f"conda-forge has no PostGIS for Linux on {platform.machine()}, so there is no embedded server here. "
            "Use Docker Compose, or install your system's PostgreSQL and PostGIS and name them with --db."
        )
    if not prefix.parent.exists():
        prefix.parent.mkdir(parents=True, exist_ok=True)
        prefix.parent.chmod(0o755)
    with locks.holding(prefix.parent / "install.lock") as lock:
        if not is_installed():
            print(f"Installing PostgreSQL and PostGIS in {prefix} (about 100 MB, once)", file=sys.stderr)
            shutil.rmtree(prefix, ignore_errors=True)
            # In a process of its own: it needs its own umask, and its own event loop inside a notebook.
            command = [sys.executable, "-P", "-c", f"import {__name__} as m; m.install()", str(prefix)]
            result = subprocess.run(command, umask=0o022, pass_fds=[lock], capture_output=True, text=True)
            if not is_installed():
                cause = " ".join(result.stderr.split())[-300:]
                raise UsageError(
                    f"Could not install PostgreSQL from conda-forge ({cause}). "
                    "Check the network and free disk space, or name your own PostGIS server with --db."
                )
    return prefix


def install() -> None:
    """The installer process: fills the prefix named by its first argument."""
    import asyncio

    import rattler

    prefix = Path(sys.argv[1])

    async def solve_and_install(downloads: Path) -> None:
        records = await rattler.solve(
            ["conda-forge"],
            _PACKAGES,
            gateway=rattler.Gateway(cache_dir=downloads / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=False)

    with tempfile.TemporaryDirectory(dir=prefix.parent) as downloads:
        try:
            asyncio.run(solve_and_install(Path(downloads)))
        except Exception as error:
            sys.exit(str(error))
    (prefix / ".complete").touch()

"""What benchmarks share: a throwaway server, the real files, and timing."""

import compileall
import os
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from conflictgis.db import embedded
from conflictgis.db.connection import connect

WORLD_FILE = "ged/ged211_world_subset.csv.gz"
SCAD_FILES = ("scad/SCAD2018LatinAmerica_Final.csv", "scad/SCAD_Africa_32.zip")


@dataclass(frozen=True)
class Comparison:
    work: str
    baseline: str
    baseline_seconds: float
    product_seconds: float


@dataclass(frozen=True)
class Bench:
    data: Path
    scratch: Path

    def new_database(self) -> str:
        """The URL of an empty database with the schema in place."""
        url = embedded.ensure_running(self.scratch / "home", f"bench_{uuid.uuid4().hex}")
        connect(url).close()
        return url

    def scad_database(self) -> str:
        url = self.new_database()
        command(url, "load", "scad", *(self.data / name for name in SCAD_FILES))
        return url

    def mexico_database(self) -> str:
        url = self.new_database()
        command(url, "load", "ged", self.data / "ged/ged241_mexico.csv.gz")
        return url

    def world_database(self) -> str:
        url = self.new_database()
        command(url, "load", "ged", self.data / WORLD_FILE)
        return url


@contextmanager
def open_bench(data: Path) -> Iterator[Bench]:
    # pip has compiled the baselines, and would compile an installed copy of the product, but not a checkout.
    for package in ("conflictgis", "analytics", "db", "etl"):
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        try:
            yield Bench(data, Path(folder))
        finally:
            embedded.stop(Path(folder, "home"))


def command(url: str, *arguments: object) -> str:
    """Run the installed command, as a user would, and return its stdout."""
    program = Path(sys.executable).with_name("conflictgis")
    environment = {**os.environ, "CONFLICTGIS_DB": url}
    return subprocess.check_output([program, *map(str, arguments)], env=environment, text=True)


def timed[T](work: Callable[[], T], repeats: int = 1) -> tuple[float, T]:
    """The shortest time in seconds, and the result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def require_agreement(agrees: bool, what: str) -> None:
    if not agrees:
        raise SystemExit(f"The product and its baseline disagree on {what}.")

"""The most memory that some work takes, in this process, in those it starts and in the server's together."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

SAMPLE_SECONDS = 0.1


def _private_mb(server: psutil.Process) -> float:
    """The server's shared buffers, a fixed 1 GB at most, are left out, as are the pages of programs."""
    own = psutil.Process()
    total = 0
    for process in {own, *own.children(recursive=True), *server.children()}:
        with suppress(psutil.NoSuchProcess):
            memory = process.memory_info()
            total += memory.rss - memory.shared
    return total / 2**20


@contextmanager
def sampling(home: Path) -> Iterator[list[float]]:
    """Gives a list that fills with the megabytes in use, beyond those at the start."""
    server = psutil.Process(int((home / "server/data/postmaster.pid").read_text().split()[0]))
    before, samples, is_done = _private_mb(server), [0.0], threading.Event()

    def sample() -> None:
        while not is_done.wait(SAMPLE_SECONDS):
            samples.append(_private_mb(server) - before)

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield samples
    finally:
        is_done.set()
        sampler.join()

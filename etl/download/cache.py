"""The folder of downloads. A file appears there whole or not at all."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock

from conflictgis.db import embedded


@contextmanager
def folder_for(url: str) -> Iterator[Path]:
    """The URL's own folder, which no other process writes to during the block."""
    folder = embedded.default_home() / "downloads" / hashlib.sha256(url.encode()).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        yield folder


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    draft = path.with_name(".partial")
    try:
        with draft.open("w+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)

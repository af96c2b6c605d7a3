"""Downloading one file, unless the copy at hand is still current."""

import json
import time
from contextlib import suppress
from email.message import Message
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO

import httpx

from conflictgis.errors import UsageError
from conflictgis.etl.download import bodies, cache, transport
from conflictgis.progress import progress
from conflictgis.text import printable

MAX_DURATION_S = 2 * 3600.0
_CONDITIONS = {b"etag": "If-None-Match", b"last-modified": "If-Modified-Since"}


def fetch(url: str) -> Path:
    with cache.folder_for(url) as folder, transport.client(follow_redirects=True) as client:
        return transport.with_retries(url, lambda: _attempt(client, url, folder))


def fetch_if_published(url: str) -> Path | None:
    """None if the address has no file yet. One that had a file before is expected to keep it."""
    try:
        return fetch(url)
    except transport.RefusedError as error:
        with cache.folder_for(url) as folder:
            if error.status not in (404, bodies.WEB_PAGE) or _copy_in(folder):
                raise
        return None


def _copy_in(folder: Path) -> dict[str, Any] | None:
    """The name of the file at hand, and the headers that ask whether it has changed."""
    with suppress(FileNotFoundError, ValueError):
        known: dict[str, Any] = json.loads((folder / ".record").read_bytes())
        return known if (folder / known["name"]).exists() else None
    return None


def _attempt(client: httpx.Client, url: str, folder: Path) -> Path:
    known = _copy_in(folder)
    # Latin-1 gives back the very bytes that the server sent.
    asked = {
        name: text.encode("latin-1", "replace") for name, text in (known or {}).get("conditions", {}).items()
    }
    with client.stream("GET", url, headers=asked) as response:
        if known and asked and response.status_code == 304:
            return folder / str(known["name"])
        transport.check_status(response, url, "Check the address on the publisher's site.")
        if response.headers.get("Content-Type", "").lower().startswith("text/html"):
            raise bodies.web_page(url)
        path = folder / _file_name(response)
        with cache.replacing(path) as file:
            _save(response, file, url)
            bodies.settle(file, path.suffix.lower(), response.headers, url)
    conditions = {
        _CONDITIONS[name.lower()]: value.decode("latin-1")
        for name, value in response.headers.raw
        if name.lower() in _CONDITIONS
    }
    with cache.replacing(folder / ".record") as file:
        file.write(json.dumps({"name": path.name, "conditions": conditions}).encode())
    return path


def _file_name(response: httpx.Response) -> str:
    """Loaders read the format and the version from the name, so the publisher's is kept."""
    disposition = Message()
    disposition["Content-Disposition"] = response.headers.get("Content-Disposition", "")
    asked, served = (PurePosixPath(step.url.path) for step in ([*response.history, response][0], response))
    name = PurePosixPath(disposition.get_filename() or (asked if asked.suffix else served)).name
    return printable(name)[-200:].lstrip(".") or "download"


def _save(response: httpx.Response, file: BinaryIO, url: str) -> None:
    """httpx raises when a body stops short of its Content-Length or of its last chunk."""
    length = int(response.headers.get("Content-Length", 0))
    bodies.check_size(length, url)
    deadline = time.monotonic() + MAX_DURATION_S
    with progress(f"Downloading {transport.shown(url)}") as advance:
        # Raw, since httpx unpacks a gzip body that is cut short without a word.
        for chunk in response.iter_raw():
            file.write(chunk)
            bodies.check_size(file.tell(), url)
            if length:
                advance(file.tell() / length)
            if time.monotonic() > deadline:
                raise UsageError(
                    f"{transport.shown(url)} is too slow. Download it by hand and give its path."
                )

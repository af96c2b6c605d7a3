"""Downloading one file, unless the copy at hand is still current."""

import json
import time
from email.message import Message
from pathlib import Path, PurePosixPath
from typing import BinaryIO

import httpx

from conflictgis.errors import UsageError
from conflictgis.etl.download import cache, transport
from conflictgis.progress import progress

MAX_BYTES = 20 * 2**30
MAX_DURATION_S = 2 * 3600.0
_CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


def fetch(url: str) -> Path:
    with cache.folder_for(url) as folder, transport.client(follow_redirects=True) as client:
        return transport.with_retries(url, lambda: _attempt(client, url, folder))


def _attempt(client: httpx.Client, url: str, folder: Path) -> Path:
    record = folder / ".record"
    known = json.loads(record.read_bytes()) if record.exists() else None
    conditions = known["conditions"] if known and (folder / known["name"]).exists() else {}
    with client.stream("GET", url, headers=conditions) as response:
        if known and conditions and response.status_code == 304:
            return folder / str(known["name"])
        transport.check_status(response, url, "Check the address on the publisher's site.")
        if response.headers.get("Content-Type", "").lower().startswith("text/html"):
            raise UsageError(f"{transport.shown(url)} is a web page, not data. Use the file's own link.")
        path = folder / _file_name(response)
        with cache.replacing(path) as file:
            _save(response, file, url, keep_packed=path.suffix == ".gz")
    conditions = {ask: response.headers[key] for key, ask in _CONDITIONS.items() if key in response.headers}
    with cache.replacing(record) as file:
        file.write(json.dumps({"name": path.name, "conditions": conditions}).encode())
    return path


def _file_name(response: httpx.Response) -> str:
    """Loaders read the format and the version from the name, so the publisher's is kept."""
    disposition = Message()
    disposition["Content-Disposition"] = response.headers.get("Content-Disposition", "")
    asked, served = (PurePosixPath(step.url.path) for step in ([*response.history, response][0], response))
    name = PurePosixPath(disposition.get_filename() or (asked if asked.suffix else served)).name
    return name.lstrip(".")[-200:] or "download"


def _save(response: httpx.Response, file: BinaryIO, url: str, keep_packed: bool) -> None:
    """httpx raises when a body stops short of its Content-Length or of its last chunk."""
    too_large = UsageError(f"{transport.shown(url)} is over the limit of {MAX_BYTES / 2**30:g} GiB.")
    length = int(response.headers.get("Content-Length", 0))
    if length > MAX_BYTES:
        raise too_large
    deadline = time.monotonic() + MAX_DURATION_S
    with progress(f"Downloading {transport.shown(url)}") as advance:
        for chunk in response.iter_raw() if keep_packed else response.iter_bytes():
            file.write(chunk)
            if length:
                advance(response.num_bytes_downloaded / length)
            if file.tell() > MAX_BYTES:
                raise too_large
            if time.monotonic() > deadline:
                raise UsageError(
                    f"{transport.shown(url)} is too slow. Download it by hand and give its path."
                )
    if not file.tell():
        raise transport.PassingError("the file is empty")

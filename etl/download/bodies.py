"""Whether what a server sent is the whole of a data file. Only then may it replace the copy at hand."""

import gzip
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import httpx

from conflictgis.errors import UsageError
from conflictgis.etl.download import transport

MAX_BYTES = 20 * 2**30
# The status of a refusal that came as a page for people.
WEB_PAGE = 200
_HTML = re.compile(
    rb"[\s\x80-\xff]*(<.*)?<(!doctype|html|head|body|form|script|meta|title|div|h1|p)\b", re.I | re.S
)
_MARKUP_SUFFIXES = (".gml", ".kml", ".xml")


def web_page(url: str) -> transport.RefusedError:
    message = f"{transport.shown(url)} is a web page, not data. It may want a login. Use the file's own link."
    return transport.RefusedError(message, WEB_PAGE)


def check_size(n_bytes: int, url: str) -> None:
    if n_bytes > MAX_BYTES:
        raise UsageError(f"{transport.shown(url)} is over the limit of {MAX_BYTES / 2**30:g} GiB.")


def settle(file: BinaryIO, suffix: str, headers: httpx.Headers, url: str) -> None:
    """Check a saved body, and undo its transfer encoding."""
    if not file.tell():
        raise transport.PassingError("the file is empty")
    encoding = headers.get("Content-Encoding", "identity").lower()
    if encoding not in ("identity", "gzip", "x-gzip"):
        raise UsageError(
            f"{transport.shown(url)} came in an encoding that was not asked for. Download it by hand."
        )
    is_packed = encoding != "identity"
    if is_packed and suffix != ".gz":
        _unpack(file, url)
    file.seek(0)
    start = file.read(1 << 16)
    if _is_html(start, suffix):
        raise web_page(url)

    if suffix == ".gz":
        for _ in _unpacked(file, url):
            pass
    elif suffix in (".zip", ".xlsx", ".ods"):
        if not zipfile.is_zipfile(file):
            raise transport.PassingError("it is not a whole zip archive")
    elif not (is_packed or "Content-Length" in headers or "Transfer-Encoding" in headers):
        raise UsageError(
            f"{transport.shown(url)} came without its length, so a cut-off copy cannot be told from a whole one. "
            "Use a .zip or .gz of it, or download it by hand and give its path."
        )
    elif suffix in (".csv", ".tsv", ".tab") and (
        start.lstrip()[:1] == b"{" or len(start.strip().splitlines()) < 2
    ):
        raise UsageError(f"{transport.shown(url)} sent a message, not a table. It may want a login.")


def _is_html(start: bytes, suffix: str) -> bool:
    text = start[:4096].replace(b"\0", b"")
    if suffix in _MARKUP_SUFFIXES:
        return b"<html" in text.lower()
    return bool(_HTML.match(text))


def _unpack(file: BinaryIO, url: str) -> None:
    with tempfile.TemporaryFile(dir=Path(file.name).parent) as plain:
        plain.writelines(_unpacked(file, url))
        plain.seek(0)
        file.seek(0)
        file.truncate()
        shutil.copyfileobj(plain, file)


def _unpacked(file: BinaryIO, url: str) -> Iterator[bytes]:
    file.seek(0)
    try:
        with gzip.GzipFile(fileobj=file, mode="rb") as stream:
            while chunk := stream.read(1 << 20):
                check_size(stream.tell(), url)
                yield chunk
    except EOFError, gzip.BadGzipFile, zlib.error:
        raise transport.PassingError("it is cut short or damaged") from None

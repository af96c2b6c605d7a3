"""Opening plain, gzipped and zipped files, within limits on their size."""

import gzip
import io
import shutil
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Self, cast

from conflictgis.errors import UsageError

MAX_BYTES = 8 << 30
# Event files pack about tenfold. Small files may pack as well as they like.
MAX_EXPANSION = 100
EXPANSION_GRACE_BYTES = 64 << 20
TEXT_SUFFIXES = (".csv", ".tsv", ".tab")


def check_size(name: str, unpacked: int, packed: int) -> None:
    if unpacked > MAX_BYTES:
        raise UsageError(f"{name} holds over {MAX_BYTES >> 30} GB, which is the limit. Split it.")
    if unpacked > max(MAX_EXPANSION * packed, EXPANSION_GRACE_BYTES):
        raise UsageError(
            f"{name} unpacks to over {MAX_EXPANSION} times its size, which is the limit. "
            "If it really is a table, unpack it first."
        )


def check_file(path: Path) -> None:
    if not path.is_file():
        raise UsageError(f"There is no file {path}. Check the path.")
    if not (size := path.stat().st_size):
        raise UsageError(f"{path.name} is empty.")
    check_size(path.name, size, size)


class Unpacked(io.BufferedIOBase):
    """A stream that stops when it outgrows the packed bytes read so far."""

    def __init__(self, name: str, stream: IO[bytes], raw: IO[bytes], packed_size: int) -> None:
        self._name, self._stream, self._raw, self._packed_size = name, stream, raw, packed_size
        self._n_bytes = 0
        self.share_read = 0.0

    def readable(self) -> bool:
        return True

    def read(self, size: int | None = -1) -> bytes:
        data = self._stream.read(-1 if size is None else size)
        self._n_bytes += len(data)
        self.share_read = self._raw.tell() / max(self._packed_size, 1)
        if self._stream is not self._raw:
            check_size(self._name, self._n_bytes, self._raw.tell())
        return data

    read1 = read


@dataclass(frozen=True)
class InputFile:
    """`name` is for messages; `suffix` is that of the table inside any packing."""

    path: Path
    name: str
    suffix: str
    member: str | None = None

    @classmethod
    def at(cls, path: Path, formats: Collection[str]) -> Self:
        check_file(path)
        if _suffix(path.name) != ".zip":
            return cls(path, path.name, _suffix(path.name.lower().removesuffix(".gz")))
        with _naming_damage(path.name), zipfile.ZipFile(path) as archive:
            member = _table_in(archive, path.name, formats)
        check_size(path.name, member.file_size, member.compress_size)
        return cls(path, path.name, _suffix(member.filename), member.filename)

    @contextmanager
    def open(self) -> Iterator[Unpacked]:
        with _naming_damage(self.name), ExitStack() as stack:
            stream = raw = cast(IO[bytes], stack.enter_context(self.path.open("rb")))
            if self.member:
                stream = stack.enter_context(stack.enter_context(zipfile.ZipFile(raw)).open(self.member))
            elif _suffix(self.path.name) == ".gz":
                stream = cast(IO[bytes], stack.enter_context(gzip.open(raw)))
            yield Unpacked(self.name, stream, raw, self.path.stat().st_size)

    def unpacked_in(self, folder: Path) -> Path:
        """For the libraries that need a whole file on disk."""
        if _suffix(self.path.name) == self.suffix:
            return self.path
        with self.open() as stream, (folder / f"table{self.suffix}").open("wb") as copy:
            shutil.copyfileobj(stream, copy)
        return Path(copy.name)


def _suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def shapefiles_in(path: Path) -> list[PurePosixPath]:
    """Those of a zip file, in any of its folders."""
    if _suffix(path.name) != ".zip" or not path.is_file():
        return []
    with _naming_damage(path.name), zipfile.ZipFile(path) as archive:
        return [PurePosixPath(m.filename) for m in _members(archive) if _suffix(m.filename) == ".shp"]


def _members(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    return [m for m in archive.infolist() if not any(part in m.filename for part in ("__MACOSX", "/._"))]


def _table_in(archive: zipfile.ZipFile, name: str, formats: Collection[str]) -> zipfile.ZipInfo:
    members = _members(archive)
    # The World Bank packs its metadata beside the table, and others a codebook or a README.
    members = [member for member in members if not member.filename.startswith("Metadata_")] or members
    for suffixes in (TEXT_SUFFIXES, formats, [".txt"]):
        if tables := [member for member in members if _suffix(member.filename) in suffixes]:
            break
    if len(tables) != 1:
        raise UsageError(f"{name} holds {len(tables)} tables. Unpack it and name the one to load.")
    if tables[0].flag_bits & 1 or tables[0].compress_type not in (0, 8, 12, 14):
        raise UsageError(f"{name} has a password or an unusual compression. Unpack it first.")
    return tables[0]


@contextmanager
def _naming_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error) as error:
        raise UsageError(f"{name} is damaged or cut off ({error}). Download it again.") from None

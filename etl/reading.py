"""A file as batches of text columns."""

import csv
import gzip
import io
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, cast

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from conflictgis.errors import UsageError

BATCH_BYTES = 8 << 20


@dataclass
class TextBatch:
    """Rows as read, with their numbers in the file, and by number the lines that had too few or many fields."""

    table: pa.Table
    record_numbers: NDArray[np.int64]
    share_read: float
    ragged: dict[int, str] = field(default_factory=dict)


def read_batches(path: Path, choose_encoding: Callable[[list[str]], str]) -> Iterator[TextBatch]:
    """Stream a CSV file, plain or packed. Column names come in lower case."""
    encoding = "utf-8"
    try:
        with _open(path) as (stream, _):
            first_line = io.TextIOWrapper(stream, "utf-8-sig", errors="replace").readline()
        names = [name.strip().lower() for name in next(csv.reader([first_line]), [])]
        if not names:
            raise UsageError(f"{path.name} is empty.")
        encoding = choose_encoding(names)
        yield from _read_csv(path, names, encoding)
    except (EOFError, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise UsageError(f"{path.name} is damaged or cut off ({error}). Download it again.") from None
    except (UnicodeDecodeError, pa.ArrowInvalid) as error:
        if isinstance(error, UnicodeDecodeError) or "UTF8" in str(error):
            raise UsageError(
                f"{path.name} is not {encoding} text. Name its encoding with --encoding."
            ) from None
        raise UsageError(f"{path.name} cannot be read as CSV: {str(error)[:200]}") from None


def _read_csv(path: Path, names: list[str], encoding: str) -> Iterator[TextBatch]:
    ragged: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number - 1] = row.text
        return "skip"

    with _open(path) as (stream, raw):
        reader = pyarrow.csv.open_csv(
            stream,
            pyarrow.csv.ReadOptions(
                column_names=names, skip_rows=1, encoding=encoding, block_size=BATCH_BYTES, use_threads=False
            ),
            pyarrow.csv.ParseOptions(newlines_in_values=True, invalid_row_handler=set_aside),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
        next_number = 1
        for batch in reader:
            skipped = dict(ragged)
            numbers = np.arange(next_number, next_number + len(batch) + len(skipped))
            numbers = numbers[~np.isin(numbers, list(skipped))][: len(batch)]
            next_number = numbers[-1] + 1 if len(numbers) else next_number
            passed = {number: ragged.pop(number) for number in skipped if number < next_number}
            yield TextBatch(pa.table(batch), numbers, raw.tell() / path.stat().st_size, passed)
        if ragged:
            yield TextBatch(reader.schema.empty_table(), np.empty(0, np.int64), 1.0, ragged)


@contextmanager
def _open(path: Path) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """The unpacked bytes, and the file itself, whose position tells the progress."""
    with ExitStack() as stack:
        stream = raw = cast(IO[bytes], stack.enter_context(path.open("rb")))
        if path.suffix.lower() == ".gz":
            stream = cast(IO[bytes], stack.enter_context(gzip.open(raw)))
        elif path.suffix.lower() == ".zip":
            archive = stack.enter_context(zipfile.ZipFile(raw))
            members = [n for n in archive.namelist() if n.lower().endswith(".csv") and "__MACOSX" not in n]
            if len(members) != 1:
                raise UsageError(
                    f"{path.name} holds {len(members)} CSV files. Unpack it and name the one to load."
                )
            stream = stack.enter_context(archive.open(members[0]))
        yield stream, raw

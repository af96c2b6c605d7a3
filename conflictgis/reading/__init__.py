"""A file of any supported format as batches of text columns. The name's ending tells the format."""

import codecs
import tempfile
from collections.abc import Callable, Generator
from pathlib import Path

from conflictgis.errors import UsageError
from conflictgis.reading import typed
from conflictgis.reading.batch import Hints, TextBatch
from conflictgis.reading.delimited import read_delimited
from conflictgis.reading.packing import InputFile

__all__ = ["Hints", "TextBatch", "read_batches"]


def read_batches(
    path: Path, choose_encoding: Callable[[list[str]], str], hints: Hints | None = None
) -> Generator[TextBatch]:
    """Stream a table. Column names come in lower case, and unnamed columns and empty rows are left out.

    `choose_encoding` is given no names to read the header with, and then the header's names.
    """
    hints = hints or Hints()
    try:
        codecs.lookup(choose_encoding([]))
    except LookupError:
        raise UsageError(
            f'"{choose_encoding([])}" is not an encoding. Try utf-8, cp1252 or utf-16.'
        ) from None
    file = InputFile.at(path, formats={*typed.READERS, *typed.WORKBOOKS})
    with tempfile.TemporaryDirectory() as folder:
        if file.suffix in typed.WORKBOOKS:
            sheet = typed.sheet_as_csv(file, Path(folder), hints)
            yield from read_delimited(sheet, lambda columns: "utf-8", hints)
        elif file.suffix in typed.READERS:
            yield from typed.read_typed(file, Path(folder), hints)
        else:
            yield from read_delimited(file, choose_encoding, hints)

"""Text tables, streamed through Arrow's CSV reader."""

import codecs
import csv
import io
import re
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from conflictgis.errors import UsageError
from conflictgis.reading.batch import (
    MAX_FIELD_BYTES,
    Hints,
    TextBatch,
    as_array,
    field_too_long,
    rows_holding,
    tidy,
)
from conflictgis.reading.header import Header, find_header
from conflictgis.reading.packing import InputFile

BATCH_BYTES = 8 << 20
SAMPLE_BYTES = 1 << 18
NUMERIC = re.compile(r"\s*-?\d[\d.,:/ -]*$")

csv.field_size_limit(max(csv.field_size_limit(), MAX_FIELD_BYTES))


def read_delimited(
    file: InputFile, choose_encoding: Callable[[list[str]], str], hints: Hints
) -> Iterator[TextBatch]:
    encoding = choose_encoding([])
    try:
        with file.open() as stream:
            sample = stream.read(SAMPLE_BYTES)
        header = find_header(sample.decode(encoding, "replace").lstrip("\ufeff").removeprefix("ï»¿"), hints)
        if header is None:
            raise UsageError(f"{file.name} is empty, or does not start like a table.")
        if (usual := choose_encoding([name.strip().lower() for name in header.names])) != encoding:
            encoding = usual
            _refuse_utf8(file, encoding)
        codecs.getincrementaldecoder(encoding)().decode(sample)
        with tempfile.TemporaryDirectory() as folder:
            if header.is_padded:
                file = _without_padding(file, header, encoding, Path(folder))
                header, encoding = replace(header, n_lines=0), "utf-8"
            for batch in _read(file, header, encoding):
                _refuse_open_quotes(file.name, header.separator, batch)
                yield tidy(file.name, batch if header.has_quoting else _unquoted(batch))
    except (UnicodeError, pa.ArrowInvalid, csv.Error) as error:
        if isinstance(error, UnicodeError) or "UTF8" in str(error):
            raise UsageError(
                f"{file.name} is not {encoding} text. Name its encoding with --encoding."
            ) from None
        if "too short" in str(error):
            raise UsageError(f"{file.name} has no rows under its header.") from None
        if re.search("straddl|field limit", str(error)):
            raise field_too_long(file.name) from None
        raise UsageError(f"{file.name} cannot be read as a table: {str(error)[:200]}") from None


def _read(file: InputFile, header: Header, encoding: str) -> Iterator[TextBatch]:
    ragged: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number - header.n_lines] = row.text
        return "skip"

    def batch(table: pa.Table, numbers: np.ndarray, share_read: float, skipped: list[int]) -> TextBatch:
        lines = {number: ragged.pop(number).replace("\0", "") for number in skipped}
        filled = {number: line for number, line in lines.items() if line.strip(f' \t"`{header.separator}')}
        return TextBatch(table.rename_columns(header.names), numbers, share_read, filled, header.separator)

    positions = list(map(str, range(len(header.names))))
    with file.open() as stream:
        reader = pyarrow.csv.open_csv(
            stream,
            pyarrow.csv.ReadOptions(
                column_names=positions,
                skip_rows=header.n_lines,
                encoding=encoding,
                block_size=BATCH_BYTES,
                use_threads=False,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=header.separator,
                quote_char='"' if header.has_quoting else False,
                newlines_in_values=True,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(positions, pa.string())),
        )
        next_number = 1
        for rows in reader:
            skipped = list(ragged)
            numbers = np.arange(next_number, next_number + len(rows) + len(skipped))
            numbers = numbers[~np.isin(numbers, skipped)][: len(rows)]
            next_number = int(numbers[-1]) + 1 if len(numbers) else next_number
            yield batch(pa.table(rows), numbers, stream.share_read, [n for n in skipped if n < next_number])
        if ragged or next_number == 1:
            yield batch(reader.schema.empty_table(), np.empty(0, np.int64), 1.0, list(ragged))


def _refuse_utf8(file: InputFile, encoding: str) -> None:
    """A publisher's one-byte encoding reads any bytes, and so would garble a copy saved as UTF-8."""
    decoder, is_ascii = codecs.getincrementaldecoder("utf-8-sig")(), True
    with file.open() as stream:
        try:
            while block := stream.read(BATCH_BYTES):
                is_ascii &= decoder.decode(block).isascii()
        except UnicodeDecodeError:
            return
    if not is_ascii:
        raise UsageError(
            f"The publisher's file is {encoding}, but {file.name} seems to have been saved as UTF-8. "
            "Give --encoding utf-8."
        )


def _without_padding(file: InputFile, header: Header, encoding: str, folder: Path) -> InputFile:
    """A copy of the data rows. Arrow cannot skip the space between a separator and a quote."""
    path = folder / "rows.csv"
    with file.open() as stream, path.open("w", encoding="utf-8", newline="") as copy:
        lines = io.TextIOWrapper(stream, encoding, newline="")  # type: ignore[type-var]
        for _ in range(header.n_lines):
            lines.readline()
        rows = csv.reader(lines, delimiter=header.separator, skipinitialspace=True)
        csv.writer(copy, delimiter=header.separator).writerows(rows)
        copy.write("\n")
    return InputFile(path, file.name, ".csv")


def _unquoted(batch: TextBatch) -> TextBatch:
    """Where quotes are plain text, a field that R or pandas has wrapped in them still comes out as it went in."""
    columns = []
    for text in batch.table.columns:
        if pc.any(pc.starts_with(text, '"')).as_py():
            inside = pc.replace_substring(pc.utf8_slice_codeunits(text, 1, -1), '""', '"')
            text = pc.if_else(pc.match_substring_regex(text, '^"([^"]|"")*"$'), inside, text)
        columns.append(text)
    return replace(batch, table=pa.table(columns, batch.table.column_names))


def _refuse_open_quotes(file_name: str, separator: str, batch: TextBatch) -> None:
    """A stray quote takes the rows after it for one field. No reading of such a file can be trusted."""
    faulty = [number for number, line in batch.ragged.items() if re.search(r"[\r\n]\s*\S", line)]
    for position, column in enumerate(batch.table.columns):
        text = as_array(column)
        if not len(indices := np.union1d(rows_holding(text, "\n"), rows_holding(text, "\r"))):
            continue
        # Its first line would hold the rest of its own row.
        lines = pc.split_pattern_regex(text.take(indices), r"[\r\n]+", max_splits=2)
        counts = pc.count_substring(pc.list_element(lines, 0), separator).to_numpy()
        for index in np.flatnonzero(counts == batch.table.num_columns - 1 - position):
            first, second, *_ = lines[index].as_py()
            row = [values[indices[index]].as_py() for values in batch.table.columns]
            if _is_like(row, position, second.split(separator), first.split(separator)[1:]):
                faulty.append(batch.record_numbers[indices[index]])
    if faulty:
        raise UsageError(
            f"Record {min(faulty)} of {file_name} has a quote that is not closed, and runs on into the lines "
            "after it. Mend the quote, or download the file again if it was cut off."
        )


def _is_like(row: list[str], position: int, before: list[str], after: list[str]) -> bool:
    """Whether the pieces of a field have numbers where the row around it does."""
    before = before + [""] * position
    pairs = [*zip(row[:position], before, strict=False), *zip(row[position + 1 :], after, strict=True)]
    matches = [bool(NUMERIC.match(piece)) for own, piece in pairs if NUMERIC.match(own)]
    return len(matches) >= 2 and sum(matches) >= 0.75 * len(matches)

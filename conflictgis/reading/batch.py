"""What every reader takes and gives."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from conflictgis.errors import UsageError

MAX_FIELD_BYTES = 2 << 20


def name_key(name: str) -> str:
    """One key for "Event ID", R's "Event.ID" and Stata's "eventid"."""
    return re.sub(r"[\W_]+", "", name.casefold())


@dataclass(frozen=True)
class Hints:
    """What the caller knows of a file. `kinds` has the types of the columns that it expects, by `name_key`."""

    kinds: Mapping[str, str] = field(default_factory=dict)
    sheet: str | None = None
    has_bare_quotes: bool = False
    # The names of the columns, should a file of just that many have no header.
    headless_order: Sequence[str] = ()

    def count_known(self, names: Iterable[str]) -> int:
        return len(self.kinds.keys() & map(name_key, names))


@dataclass
class TextBatch:
    """Rows as read, with their numbers in the file, and by number the lines that had too few or many fields."""

    table: pa.Table
    record_numbers: NDArray[np.int64]
    share_read: float
    ragged: dict[int, str] = field(default_factory=dict)
    separator: str = ","
    # The columns' names in their own case.
    written_names: list[str] = field(default_factory=list)


def as_array(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def rows_holding(text: pa.Array, character: str) -> NDArray[np.int64]:
    """The rows that hold an ASCII character. One scan of the bytes is many times faster than one per row."""
    _, offset_buffer, data = text.buffers()
    if not data or ord(character) not in (content := data.to_pybytes()):
        return np.empty(0, np.int64)
    offsets = np.frombuffer(offset_buffer, np.int32, len(text) + 1, text.offset * 4)
    positions = np.flatnonzero(np.frombuffer(content, np.uint8)[offsets[0] : offsets[-1]] == ord(character))
    return np.unique(np.searchsorted(offsets, positions + offsets[0], "right") - 1)


def tidy(file_name: str, batch: TextBatch) -> TextBatch:
    names, columns = [], []
    for name, column in zip(batch.table.column_names, batch.table.columns, strict=True):
        text = as_array(column)
        if text.nbytes > MAX_FIELD_BYTES and pc.max(pc.binary_length(text)).as_py() > MAX_FIELD_BYTES:
            raise field_too_long(file_name)
        if name.strip():
            names.append(name.strip().replace("\0", ""))
            # Fixed-width exports pad with NUL, which PostgreSQL cannot store.
            columns.append(pc.replace_substring(text, "\0", "") if len(rows_holding(text, "\0")) else text)
    table = pa.table(columns, [name.lower() for name in names])
    numbers = batch.record_numbers[: len(columns[0]) if columns else 0]
    if len(unwanted := _rows_without_data(table, numbers)):
        is_kept = np.isin(np.arange(len(table)), unwanted, invert=True)
        table, numbers = table.filter(is_kept), numbers[is_kept]
    return replace(batch, table=table, record_numbers=numbers, written_names=names)


def field_too_long(file_name: str) -> UsageError:
    return UsageError(
        f"{file_name} has a field of over {MAX_FIELD_BYTES >> 20} MB, which is the limit. "
        "Look for a quote that is never closed."
    )


def _rows_without_data(table: pa.Table, numbers: NDArray[np.int64]) -> NDArray[np.int64]:
    """Empty rows, and the row of HXL tags that HDX puts under the header."""
    empty = np.arange(len(table))
    for column in table.columns:
        if len(empty):
            is_empty = pc.equal(pc.utf8_trim_whitespace(column.take(empty)), "").fill_null(True)
            empty = empty[is_empty.to_numpy()]
    if len(table) and numbers[0] == 1:
        tags = [text.strip() for column in table.columns if (text := column[0].as_py())]
        if all(re.match(r"#[a-z]|$", tag) for tag in tags):
            return np.append(empty, 0)
    return empty

"""An Excel workbook: the rows, and a sheet of notes."""

import math
import re
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.utils import get_column_letter

from conflictgis.errors import UsageError

MOST_ROWS, LONGEST_TEXT, LARGEST_EXACT = 1_048_575, 32_767, 10**15
# XML cannot hold control characters, so Excel writes them as _x0001_, and has to escape text that looks like that.
_ESCAPED = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)")


def write_workbook(rows: pa.Table, path: Path, labels: Mapping[str, str], citation: str) -> None:
    _check(rows, path)
    book = Workbook(write_only=True)
    data, notes = book.create_sheet("Data"), book.create_sheet("Notes")
    data.freeze_panes = "A2"
    for number, name in enumerate(rows.column_names, 1):
        data.column_dimensions[get_column_letter(number)].width = max(12, len(name) + 2)
    data.append([_cell(data, name) for name in rows.column_names])
    for batch in rows.to_batches(10_000):
        columns = [c.cast(pa.timestamp("us")) if pa.types.is_timestamp(c.type) else c for c in batch.columns]
        for row in zip(*(column.to_pylist() for column in columns), strict=True):
            data.append([_cell(data, value) for value in row])
    notes.column_dimensions["A"].width = 24
    described = [(name, labels[name]) for name in rows.column_names if name in labels]
    for note in [*described, (), *((line[:LONGEST_TEXT],) for line in citation.splitlines() if line)]:
        notes.append([_cell(notes, text) for text in note])
    book.save(path)


def _check(rows: pa.Table, path: Path) -> None:
    if rows.num_rows > MOST_ROWS:
        raise UsageError(f"A sheet holds {MOST_ROWS:,} rows, not {rows.num_rows:,}. Use .csv or .parquet.")
    for name, column in zip(rows.column_names, rows.columns, strict=True):
        if pa.types.is_string(column.type) and (pc.max(pc.utf8_length(column)).as_py() or 0) > LONGEST_TEXT:
            raise UsageError(
                f"{name} is too long for a cell of {path.name}. Leave it out, or use .csv or .gpkg."
            )


def _cell(sheet: Any, value: Any) -> Any:
    """What Excel would change or cannot hold becomes text."""
    if (
        (isinstance(value, int) and abs(value) >= LARGEST_EXACT)
        or (isinstance(value, float) and not math.isfinite(value))
        or (isinstance(value, date) and value.year < 1901)
    ):
        value = str(value)
    if not isinstance(value, str):
        return value
    cell = WriteOnlyCell(sheet, _ESCAPED.sub(lambda match: f"_x{ord(match[0]):04X}_", value))
    # Otherwise text that starts with = would be a formula.
    cell.data_type = "s"
    return cell

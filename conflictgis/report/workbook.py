"""The report as an Excel workbook: a sheet for each query, under SQL's own column names."""

import io
from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import Cell
from openpyxl.styles import Alignment, Font, PatternFill

from conflictgis.db.connection import Connection
from conflictgis.report import wording
from conflictgis.report.situation import Answer, Situation
from conflictgis.text import printable

_BOLD = Font(bold=True)
_FILLS = {"worse": PatternFill("solid", "F6CFD2"), "better": PatternFill("solid", "D1E5F0")}
_MEANINGS = """
    SELECT attname, col_description(attrelid, attnum) FROM pg_proc AS f
    JOIN pg_type AS t ON t.oid = f.prorettype JOIN pg_attribute ON attrelid = t.typrelid
    WHERE f.oid = %s::regproc AND attnum > 0 AND NOT attisdropped ORDER BY attnum
"""


def draw_workbook(connection: Connection, situation: Situation) -> bytes:
    book = Workbook()
    book.remove(book.active)
    for name, answer in situation.answers.items():
        _add_table(book.create_sheet(name), answer)
    _add_notes(book.create_sheet("Notes"), connection, situation)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def _add_table(sheet: Any, answer: Answer) -> None:
    # An area's code and name come first, and stay in view.
    columns = sorted(answer.columns, key=lambda name: name == "area_id")
    _append(sheet, columns, _BOLD)
    for row in answer.rows:
        cells = _append(sheet, [getattr(row, name) for name in columns])
        if fill := _FILLS.get(wording.TONES.get(getattr(row, "change", ""), "")):
            cells[columns.index("change")].fill = fill
    for cells in sheet.columns:
        width = max(12 if isinstance(cell.value, float) else len(str(cell.value)) for cell in cells)
        sheet.column_dimensions[cells[0].column_letter].width = min(width, 50) + 3
    sheet.freeze_panes = "C2" if columns[0] == "code" else "A2"
    sheet.auto_filter.ref = sheet.dimensions


def _add_notes(sheet: Any, connection: Connection, situation: Situation) -> None:
    _append(sheet, ["Report", situation.title], _BOLD)
    _append(sheet, ["Data", wording.limits(situation)])
    for line in wording.headlines(situation):
        _append(sheet, ["What changed", str(line)])
    _append(sheet, ["The rule", wording.RULE])
    _append(sheet, ["Empty cells", "Unknown, which is not the same as 0."])
    for name, answer in situation.answers.items():
        sheet.append([])
        _append(sheet, [name, answer.query], _BOLD)
        for meaning in connection.execute(_MEANINGS, [answer.function]):
            _append(sheet, meaning)
    sheet.column_dimensions["A"].width, sheet.column_dimensions["B"].width = 24, 120
    for row in sheet.rows:
        for cell in row:
            cell.alignment = Alignment(wrap_text=True, vertical="top")


def _append(sheet: Any, values: Iterable[Any], font: Font | None = None) -> Sequence[Cell]:
    cells = [_cell(sheet, value) for value in values]
    for cell in cells if font else ():
        cell.font = font
    sheet.append(cells)
    return cells


def _cell(sheet: Any, value: Any) -> Cell:
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    cell = Cell(sheet, value=printable(value) if isinstance(value, str) else value)
    if isinstance(value, str):
        # Otherwise a name that starts with = would be a formula.
        cell.data_type, cell.number_format = "s", "@" if len(value) < 256 else "General"
    elif isinstance(value, float):
        cell.number_format = "#,##0" if value.is_integer() else "#,##0.00"
    elif isinstance(value, int | date) and not isinstance(value, bool):
        cell.number_format = "0" if isinstance(value, int) else "yyyy-mm-dd"
    return cell

"""Text from files, and text for terminals and spreadsheets."""

import re
from collections.abc import Iterable, Sequence

MISSING_WORDS = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "NULL", "null", "None", ".")
# What a spreadsheet would run. A plain signed number is only a number.
FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.]*$)")


def spreadsheet_safe(text: str) -> str:
    """Put an apostrophe before CSV text that a spreadsheet would take for a formula."""
    return f"'{text}" if FORMULA.match(text) else text


def printable(text: str) -> str:
    """One line, without the control characters that would let data drive the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def aligned(names: Sequence[str], is_numeric: Sequence[bool], rows: Iterable[Iterable[str]]) -> str:
    """A table for the terminal, with numbers to the right."""
    cells = [list(map(printable, row)) for row in (names, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    pads = [str.rjust if is_number else str.ljust for is_number in is_numeric]
    return "\n".join(
        "  ".join(pad(text, width) for pad, text, width in zip(pads, row, widths, strict=True)).rstrip()
        for row in cells
    )

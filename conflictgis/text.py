"""Text from files, and text for terminals and spreadsheets."""

import re
from collections.abc import Iterable, Sequence

MISSING_WORDS = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "NULL", "null", "None", ".")
# What a spreadsheet would run. A signed number, like -0,4 or -1e-05, is only a number.
FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.,]*(\d[eE][+-]?\d+)? *$)")
_WIDEST_CELL = 200
_RULE_UNDER_HEADER = "\n".join(["    ", "    ", " -  ", *["    "] * 5])


def spreadsheet_safe(text: str) -> str:
    """Put an apostrophe before CSV text that a spreadsheet would take for a formula."""
    return f"'{text}" if FORMULA.match(text) else text


def printable(text: str) -> str:
    """One line, without the control characters that would let data drive the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def aligned(names: Sequence[str], is_numeric: Sequence[bool], rows: Iterable[Iterable[str]]) -> str:
    """A table for the terminal, with numbers to the right."""
    from rich.box import Box
    from rich.console import Console
    from rich.table import Column, Table

    columns = [
        Column(
            printable(name), justify="right" if is_number else "left", no_wrap=True, max_width=_WIDEST_CELL
        )
        for name, is_number in zip(names, is_numeric, strict=True)
    ]
    table = Table(
        *columns, box=Box(_RULE_UNDER_HEADER), show_edge=False, padding=(0, 1, 0, 0), pad_edge=False
    )
    for row in rows:
        table.add_row(*map(printable, row))
    console = Console(width=10**6, markup=False, emoji=False, highlight=False, color_system=None)
    with console.capture() as capture:
        console.print(table)
    return "\n".join(line.rstrip() for line in capture.get().splitlines())

"""Keeping text from the data as text."""

import re

# What a spreadsheet would run. A plain signed number is only a number.
FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.]*$)")


def spreadsheet_safe(text: str) -> str:
    """Put an apostrophe before CSV text that a spreadsheet would take for a formula."""
    return f"'{text}" if FORMULA.match(text) else text

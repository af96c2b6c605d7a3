"""Finding the separator and the header in the first lines of a text table."""

import csv
import io
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from conflictgis.reading.batch import Hints

SEPARATORS = ",;\t|"
ROWS_EXAMINED = 100


@dataclass(frozen=True)
class Header:
    """`names` has one entry per field of a data row, and `n_lines` counts the lines down to the first such row."""

    names: list[str]
    separator: str
    n_lines: int
    is_padded: bool
    has_quoting: bool


def find_header(sample: str, hints: Hints) -> Header | None:
    """The row with the most known names; failing that, the first one that spans the table."""
    readings = [reading for separator in SEPARATORS if (reading := _read(sample, separator, hints))]
    return max(readings, key=lambda reading: reading[0])[1] if readings else None


def _read(sample: str, separator: str, hints: Hints) -> tuple[tuple[int, ...], Header] | None:
    has_quoting = not (hints.has_bare_quotes and separator == "\t")
    reader = csv.reader(
        io.StringIO(sample, newline=""),
        delimiter=separator,
        skipinitialspace=True,
        quoting=csv.QUOTE_MINIMAL if has_quoting else csv.QUOTE_NONE,
    )
    rows: list[list[str]] = []
    last_lines: list[int] = []
    with suppress(csv.Error):
        for row in islice((row for row in reader if _n_filled(row)), ROWS_EXAMINED):
            rows.append(row)
            last_lines.append(reader.line_num)
    if not rows:
        return None
    n_known, earliest = max((hints.count_known(row), -index) for index, row in enumerate(rows))
    width = _usual_width(rows[1:] or rows)
    if n_known <= 1 and width == len(rows[0]) == len(hints.headless_order):
        return (width,), Header(list(hints.headless_order), separator, 0, False, has_quoting)
    spanning = (i for i, row in enumerate(rows) if len(row) >= width - 1 and 2 * _n_filled(row) > width)
    index = -earliest if n_known >= min(2, width) else next(spanning, 0)
    names = _fitted(rows[index], rows[index + 1 :])
    line = io.StringIO(sample, newline="").readlines()[last_lines[index] - 1]
    is_padded = line.count(separator + " ") >= max(len(rows[index]) - 1, 1)
    score = (n_known if n_known > 1 else 0, width > 1, sum(len(row) == width for row in rows), width)
    return score, Header(names, separator, last_lines[index], is_padded, has_quoting)


def _n_filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _usual_width(rows: list[list[str]]) -> int:
    return max((count, width) for width, count in Counter(map(len, rows)).items())[1]


def _fitted(names: list[str], data: list[list[str]]) -> list[str]:
    width = _usual_width(data) if data else len(names)
    usual = [row for row in data if len(row) == width]
    if width < len(names):
        return names if _n_filled(names[width:]) else names[:width]
    if not any(_n_filled(row[len(names) :]) for row in usual):
        return names + [""] * (width - len(names))
    # R's write.table starts each row with its number, and gives that column no name.
    is_numbered = [row[0] for row in usual] == [str(n + 1) for n in range(len(usual))]
    return ["", *names] if width == len(names) + 1 and is_numbered and len(usual) > 1 else names

"""Years, months and days as users type them."""

import re
from calendar import monthrange
from datetime import date

from conflictgis.errors import UsageError


def first_and_last_day(text: date | str) -> tuple[date, date]:
    try:
        if match := re.fullmatch(r"([12]\d{3})(?:-(\d\d?))?(?:-(\d\d?))?", str(text).strip()):
            year, last_month = int(match[1]), int(match[2] or 12)
            first = date(year, int(match[2] or 1), int(match[3] or 1))
            return first, date(year, last_month, int(match[3] or monthrange(year, last_month)[1]))
    except ValueError:
        pass
    raise UsageError(f'"{text}" is not a date. Write it like 2024, 2024-03 or 2024-03-31.')

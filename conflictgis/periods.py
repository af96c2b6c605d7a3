"""Years, months, days and spans of them, as users type them."""

import re
from calendar import monthrange
from datetime import date

from conflictgis.errors import UsageError

_DATE = r"([12]\d{3})(?:-(\d\d?))?(?:-(\d\d?))?"


def first_and_last_day(text: date | str | int) -> tuple[date, date]:
    """Of one year, month or day."""
    try:
        if match := re.fullmatch(_DATE, str(text).strip()):
            year, last_month = int(match[1]), int(match[2] or 12)
            first = date(year, int(match[2] or 1), int(match[3] or 1))
            return first, date(year, last_month, int(match[3] or monthrange(year, last_month)[1]))
    except ValueError:
        pass
    raise UsageError(f'"{text}" is not a date. Write it like 2024, 2024-03 or 2024-03-31.')


def span(text: date | str | int) -> tuple[date, date]:
    """The first and last day of a year, month or day, or of two with a dash, a colon or two dots between."""
    match = re.fullmatch(rf"(?P<first>{_DATE})(?:(?:-|:|\.\.)(?P<last>{_DATE}))?", str(text).strip())
    if not match:
        raise UsageError(
            f'"{text}" is not a period. Write it like 2005, 2002-2009, 2017-07:2019-06 or 2002-01-01..2002-06-30.'
        )
    first, last = (
        first_and_last_day(match["first"])[0],
        first_and_last_day(match["last"] or match["first"])[1],
    )
    if last < first:
        raise UsageError(f"The period {text} ends before it begins.")
    return first, last

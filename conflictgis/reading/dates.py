"""Dates as people and programs spell them."""

import re
import unicodedata
from datetime import date, timedelta

from conflictgis.errors import UsageError

ORDERS = ("dmy", "mdy", "ymd")
MONTHS = "january february march april may june july august september october november december"
MONTH_NUMBERS = {name[:n]: i for i, name in enumerate(MONTHS.split(), 1) for n in range(3, len(name) + 1)}
ISO = re.compile(r"\d{4}-\d\d-\d\d(?:$|[ T]\d)")
TIME = re.compile(r"[t ,:]+\d\d?:\d\d.*")
# Smaller day counts could as well be R's, from 1970, or Stata's, from 1960.
SPREADSHEET_DAYS = range(30_000, 60_000)
MILLISECONDS_A_DAY = 86_400_000


class DateReader:
    """Reads the dates of one file. All of them together must settle whether the day or the month comes first."""

    def __init__(self, file_name: str, order: str | None = None) -> None:
        self.file_name = file_name
        self.usual_order: str | None = None
        self._is_order_given = order is not None
        self._orders = {order} if order else set(ORDERS)
        self._dates: dict[str, date | None] = {}

    def learn(self, texts: list[str]) -> None:
        readings = {text: _readings(text) for text in texts if text not in self._dates}
        open_to_order = {text: by_order for text, by_order in readings.items() if isinstance(by_order, dict)}
        if open_to_order and not self._is_order_given:
            self._settle_order(open_to_order)
            self._refuse_half_converted([d for d in readings.values() if isinstance(d, date)], open_to_order)
        for text, reading in readings.items():
            self._dates[text] = reading.get(min(self._orders)) if isinstance(reading, dict) else reading

    def read(self, text: str) -> date | None:
        return self._dates[text]

    def _settle_order(self, readings: dict[str, dict[str, date]]) -> None:
        for text, by_order in readings.items():
            self._orders &= by_order.keys()
            if not self._orders:
                raise self._error(f'mixes day-first and month-first dates, such as "{text}"')
        if self.usual_order in self._orders:
            self._orders = {self.usual_order}
        for text, by_order in readings.items():
            if len(dates := sorted({by_order[order] for order in self._orders})) > 1:
                raise self._error(f'has dates like "{text}", which could be {dates[0]} or {dates[1]}')

    def _refuse_half_converted(self, plain: list[date], readings: dict[str, dict[str, date]]) -> None:
        # A spreadsheet that expects the other order swaps what it can, and leaves the rest as text.
        could_be_swapped = all(day.day <= 12 for day in plain) and any(day.day != day.month for day in plain)
        if could_be_swapped and not any({"dmy", "mdy"} <= by_order.keys() for by_order in readings.values()):
            raise self._error(
                f'mixes dates like "{plain[0]}" and "{min(readings)}", as when a spreadsheet has swapped day '
                "and month in some rows. Check them"
            )

    def _error(self, fault: str) -> UsageError:
        return UsageError(f"{self.file_name} {fault}. Give --date-order dmy, mdy or ymd.")


def _readings(text: str) -> date | dict[str, date] | None:
    """The date, or what it would be in each order that it can be read in."""
    if ISO.match(text):
        try:
            return date.fromisoformat(text[:10])
        except ValueError:
            return None
    text = TIME.sub("", unicodedata.normalize("NFKC", text).lower())
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):
        return date(1899, 12, 30) + timedelta(int(text[:5])) if int(text[:5]) in SPREADSHEET_DAYS else None
    # pandas and ArcGIS count milliseconds. Only midnight tells the day whatever the time zone.
    if re.fullmatch(r"\d{12,13}", text) and int(text) % MILLISECONDS_A_DAY == 0:
        return date(1970, 1, 1) + timedelta(milliseconds=int(text))
    if compact := re.fullmatch(r"(\d{4})(\d\d)(\d\d)(\.0)?", text):
        return _date(*compact.groups()[:3])
    text = re.sub(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b", "", text)
    parts = re.findall(r"\d+|[^\W\d_]+", text)
    numbers = [part for part in parts if part.isdecimal()]
    if len(parts) != 3 or len(numbers) < 2 or len(text) > 40:
        return None
    if len(numbers) == 2:
        day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
        return _date(year, str(max(MONTH_NUMBERS.get(part, 0) for part in parts)), day)
    if len(parts[0]) == 4:
        return _date(*parts)
    by_order = {order: _date(*(parts[order.index(part)] for part in "ymd")) for order in ORDERS}
    return {order: day for order, day in by_order.items() if day} or None


def _date(year: str, month: str, day: str) -> date | None:
    if len(year) not in (2, 4) or len(month) > 2 or len(day) > 2:
        return None
    century = 0 if len(year) == 4 else 2000 if 2000 + int(year) <= date.today().year + 1 else 1900
    try:
        return date(century + int(year), int(month), int(day))
    except ValueError:
        return None

"""Months as VIEWS numbers them: January 1980 is 1."""

from datetime import date, timedelta


def month_id(day: date) -> int:
    return 12 * (day.year - 1980) + day.month


def year_of(month: int) -> int:
    return 1980 + (month - 1) // 12


def first_day(month: int) -> date:
    return date(year_of(month), (month - 1) % 12 + 1, 1)


def last_day(month: int) -> date:
    return first_day(month + 1) - timedelta(days=1)


def label(month: int) -> str:
    return f"{first_day(month):%Y-%m}"

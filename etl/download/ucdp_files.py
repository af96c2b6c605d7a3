"""Finding UCDP's newest files by their names, which follow from the year and the month. No token is needed."""

from collections.abc import Callable, Iterator
from datetime import date
from itertools import count
from pathlib import Path

# Fetches the file at an address under the folder of downloads. None means that it is not published yet.
Fetch = Callable[[str], Path | None]
# The first yearly release at today's address ends with this year.
FIRST_FINAL_YEAR = 2018


def final_version(last_year: int) -> str:
    return f"{(last_year + 1) % 100}.1"


def newest_final(fetch: Fetch, today: date, held_year: int | None) -> tuple[int, Path] | None:
    """The newest yearly release, and the last year in it. None older than the one held is looked for."""
    for year in range(max(today.year - 1, (held_year or 0) + 1), (held_year or FIRST_FINAL_YEAR) - 1, -1):
        if path := fetch(f"ged/ged{final_version(year).replace('.', '')}-csv.zip"):
            return year, path
    return None


def candidates_after(fetch: Fetch, last_year: int) -> Iterator[tuple[str, Path]]:
    """The versions and files that bring a yearly release up to date: each year's last quarter, and later months."""
    n_missing = 0
    for year in (year % 100 for year in count(last_year + 1)):
        last_month = 0
        for month in (12, 9, 6, 3):
            version = f"{year}.01.{year}.{month:02}"
            if path := fetch(_address(version)):
                yield version, path
                last_month, n_missing = month, 0
                break
        for month in range(last_month + 1, 13):
            version = f"{year}.0.{month}"
            if path := fetch(_address(version)):
                yield version, path
            # One month may have been skipped.
            if (n_missing := 0 if path else n_missing + 1) == 2:
                return


def _address(version: str) -> str:
    return f"candidateged/GEDEvent_v{version.replace('.', '_')}.csv"

"""What a file holds, what its user says of it, and so what it is taken for."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from conflictgis.errors import UsageError
from conflictgis.etl.coverage import (
    DAY,
    NO_COUNTRY,
    Coverage,
    Evidence,
    country_span,
    file_span,
    without_holes,
)
from conflictgis.periods import first_and_last_day

EVERY_COUNTRY = -1
MOST_STRAY_MONTHS = 6
# From this many events on, a file's own stretch of days shows its rate.
MANY_EVENTS = 100
SUMMARY_COLUMNS = ["event_id", "date_start", "date_end", "gw_code", "geo_precision", "type_of_violence"]


@dataclass(frozen=True)
class Contents:
    file_name: str
    columns: list[str]
    is_provisional: bool
    n_events: int
    n_locations: int
    first_date: date
    last_date: date
    start_dates: NDArray[np.datetime64]
    end_dates: NDArray[np.datetime64]
    row_gw_codes: NDArray[np.int64]
    gw_codes: list[int]
    geo_precisions: set[int]
    types_of_violence: set[int]
    # When the publisher last changed a row, if the rows tell.
    revised_on: date | None = None
    loaded_on: date = date.max

    @classmethod
    def of(cls, file_name: str, columns: list[str], is_provisional: bool, locations: pa.Table) -> Self:
        """`locations` has the SUMMARY_COLUMNS."""
        return cls(
            file_name,
            columns,
            is_provisional,
            n_events=pc.count_distinct(locations["event_id"]).as_py(),
            n_locations=len(locations),
            first_date=pc.min(locations["date_start"]).as_py(),
            last_date=pc.max(locations["date_end"]).as_py(),
            start_dates=locations["date_start"].to_numpy(),
            end_dates=locations["date_end"].to_numpy(),
            row_gw_codes=locations["gw_code"].fill_null(NO_COUNTRY).to_numpy(),
            gw_codes=sorted(code or NO_COUNTRY for code in pc.unique(locations["gw_code"]).to_pylist()),
            geo_precisions=set(pc.unique(locations["geo_precision"]).to_pylist()),
            types_of_violence=set(pc.unique(locations["type_of_violence"]).to_pylist()),
        )

    def latest_day(self) -> date:
        """A file knows nothing of the days after its download."""
        shown = [self.revised_on] if self.revised_on else []
        for parts in re.findall(r"(?<!\d)(20\d\d)[-_.](\d\d)[-_.](\d\d)(?!\d)", self.file_name):
            with suppress(ValueError):
                shown += [day for day in [date(*map(int, parts))] if day >= self.last_date]
        return max(min([self.loaded_on, *shown]), self.last_date)

    def shared_coverage(self, first_year: int | None = None) -> list[Coverage]:
        """For a publisher that reports on all countries at all times, so that only the file's dates are in doubt.

        One that releases whole years gives its `first_year`.
        """
        evidence = self._evidence()
        first, last = file_span(evidence, self.latest_day(), bool(first_year) and self.n_events < MANY_EVENTS)
        if first_year and self.first_date.year == first_year:
            first = date(first_year, 1, 1).toordinal()
        return [
            Coverage(self.gw_codes, *days)
            for days in without_holes(evidence, first, last, is_continuous=True)
        ]

    def coverage_by_country(self) -> list[Coverage]:
        span = file_span(self._evidence(), self.latest_day(), is_by_years=False)
        countries = defaultdict(list)
        for gw_code in self.gw_codes:
            evidence = self._evidence(self.row_gw_codes == gw_code)
            for days in without_holes(evidence, *country_span(evidence, *span), is_continuous=False):
                countries[days].append(gw_code)
        return [Coverage(gw_codes, *days) for days, gw_codes in countries.items()]

    def _evidence(self, rows: NDArray[np.bool_] | slice = slice(None)) -> Evidence:
        epoch = date(1970, 1, 1).toordinal()
        return Evidence.of(
            *(days[rows].astype(np.int64) + epoch for days in (self.start_dates, self.end_dates))
        )

    def busy_months(self) -> Coverage:
        """Monthly data has a few strays in the months before and after."""
        months, counts = np.unique(self.end_dates.astype("datetime64[M]"), return_counts=True)
        busy = np.flatnonzero(counts >= counts.max() / 10)
        first = months[busy[0] if busy[0] <= MOST_STRAY_MONTHS else 0]
        return Coverage(self.gw_codes, first.item(), (months[busy[-1]] + np.timedelta64(1, "M")).item() - DAY)


@dataclass(frozen=True)
class Edition:
    coverage: Sequence[Coverage]
    version: str | None = None
    as_of: date | None = None
    is_candidate: bool = False
    is_complete: bool = False
    citation: str | None = None


@dataclass(frozen=True)
class Declared:
    """What the user says of a file. None leaves it to the file. Dates are ISO text: a year, a month or a day."""

    version: str | None = None
    as_of: date | str | None = None
    is_complete: bool | None = None
    is_candidate: bool | None = None
    covers_from: str | None = None
    covers_to: str | None = None
    covers_countries: Sequence[str] | None = None
    citation: str | None = None

    def __post_init__(self) -> None:
        for text in (self.as_of, self.covers_from, self.covers_to):
            if text:
                first_and_last_day(text)

    def stated(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def applied_to(self, edition: Edition, contents: Contents, gw_code: Callable[[str], int]) -> Edition:
        stated_as_of = first_and_last_day(self.as_of)[1] if self.as_of else None
        return replace(
            edition,
            coverage=self._coverage(edition.coverage, contents, gw_code),
            as_of=edition.as_of or stated_as_of or contents.revised_on or contents.last_date,
            is_complete=edition.is_complete if self.is_complete is None else self.is_complete,
            is_candidate=edition.is_candidate if self.is_candidate is None else self.is_candidate,
            citation=self.citation or edition.citation,
        )

    def _coverage(
        self, inferred: Sequence[Coverage], contents: Contents, gw_code: Callable[[str], int]
    ) -> list[Coverage]:
        first = first_and_last_day(self.covers_from)[0] if self.covers_from else None
        last = first_and_last_day(self.covers_to)[1] if self.covers_to else None
        first_inferred = min(span.first_day for span in inferred)
        # Days that had not come yet are not peaceful ones.
        latest = max(contents.loaded_on, contents.last_date, first or first_inferred)
        last_inferred = min(max(span.last_day for span in inferred), latest)
        if (end := last or last_inferred) < (start := first or first_inferred):
            raise UsageError(f"The coverage would end on {end}, before its start on {start}.")

        days_of = _days_by_country(inferred)
        if names := self.covers_countries:
            unplaced = {NO_COUNTRY} & set(contents.gw_codes)
            codes = [EVERY_COUNTRY] if "all" in names else [*map(gw_code, names), *unplaced]
            # Naming countries says that they share the file's dates.
            days_of = dict.fromkeys(codes, _merged([span[1:] for span in inferred]))
        countries = defaultdict(list)
        for code, spans in sorted(days_of.items()):
            # One declared date moves the outer edge; two also fill the gaps.
            edges = [first, last] if first and last else [day for span in spans for day in span]
            edges[0], edges[-1] = first or edges[0], last or edges[-1]
            for first_day, last_day in zip(edges[::2], edges[1::2], strict=True):
                countries[max(first_day, start), min(last_day, end)].append(code)
        return [
            Coverage(None if codes == [EVERY_COUNTRY] else codes, first_day, last_day)
            for (first_day, last_day), codes in countries.items()
            if first_day <= last_day
        ]


def _days_by_country(coverage: Sequence[Coverage]) -> dict[int, list[tuple[date, date]]]:
    days_of = defaultdict(list)
    for gw_codes, first_day, last_day in sorted(coverage, key=lambda span: span.first_day):
        for code in gw_codes or [EVERY_COUNTRY]:
            days_of[code].append((first_day, last_day))
    return days_of


def _merged(spans: list[tuple[date, date]]) -> list[tuple[date, date]]:
    merged: list[tuple[date, date]] = []
    for first, last in sorted(spans):
        if merged and first <= merged[-1][1] + DAY:
            first, last = merged[-1][0], max(last, merged.pop()[1])
        merged.append((first, last))
    return merged

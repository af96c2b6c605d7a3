"""What a file holds, what its user says of it, and so what it is taken for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from conflictgis.errors import UsageError
from conflictgis.periods import first_and_last_day

# In coverage, this code stands for the rows that have no country.
NO_COUNTRY = 0
DAY = timedelta(1)
MOST_STRAY_MONTHS = 6
SUMMARY_COLUMNS = ["event_id", "date_start", "date_end", "gw_code", "geo_precision", "type_of_violence"]


class Coverage(NamedTuple):
    """The days that a release reports on, both ends included. None means every country."""

    gw_codes: list[int] | None
    first_day: date
    last_day: date


@dataclass(frozen=True)
class Contents:
    file_name: str
    columns: list[str]
    is_provisional: bool
    n_events: int
    n_locations: int
    first_date: date
    last_date: date
    end_dates: NDArray[np.datetime64]
    gw_codes: list[int]
    geo_precisions: set[int]
    types_of_violence: set[int]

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
            end_dates=locations["date_end"].to_numpy(),
            gw_codes=sorted(code or NO_COUNTRY for code in pc.unique(locations["gw_code"]).to_pylist()),
            geo_precisions=set(pc.unique(locations["geo_precision"]).to_pylist()),
            types_of_violence=set(pc.unique(locations["type_of_violence"]).to_pylist()),
        )

    @property
    def countries(self) -> list[int] | None:
        """A file that names no country at all cannot be told from one that covers them all."""
        return None if self.gw_codes == [NO_COUNTRY] else self.gw_codes

    def years(self) -> Coverage:
        return Coverage(self.countries, date(self.first_date.year, 1, 1), date(self.last_date.year, 12, 31))

    def years_or_days(self) -> Coverage:
        """Where most days have events, a silent week at either end means that the export was cut there."""
        years, n_days = self.years(), (self.last_date - self.first_date).days + 1
        if self.n_events < 100 or 2 * len(np.unique(self.end_dates)) < n_days:
            return years
        return Coverage(
            years.gw_codes,
            years.first_day if self.first_date - years.first_day < 7 * DAY else self.first_date,
            years.last_day if years.last_day - self.last_date < 7 * DAY else self.last_date,
        )

    def busy_months(self) -> Coverage:
        """Monthly data has a few strays in the months before and after."""
        months, counts = np.unique(self.end_dates.astype("datetime64[M]"), return_counts=True)
        busy = np.flatnonzero(counts >= counts.max() / 10)
        first = months[busy[0] if busy[0] <= MOST_STRAY_MONTHS else 0]
        return Coverage(self.countries, first.item(), (months[busy[-1]] + 1).item() - DAY)


@dataclass(frozen=True)
class Edition:
    coverage: Coverage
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
        gw_codes, first_day, last_day = edition.coverage
        if names := self.covers_countries:
            unplaced = {NO_COUNTRY} & set(contents.gw_codes)
            gw_codes = None if "all" in names else sorted({*map(gw_code, names), *unplaced})
        first_day = first_and_last_day(self.covers_from)[0] if self.covers_from else first_day
        # Days that have not come yet are not peaceful ones.
        latest = max(date.today(), contents.last_date)
        last_day = (
            first_and_last_day(self.covers_to)[1] if self.covers_to else min(last_day, max(latest, first_day))
        )
        if last_day < first_day:
            raise UsageError(f"The coverage would end on {last_day}, before its start on {first_day}.")
        return replace(
            edition,
            coverage=Coverage(gw_codes, first_day, last_day),
            as_of=edition.as_of or (first_and_last_day(self.as_of)[1] if self.as_of else contents.last_date),
            is_complete=edition.is_complete if self.is_complete is None else self.is_complete,
            is_candidate=edition.is_candidate if self.is_candidate is None else self.is_candidate,
            citation=self.citation or edition.citation,
        )

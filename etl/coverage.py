"""Which days a file reports on, judged by its own events. Silence counts as peace only where it is ordinary."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# In coverage, this code stands for the rows that have no country.
NO_COUNTRY = 0
DAY = timedelta(1)
# The rate is that of the year next to a silence, since conflicts flare and fade.
RATE_DAYS = 365
# The least chance of an ordinary silence at a file's edge. Inside a file, a lull is far likelier than a cut.
EDGE_CHANCE = 0.01
INNER_CHANCE = 1e-6
CEASEFIRE_CHANCE = 1e-12
# However few the events, a silence of over three times the stretch that they fill is no evidence of peace.
SHORT_STRETCH_CHANCE = 0.25
SHORTEST_HOLE_DAYS = 180

Days = NDArray[np.int64]


class Coverage(NamedTuple):
    """Days that a release reports on, both ends included. None means every country."""

    gw_codes: list[int] | None
    first_day: date
    last_day: date


@dataclass(frozen=True)
class Evidence:
    """The days on which events began, in order, and the earliest end among those of each day. All are ordinals.

    Days are counted rather than events, which come in bursts.
    """

    starts: Days
    ends: Days
    last_end: int

    @classmethod
    def of(cls, starts: Days, ends: Days) -> Evidence:
        order = np.lexsort((ends, starts))
        days, first_rows = np.unique(starts[order], return_index=True)
        return cls(days, ends[order][first_rows], int(ends.max()))

    def whole_years(self) -> tuple[int, int]:
        first, last = date.fromordinal(self.starts[0]), date.fromordinal(self.last_end)
        return date(first.year, 1, 1).toordinal(), date(last.year, 12, 31).toordinal()


def file_span(evidence: Evidence, latest: date, is_by_years: bool) -> tuple[int, int]:
    """Whole years, up to `latest`, but for an edge whose silence is not ordinary.

    `is_by_years` says that such files are usually cut by years, so that their rate is taken over whole ones.
    """
    days, (opening, closing) = evidence.starts, evidence.whole_years()
    closing = min(closing, latest.toordinal())
    has_no_rate = is_by_years or len(days) == 1

    def is_ordinary(seen: Days, silence: int, other_edge: int) -> bool:
        chance, n_days = _chance(seen, silence, other_edge if has_no_rate else None)
        return chance >= max(EDGE_CHANCE, 0 if is_by_years else SHORT_STRETCH_CHANCE**n_days)

    first = opening if is_ordinary(days[::-1], days[0] - opening, closing) else days[0]
    # A file that is cut by start dates still has a few long events that end after the cut.
    for last in (closing, min(evidence.last_end, closing)):
        if is_ordinary(days, last - days[-1], opening):
            return int(first), last
    return int(first), min(int(evidence.ends[-1]), closing)


def country_span(evidence: Evidence, file_first: int, file_last: int) -> tuple[int, int]:
    """Where reporting may begin and end in each country on its own. None begins before its first event's year."""
    days, (opening, closing) = evidence.starts, evidence.whole_years()
    first = max(opening, file_first)
    if _is_cut(days[::-1], days[0] - first):
        first = int(days[0])
    for last in (file_last, min(closing, file_last)):
        if not _is_cut(days, last - days[-1]):
            return first, last
    return first, min(int(evidence.ends[-1]), file_last)


def without_holes(evidence: Evidence, first: int, last: int, is_continuous: bool) -> list[tuple[date, date]]:
    """Leaves out long gaps, as between two exports that were joined, or before a mistyped year.

    A publisher that `is_continuous` also reports the peace after a war, so there both sides must be busy.
    """
    days, spans = evidence.starts, []
    shortest = 2 * SHORTEST_HOLE_DAYS if is_continuous else SHORTEST_HOLE_DAYS
    for index in np.flatnonzero(days[1:] - evidence.ends[:-1] > shortest):
        stop, restart = int(evidence.ends[index]), int(days[index + 1])
        chances = [_chance(side, restart - stop)[0] for side in (days[: index + 1], days[:index:-1])]
        if max(chances) < CEASEFIRE_CHANCE if is_continuous else min(chances) < INNER_CHANCE:
            before, after = date.fromordinal(stop), date.fromordinal(restart)
            year_end, new_year = date(before.year, 12, 31).toordinal(), date(after.year, 1, 1).toordinal()
            if after.year > before.year + 1:
                stop = year_end if _chance(days[: index + 1], year_end - stop)[0] >= EDGE_CHANCE else stop
                restart = (
                    new_year if _chance(days[:index:-1], restart - new_year)[0] >= EDGE_CHANCE else restart
                )
            spans.append((first, stop))
            first = restart
    return [(date.fromordinal(a), date.fromordinal(b)) for a, b in [*spans, (first, last)] if a <= b]


def _is_cut(seen: Days, silence: int) -> bool:
    return _chance(seen, silence)[0] < INNER_CHANCE


def _chance(seen: Days, silence: int, since: int | None = None) -> tuple[float, int]:
    """Were events spread evenly, the chance that all would miss a silence after the last of `seen`; and their count.

    Time runs from `since`, or else from the first of them, which then is no evidence itself.
    """
    ages = np.abs(seen - seen[-1])
    stretch = min(RATE_DAYS, 1 + int(ages[0] if since is None else abs(since - seen[-1])))
    n_days = int(np.count_nonzero(ages[1 if since is None else 0 :] < stretch))
    return (stretch / (stretch + max(int(silence), 0))) ** n_days, n_days

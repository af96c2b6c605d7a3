"""The years of a group's dated zones, and which of them later events have left as they were."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from conflictgis.analytics.zones.groups import Group
from conflictgis.analytics.zones.periods import Period, as_date, periods
from conflictgis.analytics.zones.recent import RECIPE
from conflictgis.analytics.zones.settings import ZoneSettings

# The spans of days that a selection covers, by gw_code.
type Coverage = Mapping[int, list[Period]]


class Year(NamedTuple):
    number: int
    days: Period
    # The days that may have a zone.
    spans: list[Period]
    # Of the settings, those days, and all the events that had ended by the year's end.
    fingerprint: str


def covered_spans(gw_codes: Iterable[int], coverage: Coverage) -> set[Period]:
    """Of some countries. For events in no known country, the days on which the source looked anywhere."""
    own = {span for code in gw_codes for span in coverage.get(code, [])}
    return own or {span for spans in coverage.values() for span in spans}


def dated_from(group: Group, settings: ZoneSettings) -> int:
    """The day by which enough events had ended."""
    firsts = np.unique(group.event_ids, return_index=True)[1]
    return int(np.sort(group.known_day[firsts])[settings.min_events - 1])


def dated_span(group: Group, settings: ZoneSettings, coverage: Coverage) -> Period:
    """From the first day that may have a dated zone to the day after the last."""
    end = int(group.known_day.max()) + 1
    if settings.dating == "smoothed":
        return int(group.events.first_day.min()), end
    covered_to = max((stop for _, stop in covered_spans(set(group.gw_codes.tolist()), coverage)), default=end)
    if settings.trailing_days:
        # Up to the first day after the data: a later window would be partly unobserved.
        end = min(end + settings.trailing_days, covered_to + 1)
    elif settings.is_recent:
        end = min(end + RECIPE.horizon_days, covered_to)
    return dated_from(group, settings), end


def years_of(
    group: Group, settings: ZoneSettings, span: Period, coverage: Coverage, recipe: str
) -> list[Year]:
    """`recipe` stands for all that shapes the zones besides the group's events."""
    if span[0] >= span[1]:
        return []
    order = np.argsort(group.known_day, kind="stable")
    rows, known_day = group.table[:, order].T.copy(), group.known_day[order]
    digest, n_known, years = hashlib.sha256(recipe.encode()), 0, []
    codes: set[int] = set()
    for first, end in periods(span[0], span[1] - 1, "year"):
        n_before, n_known = n_known, int(known_day.searchsorted(end))
        digest.update(rows[n_before:n_known].tobytes())
        codes.update(group.gw_codes[order[n_before:n_known]].tolist())
        covered = covered_spans(codes, coverage) if settings.is_recent else {span}
        clipped = ((max(start, first, span[0]), min(stop, end, span[1])) for start, stop in covered)
        spans = sorted({(start, stop) for start, stop in clipped if start < stop})
        fingerprint = hashlib.sha256(digest.digest() + repr(spans).encode()).hexdigest()[:24]
        years.append(Year(as_date(first).year, (first, end), spans, fingerprint))
    return years

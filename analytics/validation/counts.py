"""Each source's count of events by unit and period, from loaded events or from a ready table."""

from dataclasses import dataclass

import pandas as pd

from conflictgis.analytics.validation.settings import CountsFile, Period, Settings
from conflictgis.db.bulk import read_frame
from conflictgis.db.connection import Connection
from conflictgis.errors import UsageError
from conflictgis.reading.table_file import TableFile

PRESENCE = """
    SELECT code, events, has_country FROM conflict.presence(
        %(source)s, %(layer)s, %(first_day)s, %(last_day)s,
        actors => coalesce(%(actors)s::text[], '{*}'), targets => coalesce(%(targets)s::text[], '{*}'),
        max_precision => %(max_precision)s)
"""
SHARED_DAYS = """
    SELECT lower(days), upper(days) - 1 FROM (
        SELECT range_intersect_agg(span) AS days FROM (
            SELECT (SELECT coalesce(range_merge(range_agg(days)), 'empty') FROM conflict.selected_coverage(source))
            FROM unnest(%s::text[]) AS source) AS each_source (span)) AS shared
"""


@dataclass(frozen=True)
class Counts:
    """Frames indexed by the units' codes. `events` and `by_year` have a column per source, NaN where unknown."""

    label: str
    period: Period | None
    events: pd.DataFrame
    by_year: pd.DataFrame | None = None
    covariates: pd.DataFrame | None = None
    points: pd.DataFrame | None = None


def count_events(connection: Connection, settings: Settings) -> list[Counts]:
    def events_in(period: Period) -> pd.DataFrame:
        shared = {"layer": settings.layer, "first_day": period.first_day, "last_day": period.last_day}
        frames = {
            source: read_frame(
                connection,
                PRESENCE,
                {**shared, "source": settings.selection(source), **settings.filters(source)},
            )
            for source in settings.all_sources
        }
        for frame in frames.values():
            # Only areas without events can lack a country, so leaving them out would select on the outcome.
            if n_unplaced := (frame["events"].isna() & ~frame["has_country"]).sum():
                raise UsageError(
                    f"{n_unplaced:,} areas of {settings.layer} are in no known country, so it is unknown whether a "
                    "source covers them. Load the layer again with --in-country, or load borders."
                )
        return pd.DataFrame({source: frame.set_index("code")["events"] for source, frame in frames.items()})

    counts = []
    for period in [*map(Period.parse, settings.periods)] or [_shared_period(connection, settings)]:
        events = events_in(period)
        for source in events.columns[events.isna().all()]:
            raise UsageError(
                f"{source} does not cover {period.label} in any area of {settings.layer}. "
                "Choose a --period within its rows of conflict.coverage."
            )
        by_year = None
        if (settings.remote or settings.near) and period.is_whole_years:
            by_year = pd.concat(events_in(Period.parse(str(year))) for year in period.years)
        counts.append(Counts(period.label, period, events, by_year))
    for source in settings.all_sources:
        if not any(one.events[source].sum() for one in counts):
            raise UsageError(
                f"No event of {source} is in {settings.layer} in {', '.join(one.label for one in counts)} and "
                "passes the filters. A filter written SOURCE=VALUE applies to one source only."
            )
    return counts


def _shared_period(connection: Connection, settings: Settings) -> Period:
    selections = list(map(settings.selection, settings.all_sources))
    first, last = connection.execute(SHARED_DAYS, [selections]).fetchall()[0]
    if first is None:
        raise UsageError(
            f"{' and '.join(settings.all_sources)} cover no dates in common; see conflict.coverage."
        )
    period = Period(f"{first}..{last}", first, last)
    return (
        Period.parse("-".join(map(str, sorted({first.year, last.year})))) if period.is_whole_years else period
    )


def read_counts(options: CountsFile, settings: Settings) -> list[Counts]:
    file = TableFile(options.path, options.encoding)
    code = file.text(options.code)
    file.refuse(code == "", code, f"{options.code} is empty")
    events = pd.DataFrame({source: file.numbers(source) for source in settings.all_sources})
    for source in events:
        file.refuse(
            events[source] < 0, file.text(str(source)), f"{source} is negative (leave unknown counts empty)"
        )
    names = [name for name in (*settings.covariates, *settings.log_covariates) if name in file]
    covariates = pd.DataFrame({name: file.numbers(name) for name in names}, index=code.index)
    points = (
        file.points([options.longitude], [options.latitude])
        if options.longitude and options.latitude
        else None
    )

    counts = []
    for label, period, is_chosen, step in _rows_by_period(file, options, settings):
        if not is_chosen.any():
            raise UsageError(
                f"{file.name} has no row for {label}. It has: {', '.join(sorted(set(step))[:40])}"
            )
        is_repeat = pd.concat([code, step], axis=1).duplicated() & is_chosen
        file.refuse(is_repeat, code, "a unit comes twice in a period (see --period-column and --year-column)")
        units, rows = code[is_chosen].rename("code"), events[is_chosen]
        # A unit with a year missing has an unknown total, not a lower one.
        totals = rows.groupby(units).sum(min_count=len(period.years) if options.year and period else 1)
        by_year = rows.set_index(units) if options.year else None
        places = None if points is None else points[is_chosen].groupby(units).last()
        counts.append(
            Counts(label, period, totals, by_year, covariates[is_chosen].groupby(units).mean(), places)
        )
    return counts


def _rows_by_period(
    file: TableFile, options: CountsFile, settings: Settings
) -> list[tuple[str, Period | None, pd.Series[bool], pd.Series[str]]]:
    """Each period's label and dates, which rows it takes, and every row's year or label."""
    if options.year:
        years = file.numbers(options.year, required=True)
        text = file.text(options.year)
        file.refuse(~years.isin(range(1000, 10_000)), text, f"{options.year} is not a year")
        periods = [*map(Period.parse, settings.periods or [f"{years.min():.0f}-{years.max():.0f}"])]
        for period in periods:
            if not period.is_whole_years:
                raise UsageError(
                    f"The table is by year, so {period.label} must be whole years, as in 2002-2009."
                )
            if lacking := sorted(set(period.years) - set(years)):
                raise UsageError(f"{file.name} has no row for {lacking[0]}, which is in {period.label}.")
        return [
            (period.label, period, years.isin(period.years), years.astype(int).astype(str))
            for period in periods
        ]
    labels = file.text(options.period) if options.period else file.text(options.code).map(lambda _: "all")
    file.refuse(labels == "", labels, f"{options.period} is empty")
    return [
        (label, _dates_of(label), labels == label, labels) for label in settings.periods or labels.unique()
    ]


def _dates_of(label: str) -> Period | None:
    try:
        return Period.parse(label)
    except UsageError:
        return None

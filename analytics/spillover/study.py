"""The figures of `conflictgis spillover report`."""

from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

from conflictgis.analytics.spillover.queries import GRID_DAYS, GRID_KM, Locations
from conflictgis.db.connection import Connection
from conflictgis.errors import UsageError

ALL_REGIONS = "all"
LEAST_EVENTS = 2
# A larger source varies less from shuffle to shuffle, so by default the work is about the same for all.
SHUFFLED_ROWS = 400_000
FEWEST_SHUFFLES, MOST_SHUFFLES = 3, 20
YEARS = """SELECT extract(year FROM min(date_start))::integer, extract(year FROM max(date_start))::integer
           FROM conflict.selected_locations(%s)"""


@dataclass(frozen=True)
class SpilloverOptions:
    source: str | None = None
    preset: Literal["default", "paper"] = "default"
    km: float = 250
    days: int = 90
    within: str | None = None
    grid_km: list[float] = field(default_factory=lambda: list(GRID_KM))
    grid_days: list[int] = field(default_factory=lambda: list(GRID_DAYS))
    shuffles: int | None = None
    seed: int = 0


@dataclass(frozen=True)
class SpilloverStudy:
    options: SpilloverOptions
    rates: pd.DataFrame
    """The rows of conflict.spillover_rates."""
    grid: pd.DataFrame
    """The rows of conflict.spillover_grid."""
    shuffled: pd.DataFrame
    """The share of locations flagged, with a row per region and a column per shuffle."""
    unfiltered_rates: pd.DataFrame | None
    """Under the preset, the rates before incomplete rows are dropped."""
    years: tuple[int, int]


def by_region(
    rates: pd.DataFrame, column: str = "share", base: str = "locations", sample: str = "all"
) -> pd.Series[float]:
    return rates[(rates["base"] == base) & (rates["sample"] == sample)].set_index("region")[column]


def usual_source(connection: Connection, options: SpilloverOptions) -> str:
    query = "SELECT DISTINCT source FROM conflict.release WHERE is_active ORDER BY 1"
    loaded: list[str] = [source for (source,) in connection.execute(query)]
    if not loaded:
        raise UsageError(
            "There are no events to report on. Load some first, as in `conflictgis load scad FILE`."
        )
    if options.preset == "paper" or "scad" in loaded:
        return "scad"
    if len(loaded) > 1:
        raise UsageError(f"Choose a source with --source. Loaded sources: {', '.join(loaded)}.")
    return loaded[0]


def study_spillover(connection: Connection, options: SpilloverOptions) -> SpilloverStudy:
    """`options` must have its source and `within` filled in."""
    assert options.source and options.within
    everything = Locations(connection, options.source, options.within)
    is_paper = options.preset == "paper"
    locations = (
        Locations.complete_cases(connection, options.source, options.within) if is_paper else everything
    )
    rates = locations.rates(options.km, options.days)
    n_events = int(by_region(rates, "n", "events").get(ALL_REGIONS, 0))
    if n_events < LEAST_EVENTS:
        kind = "events with known participants and deaths" if is_paper else "events"
        raise UsageError(
            f"Too little data: spillover needs at least {LEAST_EVENTS} {kind}, and {options.source} has {n_events}."
        )
    return SpilloverStudy(
        options,
        rates,
        locations.grid(options.grid_km, options.grid_days),
        _shuffled_shares(locations, options, by_region(rates, "n")),
        everything.rates(options.km, options.days) if is_paper else None,
        connection.execute(YEARS, [options.source]).fetchall()[0],
    )


def _shuffled_shares(locations: Locations, options: SpilloverOptions, n: pd.Series[float]) -> pd.DataFrame:
    n_shuffles = options.shuffles
    if n_shuffles is None:
        n_shuffles = min(max(SHUFFLED_ROWS // int(n[ALL_REGIONS]), FEWEST_SHUFFLES), MOST_SHUFFLES)
    flagged = pd.DataFrame(
        {
            number: locations.flagged_when_shuffled(options.km, options.days, options.seed * 1000 + number)
            for number in range(n_shuffles)
        }
    )
    flagged = flagged.reindex(n.index).fillna(0).astype(float)
    flagged.loc[ALL_REGIONS] = flagged.sum()
    return flagged.div(n, axis=0)

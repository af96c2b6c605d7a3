"""The Knox test as a job: SQL finds the pairs, and each band's ratio goes to conflict.score."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from conflictgis.analytics.knox.report import Knox, band_names, build_report
from conflictgis.analytics.knox.shuffling import Pairs, band_counts, p_values
from conflictgis.analytics.results import write_scores
from conflictgis.analytics.runner import Method, Snapshot, run_method
from conflictgis.db.bulk import read_frame
from conflictgis.db.connection import Connection
from conflictgis.db.query import scalar
from conflictgis.errors import UsageError

_EVENTS = """
    SELECT event_id, first_day AS day, extract(year FROM DATE '0001-01-01' + first_day)::integer AS year
    FROM conflict_store.exact_points(conflict_store.selection(%s), %s, true) AS exact, conflict_store.each_point(exact)
    ORDER BY event_id
"""
_PAIRS = "SELECT event_id, other_event_id, km FROM conflict.near_pairs(%s, %s, 100000, %s)"


@dataclass(frozen=True)
class KnoxOptions:
    source: str = "ged"
    km: list[float] = field(default_factory=lambda: [10.0, 25.0, 50.0])
    days: list[int] = field(default_factory=lambda: [7, 14, 30])
    shuffle_within: Literal["year", "all"] = "year"
    shuffles: int = 999
    seed: int = 0
    max_precision: int = 2

    def __post_init__(self) -> None:
        if min(*self.km, *self.days, self.seed) < 0 or not 19 <= self.shuffles <= 99_999:
            raise UsageError("km, days and seed must be 0 or more, and shuffles from 19 to 99999.")


def run_knox(
    connection: Connection, options: KnoxOptions, report_path: Path | None = None
) -> tuple[int, Knox]:
    method = Method(
        "knox",
        lambda snapshot: _read(snapshot, options),
        lambda inputs: _test(*inputs, options),
        _store,
        build_report,
    )
    return run_method(connection, method, asdict(options), report_path)


def _read(snapshot: Snapshot, options: KnoxOptions) -> tuple[pd.DataFrame, Pairs, int]:
    snapshot.use(options.source)
    connection = snapshot.connection
    events = read_frame(connection, _EVENTS, [options.source, options.max_precision])
    if len(events) < 2:
        raise UsageError(
            f"Fewer than two events have an exact date and a geo_precision up to {options.max_precision}."
        )
    pairs = read_frame(connection, _PAIRS, [options.source, max(options.km), options.max_precision])
    first, second = (
        np.searchsorted(events["event_id"], pairs[name]) for name in ("event_id", "other_event_id")
    )
    n_events = scalar(connection, "SELECT count(*) FROM conflict.selected_events(%s)", [options.source])
    return events, Pairs(first, second, pairs["km"].to_numpy()), n_events


def _test(events: pd.DataFrame, pairs: Pairs, n_events: int, options: KnoxOptions) -> Knox:
    km, lags = sorted({0.0, *options.km}), sorted({0, *options.days})
    blocks = events["year"].to_numpy() * (options.shuffle_within == "year")
    counts = band_counts(pairs, events["day"].to_numpy(), blocks, km, lags, options.shuffles, options.seed)
    alone, together = p_values(counts)
    figures = {
        "pairs": counts[0],
        "expected": counts[1:].mean(axis=0),
        "p_value": alone,
        "p_all_bands": together,
    }
    index = pd.MultiIndex.from_product([km, lags], names=["km", "days"])
    bands = pd.DataFrame({name: values.ravel() for name, values in figures.items()}, index).reset_index()
    bands["ratio"] = bands["pairs"] / bands["expected"].where(bands["expected"] > 0)
    return Knox(bands, len(events), n_events, options.shuffles)


def _store(connection: Connection, run_id: int, knox: Knox) -> None:
    bands = knox.bands
    distances, lags = band_names(bands)
    keys = pd.DataFrame(
        {
            "subset": distances + ", " + lags,
            "subset_values": bands[["km", "days"]].to_dict("records"),
            "n": bands["pairs"],
        }
    )
    write_scores(
        connection,
        run_id,
        keys.assign(value=bands["ratio"], p_value=bands["p_value"]),
        model="knox",
        metric="ratio",
    )
    for metric in ("expected", "p_all_bands"):
        write_scores(connection, run_id, keys.assign(value=bands[metric]), model="knox", metric=metric)

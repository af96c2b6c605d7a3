"""Wakes as a job: SQL counts them, and each window's effect goes to conflict.estimate."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

import pandas as pd
from statsmodels.stats.multitest import multipletests

from conflictgis.analytics.results import grid_subsets, write_estimates, write_scores
from conflictgis.analytics.runner import Method, Snapshot, run_method
from conflictgis.analytics.wakes.estimation import effect, matching_weights
from conflictgis.analytics.wakes.report import Wakes, build_report
from conflictgis.db.bulk import read_frame
from conflictgis.db.connection import Connection
from conflictgis.errors import UsageError

_WAKES = """
    SELECT * FROM conflict.wake_counts(%(treatment)s, %(control)s, %(dependent)s, %(km)s, %(days)s, %(max_precision)s)
    ORDER BY event_id
"""
_EVENTS = """
    SELECT DISTINCT ON (event_id) event_id, priogrid_gid, country, longitude, latitude,
           extract(year FROM date_start)::integer AS year
    FROM conflict.selected_locations(%s) ORDER BY event_id, location_id
"""
_COLUMN = "SELECT * FROM conflict_store.column_values(conflict_store.selection(%s), %s)"
_EVERY_SOURCE_HAS = ("country", "longitude", "latitude", "year")
_ALWAYS_MATCHED = ["dependent_trend", "same_before", "mixed_before"]
_ESTIMATES = ["value", "std_error", "lower", "upper", "p_value", "n"]


@dataclass(frozen=True)
class WakeOptions:
    treatment: str
    control: str
    dependent: str
    km: list[float] = field(default_factory=lambda: [5.0, 10.0, 25.0, 50.0])
    days: list[int] = field(default_factory=lambda: [10, 20, 30, 60])
    match: list[str] = field(default_factory=list)
    max_precision: int = 1
    preset: Literal["default", "paper"] = "default"


def run_wakes(
    connection: Connection, options: WakeOptions, report_path: Path | None = None
) -> tuple[int, Wakes]:
    method = Method(
        "wakes",
        lambda snapshot: _read(snapshot, options),
        lambda inputs: _fit(*inputs, options),
        _store,
        build_report,
    )
    return run_method(connection, method, asdict(options), report_path)


def _read(snapshot: Snapshot, options: WakeOptions) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The wakes, and by event_id each intervention's cell and covariates."""
    for source in (options.treatment, options.control, options.dependent):
        snapshot.use(source)
    grid = {"km": sorted(set(options.km)), "days": sorted(set(options.days))}
    wakes = read_frame(snapshot.connection, _WAKES, asdict(options) | grid)
    if wakes["is_treatment"].nunique() < 2:
        raise UsageError(
            f"No {'control' if wakes['is_treatment'].any() else 'treatment'} has an exact date, a geo_precision up to "
            f"{options.max_precision} and a window that the dependent events cover. Try --max-precision 2."
        )
    events = pd.concat(
        _events(snapshot.connection, s, options.match) for s in (options.treatment, options.control)
    )
    return wakes, events


def _events(connection: Connection, source: str, covariates: list[str]) -> pd.DataFrame:
    events = read_frame(connection, _EVENTS, [source]).set_index("event_id")
    for name in covariates:
        if name not in _EVERY_SOURCE_HAS:
            events[name] = read_frame(connection, _COLUMN, [source, name]).set_index("event_id")["value"]
    return events


def _fit(wakes: pd.DataFrame, events: pd.DataFrame, options: WakeOptions) -> Wakes:
    covariates = pd.DataFrame({f"own {name}": _typed(events[name]) for name in options.match}, events.index)
    rows = []
    for (days, km), window in wakes.groupby(["days", "km"]):
        weights = matching_weights(
            window[["event_id", *_ALWAYS_MATCHED]].join(covariates, on="event_id").drop(columns="event_id"),
            window["is_treatment"].to_numpy(),
        )
        cells = events["priogrid_gid"].loc[window["event_id"]].to_numpy()
        overlaps = {
            f"{kind}_overlap": (window[f"{kind}_before"] + window[f"{kind}_after"] > 0).mean()
            for kind in ("same", "mixed")
        }
        rows.append(
            {"days": days, "km": km}
            | effect(window, weights, None if options.preset == "paper" else cells)
            | overlaps
        )
    effects = pd.DataFrame(rows)
    effects = effects.reindex(columns=[*dict.fromkeys([*effects, *_ESTIMATES, "p_holm"])])
    if len(tested := effects["p_value"].dropna()):
        effects.loc[tested.index, "p_holm"] = multipletests(tested, method="holm")[1]
    return Wakes(effects, wakes["event_id"].nunique(), len(events), options.match, options.preset == "paper")


def _typed(values: pd.Series[str]) -> pd.Series[float] | pd.Series[str]:
    numbers = pd.to_numeric(values, errors="coerce")
    return numbers if numbers.count() == values.count() > 0 else values.astype("string")


def _store(connection: Connection, run_id: int, wakes: Wakes) -> None:
    effects = grid_subsets(wakes.effects)
    keys = ["subset", "subset_values"]
    write_estimates(connection, run_id, effects[keys + _ESTIMATES], model="wakes", term="treatment")
    metrics = ["p_holm", "treatments", "controls", "same_overlap", "mixed_overlap"]
    write_scores(
        connection,
        run_id,
        effects.melt(keys, metrics, "metric", "score").rename(columns={"score": "value"}),
        model="wakes",
    )

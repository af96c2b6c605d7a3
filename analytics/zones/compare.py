"""`zones compare`: gathering the trials' inputs, running them, and storing the scores."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from conflictgis.analytics.results import write_scores
from conflictgis.analytics.runner import Method, Snapshot, run_method
from conflictgis.analytics.zones import baselines, trials
from conflictgis.analytics.zones.areas import areas_holding, read_areas
from conflictgis.analytics.zones.comparison import ACCURACIES, MIN_HELD_OUT_EVENTS, CompareOptions, Comparison
from conflictgis.analytics.zones.events import Events
from conflictgis.analytics.zones.groups import Group, read_groups, require_grouping
from conflictgis.analytics.zones.periods import as_date
from conflictgis.analytics.zones.report import build_report
from conflictgis.analytics.zones.rivals import Shape
from conflictgis.analytics.zones.settings import ZoneSettings
from conflictgis.db.connection import Connection
from conflictgis.db.query import scalar
from conflictgis.errors import UsageError
from conflictgis.reading.table_file import TableFile

__all__ = ["CompareOptions", "Comparison", "compare_zonings"]

PAPER_TERRITORIES = ("Nigeria", "Somalia")


@dataclass(frozen=True)
class _Work:
    run_id: int
    # Simulations, validations and held-out events.
    kinds: list[list[trials.Trial]]
    groups: list[Group]
    areas: Any
    notes: list[str]


def compare_zonings(
    connection: Connection,
    options: CompareOptions,
    workers: int | None = None,
    report_path: Path | None = None,
) -> Comparison:
    zonings = _choose_zonings(options)
    method = Method(
        "zones compare",
        lambda snapshot: _read(snapshot, options),
        lambda work: _fit(work, options, zonings, workers),
        _store,
        build_report,
    )
    return run_method(connection, method, asdict(options), report_path)[1]


def _read(snapshot: Snapshot, options: CompareOptions) -> _Work:
    areas = read_areas(snapshot.connection, options.layer)[0] if options.layer else None
    notes = (
        [] if options.layer or options.zonings else ["Admin units are left out: name a layer with --layer."]
    )
    groups = _read_groups(snapshot, options)
    kinds = [
        _simulations(snapshot.connection, options, notes),
        _validations(options, notes),
        _held_out(groups, options, notes),
    ]
    if not any(kinds):
        raise UsageError(f"There is nothing to compare on. {' '.join(notes[-3:])}")
    return _Work(snapshot.run_id, kinds, groups, areas, notes)


def _fit(work: _Work, options: CompareOptions, zonings: list[str], workers: int | None) -> Comparison:
    kinds, areas = work.kinds, work.areas
    with joblib.Parallel(workers or -1, max_nbytes=None) as parallel:
        simulation, validation, held_out = (_run(parallel, kind, zonings, areas) for kind in kinds)
        buffers = parallel(
            joblib.delayed(baselines.buffer_scores)(t.events, t.probes, t.weights) for t in kinds[2]
        )
        next_year = parallel(map(joblib.delayed(baselines.next_year_scores), work.groups))
    frames = simulation, validation, held_out, _frame(buffers), _frame(next_year)
    years = [as_date(int(end(group.known_day))).year for group in work.groups for end in (np.min, np.max)]
    span = (min(years), max(years)) if years else None
    comparison = Comparison(work.run_id, options, zonings, *frames, span, work.notes)
    shown = [trial for trial in kinds[0] if trial.labels["noise"] == 0.5 and trial.seed[-1] == 0]
    for trial in (*shown, *kinds[1][:1]):
        shapes = {zoning: trials.zone_of(zoning, trial, areas)[0] for zoning in zonings}
        comparison.examples[trial.labels.get("territory", "")] = trial, shapes
    return comparison


def _choose_zonings(options: CompareOptions) -> list[str]:
    if unknown := set(options.zonings) - set(trials.ZONINGS):
        raise UsageError(f"No zoning is named {min(unknown)!r}. Choose from {', '.join(trials.ZONINGS)}.")
    if "admin" in options.zonings and not options.layer:
        raise UsageError("The admin zoning needs a polygon layer. Name one with --layer.")
    wanted = options.zonings or trials.ZONINGS
    return [zoning for zoning in trials.ZONINGS if zoning in wanted and (options.layer or zoning != "admin")]


def _run(parallel: Any, kind: Iterable[trials.Trial], zonings: list[str], areas: Any) -> pd.DataFrame:
    score = joblib.delayed(trials.score)
    held = (lambda trial: areas_holding(areas, trial.events)) if "admin" in zonings else (lambda trial: None)
    return _frame(parallel(score(trial, zonings, held(trial)) for trial in kind))


def _frame(results: Iterable[baselines.Rows]) -> pd.DataFrame:
    return pd.DataFrame([row for rows in results for row in rows])


def _simulations(connection: Connection, options: CompareOptions, notes: list[str]) -> list[trials.Trial]:
    found: list[trials.Trial] = []
    missing = []
    for name in options.territories or PAPER_TERRITORIES:
        if (territory := read_territory(connection, name)) is None:
            missing.append(name)
        else:
            found += trials.simulation_trials(name, territory, options.repeats, options.seed)
    if missing:
        note = (
            f"No loaded layer has {' or '.join(missing)} to simulate: load one with `conflictgis load areas`."
        )
        if options.territories:
            raise UsageError(note)
        notes.append(note)
    return found


def read_territory(connection: Connection, name: str) -> Shape | None:
    """The areas in force that have the name, or failing that an attribute equal to it, from one layer."""
    wkb = scalar(
        connection,
        """SELECT ST_AsBinary(ST_Union(geom)) FROM conflict.area JOIN conflict.layer USING (layer),
               LATERAL (SELECT lower(%(name)s) IN (lower(name), lower(code)) IS TRUE AS is_named) AS own
           WHERE valid_to IS NULL
             AND (is_named OR EXISTS (SELECT FROM jsonb_each_text(properties) WHERE lower(value) = lower(%(name)s)))
           GROUP BY is_named, level, layer ORDER BY is_named DESC, level, layer LIMIT 1""",
        {"name": name},
    )
    return shapely.from_wkb(wkb) if wkb else None


def _validations(options: CompareOptions, notes: list[str]) -> list[trials.Trial]:
    if options.presence_file is None:
        notes.append("For the two-fold validation, give a file of presences and absences with --presence.")
        return []
    places, is_present = read_presences(options.presence_file, options.column, options.present)
    return list(trials.validation_trials(places, is_present, options.repeats, options.seed))


def read_presences(path: Path, column: str, present: Sequence[str]) -> tuple[Events, NDArray[np.bool_]]:
    """A CSV's places, and whether `column` holds one of the `present` values (default: 1, true or yes)."""
    file = TableFile(path)
    places = file.points(["longitude", "lon", "long", "lng", "x"], ["latitude", "lat", "y"])
    labels = file.text(column).str.lower()
    file.refuse(labels.isin(["", "na"]), labels, f"{column} is missing")
    values, seen = {value.lower() for value in present}, set(labels)
    is_present = labels.isin(values or {"1", "true", "yes"}).to_numpy()
    if not values <= seen or is_present.sum() < 6 or (~is_present).sum() < 2:
        raise UsageError(
            f"Say with --present which values of {column} mean presence; at least 6 presences and 2 absences "
            f"are needed. Its values include: {', '.join(sorted(seen)[:10])}."
        )
    return Events.at(places["longitude"], places["latitude"]), is_present


def _read_groups(snapshot: Snapshot, options: CompareOptions) -> list[Group]:
    """Those that get a zone. Simulations need no events, so GED may be missing."""
    has_ged = "SELECT true FROM conflict.release WHERE source = 'ged' AND is_active LIMIT 1"
    if options.source == "ged" and not scalar(snapshot.connection, has_ged):
        return []
    settings = ZoneSettings(source=options.source, grouping=options.grouping)
    snapshot.use(options.source)
    groups = read_groups(snapshot.connection, settings)
    require_grouping(len(groups), settings)
    return [group for group in groups if group.n_events >= settings.min_events and not group.is_placeholder]


def _held_out(groups: list[Group], options: CompareOptions, notes: list[str]) -> list[trials.Trial]:
    found = [
        trials.held_out_trial(group.key, group.events, [options.seed, zlib.crc32(group.key.encode())])
        for group in groups
        if group.n_events >= MIN_HELD_OUT_EVENTS
    ]
    if not found:
        notes.append(
            f"Held-out coverage needs a {options.grouping} with {MIN_HELD_OUT_EVENTS} loaded events."
        )
    return found


def _store(connection: Connection, run_id: int, comparison: Comparison) -> None:
    parts, subset_values = [], {}
    if not (frame := comparison.simulation).empty:
        subset = "simulation: " + frame["territory"] + ", noise " + frame["noise"].map("{:g}".format)
        parts.append(frame[["zoning", *ACCURACIES]].assign(subset=subset))
        subset_values = dict(zip(subset, frame[["territory", "noise"]].to_dict("records"), strict=True))
    if not (frame := comparison.validation).empty:
        parts.append(frame[["zoning", *ACCURACIES]].assign(subset="validation"))
    if not (frame := comparison.held_out).empty:
        parts.append(frame[["zoning", "coverage", "area_km2"]].assign(subset="held out"))
    if not (frame := comparison.next_year).empty:
        zoning = np.where(frame["km"].isna(), "dated", "buffer")
        subset = frame["km"].map(lambda km: "next year" if np.isnan(km) else f"next year, {km:g} km")
        parts.append(frame[["coverage", "area_km2"]].assign(zoning=zoning, subset=subset))
        subset_values |= {label: {"km": km} for label, km in zip(subset, frame["km"], strict=True) if km > 0}
    values = pd.concat(part.melt(["subset", "zoning"], var_name="metric") for part in parts)
    grouped = values.rename(columns={"zoning": "model"}).groupby(["subset", "model", "metric"])["value"]
    scores = pd.DataFrame(
        {"value": grouped.mean(), "std_error": grouped.sem(), "n": grouped.size()}
    ).reset_index()
    # Folds share their places, so their spread is no standard error.
    scores.loc[scores["subset"] == "validation", "std_error"] = np.nan
    write_scores(connection, run_id, scores.assign(subset_values=scores["subset"].map(subset_values.get)))

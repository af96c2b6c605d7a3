"""`zones compare`: gathering the trials' inputs, running them, and storing the scores."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from conflictgis.analytics.results import write_scores
from conflictgis.analytics.zones import trials
from conflictgis.analytics.zones.areas import areas_holding, read_areas
from conflictgis.analytics.zones.events import Events
from conflictgis.analytics.zones.groups import read_groups, require_grouping
from conflictgis.analytics.zones.rivals import Shape
from conflictgis.analytics.zones.settings import ZoneSettings
from conflictgis.db.connection import Connection
from conflictgis.db.jobs import job
from conflictgis.db.query import scalar
from conflictgis.errors import UsageError
from conflictgis.reading.table_file import TableFile

PAPER_TERRITORIES = ("Nigeria", "Somalia")
MIN_HELD_OUT_EVENTS = 100
ACCURACIES = ["accuracy", "balanced_accuracy", "iou"]


@dataclass(frozen=True)
class CompareOptions:
    """With no `territories`, the paper's two are used where a loaded layer has them."""

    territories: Sequence[str] = ()
    presence_file: Path | None = None
    column: str = "status"
    present: Sequence[str] = ()
    source: str = "ged"
    grouping: str = "dyad"
    layer: str | None = None
    zonings: Sequence[str] = ()
    repeats: int = 10
    seed: int = 0


@dataclass
class Comparison:
    """A row per trial and zoning in each frame, and one trial of each kind to draw."""

    run_id: int
    options: CompareOptions
    zonings: list[str]
    simulation: pd.DataFrame
    validation: pd.DataFrame
    held_out: pd.DataFrame
    notes: list[str]
    examples: dict[str, tuple[trials.Trial, dict[str, Shape]]] = field(default_factory=dict)

    def simulation_means(self) -> pd.DataFrame:
        return self.simulation.groupby(["territory", "noise", "zoning"], sort=False)[ACCURACIES].mean()

    def validation_means(self) -> pd.DataFrame:
        return self.validation.groupby("zoning", sort=False)[ACCURACIES].mean()

    def held_out_totals(self) -> pd.DataFrame:
        return self.held_out.groupby("zoning", sort=False).agg(
            mean_coverage=("coverage", "mean"), total_area_km2=("area_km2", "sum")
        )


def compare_zonings(
    connection: Connection, options: CompareOptions, workers: int | None = None
) -> Comparison:
    zonings = _choose_zonings(options)
    areas = read_areas(connection, options.layer)[0] if options.layer else None
    notes = (
        [] if options.layer or options.zonings else ["Admin units are left out: name a layer with --layer."]
    )
    with job(connection, "zones compare", asdict(options)) as run_id:
        kinds = [
            _simulations(connection, options, notes),
            _validations(options, notes),
            _held_out(connection, options, notes),
        ]
        if not any(kinds):
            raise UsageError(f"There is nothing to compare on. {' '.join(notes[-3:])}")
        with joblib.Parallel(workers or -1, max_nbytes=None) as parallel:
            simulation, validation, held_out = (_run(parallel, kind, zonings, areas) for kind in kinds)
        comparison = Comparison(run_id, options, zonings, simulation, validation, held_out, notes)
        shown = [trial for trial in kinds[0] if trial.labels["noise"] == 0.5 and trial.seed[-1] == 0]
        for trial in (*shown, *kinds[1][:1]):
            shapes = {zoning: trials.zone_of(zoning, trial, areas)[0] for zoning in zonings}
            comparison.examples[trial.labels.get("territory", "")] = trial, shapes
        _store(connection, comparison)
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
    results = parallel(score(trial, zonings, held(trial)) for trial in kind)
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


def _held_out(connection: Connection, options: CompareOptions, notes: list[str]) -> list[trials.Trial]:
    settings = ZoneSettings(source=options.source, grouping=options.grouping)
    found = []
    if options.source != "ged" or scalar(
        connection, "SELECT true FROM conflict.event WHERE source = 'ged' LIMIT 1"
    ):
        require_grouping(connection, settings)
        found = [
            trials.held_out_trial(group.key, group.events, [options.seed, zlib.crc32(group.key.encode())])
            for group in read_groups(connection, settings)
            if group.n_events >= MIN_HELD_OUT_EVENTS and not group.is_placeholder
        ]
    if not found:
        notes.append(
            f"Held-out coverage needs a {options.grouping} with {MIN_HELD_OUT_EVENTS} loaded events."
        )
    return found


def _store(connection: Connection, comparison: Comparison) -> None:
    parts = []
    if not (frame := comparison.simulation).empty:
        subset = "simulation: " + frame["territory"] + ", noise " + frame["noise"].map("{:g}".format)
        parts.append(frame[["zoning", *ACCURACIES]].assign(subset=subset))
    if not (frame := comparison.validation).empty:
        parts.append(frame[["zoning", *ACCURACIES]].assign(subset="validation"))
    if not (frame := comparison.held_out).empty:
        parts.append(frame[["zoning", "coverage", "area_km2"]].assign(subset="held out"))
    values = pd.concat(part.melt(["subset", "zoning"], var_name="metric") for part in parts)
    grouped = values.rename(columns={"zoning": "model"}).groupby(["subset", "model", "metric"])["value"]
    scores = pd.DataFrame(
        {"value": grouped.mean(), "std_error": grouped.sem(), "n": grouped.size()}
    ).reset_index()
    # Folds share their places, so their spread is no standard error.
    scores.loc[scores["subset"] == "validation", "std_error"] = np.nan
    write_scores(connection, comparison.run_id, scores)

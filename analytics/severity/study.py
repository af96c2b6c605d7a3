"""The whole severity analysis: it reads both designs from the database, and fits their models."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from conflictgis.analytics.runner import Snapshot
from conflictgis.analytics.severity import designs, forest
from conflictgis.analytics.severity.attrition import Attrition, attrition
from conflictgis.analytics.severity.designs import Design
from conflictgis.analytics.severity.forest import Classification
from conflictgis.analytics.severity.regressions import Regressions, fit_regressions
from conflictgis.analytics.severity.scores import auc, by_type, scores_with_intervals, threshold_table
from conflictgis.analytics.spillover.queries import GRID_DAYS, GRID_KM, Locations
from conflictgis.db.bulk import read_frame
from conflictgis.db.connection import Connection
from conflictgis.db.query import scalar
from conflictgis.errors import UsageError

PRESETS = ("default", "paper")
ONSETS = "SELECT * FROM conflict_store.scad_onsets(%s) ORDER BY event_id"
CASES = """
    SELECT *, count(*) OVER (PARTITION BY gw_code, year) AS country_year_rows,
           count(*) OVER (PARTITION BY gw_code ORDER BY year RANGE BETWEEN 1 PRECEDING AND 1 PRECEDING)
               AS country_last_year_rows
    FROM conflict_store.scad_cases(%s), CAST(extract(year FROM date_start) AS integer) AS year ORDER BY location_id
"""


@dataclass(frozen=True)
class SeverityOptions:
    preset: Literal["default", "paper"] = "default"
    km: float = 250
    days: int = 90
    test_from: int | None = None
    recall: float = 0.75
    seed: int = 0
    source: str = "scad"


@dataclass(frozen=True)
class SeverityInputs:
    designs: dict[str, Design]
    flagged: dict[tuple[float, int], pd.Series[int]]
    """The chosen design's flagged locations, by km and days."""


@dataclass(frozen=True)
class TestedForest:
    classification: Classification
    scores: pd.DataFrame
    thresholds: pd.DataFrame
    types: pd.DataFrame
    baseline: pd.Series[float] | None
    """The scores of the running share, for the early warning."""


@dataclass(frozen=True)
class SeverityStudy:
    options: SeverityOptions
    designs: dict[str, Design]
    attrition: dict[str, Attrition]
    regressions: Regressions
    """Of the chosen design."""
    forests: dict[str, TestedForest]
    """Of the chosen design, and of the other where the data allow."""
    notes: list[str]


def read_design(
    connection: Connection, preset: str, km: float = 250, days: int = 90, source: str = "scad"
) -> tuple[Design, Locations]:
    """A design, and the locations among which it looks for spillover."""
    is_paper = preset == "paper"
    locations = Locations.complete_cases(connection, source) if is_paper else Locations(connection, source)
    rows = read_frame(connection, CASES if is_paper else ONSETS, [source])
    rows["is_spillover"] = rows["location_id"].isin(locations.flagged_by_cell([km], [days])[km, days])
    return (designs.paper if is_paper else designs.early_warning)(rows), locations


def read_inputs(snapshot: Snapshot, options: SeverityOptions) -> SeverityInputs:
    connection = snapshot.connection
    if not scalar(connection, "SELECT EXISTS (SELECT FROM conflict.release WHERE source = 'scad')"):
        raise UsageError("The severity models need SCAD. Load it with `conflictgis load scad FILE`.")
    if snapshot.use(options.source) != ["scad"]:
        raise UsageError("The severity models need SCAD's columns. Give --source scad, or a selection of it.")
    read = {
        preset: read_design(connection, preset, options.km, options.days, options.source)
        for preset in PRESETS
    }
    flagged = read[options.preset][1].flagged_by_cell(list(GRID_KM), list(GRID_DAYS))
    return SeverityInputs({preset: design for preset, (design, _) in read.items()}, flagged)


def study_severity(inputs: SeverityInputs, options: SeverityOptions) -> SeverityStudy:
    both, chosen = inputs.designs, inputs.designs[options.preset]
    regressions = fit_regressions(chosen, inputs.flagged)
    forests, notes = {}, []
    for preset, design in both.items():
        try:
            forests[preset] = _test_forest(design, options)
        except UsageError as error:
            if design is chosen:
                raise
            notes.append(f"The {preset} design is left out of the comparison. {error}")
    dropped = {preset: attrition(design) for preset, design in both.items()}
    return SeverityStudy(options, both, dropped, regressions, forests, notes)


def _test_forest(design: Design, options: SeverityOptions) -> TestedForest:
    if design.preset == "paper":
        result = forest.random_split(design, options.seed)
    else:
        result = forest.later_years(design, options.seed, options.recall, options.test_from)
    test, base_rate = result.labelled("test"), result.labelled("train", "validation")["is_high"].mean()
    scores = scores_with_intervals(test, result.threshold, base_rate, options.seed)
    rows = design.rows.loc[test.index]
    types = by_type(test.join(rows[["etype", "event_type"]]))
    baseline = None
    if design.preset != "paper":
        # The share of high severity in the country and type over three years, as if one average event came first.
        share = ((rows["type_high"] + base_rate) / (rows["type_ended"] + 1)).to_numpy()
        is_high = test["is_high"].to_numpy()
        baseline = pd.Series({"auc": auc(is_high, share), "brier": ((share - is_high) ** 2).mean()})
    return TestedForest(result, scores, threshold_table(test, result.threshold), types, baseline)

"""What `zones compare` is asked for, and what it finds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from conflictgis.analytics.zones import baselines, trials
from conflictgis.analytics.zones.rivals import Shape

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
    # Buffers of several radii on the same halves, and dated zones beside buffers on the next year's events.
    held_out_buffers: pd.DataFrame
    next_year: pd.DataFrame
    # The first and last year of the events, if any were used.
    years: tuple[int, int] | None
    notes: list[str]
    examples: dict[str, tuple[trials.Trial, dict[str, Shape]]] = field(default_factory=dict)

    def simulation_means(self) -> pd.DataFrame:
        return self.simulation.groupby(["territory", "noise", "zoning"], sort=False)[ACCURACIES].mean()

    def validation_means(self) -> pd.DataFrame:
        return self.validation.groupby("zoning", sort=False)[ACCURACIES].mean()

    def held_out_totals(self) -> pd.DataFrame:
        totals = baselines.totals(self.held_out, "zoning")
        ratios = [
            baselines.area_ratio(coverage, area, self.held_out_buffers)
            for coverage, area in totals.to_numpy()
        ]
        return totals.assign(area_ratio=ratios)

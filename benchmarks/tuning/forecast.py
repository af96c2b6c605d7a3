"""Choose the forecast's settings on 2002-10. Nothing later is read.

Usage: python -m benchmarks.tuning.forecast DATA_FOLDER

The loss is the mean, over three spans, of MSE over the decayed mean's and CRPS over the last 36 months'. The African
cells choose the settings for cells, and all countries those for areas and countries.
"""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.figures.forecast import CELLS
from benchmarks.harness import command, open_bench
from benchmarks.tuning.search import descend
from conflictgis.analytics.forecast import coupling, metrics
from conflictgis.analytics.forecast.baselines import simple_baselines
from conflictgis.analytics.forecast.experiment import origins_for
from conflictgis.analytics.forecast.inputs import read_panel
from conflictgis.analytics.forecast.options import CellChoice, ForecastOptions
from conflictgis.analytics.forecast.panel import Panel
from conflictgis.analytics.forecast.prediction import Prediction
from conflictgis.analytics.forecast.totals import Totals
from conflictgis.analytics.forecast.trees import Settings, TreeModel
from conflictgis.db.connection import connect

SPANS = (range(265, 301), range(301, 337), range(337, 373))
STEPS = range(2, 8)
# Neighbouring steps score nearly alike.
SCORED_STEPS = (2, 7)
CHOICES = {
    "share_of_history": (0, 1 / 6, 1 / 3, 1 / 2, 2 / 3),
    "share_of_ridge": (0, 0.25, 0.5, 0.75, 1),
    "ridge_penalty": (1, 10, 100, 1000, 10_000),
    "rescaling_half_life": (6, 12, 24),
    "residual_half_life": (12, 24, 60),
    "size_penalty": (100, 1000, 10_000),
    "training_half_life": (30, 60, 120),
}


class Remembering(TreeModel):
    """Most settings leave the hurdle as it is, so its fit and its answers are kept in `memory`."""

    memory: dict[tuple[object, ...], Any]

    def _fit_hurdle(self, panel: Panel) -> Any:
        return self._recall(super()._fit_hurdle, panel)

    def _ask_at_ends(self, panel: Panel, start: int, origins: Sequence[int]) -> Any:
        return self._recall(super()._ask_at_ends, panel, start, origins)

    def _recall(self, work: Callable[..., Any], panel: Panel, *arguments: object) -> Any:
        key = work.__name__, panel.last_month, self.settings.size_penalty, self.settings.training_half_life
        if key not in self.memory:
            self.memory[key] = work(panel, *arguments)
        return self.memory[key]


def forecast(panel: Panel, months: range, settings: Settings, memory: dict[Any, Any]) -> Prediction:
    origins, model = origins_for(months, STEPS), Remembering(ForecastOptions.draws, 0, settings)
    model.memory = memory
    model.fit(panel.until(origins[0]), STEPS)
    return model.predict(panel.until(months[-1]), origins)


def errors(point: Prediction, spread: Prediction, panel: Panel, months: range) -> Any:
    """The summed squared error of one forecast, and the summed CRPS of another."""
    assert spread.draws is not None
    origins, total = origins_for(months, STEPS), np.zeros(2)
    for month in months:
        deaths = panel.deaths[month - panel.first_month]
        for step in SCORED_STEPS:
            at = origins.index(month - step), STEPS.index(step)
            draws = spread.draws(*at)
            crps = (
                metrics.crps(deaths[draws.cells], draws.deaths).sum() + np.delete(deaths, draws.cells).sum()
            )
            total += np.square(point.log_deaths[at] - np.log1p(deaths)).sum(dtype=float), crps
    return total


def choose(panel: Panel, memory: dict[Any, Any]) -> Settings:
    to_beat = {}
    for months in SPANS:
        simple = simple_baselines(panel, origins_for(months, STEPS), len(STEPS))
        to_beat[months] = errors(simple["decayed_mean"], simple["conflictology36"], panel, months)

    def loss(**settings: float) -> float:
        made = {months: forecast(panel, months, Settings(**settings), memory) for months in SPANS}
        return float(np.mean([errors(one, one, panel, span) / to_beat[span] for span, one in made.items()]))

    return Settings(**descend(CHOICES, loss))


def regional_coverage(panel: Panel, settings: Settings, memory: dict[Any, Any]) -> dict[float, float]:
    """How often the 90% interval of summed draws holds a recently violent region's total of six months."""
    member = np.eye(coupling.regions(panel).max() + 1, dtype=np.float32)[coupling.regions(panel)].T
    held: dict[float, list[bool]] = {share: [] for share in (0, 0.1, 0.2, 0.4)}
    for months in SPANS:
        prediction, origins = forecast(panel, months, settings, memory), origins_for(months, STEPS)
        assert prediction.draws is not None
        for origin in range(months[0] - STEPS[0], months[-1] - STEPS[-1] + 1, 2 * len(STEPS)):
            now = origin - panel.first_month
            was_violent = member @ panel.deaths[now - 11 : now + 1].sum(axis=0) > 0
            observed = member @ panel.deaths[np.add(now, STEPS)].sum(axis=0)
            by_month = {
                origin + step: prediction.draws(origins.index(origin), at) for at, step in enumerate(STEPS)
            }
            for share in held:
                draws = sum(coupling.coupled(one, panel, month, 0, share) for month, one in by_month.items())
                held[share] += list(metrics.is_in_interval(observed, member @ draws)[was_violent])
    return {share: float(np.mean(found)) for share, found in held.items()}


def main() -> None:
    with open_bench(Path(sys.argv[1])) as bench:
        url = bench.world_database()
        command(url, "release", "amend", 1, "--covers-countries", "all")
        africa = ForecastOptions(cells=CellChoice(file=bench.data / CELLS)).settled()
        months = SPANS[0][0] - STEPS[-1], SPANS[-1][-1]
        with connect(url) as db:
            cells = read_panel(db, africa, *months)
        with connect(bench.world_database()) as db:
            countries = Totals(db, ForecastOptions(unit="country").settled()).read(*months)[0]
    print("For areas and countries:", choose(countries, {}))
    memory: dict[Any, Any] = {}
    print("For cells:", settings := choose(cells, memory))
    print("Coverage of regional sums, by the region's share:", regional_coverage(cells, settings, memory))


if __name__ == "__main__":
    main()

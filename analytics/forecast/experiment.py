"""Fitting, forecasting and scoring on panels. No database is involved."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

from conflictgis.analytics.forecast.baselines import ViewsForest, simple_baselines
from conflictgis.analytics.forecast.convlstm.design import PAPER_SCHEDULE, Schedule
from conflictgis.analytics.forecast.months import label
from conflictgis.analytics.forecast.options import PAPER_TRAINED_TO, ForecastOptions
from conflictgis.analytics.forecast.panel import HISTORY_MONTHS, Panel
from conflictgis.analytics.forecast.prediction import Model, Prediction
from conflictgis.analytics.forecast.scoring import score
from conflictgis.analytics.forecast.trees import FOR_CELLS, FOR_TOTALS, TreeModel
from conflictgis.errors import UsageError

Say = Callable[[str], None]
MIN_TRAINING_ORIGINS = 12
MIN_CELL_MONTHS = 30


@dataclass(frozen=True)
class Forecasts:
    """What a model said of the target `months`, from each origin that is a step before one."""

    panel: Panel
    origins: range
    steps: range
    months: range
    trained_to: int
    prediction: Prediction

    def each(self) -> Iterator[tuple[int, int, int, int]]:
        """The month, the step, and the positions of its origin and step in the prediction."""
        for month in self.months:
            for position, step in enumerate(self.steps):
                if month - step in self.origins:
                    yield month, step, self.origins.index(month - step), position


def origins_for(months: range, steps: range) -> range:
    return range(months[0] - steps[-1], months[-1] - steps[0] + 1)


def new_model(options: ForecastOptions, checkpoints: Path, say: Say) -> Model:
    if options.model == "trees":
        return TreeModel(options.draws, options.seed, FOR_CELLS if options.unit == "priogrid" else FOR_TOTALS)
    if find_spec("torch") is None:
        raise UsageError("The ConvLSTM needs PyTorch. Install it with: pip install torch")
    from conflictgis.analytics.forecast.convlstm.model import ConvLstmModel

    schedule = PAPER_SCHEDULE if options.is_paper else Schedule()
    if options.updates:
        schedule = replace(schedule, updates=options.updates)
    return ConvLstmModel(schedule, options.variant, checkpoints, options.seed, say)


def train(model: Model, panel: Panel, first_origin: int, options: ForecastOptions, say: Say) -> int:
    """Fit on nothing later than the first origin, unless the paper's partition says so. Gives the last month used."""
    trained_to = min(PAPER_TRAINED_TO, panel.last_month) if options.is_paper else first_origin
    steps = options.step_range
    needed = HISTORY_MONTHS + MIN_TRAINING_ORIGINS + model.months_held_back(steps)
    available = max(min(trained_to, first_origin) - panel.first_month + 1, 0)
    if available < needed:
        raise UsageError(
            f"Training needs {needed} unbroken months up to {label(min(trained_to, first_origin))}, and there are "
            f"{available}. Load earlier years, or choose later months or fewer steps."
        )
    known = panel.until(trained_to)
    outcomes = known.deaths[HISTORY_MONTHS - 1 + steps[-1] :]
    violent = np.count_nonzero(outcomes)
    if min(violent, outcomes.size - violent if panel.is_grid else violent) < MIN_CELL_MONTHS:
        raise UsageError(
            f"Of the {outcomes.size:,} months of {panel.noun} to learn from, {violent} have {options.violence} deaths. "
            f"Training needs {MIN_CELL_MONTHS} with deaths, and for cells as many without. Choose more places, or "
            "another --violence."
        )
    months = f"{label(panel.first_month)} to {label(trained_to)}"
    say(f"Training {options.model} on {len(panel.unit_ids):,} {panel.noun}, {months}...")
    model.fit(known, steps)
    return trained_to


def score_with_baselines(forecasts: Forecasts, options: ForecastOptions, say: Say) -> pd.DataFrame:
    panel, origins, steps = forecasts.panel, forecasts.origins, forecasts.steps
    predictions = {str(options.model): forecasts.prediction, **simple_baselines(panel, origins, len(steps))}
    if options.forest:
        say("Growing the VIEWS random forest...")
        forest = ViewsForest(options.seed)
        forest.fit(panel.until(forecasts.trained_to), steps)
        predictions["views_forest"] = forest.predict(panel, origins)
    parts: Sequence[pd.DataFrame] = [
        score(prediction, panel, origins, steps, forecasts.months).assign(model=name)
        for name, prediction in predictions.items()
    ]
    return pd.concat(parts, ignore_index=True)


def explain(model: Model, forecasts: Forecasts, blocks: dict[int, Sequence[int]]) -> pd.DataFrame:
    """Rows of term, subset and value: the attention weights of a network that has them, and occlusion in blocks."""
    if isinstance(model, TreeModel):
        return pd.DataFrame()
    from conflictgis.analytics.forecast.convlstm.explain import attention, occlusion
    from conflictgis.analytics.forecast.convlstm.model import ConvLstmModel

    assert isinstance(model, ConvLstmModel)
    panel = forecasts.panel.until(forecasts.origins[-1])
    parts = [attention(model, panel)] if model.variant == "attention" else []
    parts += [occlusion(model, panel, blocks)] if blocks else []
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()

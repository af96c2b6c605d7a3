"""Every metric for one model's forecasts of months that are known."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from conflictgis.analytics.forecast import metrics
from conflictgis.analytics.forecast.features import months_since
from conflictgis.analytics.forecast.panel import Array, Panel
from conflictgis.analytics.forecast.prediction import Draws, Prediction

Metric = Callable[[Array, Array], Array]

CHANGE_METRICS: dict[str, Metric] = {
    "mse": lambda observed, forecast: np.square(observed - forecast),
    "tadda_openviews": metrics.tadda_openviews,
    "tadda1": metrics.tadda1,
    "tadda2": metrics.tadda2,
}
DRAW_METRICS: dict[str, Metric] = {
    "crps": metrics.crps,
    "interval_score": metrics.interval_score,
    "ignorance": metrics.ignorance,
}


def score(
    prediction: Prediction, panel: Panel, origins: Sequence[int], steps: Sequence[int], months: range
) -> pd.DataFrame:
    """Rows of metric, subset, step, value and n over the target `months`. A missing step is the mean of steps."""
    rows = []
    was_violent = months_since(panel.deaths > 0) < 12
    for position, step in enumerate(steps):
        chosen = [origins.index(month - step) for month in months]
        targets = np.array(months) - panel.first_month
        deaths, before = panel.deaths[targets], panel.log_deaths[targets - step]
        forecast = prediction.log_deaths[chosen, position]
        ranking = forecast if prediction.probability is None else prediction.probability[chosen, position]
        found = list(_score_changes(panel.log_deaths[targets] - before, forecast - before))
        found.append(
            ("average_precision", "all", metrics.average_precision(deaths > 0, ranking), deaths.size)
        )
        if prediction.deaths is not None:
            found.append(
                ("expected_deaths", "all", prediction.deaths[chosen, position].sum(dtype=float), deaths.size)
            )
            found.append(("observed_deaths", "all", deaths.sum(dtype=float), deaths.size))
        if prediction.draws is not None:
            by_month = [
                _score_draws(d, prediction.draws(o, position)) for d, o in zip(deaths, chosen, strict=True)
            ]
            *values, is_held = np.stack(by_month, axis=1)
            found += [(name, "all", v.mean(), v.size) for name, v in zip(DRAW_METRICS, values, strict=True)]
            subsets = {
                "all": deaths >= 0,
                "recent_violence": was_violent[targets - step],
                "violent": deaths > 0,
            }
            found += [
                ("coverage", name, is_held[s].mean(), s.sum()) for name, s in subsets.items() if s.any()
            ]
        rows += [(*row, step) for row in found]
    by_step = pd.DataFrame(rows, columns=["metric", "subset", "value", "n", "step"])
    overall = by_step.groupby(["metric", "subset"], sort=False).agg(value=("value", "mean"), n=("n", "sum"))
    return pd.concat([by_step, overall.reset_index()], ignore_index=True)


def _score_changes(observed: Array, forecast: Array) -> Iterator[tuple[str, str, Any, int]]:
    for subset, chosen in (("all", ...), ("escalation", observed > 0), ("de-escalation", observed < 0)):
        cases = observed[chosen], forecast[chosen]
        if cases[0].size:
            for name, metric in CHANGE_METRICS.items():
                yield name, subset, metric(*cases).mean(dtype=float), cases[0].size


def _score_draws(deaths: Array, draws: Draws) -> Array:
    """(metric, unit), with whether the interval held as the last metric."""
    each = [*DRAW_METRICS.values(), metrics.is_in_interval]
    # A unit that draws only zeros scores the same with a single one, and alike wherever nobody died.
    scores = np.array([metric(np.zeros(1), np.zeros((1, 1))) for metric in each], float).repeat(
        len(deaths), 1
    )
    surprises = np.setdiff1d(np.flatnonzero(deaths), draws.cells)
    for cells, values in ((draws.cells, draws.deaths), (surprises, np.zeros((len(surprises), 1)))):
        if len(cells):
            scores[:, cells] = [metric(deaths[cells], values) for metric in each]
    return scores

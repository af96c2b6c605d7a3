"""The default model: boosted trees for whether anyone dies, times boosted trees for how many."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from conflictgis.analytics.forecast.features import (
    HISTORY_MONTHS,
    decay,
    distinct_rows,
    feature_rows,
    origin_rows,
)
from conflictgis.analytics.forecast.panel import Array, Panel
from conflictgis.analytics.forecast.prediction import Draws, Prediction

OCCURRENCE = {"max_iter": 150, "learning_rate": 0.06, "max_leaf_nodes": 16, "min_samples_leaf": 100}
SIZE = {"max_iter": 80, "learning_rate": 0.05, "max_leaf_nodes": 8, "min_samples_leaf": 100}
PEACEFUL_ROWS = 60_000
RECENCY_HALF_LIFE_MONTHS = 120
RESIDUAL_GROUPS = 4
LOG_OF_ONE_DEATH = np.log(2)


class TreeModel:
    def __init__(self, n_draws: int, seed: int) -> None:
        self.n_draws, self.seed = n_draws, seed

    def fit(self, panel: Panel, steps: Sequence[int]) -> None:
        self.steps = list(steps)
        months, cells, row_steps, weights = self._sample(panel)
        rows = np.column_stack([feature_rows(panel, months, cells), row_steps])
        outcome = panel.log_deaths[months + row_steps, cells]
        happened = outcome > 0
        shared: dict[str, Any] = {
            "early_stopping": False,
            "l2_regularization": 10.0,
            "max_features": 0.3,
            "random_state": self.seed,
        }
        self.occurrence = HistGradientBoostingClassifier(**OCCURRENCE, **shared).fit(rows, happened, weights)
        self.size = HistGradientBoostingRegressor(**SIZE, **shared)
        self.size.fit(rows[happened], outcome[happened], weights[happened])
        self._learn_spread(self.size.predict(rows[happened]), outcome[happened])

    def _sample(self, panel: Panel) -> tuple[Array, Array, Array, Array]:
        """Every violent outcome and some peaceful ones, weighted so that probabilities stay true."""
        random = np.random.default_rng(self.seed)
        activity = decay((panel.deaths > 0).astype(np.float32), 12)
        floor = PEACEFUL_ROWS / len(self.steps) / panel.deaths.size
        chance = np.minimum(1, floor + 3 * activity)
        parts = []
        for step in self.steps:
            origins = slice(HISTORY_MONTHS - 1, len(panel.deaths) - step)
            kept = np.where(panel.deaths[origins.start + step :] > 0, 1, chance[origins])
            months, cells = np.nonzero(random.random(kept.shape, np.float32) < kept)
            recency = 0.5 ** ((len(kept) - months) / RECENCY_HALF_LIFE_MONTHS)
            parts.append(
                (months + origins.start, cells, np.full(len(cells), step), recency / kept[months, cells])
            )
        months, cells, steps, weights = map(np.concatenate, zip(*parts, strict=True))
        return months, cells, steps, weights

    def _learn_spread(self, fitted: Array, outcome: Array) -> None:
        """Errors grow with the size forecast, so each range of sizes has its own quantiles of them."""
        groups = np.array_split(np.argsort(fitted, kind="stable"), RESIDUAL_GROUPS)
        self.group_starts = np.array([fitted[group[0]] for group in groups[1:]])
        levels = (np.arange(1000) + 0.5) / 1000
        self.residuals = np.array([np.quantile((outcome - fitted)[group], levels) for group in groups])

    def predict(self, panel: Panel, origins: Sequence[int]) -> Prediction:
        features = origin_rows(panel, np.array(origins))
        rows, position = distinct_rows(features.reshape(-1, features.shape[-1]))
        # Forecasts change little and smoothly with the step, so the trees are asked for the two ends only.
        ends = [np.column_stack([rows, np.full(len(rows), step)]) for step in (self.steps[0], self.steps[-1])]
        along = np.interp(np.log(self.steps), np.log([self.steps[0], self.steps[-1]]), [0, 1])[:, None]

        def by_step(at_ends: list[Array]) -> Array:
            near, far = (values[position].reshape(len(origins), 1, -1) for values in at_ends)
            return np.asarray(near + along * (far - near), np.float32)

        probability = by_step([self.occurrence.predict_proba(end)[:, 1] for end in ends])
        size = by_step([self.size.predict(end).clip(min=LOG_OF_ONE_DEATH) for end in ends])

        def draws(origin: int, step: int) -> Draws:
            random = np.random.default_rng([self.seed, origins[origin] % 2**32, self.steps[step]])
            return self._draw(probability[origin, step], size[origin, step], random)

        return Prediction(probability * size, probability, draws)

    def _draw(self, probability: Array, size: Array, random: np.random.Generator) -> Draws:
        """Evenly spaced quantiles from a random start: unbiased, and far steadier than independent draws."""
        start = random.random(len(probability))
        cells = np.flatnonzero(start / self.n_draws < probability)
        upper_tail = (start[cells, None] + np.arange(self.n_draws)) / self.n_draws / probability[cells, None]
        rank = ((1 - upper_tail).clip(0, 0.9999) * self.residuals.shape[1]).astype(int)
        group = np.digitize(size[cells], self.group_starts)
        deaths = np.expm1(size[cells, None] + self.residuals[group[:, None], rank]).round().clip(min=1)
        return Draws(cells, np.where(upper_tail < 1, deaths, 0).astype(np.int32))

"""The default model: a hurdle of boosted trees, with its training sample and its draws."""

from collections.abc import Sequence

import numpy as np

from conflictgis.analytics.forecast.features import (
    HISTORY_MONTHS,
    decay,
    distinct_rows,
    feature_rows,
    origin_rows,
    year_mean,
)
from conflictgis.analytics.forecast.hurdle import Hurdle
from conflictgis.analytics.forecast.panel import Array, Panel
from conflictgis.analytics.forecast.prediction import Draws, Prediction

PEACEFUL_ROWS = 40_000
RECENCY_HALF_LIFE_MONTHS = 120
SHARE_OF_MEAN12 = 0.2  # in the point forecast
RESIDUAL_GROUPS = 4
CHUNK_ROWS = 20_000


class TreeModel:
    def __init__(self, n_draws: int, seed: int) -> None:
        self.n_draws, self.seed = n_draws, seed

    def months_held_back(self, steps: Sequence[int]) -> int:
        return steps[-1]

    def fit(self, panel: Panel, steps: Sequence[int]) -> None:
        self.steps = list(steps)
        months, cells, row_steps, weights = self._sample(panel)
        rows = np.column_stack([row_steps.astype(np.float32), feature_rows(panel, months, cells)])
        outcome = panel.log_deaths[months + row_steps, cells]
        self.hurdle = Hurdle(rows.shape[1] - len(panel.variables), self.seed).fit(rows, outcome, weights)
        self._learn_spread(self.hurdle.predict(rows[outcome > 0])[1], outcome[outcome > 0])

    def _sample(self, panel: Panel) -> tuple[Array, Array, Array, Array]:
        """Every violent outcome and some peaceful ones, weighted so that probabilities stay true."""
        random = np.random.default_rng(self.seed)
        activity = decay((panel.deaths > 0).astype(np.float32), 12)
        floor = PEACEFUL_ROWS / len(self.steps) / panel.deaths.size
        chance = np.minimum(1, floor + activity)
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
        # Forecasts change little and smoothly with the step, so the model is asked for the two ends only.
        ends = self.steps[0], self.steps[-1]
        near, far = (self._ask(rows, step)[:, position].reshape(2, len(origins), 1, -1) for step in ends)
        along = np.interp(np.log(self.steps), np.log(ends), [0, 1]).astype(np.float32)[:, None]
        probability, size = near + along * (far - near)
        mean12 = year_mean(panel.log_deaths)[np.array(origins) - panel.first_month, None]

        def draws(origin: int, step: int) -> Draws:
            random = np.random.default_rng([self.seed, origins[origin] % 2**32, self.steps[step]])
            return self._draw(probability[origin, step], size[origin, step], random)

        log_deaths = (1 - SHARE_OF_MEAN12) * probability * size + SHARE_OF_MEAN12 * mean12
        return Prediction(log_deaths, probability, draws)

    def _ask(self, rows: Array, step: int) -> Array:
        chunks = np.array_split(np.insert(rows, 0, step, axis=1), len(rows) // CHUNK_ROWS + 1)
        return np.hstack([self.hurdle.predict(chunk) for chunk in chunks], dtype=np.float32)

    def _draw(self, probability: Array, size: Array, random: np.random.Generator) -> Draws:
        """Evenly spaced quantiles from a random start: unbiased, and far steadier than independent draws."""
        start = random.random(len(probability))
        cells = np.flatnonzero(start / self.n_draws < probability)
        upper_tail = (start[cells, None] + np.arange(self.n_draws)) / self.n_draws / probability[cells, None]
        rank = ((1 - upper_tail).clip(0, 0.9999) * self.residuals.shape[1]).astype(int)
        group = np.digitize(size[cells], self.group_starts)
        log_deaths = size[cells, None] + self.residuals[group[:, None], rank]
        deaths = np.expm1(log_deaths).round().clip(1, np.iinfo(np.int32).max)
        return Draws(cells, np.where(upper_tail < 1, deaths, 0).astype(np.int32))

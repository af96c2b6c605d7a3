"""The default model: a ridge and a hurdle of boosted trees, with its training sample and its draws."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from conflictgis.analytics.forecast.features import decay, distinct_rows, feature_rows, origin_rows
from conflictgis.analytics.forecast.hurdle import Hurdle
from conflictgis.analytics.forecast.panel import HISTORY_MONTHS, Array, Panel
from conflictgis.analytics.forecast.prediction import Draws, Prediction
from conflictgis.analytics.forecast.ridge import DecayRidge

PEACEFUL_ROWS = 40_000
RESIDUAL_GROUPS, RESIDUAL_QUANTILES = 4, 100
CHUNK_ROWS = 20_000
RECENT_MONTHS = 36
MOST_RESCALING = 2
# One month in one place counts for no more than this many months of the whole forecast.
MASSACRE_MONTHS = 5


@dataclass(frozen=True)
class Settings:
    """Half-lives are in months."""

    ridge_penalty: float
    share_of_ridge: float  # in the point forecast
    share_of_history: float  # in the draws
    size_penalty: float
    training_half_life: float
    residual_half_life: float
    rescaling_half_life: float


# As benchmarks/tuning/forecast.py chose them.
FOR_CELLS = Settings(
    ridge_penalty=10,
    share_of_ridge=0.5,
    share_of_history=1 / 6,
    size_penalty=1000,
    training_half_life=120,
    residual_half_life=12,
    rescaling_half_life=12,
)
FOR_TOTALS = Settings(
    ridge_penalty=100,
    share_of_ridge=0.75,
    share_of_history=1 / 6,
    size_penalty=100,
    training_half_life=60,
    residual_half_life=60,
    rescaling_half_life=6,
)


class TreeModel:
    def __init__(self, n_draws: int, seed: int, settings: Settings = FOR_CELLS) -> None:
        self.n_draws, self.seed, self.settings = n_draws, seed, settings

    def months_held_back(self, steps: Sequence[int]) -> int:
        return steps[-1]

    def fit(self, panel: Panel, steps: Sequence[int]) -> None:
        self.steps = list(steps)
        self.ridge = DecayRidge(self.settings.ridge_penalty).fit(panel, steps)
        self.hurdle, *errors = self._fit_hurdle(panel)
        self._learn_spread(*errors)

    def _fit_hurdle(self, panel: Panel) -> tuple[Hurdle, Array, Array, Array]:
        """With its probability, its error in size and the age in months of each violent outcome."""
        months, cells, row_steps, weights = self._sample(panel)
        rows = np.column_stack([row_steps.astype(np.float32), feature_rows(panel, months, cells)])
        outcome = panel.log_deaths[months + row_steps, cells]
        n_linear = rows.shape[1] - len(panel.variables)
        hurdle = Hurdle(n_linear, self.settings.size_penalty, self.seed).fit(rows, outcome, weights)
        is_violent = outcome > 0
        probability, size = hurdle.predict(rows[is_violent])
        age = len(panel.deaths) - (months + row_steps)[is_violent]
        return hurdle, probability, outcome[is_violent] - size, age

    def _sample(self, panel: Panel) -> tuple[Array, Array, Array, Array]:
        """Every violent outcome and some peaceful ones, weighted so that probabilities stay true."""
        random = np.random.default_rng(self.seed)
        activity = decay((panel.deaths > 0).astype(np.float32), 12)
        floor = PEACEFUL_ROWS / len(self.steps) / panel.deaths.size
        chance = np.minimum(1, floor + activity)
        can_be_origin = panel.can_be_origin(np.arange(len(panel.deaths))[:, None])
        parts = []
        for step in self.steps:
            origins = slice(HISTORY_MONTHS - 1, len(panel.deaths) - step)
            kept = (
                np.where(panel.deaths[origins.start + step :] > 0, 1, chance[origins])
                * can_be_origin[origins]
            )
            months, cells = np.nonzero(random.random(kept.shape, np.float32) < kept)
            recency = 0.5 ** ((len(kept) - months) / self.settings.training_half_life)
            parts.append(
                (months + origins.start, cells, np.full(len(cells), step), recency / kept[months, cells])
            )
        months, cells, steps, weights = map(np.concatenate, zip(*parts, strict=True))
        return months, cells, steps, weights

    def _learn_spread(self, probability: Array, errors: Array, age: Array) -> None:
        """Tolls are steadier where violence is routine, so each range of risk has its own quantiles of errors."""
        groups = np.array_split(np.argsort(probability, kind="stable"), RESIDUAL_GROUPS)
        firsts: list[int] = [group.item(0) for group in groups[1:]]
        self.group_starts: Array = probability[firsts]
        levels = (np.arange(RESIDUAL_QUANTILES) + 0.5) / RESIDUAL_QUANTILES
        weights = 0.5 ** (age / self.settings.residual_half_life)
        self.residuals = np.array(
            [np.quantile(errors[g], levels, weights=weights[g], method="inverted_cdf") for g in groups]
        )

    def predict(self, panel: Panel, origins: Sequence[int]) -> Prediction:
        # Forecasts change little and smoothly with the step, so the model is asked for the two ends only.
        ends = self.steps[0], self.steps[-1]
        start = max(origins[0] - ends[0] - RECENT_MONTHS + 1, panel.first_month)
        every_near, far = self._ask_at_ends(panel, start, origins)
        near = every_near[:, np.subtract(origins, start)]
        along = np.interp(np.log(self.steps), np.log(ends), [0, 1]).astype(np.float32)[:, None]
        probability, size = near[:, :, None] + along * (far - near)[:, :, None]
        share = self.settings.share_of_ridge
        log_deaths = share * self.ridge.predict(panel, origins) + (1 - share) * probability * size

        past = self._expected(*every_near)
        scales = [
            self._rescaling(panel.until(origin), past[: origin - ends[0] - start + 1]) for origin in origins
        ]
        size += np.log(scales, dtype=np.float32)[:, None, None]

        of_history = self.settings.share_of_history
        n_history = round(of_history * self.n_draws)

        def history(origin: int, step: int) -> Draws:
            return self._history(panel.until(origins[origin]), size[origin, step])

        def draws(origin: int, step: int) -> Draws:
            random = np.random.default_rng([self.seed, origins[origin] % 2**32, self.steps[step]])
            modelled = self._draw(
                probability[origin, step], size[origin, step], self.n_draws - n_history, random
            )
            past = history(origin, step)
            months = ((random.random() + np.arange(n_history)) / n_history * past.deaths.shape[1]).astype(int)
            return modelled.beside(Draws(past.cells, past.deaths[:, months]))

        chance, deaths = (1 - of_history) * probability, (1 - of_history) * self._expected(probability, size)
        for origin, step in np.ndindex(size.shape[:2]):
            recent = history(origin, step)
            chance[origin, step, recent.cells] += of_history * (recent.deaths > 0).mean(axis=1)
            deaths[origin, step, recent.cells] += of_history * recent.deaths.mean(axis=1)
        return Prediction(log_deaths, chance, draws, deaths)

    def _history(self, known: Panel, size: Array) -> Draws:
        """Each unit's recent months, the last year's twice. A massacre is cut to the most that the hurdle draws."""
        cells = np.flatnonzero(known.deaths[-RECENT_MONTHS:].any(axis=0))
        months = np.vstack([known.deaths[-RECENT_MONTHS:, cells], known.deaths[-12:, cells]]).T
        most = np.expm1(size[cells, None] + self.residuals.max()).clip(min=1)
        return Draws(cells, np.ceil(np.minimum(months, most)).astype(np.int32))

    def _expected(self, probability: Array, size: Array) -> Array:
        spread = np.exp(self.residuals).mean(axis=1, dtype=np.float32)[
            np.digitize(probability, self.group_starts)
        ]
        return np.asarray(probability * (np.exp(size) * spread - 1).clip(min=1))

    def _rescaling(self, known: Panel, past: Array) -> float:
        """Deaths in the last months, over those forecast for them. How deadly violence is drifts from year to year."""
        expected = past[-RECENT_MONTHS:].sum(axis=1)
        deaths, most = known.deaths[-len(expected) :], MASSACRE_MONTHS * expected[:, None]
        observed = np.minimum(deaths, most).sum(axis=1)
        weights = 0.5 ** (np.arange(len(expected))[::-1] / self.settings.rescaling_half_life)
        return float(np.clip(weights @ observed / (weights @ expected), 1 / MOST_RESCALING, MOST_RESCALING))

    def _ask_at_ends(self, panel: Panel, start: int, origins: Sequence[int]) -> tuple[Array, Array]:
        """At the first step from every month since `start`, and at the last step from the origins."""
        features = origin_rows(panel, np.arange(start, origins[-1] + 1))
        asked = features[np.subtract(origins, start)]
        return self._ask(features, self.steps[0]), self._ask(asked, self.steps[-1])

    def _ask(self, features: Array, step: int) -> Array:
        """(2, origin, unit): the hurdle's probability and size."""
        rows, position = distinct_rows(features.reshape(-1, features.shape[-1]))
        chunks = np.array_split(rows, len(rows) // CHUNK_ROWS + 1)
        answers = [self.hurdle.predict(np.insert(chunk, 0, step, axis=1)) for chunk in chunks]
        return np.hstack(answers, dtype=np.float32)[:, position].reshape(2, *features.shape[:2])

    def _draw(self, probability: Array, size: Array, n_draws: int, random: np.random.Generator) -> Draws:
        """Evenly spaced quantiles from a random start: unbiased, and far steadier than independent draws."""
        start = random.random(len(probability))
        cells = np.flatnonzero(start / n_draws < probability)
        upper_tail = (start[cells, None] + np.arange(n_draws)) / n_draws / probability[cells, None]
        rank = ((1 - upper_tail).clip(0, 0.9999) * self.residuals.shape[1]).astype(int)
        group = np.digitize(probability[cells], self.group_starts)
        log_deaths = size[cells, None] + self.residuals[group[:, None], rank]
        deaths = np.expm1(log_deaths).round().clip(1, np.iinfo(np.int32).max)
        return Draws(cells, np.where(upper_tail < 1, deaths, 0).astype(np.int32))

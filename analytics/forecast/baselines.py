"""The forecasts that a model has to beat."""

from collections.abc import Sequence

import numpy as np
from sklearn.ensemble import RandomForestRegressor

from conflictgis.analytics.forecast.features import decay, distinct_rows, feature_rows, origin_rows
from conflictgis.analytics.forecast.panel import HISTORY_MONTHS, Array, Panel
from conflictgis.analytics.forecast.prediction import Draws, Prediction

DECAYED_SHARE, DECAYED_HALF_LIFE = 0.9, 9
FOREST_TREES = 200
FOREST_SHARE_OF_REST = 0.01


def simple_baselines(panel: Panel, origins: Sequence[int], n_steps: int) -> dict[str, Prediction]:
    """The baselines that need no training. Each says the same at every step."""
    ends = np.array(origins) - panel.first_month + 1

    def each_step(by_origin: Sequence[Array] | Array) -> Array:
        return np.broadcast_to(np.array(by_origin)[:, None], (len(origins), n_steps, len(panel.unit_ids)))

    def conflictology(n_months: int) -> Prediction:
        pasts = [panel.deaths[max(end - n_months, 0) : end] for end in ends]

        def draws(origin: int, step: int) -> Draws:
            cells = np.flatnonzero(pasts[origin].any(axis=0))
            return Draws(cells, pasts[origin][:, cells].T)

        log_deaths, probability, deaths = (
            each_step([of(past).mean(axis=0) for past in pasts]) for of in (np.log1p, np.sign, np.asarray)
        )
        return Prediction(log_deaths, probability, draws, deaths)

    def nothing(origin: int, step: int) -> Draws:
        return Draws(np.zeros(0, int), np.zeros((0, 1)))

    last_year = conflictology(12)
    decayed = DECAYED_SHARE * decay(panel.log_deaths, DECAYED_HALF_LIFE)
    return {
        "decayed_mean": Prediction(each_step(decayed[ends - 1])),
        "conflictology36": conflictology(36),
        "conflictology": last_year,
        "mean12": Prediction(last_year.log_deaths),
        "no_change": Prediction(each_step(panel.log_deaths[ends - 1])),
        "all_stops": Prediction(np.broadcast_to(np.float32(0), last_year.log_deaths.shape), draws=nothing),
    }


class ViewsForest:
    """The 2020 competition's benchmark: a forest per step, on every rise and an unweighted 1% of the rest."""

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def fit(self, panel: Panel, steps: Sequence[int]) -> None:
        random = np.random.default_rng(self.seed)
        level = panel.log_deaths[HISTORY_MONTHS - 1 :]
        samples = []
        for step in steps:
            change = level[step:] - level[:-step]
            months, cells = np.nonzero((change > 0) | (random.random(change.shape) < FOREST_SHARE_OF_REST))
            samples.append((months + HISTORY_MONTHS - 1, cells, change[months, cells]))
        months, cells, _ = map(np.concatenate, zip(*samples, strict=True))
        changes = [sample[2] for sample in samples]
        rows = np.split(feature_rows(panel, months, cells), np.cumsum([len(c) for c in changes])[:-1])
        self.samples = list(zip(rows, changes, strict=True))

    def predict(self, panel: Panel, origins: Sequence[int]) -> Prediction:
        features = origin_rows(panel, np.array(origins))
        rows, position = distinct_rows(features.reshape(-1, features.shape[-1]))
        # A forest takes some 200 MB, so each is grown, asked and dropped in turn.
        changes = [self._forest().fit(*sample).predict(rows)[position] for sample in self.samples]
        by_origin = np.stack(
            [change.reshape(len(origins), -1) for change in changes], axis=1, dtype=np.float32
        )
        return Prediction(by_origin + panel.log_deaths[np.array(origins) - panel.first_month, None])

    def _forest(self) -> RandomForestRegressor:
        return RandomForestRegressor(FOREST_TREES, max_features="sqrt", n_jobs=-1, random_state=self.seed)

"""The point forecast: a ridge regression of ln(1 + deaths) on decayed means, one for each step."""

from collections.abc import Iterator, Sequence

import numpy as np

from conflictgis.analytics.forecast.baselines import DECAYED_HALF_LIFE, DECAYED_SHARE
from conflictgis.analytics.forecast.features import neighbour_sum
from conflictgis.analytics.forecast.panel import Array, Panel

HALF_LIVES = (1, 3, DECAYED_HALF_LIFE, 30)
RECENCY_HALF_LIFE_MONTHS = 240


class DecayRidge:
    """It shrinks towards the decayed mean, so with little to learn from it says what that baseline says."""

    def __init__(self, penalty: float) -> None:
        self.penalty = penalty

    def fit(self, panel: Panel, steps: Sequence[int]) -> DecayRidge:
        n_months = len(panel.deaths)
        squares, products = [], []
        for month, means in enumerate(decayed_means(panel)):
            weighted = (
                means * panel.can_be_origin(month) * 0.5 ** ((n_months - month) / RECENCY_HALF_LIFE_MONTHS)
            )
            targets = np.add(month, steps)
            is_known = targets < n_months
            squares.append(is_known[:, None, None] * (weighted @ means.T))
            products.append(
                is_known[:, None] * (panel.log_deaths[targets.clip(max=n_months - 1)] @ weighted.T)
            )
        identity = np.eye(len(means))
        prior = DECAYED_SHARE * identity[HALF_LIVES.index(DECAYED_HALF_LIFE)]
        self.coefficients = np.linalg.solve(
            sum(squares) + self.penalty * identity, (sum(products) + self.penalty * prior)[..., None]
        )[..., 0]
        return self

    def predict(self, panel: Panel, origins: Sequence[int]) -> Array:
        """(origin, step, unit)."""
        by_month = enumerate(decayed_means(panel), panel.first_month)
        forecasts = [self.coefficients @ means for month, means in by_month if month in origins]
        return np.array(forecasts, np.float32).clip(min=0)


def decayed_means(panel: Panel) -> Iterator[Array]:
    """(feature, unit), for each month in turn."""
    others = sum(panel.other_deaths.values(), np.zeros_like(panel.deaths))
    series = [panel.log_deaths, np.log1p(panel.events), panel.deaths > 0, np.log1p(others)]
    if panel.is_grid:
        series.append(neighbour_sum(panel, panel.log_deaths, 1.5) / 8)
    kept = 0.5 ** (1 / np.array(HALF_LIVES))[:, None]
    means = np.zeros((len(series), len(HALF_LIVES), len(panel.unit_ids)))
    for latest in zip(*series, strict=True):
        means = kept * means + (1 - kept) * np.array(latest)[:, None]
        yield means.reshape(-1, means.shape[-1])

"""Whether anyone dies, and how many: each a linear model that boosted trees then correct.

Trees alone fit violence poorly, since it is rare and its risk rises smoothly over many orders of magnitude.
"""

import numpy as np
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import StandardScaler

from conflictgis.analytics.forecast.panel import Array

USUAL_TOLL = 1  # the column, after the step
LEAST_PEACEFUL_ROWS = 30
BINS = 63
TREES = {
    "max_iter": 60,
    "learning_rate": 0.05,
    "max_leaf_nodes": 8,
    "min_samples_leaf": 300,
    "l2_regularization": 30.0,
    "max_features": 0.3,
    "max_bins": BINS,
    "early_stopping": False,
}


class Hurdle:
    """The first `n_linear` columns are never negative or missing. The others are for the trees alone.

    Sizes are learnt as departures from the place's usual toll, so a war deadlier than any in training stays so.
    """

    def __init__(self, n_linear: int, size_penalty: float, seed: int) -> None:
        self.n_linear = n_linear
        self.scaler = StandardScaler()
        self.linear_odds = LogisticRegression(C=0.01, solver="newton-cholesky")
        self.linear_size = Ridge(alpha=size_penalty)
        self.tree_odds = HistGradientBoostingClassifier(**TREES, random_state=seed)
        self.tree_size = HistGradientBoostingRegressor(**TREES, random_state=seed)

    def fit(self, rows: Array, log_deaths: Array, weights: Array) -> Hurdle:
        happened = log_deaths > 0
        scaled = self.scaler.fit_transform(self._with_logs(rows))
        # A country at war may have had no month of peace to tell its odds from.
        self.fixed_odds = None
        if np.count_nonzero(~happened) < LEAST_PEACEFUL_ROWS:
            self.fixed_odds = np.log((weights @ happened + 1) / (weights @ ~happened + 1))
        else:
            pilot = self.linear_odds.fit(scaled, happened, weights).predict_proba(scaled)[:, 1]
            # Weighted by the pilot's surprise, a classifier learns what to add to the pilot's log odds
            # (Fithian and Hastie 2014, local case-control sampling).
            self.tree_odds.fit(_binned(rows), happened, weights * np.abs(happened - pilot))
        rows, scaled, sizes, weights = (part[happened] for part in (rows, scaled, log_deaths, weights))
        departures = sizes - rows[:, USUAL_TOLL]
        linear = self.linear_size.fit(scaled, departures, weights).predict(scaled)
        self.tree_size.fit(_binned(rows), departures - linear, weights)
        # After a massacre the linear part overshoots, which is costly once logarithms become deaths.
        self.size_limits = sizes.min(), max(sizes.min(), np.quantile(self._size(rows, scaled), 0.99))
        return self

    def predict(self, rows: Array) -> Array:
        """(2, row): the probability of any death, and the expected ln(1 + deaths) if there is one."""
        scaled = self.scaler.transform(self._with_logs(rows))
        if self.fixed_odds is None:
            log_odds = self.linear_odds.decision_function(scaled) + self.tree_odds.decision_function(rows)
        else:
            log_odds = np.full(len(rows), self.fixed_odds)
        least, most = self.size_limits
        usual = rows[:, USUAL_TOLL]
        highest = np.maximum(most, usual)
        size = self._size(rows, scaled).clip(least, highest)
        return np.array([expit(log_odds), size])

    def _size(self, rows: Array, scaled: Array) -> Array:
        return np.asarray(
            rows[:, USUAL_TOLL] + self.linear_size.predict(scaled) + self.tree_size.predict(rows)
        )

    def _with_logs(self, rows: Array) -> Array:
        linear = rows[:, : self.n_linear]
        return np.hstack([linear, np.log(linear + 0.01)], dtype=float)


def _binned(rows: Array) -> Array:
    """Each value as the nearest of its column's quantiles. The trees are slow to bin weighted rows themselves."""
    binned = rows.copy()
    for column in binned.T:
        if (is_known := ~np.isnan(column)).any():
            levels = np.unique(np.quantile(column[is_known], np.linspace(0, 1, BINS), method="nearest"))
            column[is_known] = levels[np.digitize(column[is_known], (levels[1:] + levels[:-1]) / 2)]
    return binned

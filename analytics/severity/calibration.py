"""Turning a forest's votes into probabilities. The class weight inflates votes, and the risk behind one drifts."""

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

# Counted in events, so that a small selection looks further back. Chosen by benchmarks/tuning/severity.py.
HALF_LIFE_EVENTS = 200


def platt(
    votes: pd.Series[float], outcome: pd.Series[float], asked: pd.Index[int], half_life: float = np.inf
) -> pd.Series[float]:
    """For the `asked` rows, by a logit on the held-out votes of those in `outcome`, whose last weigh most."""
    log_odds = logit(votes.clip(0.001, 0.999)).to_frame()
    weights = 0.5 ** (np.arange(len(outcome))[::-1] / half_life)
    model = LogisticRegression(C=100).fit(log_odds.loc[outcome.index], outcome, weights)
    return pd.Series(model.predict_proba(log_odds.loc[asked])[:, 1], asked)


def month_by_month(
    votes: pd.Series[float], rows: pd.DataFrame, test_from: int, half_life: float = HALF_LIFE_EVENTS
) -> pd.Series[float]:
    """For the events from `test_from` on, each calibrated on those that had ended before its month."""
    rows = rows.loc[votes.index]
    ended = rows.dropna(subset="is_high").sort_values(["event_date_end", "event_id"])
    test = rows[rows["date_start"].dt.year >= test_from]
    return pd.concat(
        platt(votes, ended["is_high"][ended["event_date_end"] < month], events.index, half_life)
        for month, events in test.groupby(test["date_start"].dt.to_period("M").dt.start_time)
    )

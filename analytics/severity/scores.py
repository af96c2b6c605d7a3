"""How good a classifier's probabilities and warnings are."""

import math

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from conflictgis.analytics.severity.likelihoods import Array

RESAMPLES = 500
PROTESTS = "protests and riots"
THRESHOLDS = (0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7)


def auc(is_high: Array, probability: Array) -> float:
    """NaN where all rows are alike."""
    return float(roc_auc_score(is_high, probability)) if np.ptp(is_high) else math.nan


def threshold_for_recall(is_high: Array, probability: Array, recall: float) -> float:
    """The highest threshold at which at least this share of the high rows is warned of."""
    ranked = np.sort(probability[is_high == 1])[::-1]
    return float(ranked[math.ceil(recall * len(ranked) - 1e-9) - 1])


def worst_decile_gap(is_high: Array, probability: Array) -> float:
    """The largest difference between the probability given and the share observed, over tenths of the rows."""
    tenths = np.array_split((probability - is_high)[np.argsort(probability, kind="stable")], 10)
    return float(max(abs(tenth.mean()) for tenth in tenths if len(tenth)))


def warning_scores(is_high: Array, is_warned: Array) -> dict[str, float]:
    hits = is_high @ is_warned
    return {
        "recall": _ratio(hits, is_high.sum()),
        "precision": _ratio(hits, is_warned.sum()),
        "accuracy": float((is_high == is_warned).mean()),
        "share_warned": float(is_warned.mean()),
    }


def all_scores(is_high: Array, probability: Array, threshold: float, base_rate: float) -> dict[str, float]:
    """Brier skill is measured against always forecasting `base_rate`."""
    brier = float(((probability - is_high) ** 2).mean())
    return {
        "auc": auc(is_high, probability),
        **warning_scores(is_high, (probability >= threshold).astype(float)),
        "brier": brier,
        "brier_skill": 1 - _ratio(brier, ((base_rate - is_high) ** 2).mean()),
        "worst_decile_gap": worst_decile_gap(is_high, probability),
        "mean_probability": float(probability.mean()),
        "prevalence": float(is_high.mean()),
    }


def scores_with_intervals(rows: pd.DataFrame, threshold: float, base_rate: float, seed: int) -> pd.DataFrame:
    """By metric: value, lower, upper and n. The 95% intervals come from resampling whole events."""
    is_high, probability = rows["is_high"].to_numpy(), rows["probability"].to_numpy()
    event, events = pd.factorize(rows["event_id"])
    random = np.random.default_rng(seed)
    draws = []
    for _ in range(RESAMPLES):
        copies = np.bincount(random.integers(len(events), size=len(events)), minlength=len(events))[event]
        draws.append(all_scores(is_high.repeat(copies), probability.repeat(copies), threshold, base_rate))
    value, resampled = pd.Series(all_scores(is_high, probability, threshold, base_rate)), pd.DataFrame(draws)
    table = {"value": value, "lower": resampled.quantile(0.025), "upper": resampled.quantile(0.975)}
    return pd.DataFrame(table).assign(n=len(rows)).rename_axis("metric")


def threshold_table(rows: pd.DataFrame, chosen: float) -> pd.DataFrame:
    is_high, probability = rows["is_high"].to_numpy(), rows["probability"].to_numpy()
    table = {
        threshold: warning_scores(is_high, (probability >= threshold).astype(float))
        for threshold in sorted({*THRESHOLDS, chosen})
    }
    return pd.DataFrame(table).T.rename_axis("threshold")


def by_type(rows: pd.DataFrame) -> pd.DataFrame:
    """The warnings within each type of event, and within protests and riots together. n counts high severity."""
    groups = {PROTESTS: rows[rows["etype"].between(1, 4)], **dict(iter(rows.groupby("event_type")))}
    table = {
        name: warning_scores(group["is_high"].to_numpy(), group["is_warned"].to_numpy(float))
        | {"n": group["is_high"].sum()}
        for name, group in groups.items()
    }
    return pd.DataFrame(table).T.astype({"n": int})[["n", "recall", "precision"]].rename_axis("subset")


def _ratio(part: float | Array, whole: float) -> float:
    return float(part / whole) if whole else math.nan

"""ROC curves, and the area under them with DeLong's interval."""

import numpy as np
import pandas as pd
from scipy.special import ndtri
from scipy.stats import rankdata

from conflictgis.analytics.validation.banded import Booleans, Floats
from conflictgis.analytics.validation.summaries import QUANTILES, Interval


def auc(truth: Booleans, score: Floats) -> Interval:
    value, lower, upper = _mean_placement(*_placements(truth, score))
    return Interval(value, max(lower, 0.0), min(upper, 1.0))


def auc_difference(truth: Booleans, first: Floats, second: Floats) -> Interval:
    """Paired, since both scores are of the same units: sharper than asking whether two intervals overlap."""
    return _mean_placement(
        *(a - b for a, b in zip(_placements(truth, first), _placements(truth, second), strict=True))
    )


def curve(truth: Booleans, score: Floats) -> pd.DataFrame:
    from sklearn.metrics import roc_curve

    columns = ["false_positive_rate", "true_positive_rate", "threshold"]
    return pd.DataFrame(np.column_stack(roc_curve(truth, score)), columns=columns).clip(upper=1)


def _placements(truth: Booleans, score: Floats) -> tuple[Floats, Floats]:
    """For each positive, the share of negatives under it; for each negative, the share of positives over it."""
    rank = rankdata(score)
    positives = (rank[truth] - rankdata(score[truth])) / (~truth).sum()
    return positives, 1 - (rank[~truth] - rankdata(score[~truth])) / truth.sum()


def _mean_placement(positives: Floats, negatives: Floats) -> Interval:
    error = np.sqrt(positives.var(ddof=1) / len(positives) + negatives.var(ddof=1) / len(negatives))
    return Interval(*(positives.mean() + ndtri(QUANTILES) * error).tolist())

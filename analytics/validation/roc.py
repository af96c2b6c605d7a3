"""ROC curves, and the area under them with DeLong's interval, widened where the errors of near units go together."""

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit
from scipy.stats import rankdata

from conflictgis.analytics.validation.banded import Booleans, Floats, Integers
from conflictgis.analytics.validation.summaries import QUANTILES, Interval

BLOCKS_A_SIDE = 5


def auc(truth: Booleans, score: Floats, blocks: Integers | None = None) -> Interval:
    value, lower, upper = _mean_placement(truth, _placements(truth, score), blocks)
    return Interval(value, max(lower, 0.0), min(upper, 1.0))


def auc_difference(
    truth: Booleans, first: Floats, second: Floats, blocks: Integers | None = None
) -> Interval:
    """Paired, since both scores are of the same units: sharper than asking whether two intervals overlap."""
    return _mean_placement(truth, _placements(truth, first) - _placements(truth, second), blocks)


def blocks_of(units: pd.DataFrame) -> Integers | None:
    """Strips from west to east, each cut from south to north, with equal numbers of units. None without places."""
    if units["longitude"].isna().any():
        return None
    strip = np.ceil(units["longitude"].rank(pct=True) * BLOCKS_A_SIDE)
    part = np.ceil(units["latitude"].groupby(strip).rank(pct=True) * BLOCKS_A_SIDE)
    return np.asarray(pd.factorize(strip * BLOCKS_A_SIDE + part)[0])


def curve(truth: Booleans, score: Floats) -> pd.DataFrame:
    from sklearn.metrics import roc_curve

    columns = ["false_positive_rate", "true_positive_rate", "threshold"]
    return pd.DataFrame(np.column_stack(roc_curve(truth, score)), columns=columns).clip(upper=1)


def _placements(truth: Booleans, score: Floats) -> Floats:
    """For each positive, the share of negatives under it; for each negative, the share of positives over it."""
    placements = rankdata(score)
    placements[truth] = (placements[truth] - rankdata(score[truth])) / (~truth).sum()
    placements[~truth] = 1 - (placements[~truth] - rankdata(score[~truth])) / truth.sum()
    return np.asarray(placements)


def _mean_placement(truth: Booleans, placements: Floats, blocks: Integers | None) -> Interval:
    value = placements[truth].mean()
    variance = sum(placements[kind].var(ddof=1) / kind.sum() for kind in (truth, ~truth))
    offsets = ndtri(QUANTILES) * np.sqrt(variance)
    if blocks is not None and (count := blocks.max() + 1) > 1:
        # Obuchowski (1997): each block's units err as one.
        errors = np.bincount(blocks, (placements - value) / np.where(truth, truth.sum(), (~truth).sum()))
        clustered = stdtrit(count - 1, QUANTILES) * np.sqrt(errors @ errors * count / (count - 1))
        offsets = max(offsets, clustered, key=np.ptp)
    return Interval(*(value + offsets).tolist())

import numpy as np
import pytest
from sklearn import metrics

from conflictgis.analytics.severity.scores import all_scores, threshold_for_recall

RANDOM = np.random.default_rng(0)
PROBABILITY = RANDOM.uniform(size=400).round(1)
IS_HIGH = (RANDOM.uniform(size=400) < PROBABILITY**2).astype(float)


def test_scores_agree_with_scikit_learn_despite_ties():
    scores, is_warned = all_scores(IS_HIGH, PROBABILITY, 0.5, base_rate=0.3), PROBABILITY >= 0.5
    brier = metrics.brier_score_loss(IS_HIGH, PROBABILITY)
    expected = {
        "auc": metrics.roc_auc_score(IS_HIGH, PROBABILITY),
        "recall": metrics.recall_score(IS_HIGH, is_warned),
        "precision": metrics.precision_score(IS_HIGH, is_warned),
        "accuracy": metrics.accuracy_score(IS_HIGH, is_warned),
        "brier": brier,
        "brier_skill": 1 - brier / metrics.brier_score_loss(IS_HIGH, np.full(400, 0.3)),
    }
    assert {name: scores[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("recall", [0.01, 0.5, 0.75, 1])
def test_the_threshold_is_the_highest_that_reaches_the_recall(recall):
    threshold, high = threshold_for_recall(IS_HIGH, PROBABILITY, recall), PROBABILITY[IS_HIGH == 1]
    assert (high >= threshold).mean() >= recall > (high > threshold).mean()

"""Comparing classifiers of onset on held-out rows."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from joblib import Parallel, delayed
from numpy.typing import NDArray
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, brier_score_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from conflictgis.errors import UsageError

type Fold = tuple[NDArray[np.intp], NDArray[np.intp]]

KINDS = ("forest", "smote_forest", "svm", "network")
METRICS = {"auc": roc_auc_score, "average_precision": average_precision_score, "brier": brier_score_loss}
BASELINE = "years_of_peace"
MIN_ONSETS = 10
YEARS_PER_FIT = 5
BOOTSTRAP_DRAWS = 200


class Model(NamedTuple):
    kind: str
    predictors: Sequence[str]


@dataclass(frozen=True)
class Comparison:
    """`risks` has the held-out rows, with a column per model; `fold` says which fit predicted each."""

    risks: pd.DataFrame
    fold: pd.Series[int]
    importances: pd.DataFrame


def pipeline(kind: str, n_rows: int, seed: int) -> Any:
    """Imputing, scaling and SMOTE are steps of the model, so each fold learns its own."""
    forest = RandomForestClassifier(100, max_samples=0.3, min_samples_leaf=3, random_state=seed)
    steps = {
        "logit": [LogisticRegression(max_iter=1000)],
        "forest": [forest],
        "smote_forest": [SMOTE(random_state=seed), forest],
        "svm": [CalibratedClassifierCV(SVC(class_weight="balanced", tol=0.01), cv=2)],
        # A fixed number of updates, whatever the size of the data: longer training only learns the few onsets.
        "network": [
            MLPClassifier((64, 32), alpha=0.1, max_iter=max(100_000 // n_rows, 1), random_state=seed)
        ],
    }[kind]
    return make_pipeline(SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler(), *steps)


def stratified_folds(is_onset: pd.Series[Any], seed: int) -> list[Fold]:
    _require_onsets(is_onset.sum() // 2, "The rows")
    return list(StratifiedKFold(10, shuffle=True, random_state=seed).split(is_onset, is_onset.astype(bool)))


def forward_folds(year: pd.Series[int], is_onset: pd.Series[Any], test_from: int) -> list[Fold]:
    """Each block of years is predicted from all earlier ones, and the year without an outcome from all."""
    is_known = is_onset.notna()
    _require_onsets(is_onset[year < test_from].sum(), f"The training years, before {test_from},")
    if is_onset[year >= test_from].dropna().nunique() < 2:
        raise UsageError(f"The test years, from {test_from}, hold no onset. Give an earlier --test-from.")
    last_known = int(year[is_known].max())
    starts = [*range(test_from, last_known + 1, YEARS_PER_FIT), last_known + 1, last_known + 2]
    folds = [
        (np.flatnonzero(is_known & (year < start)), np.flatnonzero((year >= start) & (year < end)))
        for start, end in pairwise(starts)
    ]
    return [fold for fold in folds if len(fold[1])]


def compare(rows: pd.DataFrame, models: Mapping[str, Model], folds: Sequence[Fold], seed: int) -> Comparison:
    outcome = rows["is_onset"].fillna(False).to_numpy(bool)
    matrices = {name: rows[list(model.predictors)].to_numpy(float) for name, model in models.items()}
    tasks = [(name, fold) for name in models for fold in folds]
    fits = Parallel(-1)(
        delayed(_fit)(models[name].kind, matrices[name], outcome, fold, seed) for name, fold in tasks
    )
    risks, importances = {}, {}
    for number, (name, model) in enumerate(models.items()):
        own_risks, own_importances = zip(*fits[number * len(folds) : (number + 1) * len(folds)], strict=True)
        risks[name] = np.concatenate(own_risks)
        if model.kind == "forest":
            importances[name] = pd.Series(np.mean(own_importances, axis=0), list(model.predictors))
    index = rows.index[np.concatenate([test for _, test in folds])]
    fold = pd.Series(np.repeat(range(len(folds)), [len(test) for _, test in folds]), index)
    return Comparison(pd.DataFrame(risks, index), fold, pd.DataFrame(importances))


def scores_by_fold(rows: pd.DataFrame, comparison: Comparison) -> pd.DataFrame:
    """Means over folds, as cross-validation reports them, with the range that 95% of folds would fall in."""
    outcome = rows["is_onset"].astype(bool)
    scores = []
    for name, risk in comparison.risks.items():
        for metric, score in METRICS.items():
            values = [score(outcome[part.index], part) for _, part in risk.groupby(comparison.fold)]
            scores.append((name, metric, np.mean(values), *np.percentile(values, [2.5, 97.5]), len(risk)))
    return pd.DataFrame(scores, columns=["model", "metric", "value", "lower", "upper", "n"])


def pooled_scores(rows: pd.DataFrame, comparison: Comparison, seed: int) -> pd.DataFrame:
    """Scores over all test years, with 95% intervals from resampling whole countries.

    A country that has been at war is far likelier to be so again, and that alone gives a high AUC. So the AUC is also
    given among countries with a past war, among those without, and as a gain over the years of peace.
    """
    tested = rows.loc[comparison.risks.index].dropna(subset="is_onset")
    outcome, risks = tested["is_onset"].to_numpy(bool), comparison.risks.loc[tested.index]
    country, codes = pd.factorize(tested["code"])
    draws = np.random.default_rng(seed).multinomial(
        len(codes), [1 / len(codes)] * len(codes), BOOTSTRAP_DRAWS
    )
    weights = np.vstack([np.ones(len(tested)), draws[:, country]])  # the sample itself, then the resamples
    weights = weights[weights[:, outcome].any(axis=1)]
    had_war = tested["log_past_war_years"].to_numpy() > 0
    baseline = weighted_aucs(outcome, risks[BASELINE].to_numpy(), weights)
    scores = []
    for name in risks:
        risk = risks[name].to_numpy()
        auc = weighted_aucs(outcome, risk, weights)
        found = {
            "auc": auc,
            "average_precision": [average_precision_score(outcome, risk, sample_weight=w) for w in weights],
            "brier": weights @ (risk - outcome) ** 2 / weights.sum(axis=1),
            "auc_over_baseline": auc - baseline,
        }
        scores += [(name, metric, *_with_interval(values), len(risk)) for metric, values in found.items()]
        for metric, among in (("auc_new_wars", ~had_war), ("auc_relapses", had_war)):
            if 0 < outcome[among].sum() < among.sum():
                values = weighted_aucs(outcome[among], risk[among], weights[:, among])
                scores.append((name, metric, *_with_interval(values), among.sum()))
    return pd.DataFrame(scores, columns=["model", "metric", "value", "lower", "upper", "n"])


def weighted_aucs(
    outcome: NDArray[np.bool_], risk: NDArray[np.float64], weights: NDArray[np.float64]
) -> NDArray[np.float64]:
    """One for each row of weights; NaN where that leaves no onset or no peace."""
    is_ranked_right = (1 + np.sign(risk[outcome, None] - risk[~outcome])) / 2
    onsets, others = weights[:, outcome], weights[:, ~outcome]
    with np.errstate(invalid="ignore"):
        return np.asarray(
            (onsets @ is_ranked_right * others).sum(axis=1) / onsets.sum(axis=1) / others.sum(axis=1)
        )


def _with_interval(values: Any) -> tuple[float, ...]:
    return values[0], *np.nanpercentile(values[1:], [2.5, 97.5])


def _fit(
    kind: str, predictors: NDArray[np.float64], outcome: NDArray[np.bool_], fold: Fold, seed: int
) -> tuple[NDArray[np.float64], NDArray[np.float64] | None]:
    train, test = fold
    with warnings.catch_warnings():
        if kind == "network":
            warnings.simplefilter("ignore", ConvergenceWarning)
        model = pipeline(kind, len(train), seed).fit(predictors[train], outcome[train])
    risk = model.predict_proba(predictors[test])[:, 1]
    if kind == "smote_forest":
        # SMOTE trains on even odds. Put the true ones back, or every risk is many times too high.
        rate = outcome[train].mean()
        risk = risk * rate / (risk * rate + (1 - risk) * (1 - rate))
    return risk, getattr(model[-1], "feature_importances_", None)


def _require_onsets(n_onsets: int, where: str) -> None:
    if n_onsets < MIN_ONSETS:
        raise UsageError(
            f"{where} hold too few onsets to fit models. Take more countries, years or events, or lower --threshold."
        )

"""The effect of high against low growth on onset, by propensity score matching."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.preprocessing import scale

from conflictgis.analytics.onset.prediction import pipeline

TAIL = 0.3
MIN_PAIRS = 30
MAIN_MODEL = "logit"


@dataclass(frozen=True)
class Matching:
    """`effects` has a row per propensity model. Balance and importances are those of the logit's pairs."""

    unmatched_difference: float
    effects: pd.DataFrame
    balance: pd.DataFrame
    importances: pd.Series[float]


def match_in_order(
    treated: NDArray[np.float64], controls: NDArray[np.float64], caliper: float
) -> NDArray[np.intp]:
    """Pairs of positions, from one pass over both groups in order of score. Each row is used at most once."""
    waiting_treated, waiting_controls = np.argsort(-treated).tolist(), np.argsort(-controls).tolist()
    pairs = []
    while waiting_treated and waiting_controls:
        gap = treated[waiting_treated[-1]] - controls[waiting_controls[-1]]
        if abs(gap) <= caliper:
            pairs.append((waiting_treated.pop(), waiting_controls.pop()))
        else:
            (waiting_controls if gap > 0 else waiting_treated).pop()
    return np.array(pairs, np.intp).reshape(-1, 2)


def effect_of_growth(
    rows: pd.DataFrame, covariates: Sequence[str], caliper: float, seed: int
) -> Matching | None:
    """Rows need growth, is_onset and code. None if too few can be matched."""
    rows = rows.dropna(subset=["growth", "is_onset"])
    low, high = rows["growth"].quantile([TAIL, 1 - TAIL])
    rows = rows[(rows["growth"] <= low) | (rows["growth"] >= high)]
    if len(rows) < 4 * MIN_PAIRS or low == high:
        return None
    is_treated = (rows["growth"] >= high).to_numpy()
    outcome = rows["is_onset"].to_numpy(float)
    values = rows[list(covariates)].astype(float)
    values = values.fillna(values.median()).loc[:, values.nunique() > 1]
    treated, controls = np.flatnonzero(is_treated), np.flatnonzero(~is_treated)

    effects, matched = [], {}
    for name, score in _propensities(scale(values), is_treated, seed).items():
        pairs = match_in_order(score[treated], score[controls], caliper)
        if len(pairs) >= MIN_PAIRS:
            kept = matched[name] = np.concatenate([treated[pairs[:, 0]], controls[pairs[:, 1]]])
            worst = _standardised_differences(values, is_treated, kept).abs().max()
            effect = _mean_effect(outcome[kept], is_treated[kept], rows["code"].to_numpy()[kept])
            effects.append(
                {"model": name, **effect, "auc": roc_auc_score(is_treated, score), "worst_balance": worst}
            )
    if MAIN_MODEL not in matched:
        return None
    kept = matched[MAIN_MODEL]
    samples = {"before": np.arange(len(rows)), "after": kept}
    balance = pd.DataFrame(
        {when: _standardised_differences(values, is_treated, at) for when, at in samples.items()}
    )
    predictors = values.assign(growth=rows["growth"]).iloc[kept]
    forest = pipeline("forest", len(kept), seed).fit(predictors.to_numpy(), outcome[kept])[-1]
    return Matching(
        outcome[treated].mean() - outcome[controls].mean(),
        pd.DataFrame(effects),
        balance,
        pd.Series(forest.feature_importances_, predictors.columns),
    )


def _propensities(
    covariates: NDArray[np.float64], is_treated: NDArray[np.bool_], seed: int
) -> dict[str, Any]:
    scores = {
        MAIN_MODEL: LogisticRegression(max_iter=1000).fit(covariates, is_treated).predict_proba(covariates)
    }
    flexible = {
        "forest": RandomForestClassifier(100, min_samples_leaf=10, max_samples=0.5, random_state=seed),
        "boosting": HistGradientBoostingClassifier(max_iter=50, max_depth=4, random_state=seed),
    }
    # Trees all but memorise the treatment, so each row is scored by a model that did not see it.
    folds = StratifiedKFold(3, shuffle=True, random_state=seed)
    for name, model in flexible.items():
        scores[name] = cross_val_predict(model, covariates, is_treated, cv=folds, method="predict_proba")
    return {name: score[:, 1] for name, score in scores.items()}


def _standardised_differences(
    values: pd.DataFrame, is_treated: NDArray[np.bool_], kept: NDArray[np.intp]
) -> pd.Series[float]:
    """On the scale of the unmatched groups, so that before and after compare."""
    spread = ((values[is_treated].var() + values[~is_treated].var()) / 2) ** 0.5
    return (values.iloc[kept[is_treated[kept]]].mean() - values.iloc[kept[~is_treated[kept]]].mean()) / spread


def _mean_effect(
    outcome: NDArray[np.float64], is_treated: NDArray[np.bool_], country: Any
) -> dict[str, float]:
    """The mean of the pairs' differences, with errors clustered by country, whose years are not independent."""
    fit = sm.OLS(outcome, sm.add_constant(is_treated.astype(float))).fit(
        cov_type="cluster", cov_kwds={"groups": pd.factorize(country)[0]}
    )
    lower, upper = fit.conf_int()[1]
    estimate = {"value": fit.params[1], "std_error": fit.bse[1], "p_value": fit.pvalues[1]}
    return {**estimate, "lower": lower, "upper": upper, "n": len(outcome) // 2}

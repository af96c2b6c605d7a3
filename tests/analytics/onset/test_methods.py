import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from conflictgis.analytics.onset.matching import effect_of_growth, match_in_order
from conflictgis.analytics.onset.postwar import around_wars, growth_after_war
from conflictgis.analytics.onset.prediction import (
    BASELINE,
    KINDS,
    Model,
    compare,
    forward_folds,
    pooled_scores,
)


def country_years(n_countries=60, n_years=30, seed=0):
    rng = np.random.default_rng(seed)
    rows = pd.MultiIndex.from_product(
        [range(n_countries), range(1980, 1980 + n_years)], names=["code", "year"]
    )
    rows = rows.to_frame(index=False)
    return rng, rows.assign(poverty=rng.normal(size=len(rows)), noise=1e6 * rng.normal(size=len(rows)))


def test_every_model_finds_a_planted_signal_and_none_in_a_shuffled_outcome():
    rng, rows = country_years()
    rows["is_onset"] = rng.random(len(rows)) < expit(2 * rows["poverty"] - 3)
    rows.loc[::9, "noise"] = np.nan
    models = {kind: Model(kind, ["poverty", "noise"]) for kind in ("logit", *KINDS)}
    models[BASELINE] = Model("logit", ["poverty"])
    rows["log_past_war_years"] = rows["code"] % 2

    def aucs(rows):
        comparison = compare(rows, models, forward_folds(rows["year"], rows["is_onset"], 2000), 0)
        assert comparison.risks.mean().to_numpy() == pytest.approx(rows["is_onset"].mean(), abs=0.06)
        return comparison, pooled_scores(rows, comparison, 0).query("metric == 'auc'")["value"]

    comparison, planted = aucs(rows)
    assert planted.min() > 0.8
    assert comparison.importances["forest"].idxmax() == "poverty"
    _, shuffled = aucs(rows.assign(is_onset=rng.permutation(rows["is_onset"])))
    assert shuffled.to_numpy() == pytest.approx(0.5, abs=0.08)


def test_one_pass_pairs_within_the_caliper():
    pairs = match_in_order(np.array([0.9, 0.30, 0.5]), np.array([0.1, 0.51, 0.29, 0.31]), 0.02)
    assert pairs.tolist() == [[1, 2], [2, 1]]


@pytest.mark.parametrize("effect", [0, -0.1])
def test_matching_removes_confounding_and_recovers_the_effect(effect):
    rng, rows = country_years(200)
    rows["growth"] = rng.normal(size=len(rows)) - 0.6 * rows["poverty"]
    risk = 0.15 + 0.5 * expit(2 * rows["poverty"]) + effect * (rows["growth"] > 0)
    rows["is_onset"] = rng.random(len(rows)) < risk
    matching = effect_of_growth(rows, ["poverty", "noise"], 0.002, 0)
    assert matching.unmatched_difference < effect - 0.1
    assert len(matching.effects) == 3
    assert matching.effects["value"].to_numpy() == pytest.approx(effect, abs=0.05)
    assert matching.balance.loc["poverty"].abs().tolist() == pytest.approx([1.3, 0], abs=0.15)


def test_a_planted_rebound_is_recovered_by_all_three_models():
    rng, years = country_years(80)
    start = rng.integers(1986, 1996, 80)[years["code"]]
    end = start + rng.integers(2, 6, 80)[years["code"]]
    # A lull of one year does not end the war.
    years["is_at_war"] = years["year"].between(start, end) & (years["year"] != start + 1)
    level = rng.normal(2, 3, 80)[years["code"]]
    years["growth"] = (
        level + 1.5 * (years["year"] > end) - 9 * years["is_at_war"] + rng.normal(size=len(years))
    )
    periods = around_wars(years, ["poverty"], peace_years=2)
    assert len(periods) == 160
    rebound = growth_after_war(periods).query("term == 'post_war'")
    assert rebound["model"].tolist() == ["gls", "fixed_effects", "random_effects"]
    assert rebound["value"].to_numpy() == pytest.approx(1.5, abs=0.2)
    # Each side is a mean of five years of unit noise.
    assert rebound["std_error"].to_numpy() == pytest.approx((2 / 5 / 80) ** 0.5, rel=0.25)

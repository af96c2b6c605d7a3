from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from conflictgis.analytics.forecast import baselines, coupling, features, metrics
from conflictgis.analytics.forecast.experiment import origins_for
from conflictgis.analytics.forecast.panel import Panel
from conflictgis.analytics.forecast.prediction import Draws
from conflictgis.analytics.forecast.scoring import score
from conflictgis.analytics.forecast.trees import TreeModel
from tests.analytics.forecast.synthetic import GIDS, RISK, SIDE, rewritten_after, world

STEPS = range(1, 4)


def dense(draws, n_cells):
    deaths = np.zeros((n_cells, draws.deaths.shape[1]))
    deaths[draws.cells] = draws.deaths
    return deaths


def test_neighbours_are_those_of_a_loop():
    panel = world(3)
    places = [divmod(cell, SIDE) for cell in range(len(GIDS))]
    is_near = np.array([[0 < np.hypot(a - c, b - d) <= 3 for a, b in places] for c, d in places])
    assert features.neighbour_sum(panel, panel.deaths, 3) == pytest.approx(panel.deaths @ is_near)


@pytest.mark.parametrize("model", [TreeModel(20, 0), baselines.ViewsForest(0)], ids=["trees", "forest"])
def test_no_forecast_depends_on_what_follows_its_origin(model, monkeypatch):
    monkeypatch.setattr(baselines, "FOREST_TREES", 10)
    panel = world()
    panel = replace(panel, variables={"population": np.where(RISK > 0, panel.deaths.cumsum(axis=0), np.nan)})
    origin = panel.last_month - 10
    model.fit(panel.until(origin), STEPS)
    before, after = (model.predict(p, [origin, origin + 1]) for p in (panel, rewritten_after(panel, origin)))
    assert np.array_equal(before.log_deaths[0], after.log_deaths[0])
    assert before.deaths is None or np.array_equal(before.deaths[0], after.deaths[0])
    assert not np.allclose(before.log_deaths[1], after.log_deaths[1])


def test_the_trees_recover_known_risks_and_draw_from_them():
    panel = world(360)
    model = TreeModel(200, 0)
    model.fit(panel, STEPS)
    origins = range(panel.last_month - 23, panel.last_month + 1)
    prediction = model.predict(panel, origins)
    probability = prediction.probability.mean(axis=(0, 1))
    for risk in (0, 0.2, 0.7):
        assert probability[risk == RISK].mean() == pytest.approx(risk, abs=0.06)
    draws = dense(prediction.draws(23, 2), len(GIDS))
    assert (draws > 0).mean(axis=1) == pytest.approx(prediction.probability[23, 2], abs=0.04)
    assert draws[RISK == 0.7].mean() == pytest.approx(panel.deaths[:, RISK == 0.7].mean(), rel=0.25)


def test_expected_deaths_follow_a_change_in_deadliness_but_not_one_massacre():
    panel = world(240)
    model = TreeModel(100, 0)
    by_year = np.random.default_rng(0).choice(np.float32([1, 2]), 20).repeat(12)
    model.fit(replace(panel, deaths=panel.deaths * by_year[:, None]).until(panel.last_month - 36), STEPS)

    def expected(deaths):
        return model.predict(replace(panel, deaths=deaths), [panel.last_month]).deaths[0, 0]

    usual, deadlier, massacre = expected(panel.deaths), panel.deaths.copy(), panel.deaths.copy()
    deadlier[-36:] *= 2
    massacre[-6, 0] = 100_000
    assert usual.sum() == pytest.approx(panel.deaths.sum(axis=1).mean(), rel=0.15)
    assert expected(deadlier).sum() == pytest.approx(2 * usual.sum(), rel=0.15)
    assert expected(massacre)[45] < 1.4 * usual[45]


def test_a_war_deadlier_than_any_in_training_is_forecast_as_such():
    panel = replace(world(240), unit="country")
    model = TreeModel(100, 0)
    model.fit(panel.until(panel.last_month - 24), STEPS)
    deaths = panel.deaths.copy()
    deaths[-24:, 9] = 3000
    assert 1000 < model.predict(replace(panel, deaths=deaths), [panel.last_month]).deaths[0, 0, 9] < 6000


def test_coupled_draws_keep_each_cells_values_and_widen_sums():
    panel = world(1)
    draws = Draws(np.arange(1, 64), np.tile(np.arange(1000), (63, 1)))
    first, second = (coupling.coupled(draws, panel, month, 0) for month in (400, 401))
    assert np.array_equal(np.sort(first), dense(draws, 64))
    assert first.sum(axis=0).var() > 5 * first.var(axis=1).sum()
    assert np.corrcoef(first[5], second[5])[0, 1] == pytest.approx(0.3, abs=0.1)


def test_scores_of_the_simple_baselines_are_those_of_a_loop():
    panel = world(40)
    months = range(panel.last_month - 5, panel.last_month + 1)
    origins = origins_for(months, STEPS)
    found = {
        name: score(prediction, panel, origins, STEPS, months).fillna({"step": 0})
        for name, prediction in baselines.simple_baselines(panel, origins, len(STEPS)).items()
    }

    def value(model, metric, subset="all", step=2):
        return found[model].set_index(["metric", "subset", "step"]).loc[(metric, subset, step), "value"]

    cases = [(panel.deaths[t, c], panel.deaths[t - 13 : t - 1, c]) for t in range(34, 40) for c in range(64)]
    deaths, years = map(np.array, zip(*cases, strict=True))
    level, change = np.log1p(deaths), np.log1p(deaths) - np.log1p(years[:, -1])
    assert value("no_change", "mse") == pytest.approx(np.mean(change**2), rel=1e-5)
    assert value("all_stops", "mse") == pytest.approx(np.mean(level**2), rel=1e-5)
    assert value("all_stops", "mse", "escalation") == pytest.approx(np.mean(level[change > 0] ** 2), rel=1e-5)
    assert value("no_change", "tadda1", "de-escalation") == pytest.approx(
        -change[change < 0].mean(), rel=1e-5
    )
    assert value("mean12", "mse") == pytest.approx(np.mean((level - np.log1p(years).mean(1)) ** 2), rel=1e-5)
    assert value("all_stops", "crps") == pytest.approx(deaths.mean())
    for metric in (metrics.crps, metrics.interval_score, metrics.ignorance):
        assert value("conflictology", metric.__name__) == pytest.approx(
            metric(deaths, years).mean(), rel=1e-5
        )
    decayed = pd.DataFrame(np.vstack([np.zeros(64), panel.log_deaths])).ewm(halflife=9, adjust=False).mean()
    errors = level - 0.9 * decayed.to_numpy()[33:39].ravel()
    assert value("decayed_mean", "mse") == pytest.approx(np.mean(errors**2), rel=1e-4)
    pasts = [(panel.deaths[t], panel.deaths[max(t - 37, 0) : t - 1].T) for t in range(34, 40)]
    assert value("conflictology36", "crps") == pytest.approx(
        np.mean([metrics.crps(*p) for p in pasts]), rel=1e-5
    )
    is_held = (np.quantile(years, 0.05, axis=1) <= deaths) & (deaths <= np.quantile(years, 0.95, axis=1))
    for subset, chosen in (("all", ...), ("violent", deaths > 0), ("recent_violence", years.any(axis=1))):
        assert value("conflictology", "coverage", subset) == pytest.approx(is_held[chosen].mean())
    assert value("conflictology", "expected_deaths") == pytest.approx(years.mean(axis=1).sum())
    by_step = [value("no_change", "mse", step=step) for step in STEPS]
    assert value("no_change", "mse", step=0) == pytest.approx(np.mean(by_step))


def test_no_change_gets_the_scores_that_bracher_and_others_published(real_data):
    skeleton = pd.read_parquet(real_data / "forecast/skeleton_cm_africa.parquet").reset_index()
    countries = skeleton.loc[skeleton["month_id"] == 480, "country_id"]
    rows = pd.read_parquet(real_data / "forecast/ged_cm_postpatch.parquet").reset_index()
    deaths = rows.pivot(index="month_id", columns="country_id", values="ged_best_sb").loc[409:480, countries]
    panel = Panel(np.arange(len(countries)) + 1, 409, deaths.to_numpy(float), deaths.to_numpy(float))
    steps, months = range(2, 8), range(445, 481)
    origins = origins_for(months, steps)
    scores = score(baselines.simple_baselines(panel, origins, 6)["no_change"], panel, origins, steps, months)
    found = scores[scores["subset"] == "all"].dropna(subset="step").groupby("metric")["value"].apply(list)
    assert found["mse"] == pytest.approx([0.674, 0.773, 0.841, 0.807, 0.841, 0.864], abs=6e-4)
    assert found["tadda1"] == pytest.approx([0.340, 0.365, 0.391, 0.375, 0.384, 0.389], abs=6e-4)

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from conflictgis.analytics.forecast import metrics


@pytest.mark.parametrize(
    ("observed", "forecast", "expected"),
    [
        (1, -0.5, (2.0, 1.952, 2.048)),
        (0, 0.5, (0.5, 0.5, 0.952)),
        (1, 0, (1.0, 1.0, 1.048)),
        (0.5, -0.2, (0.7, 0.852, 0.948)),
        (-1, 0.5, (2.0, 1.952, 2.048)),
        (0.048, -0.048, (0.096, 0.096, 0.096)),
    ],
)
def test_tadda_on_worked_cases(observed, forecast, expected):
    case = np.array([observed]), np.array([forecast])
    found = [metric(*case)[0] for metric in (metrics.tadda_openviews, metrics.tadda1, metrics.tadda2)]
    assert found == pytest.approx(expected)


def test_smooth_tadda_forgives_what_lies_within_epsilon():
    assert metrics.tadda_openviews(np.array([0.5]), np.array([-2.0]), smooth=True) == pytest.approx(
        [2.5 + 1.5]
    )


@given(st.lists(st.integers(0, 2000), min_size=1, max_size=30), st.integers(0, 2000))
def test_crps_is_the_integral_of_the_squared_gap_between_distributions(draws, observed):
    gaps = [np.mean(np.array(draws) <= x) - (observed <= x) for x in range(2001)]
    assert metrics.crps(np.array([observed]), np.array([draws])) == pytest.approx(
        [np.square(gaps).sum()], abs=1e-9
    )


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 5)), min_size=1))
def test_average_precision_agrees_with_scikit_learn_under_ties(cases):
    happened, score = map(np.array, zip((True, 2), *cases, strict=True))
    assert metrics.average_precision(happened, score) == pytest.approx(
        average_precision_score(happened, score)
    )


def test_interval_score_and_ignorance_on_worked_cases():
    draws = np.tile(np.arange(101), (3, 1))
    assert metrics.interval_score(np.array([50, 0, 100]), draws) == pytest.approx([90, 190, 190])
    few = np.array([[0, 2, 3, 5]] * 3)
    assert metrics.ignorance(np.array([0, 4, 6]), few) == pytest.approx(
        -np.log2(np.array([251, 501, 1]) / 1011)
    )


def test_the_views_conflictology_benchmark_gets_its_published_scores(real_data):
    def read(name):
        return pd.read_parquet(real_data / "forecast" / name).reset_index()

    keys = ["month_id", "country_id"]
    observed = read("cm_actuals_2018.parquet").set_index(keys)["outcome"]
    draws = read("conflictology_2018.parquet").pivot(index=keys, columns="draw", values="outcome")
    case = observed.to_numpy(), draws.loc[observed.index].to_numpy()
    assert metrics.crps(*case).mean() == pytest.approx(14.4829, abs=5e-5)
    assert metrics.interval_score(*case).mean() == pytest.approx(186.5536, abs=5e-5)
    assert metrics.ignorance(*case, as_if_draws=None).mean() == pytest.approx(1.2367, abs=5e-5)

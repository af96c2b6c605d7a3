"""The rule for worse and better."""

import math
import statistics

import numpy as np
import pytest

from conflictgis.db.connection import connect
from conflictgis.db.query import scalar

# By an area's mean events a month: the median, 75th and 90th percentile of variance / mean among such areas.
# From GED 21.1 by province, 1989-2007.
REAL_DISPERSION = {
    0.25: (1.0, 1.1, 2.0),
    0.75: (1.5, 2.5, 4.2),
    2: (2.0, 3.2, 5.8),
    5: (3.6, 6.4, 13.1),
    25: (8.0, 22.3, 44.4),
}


@pytest.fixture(scope="module")
def db(new_database):
    with new_database() as url, connect(url) as connection:
        yield connection


def changes(db, series):
    texts = ["{" + ",".join(map(str, row)) + "}" for row in series.tolist()]
    query = """SELECT conflict.change_of(s[cardinality(s)], trim_array(s, 1))
               FROM unnest(%s::text[]) AS text, CAST(text AS integer[]) AS s"""
    return np.array([change for (change,) in db.execute(query, [texts])])


@pytest.mark.parametrize(
    ("events", "earlier", "change"),
    [
        (2, [0] * 12, "no clear change"),
        (3, [0] * 12, "worse"),
        (7, [0] * 3, "no clear change"),
        (8, [0] * 3, "worse"),
        (16, [8] * 12, "no clear change"),
        (17, [8] * 12, "worse"),
        (17, [0, 16] * 6, "no clear change"),
        (19, [0] * 11 + [38], "still worse"),
        (5, [0] * 9 + [38, 20, 9], "still worse"),
        (5, [0] * 9 + [38, 1, 9], "no clear change"),
        (2, [0] * 11 + [38], "no clear change"),
        (4, [8] * 12, "better"),
        (5, [8] * 12, "no clear change"),
        (4, [8] * 6, "no clear change"),
        (0, [0, 16] * 6, "no clear change"),
        (0, [2] * 12, "no clear change"),
        (99, [0, 0, None], None),
        (None, [0] * 12, None),
    ],
)
def test_worked_examples(db, events, earlier, change):
    assert scalar(db, "SELECT conflict.change_of(%s, %s::integer[])", [events, earlier]) == change


def test_the_threshold_is_the_manuals_formula(db):
    random = np.random.default_rng(1)
    for n in random.integers(3, 13, 50).tolist():
        past = random.geometric(random.uniform(0.05, 0.9), n).tolist()
        mean, variance = statistics.mean(past), statistics.variance(past)
        least = math.ceil(mean + 3 * math.sqrt((max(variance, mean) + 1) * 11 / (n - 1)))
        assert scalar(db, "SELECT conflict.worse_from(%s::integer[])", [past]) == least


@pytest.mark.parametrize("n_months", [12, 3])
@pytest.mark.parametrize("mean", REAL_DISPERSION)
def test_at_most_5_percent_of_steady_months_are_worse(db, mean, n_months):
    random = np.random.default_rng(2)
    dispersion = random.choice(REAL_DISPERSION[mean], (3000, 1)) + 0.001
    series = random.negative_binomial(mean / (dispersion - 1), 1 / dispersion, (3000, n_months + 1))
    assert np.isin(changes(db, series[series.any(axis=1)]), ["worse", "still worse"]).mean() <= 0.05


def test_most_real_rises_are_worse(db):
    random = np.random.default_rng(3)
    series = random.negative_binomial(np.array([2] * 12 + [14]), 0.5, (1000, 13))
    assert (changes(db, series) == "worse").mean() > 0.8

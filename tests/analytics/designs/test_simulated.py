"""The three designs on invented data: they find what is planted, and no more than chance where nothing is."""

import random
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control

import conflictgis
from conflictgis.analytics.hotspots.significance import shuffled_p_values
from conflictgis.analytics.knox.shuffling import Pairs, band_counts, p_values
from conflictgis.analytics.wakes.estimation import effect
from conflictgis.errors import UsageError
from tests.db.panels.maps import km_between
from tests.samples import ged_row, load_ged, rows_of

START = date(2010, 1, 1)
KINDS = [f'{{"source": "ged", "violence": {kind}}}' for kind in (1, 2, 3)]


@pytest.fixture(scope="module")
def world(new_database):
    rng = random.Random(2)
    spots = [{"longitude": rng.uniform(45, 45.6), "latitude": rng.uniform(5, 5.6)} for _ in range(20)]
    rows = [
        ged_row(
            n,
            date_start=START + timedelta(rng.randrange(120)),
            type_of_violence=rng.choice([1, 2, 3, 3]),
            **rng.choice(spots),
        )
        for n in range(1, 200)
    ]
    vague = ged_row(
        200, date_start=START + timedelta(50), date_end=START + timedelta(80), type_of_violence=3, **spots[0]
    )
    with new_database() as url, conflictgis.connect(url) as db:
        load_ged(
            db.connection,
            [*rows, vague],
            covers_countries=["all"],
            covers_from=START,
            covers_to=START + timedelta(119),
        )
        yield db, rows


def test_wake_counts_match_the_loop(world):
    db, rows = world
    expected = []
    for row in rows:
        own, day = row["type_of_violence"], (row["date_start"] - START).days
        for km, days in [(0, 5), (0, 12), (20, 5), (20, 12)]:
            near = [
                (e["type_of_violence"], (e["date_start"] - START).days - day)
                for e in rows
                if km_between(row, e) <= km and e is not row
            ]

            def n(kind, first, last, near=near):
                return sum(k == kind and first <= lag <= last for k, lag in near)

            half = (days + 1) // 2
            counts = [n(3, -days, 0), n(3, 1 - half, 0) - n(3, -days, -half), n(3, 1, days)]
            others = [n(kind, *span) for kind in (own, 3 - own) for span in ((-days, 0), (1, days))]
            if own < 3 and days <= day <= 119 - days:
                expected.append((row["id"], own == 1, km, days, *counts, *others))
    found = rows_of(
        db.connection, "SELECT * FROM conflict.wake_counts(%s, %s, %s, '{0, 20}', '{5, 12}')", *KINDS
    )
    assert sorted(found) == sorted(expected)


def test_near_pairs_match_the_loop(world):
    db, rows = world
    expected = {
        (a["id"], b["id"], (b["date_start"] - a["date_start"]).days)
        for a in rows
        for b in rows
        if (a["date_start"], a["id"]) < (b["date_start"], b["id"])
        and (b["date_start"] - a["date_start"]).days <= 6
        and km_between(a, b) <= 25
    }
    found = rows_of(
        db.connection, "SELECT event_id, other_event_id, days FROM conflict.near_pairs('ged', 25, 6)"
    )
    assert sorted(found) == sorted(expected)


def test_mistakes_are_named(world):
    db, _ = world
    with pytest.raises(Exception, match="both a treatment and a control"):
        db.wakes("ged", *KINDS[1:])
    with pytest.raises(Exception, match="The nearest: side_a"):
        db.wakes(*KINDS, match="sidea")
    with pytest.raises(UsageError, match="window that the dependent events cover"):
        db.wakes(*KINDS, days=100)
    with pytest.raises(Exception, match="need borders"):
        db.hotspots()
    assert db.knox(shuffles=19).notes[0].startswith("1 of 200 events are left out")


def test_wakes_that_share_a_town_do_not_make_an_effect_of_nothing():
    rng, rejected = np.random.default_rng(0), []
    for _ in range(150):
        town = rng.integers(25, size=300)
        is_treatment = rng.random(300) < rng.random(25)[town]
        wakes = pd.DataFrame(
            {
                "is_treatment": is_treatment,
                "dependent_before": rng.poisson(2, 300),
                "dependent_after": rng.poisson(rng.gamma(2, 2, 25)[town]),
            }
        )
        rejected.append(
            [effect(wakes, np.ones(300), clusters)["p_value"] < 0.05 for clusters in (town, None)]
        )
    clustered, classical = np.mean(rejected, axis=0)
    assert clustered < 0.09 < 0.2 < classical


def test_a_front_that_moves_between_years_is_no_near_repeat():
    rng = np.random.default_rng(0)
    years = rng.integers(4, size=300)
    x, days = years * 200 + rng.uniform(0, 100, 300), years * 365 + rng.integers(365, size=300)
    first, second = np.nonzero(np.triu(np.abs(x - x[:, None]) <= 20, 1))
    pairs = Pairs(first, second, np.abs(x[first] - x[second]))

    def least_p(days, blocks):
        return p_values(band_counts(pairs, days, blocks, [0, 20], [0, 7], 199, 0))[1].min()

    assert least_p(days, years * 0) <= 0.05 < least_p(days, years)
    assert least_p(np.where(rng.random(300) < 0.4, years * 365 + x.astype(int) % 200, days), years) <= 0.05


def test_skewed_counts_are_hot_only_where_they_lie_together():
    rng = np.random.default_rng(0)

    def n_marked(values):
        sums = values + np.roll(values, 1) + np.roll(values, -1)
        return (false_discovery_control(shuffled_p_values(values, np.full(200, 3), sums)) <= 0.05).sum()

    scattered = [rng.negative_binomial(0.1, 0.02, 200).astype(float) for _ in range(30)]
    assert sum(n_marked(values) > 0 for values in scattered) <= 3
    scattered[0][50:55] = scattered[0].max()
    assert 3 <= n_marked(scattered[0]) <= 5

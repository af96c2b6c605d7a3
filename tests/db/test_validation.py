"""Presence, agreement and distances in SQL."""

import numpy as np
import psycopg
import pytest
import shapely
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score, confusion_matrix

from tests.db.panels.maps import load_borders
from tests.samples import ged_row, load_ged, load_layer, rows_of

# a b c, from west to east, with d touching only c's corner.
AREAS = {
    "a": shapely.box(45, 5, 46, 6),
    "b": shapely.box(46, 5, 47, 6),
    "c": shapely.box(47, 5, 48, 6),
    "d": shapely.box(48, 6, 49, 7),
}
AGREEMENT = "SELECT (conflict.agreement(a, b)).* FROM unnest(%s::boolean[], %s::boolean[]) AS t (a, b)"


def test_presence_filters_and_coverage(db, tmp_path):
    load_layer(db, "map", AREAS, level=2)
    one_sided = {"type_of_violence": 3, "side_a": "FARC", "side_b": "Civilians", "dyad_new_id": 2}
    load_ged(
        db,
        [
            ged_row(1, **one_sided),
            ged_row(2, longitude=46.5, side_a="Government", side_b="FARC"),
            ged_row(3, longitude=46.5, where_prec=3),
            ged_row(4, longitude=47.5, where_prec=4),
            ged_row(5, longitude=47.5, date_start="2019-12-20", date_end="2020-01-01"),
        ],
    )

    def events(arguments="", first="2020-01-01", last="2020-12-31"):
        query = f"SELECT events FROM conflict.presence('ged', 'map', %s, %s {arguments}) ORDER BY code"
        return [count for (count,) in rows_of(db, query, first, last)]

    # Nothing says which country the area without events is in.
    assert events() == [1, 2, 1, None]
    load_borders(db, tmp_path, [(520, shapely.box(40, 0, 50, 10), None)])
    assert events() == [1, 2, 1, 0]
    db.execute("SET search_path = ''")
    assert events(last="2020-01-01") == [0, 0, 1, 0]
    assert events(first="2019-01-01", last="2019-12-31") == [0, 0, 0, 0]
    assert events(", max_precision => 2") == [1, 1, 1, 0]
    assert events(", max_precision => 4") == [1, 2, 2, 0]
    assert events(", actors => '{farc}'") == [1, 1, 0, 0]
    assert events(", actors => '{civilians}'") == events(", actors => '{_}'") == [0, 0, 0, 0]
    assert events(", targets => '{civilians}'") == events(", types_of_violence => '{3}'") == [1, 0, 0, 0]
    assert events(", event_ids => '{2, 5}'") == [0, 1, 1, 0]
    assert events(last="2021-01-01") == [None] * 4
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="No layer is named"):
        db.execute("SELECT conflict.presence('ged', 'typo', '2020-01-01', '2020-12-31')")


def test_agreement_equals_scipy_and_scikit_learn(db):
    rng = np.random.default_rng(0)
    for n, noise in [(7, 0.4), (40, 0), (40, 1), (1116, 0.2), (5000, 0.01)]:
        reference = np.arange(n) % 3 == 0
        source = reference ^ (rng.random(n) < noise)
        (row,) = rows_of(db, AGREEMENT, [*source.tolist(), None], [*reference.tolist(), True])
        tn, fp, fn, tp = confusion_matrix(reference, source).ravel()
        assert row[:5] == (n, tn, fp, fn, tp)
        assert row[5:8] == pytest.approx(((tn + tp) / n, *binomtest(tn + tp, n).proportion_ci()), abs=1e-8)
        assert row[8] == pytest.approx(cohen_kappa_score(reference, source))
        assert -1 <= row[9] <= row[8] <= row[10] <= 1
        assert row[11:] == pytest.approx((fn / (fn + tp), *binomtest(fn, fn + tp).proportion_ci()), abs=1e-8)
    assert rows_of(db, AGREEMENT, [False], [False])[0][8:] == (None,) * 6
    assert rows_of(db, AGREEMENT, [], []) == [(0,) * 5 + (None,) * 9]


def test_distances_and_neighbours(db):
    across = shapely.box(179, 0, 180, 2) | shapely.box(-180, 0, -177, 2)
    bent = shapely.box(0, 0, 3, 3) - shapely.box(1, 1, 3, 2)
    load_layer(db, "map", {**AREAS, "across": across, "bent": bent})
    db.execute("SET search_path = ''")
    query = "SELECT code, longitude, latitude, distance_km FROM conflict.area_distance('map', 45.5, 4.5)"
    found = {code: rest for code, *rest in rows_of(db, query)}
    assert found["a"] == pytest.approx([45.5, 5.5, 111.195], abs=1e-3)
    assert found["across"][:2] == pytest.approx([-179, 1])
    assert found["bent"][:2] == pytest.approx([(9 * 1.5 - 2 * 2) / 7, 1.5])
    pairs = """SELECT a.code || b.code FROM conflict.neighbours('map')
               JOIN conflict.area AS a ON a.area_id = unit_id JOIN conflict.area AS b ON b.area_id = neighbour_id
               WHERE ring = 1"""
    assert sorted(pair for (pair,) in rows_of(db, pairs)) == ["ab", "ba", "bc", "cb", "cd", "dc"]

from datetime import date

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from conflictgis.analytics.severity import forest
from conflictgis.analytics.severity.attrition import attrition
from conflictgis.analytics.severity.calibration import month_by_month
from conflictgis.analytics.severity.job import run_severity
from conflictgis.analytics.severity.study import SeverityOptions, read_design
from conflictgis.db.bulk import read_frame
from conflictgis.db.connection import connect
from conflictgis.errors import UsageError
from tests.analytics.severity.samples import scad_rows
from tests.samples import load_scad, rows_of, scad_row


@pytest.fixture(autouse=True)
def small_forests(monkeypatch):
    for settings in (forest.PAPER_FOREST, forest.WARNING_FOREST):
        monkeypatch.setitem(settings, "n_estimators", 10)


def test_a_selection_of_scad_is_modelled_alone(db):
    load_scad(db, scad_rows())
    _, study = run_severity(db, SeverityOptions(source='{"source": "scad", "to": 2013}'))
    [(expected, everything)] = rows_of(
        db, "SELECT count(*) FILTER (WHERE date_start < '2014-01-01'), count(*) FROM conflict.event"
    )
    assert len(study.designs["default"].rows) == expected < everything


def test_the_command_writes_tables_that_join_to_events(cli, db, tmp_path):
    load_scad(db, scad_rows())
    path = tmp_path / "report.html"
    printed = cli("severity", "--test-from", 2012, "--report", path).stdout
    assert "Early warning" in printed and "Write-up" in printed and "not a causal effect" in printed
    assert path.read_text().count("<img") == 4

    events = read_frame(db, "SELECT * FROM conflict.event JOIN conflict.event_severity USING (event_id)")
    assert len(events) == 700
    assert ((events["split"] == "test") == (events["date_start"] >= "2012")).all()
    assert (events["probability"].isna() == (events["split"] == "train")).all()
    test, validation = (events[events["split"] == s].dropna(subset="is_high") for s in ("test", "validation"))
    assert (validation["date_end"] < "2012").all()
    assert 0.75 <= validation["is_warned"][validation["is_high"].astype(bool)].mean() < 0.78
    assert validation["probability"].mean() == pytest.approx(validation["is_high"].mean(), abs=0.005)
    scores = dict(rows_of(db, "SELECT metric, value FROM conflict.score WHERE model = 'forest_default'"))
    assert scores["auc"] == pytest.approx(roc_auc_score(test["is_high"].astype(bool), test["probability"]))
    assert scores["auc"] > 0.75
    protests = test[test["event_type"].str.contains("demonstration|riot") & test["is_high"].astype(bool)]
    by_type = """SELECT value, n FROM conflict.score
                 WHERE (model, metric, subset) = ('forest_default_types', 'recall', %s)"""
    assert rows_of(db, by_type, "protests and riots") == [
        (pytest.approx(protests["is_warned"].mean()), len(protests))
    ]
    assert "running share" in printed
    [change] = rows_of(
        db, "SELECT lower, value, upper FROM conflict.score WHERE metric = 'no_spillover_change'"
    )
    assert change[0] < change[1] < change[2] and f"{change[0]:+.1%} to {change[2]:+.1%}" in printed

    # The sample's violence is 25 times as deadly as its demonstrations.
    interval = """SELECT exp(lower), exp(upper) FROM conflict.estimate
                  WHERE model = 'negative_binomial' AND term = 'type_extra_government_violence'"""
    [(lower, upper)] = rows_of(db, interval)
    assert 15 < lower < 25 < upper < 40


def test_the_preset_predicts_complete_locations_and_names_its_leaks(db, tmp_path):
    rows = scad_rows()
    load_scad(db, rows)
    run_severity(db, SeverityOptions(preset="paper"), tmp_path / "report.html")
    assert "lethal repression" in (tmp_path / "report.html").read_text()
    complete = [row["ndeath"] for row in rows if row["npart"] > 0 and row["ndeath"] not in (-88, -99)]
    totals = "SELECT count(*), sum(is_high::int), avg((split = 'test')::int)::float FROM conflict.severity_prediction"
    n_high = sum(deaths >= 10 or deaths == -77 for deaths in complete)
    assert rows_of(db, totals) == [(len(complete), n_high, pytest.approx(0.25, abs=0.01))]
    assert rows_of(db, "SELECT * FROM conflict.event_severity") == []


def test_nothing_known_only_later_changes_a_warning(new_database):
    origin = date(2012, 1, 1)

    def warnings(rows):
        with new_database() as url, connect(url) as db:
            load_scad(db, rows)
            design, _ = read_design(db, "default")
        result = forest.later_years(design, seed=0, recall=0.75, test_from=origin.year)
        return result.predictions[design.rows["date_start"].dt.date <= origin]

    def with_another_future(row):
        start, end = (date(row[f"{at}yr"], row[f"{at}mo"], row[f"{at}day"]) for at in ("st", "e"))
        later = {"ndeath": 500 * (row["ndeath"] < 5), "eyr": 2016, "duration": 999} if end >= origin else {}
        return (
            row
            | later
            | {"npart": 7, "repress": 2, "escalation": 9}
            | ({"etype": 2} if start > origin else {})
        )

    rows = [
        *scad_rows(),
        scad_row(701, "2011-12-30", "2012-01-05"),
        scad_row(702, origin),
        scad_row(703, origin),
    ]
    spread = scad_row(702, origin, sublocal=2, longitude=9.0)
    before, after = warnings(rows), warnings([*map(with_another_future, rows), spread])
    assert (before["split"] == "test").sum() >= 2
    pd.testing.assert_frame_equal(before.drop(columns="is_high"), after.drop(columns="is_high"))


def test_probabilities_follow_a_drift_from_the_past_alone():
    random = np.random.default_rng(0)
    days = pd.Series(pd.date_range("2010-01-01", "2013-12-31").repeat(4))
    votes = pd.Series(random.uniform(0.05, 0.5, len(days)))
    is_high = random.random(len(days)) < votes * np.where(days.dt.year < 2012, 0.3, 1)
    rows = pd.DataFrame(
        {"event_id": days.index, "date_start": days, "event_date_end": days, "is_high": 1.0 * is_high}
    )
    risk = month_by_month(votes, rows, 2012)
    assert risk[days < "2012-02"].mean() == pytest.approx(0.3 * 0.275, abs=0.04)
    assert risk[days >= "2013"].mean() == pytest.approx(0.275, abs=0.03)


def test_history_counts_starts_and_finished_tolls(db):
    rows = [
        scad_row(1, "2009-06-14", ndeath=50),
        scad_row(2, "2009-06-15", ndeath=-77),
        scad_row(3, "2010-06-01", "2010-06-15", ndeath=50),
        scad_row(4, "2010-06-14", ndeath=-88),
        scad_row(4, "2010-06-14", ndeath=-99, sublocal=2),
        scad_row(5, "2010-06-14", ndeath=50, ccode=520),
        scad_row(6, "2010-06-15", ndeath=-99),
    ]
    load_scad(db, rows)
    onsets = read_frame(db, "SELECT * FROM conflict_store.scad_onsets('scad') ORDER BY event_id")
    assert onsets["is_high"].tolist() == [True, True, True, False, True, None]
    history = [
        "country_events",
        "country_recent_events",
        "country_ended",
        "country_high",
        "type_high",
        "cell_high",
    ]
    assert onsets.iloc[-1][history].tolist() == [3, 2, 2, 1, 2, 3]


def test_attrition_finds_that_violence_is_dropped_more(db):
    rows = scad_rows()
    load_scad(db, rows)
    dropped = attrition(read_design(db, "paper")[0])
    steps = dropped.steps.set_index("step")
    assert steps["dropped"]["participants unknown"] == sum(row["npart"] < 0 for row in rows)
    assert steps["left"].iloc[-1] == sum(row["npart"] > 0 and row["ndeath"] >= 0 for row in rows)
    tests = dropped.tests.set_index("grouping")
    assert tests["p_value"]["event_type"] < 1e-10 and tests["p_value"]["region"] > 0.01
    assert tests["n"].tolist() == [700, 700]


def test_too_little_data_gets_a_message_and_writes_nothing(db):
    def fails(message, **options):
        with pytest.raises(UsageError, match=message):
            run_severity(db, SeverityOptions(**options))

    fails("need SCAD")
    load_scad(db, [scad_row(1, npart=-99)])
    fails("Too little data: the count models")
    fails("Too little data: the count models", preset="paper")
    load_scad(db, scad_rows(), file_name="more.csv")
    fails("Too little data: the test years from 2030", test_from=2030)
    fails("Too little data: the events that ended before 2005", test_from=2005)
    assert rows_of(db, "SELECT * FROM conflict.estimate") == []


def test_a_design_without_data_is_left_out_of_the_comparison(db, tmp_path):
    load_scad(db, [row | {"npart": -99} for row in scad_rows()])
    _, study = run_severity(db, SeverityOptions(), tmp_path / "report.html")
    assert list(study.forests) == ["default"]
    assert "paper design is left out" in (tmp_path / "report.html").read_text()

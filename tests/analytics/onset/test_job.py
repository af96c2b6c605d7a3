import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from conflictgis.analytics.onset.designs import OnsetOptions, default_design, paper_design
from conflictgis.analytics.onset.job import run_onset
from conflictgis.analytics.onset.prediction import compare, scores_by_fold
from conflictgis.db.bulk import read_frame
from conflictgis.errors import UsageError
from conflictgis.etl.indicator_layouts import IndicatorOptions
from conflictgis.etl.indicators import load_indicators
from tests.samples import ged_row, load_ged, rows_of


def load_table(db, tmp_path, table):
    table.to_csv(tmp_path / "table.csv", index=False)
    load_indicators(db, tmp_path / "table.csv", IndicatorOptions())


def world(db):
    rng = np.random.default_rng(0)
    states = "SELECT gw_code FROM conflict.country WHERE first_year IS NULL AND last_year IS NULL AND valid_to IS NULL"
    codes = [code for (code,) in rows_of(db, states + " ORDER BY 1")]
    table = pd.MultiIndex.from_product([codes, range(1990, 2011)], names=["gwno", "year"]).to_frame(
        index=False
    )
    table["gdp"] = rng.normal(2, 4, len(table))
    last_growth = table.groupby("gwno")["gdp"].shift()
    return table.assign(war=(rng.random(len(table)) < np.where(last_growth < -1, 0.4, 0.02)).astype(int))


def test_onsets_need_known_years_of_peace(db):
    tolls = {2000: 30, 2003: 25, 2004: 99, 2006: 40, 2007: 24, 2009: 26}
    events = [ged_row(year, date_start=f"{year}-05-01", best=best) for year, best in tolls.items()]
    others = [{"type_of_violence": 3}, {"side_b": "Government of Elsewhere"}]
    load_ged(
        db, events + [ged_row(n, date_start="2008-05-01", best=500, **kind) for n, kind in enumerate(others)]
    )
    query = "SELECT year, is_onset FROM conflict.country_year('ged', %s, %s) WHERE is_at_risk"
    assert rows_of(db, query, 25, 2) == [(2003, True), (2009, True)]
    assert rows_of(db, query, 50, 3) == [
        (2003, False),
        (2004, True),
        (2008, False),
        (2009, False),
        (2010, None),
    ]


def test_a_war_fought_across_the_border_is_its_governments(db):
    kenya = {"country": "Kenya", "country_id": 501}
    rows = [ged_row(1, date_start="2000-01-01"), ged_row(2, date_start="2003-12-31", **kenya)]
    load_ged(
        db, [*rows, ged_row(3, date_start="2002-05-01", side_a="Government of Somalia", best=30, **kenya)]
    )
    assert rows_of(db, "SELECT gw_code, year FROM conflict.country_year('ged') WHERE is_at_war") == [
        (520, 2002)
    ]


def test_onsets_from_a_table_and_lagged_variables(db, tmp_path):
    table = {
        "gwno": 520,
        "year": range(2000, 2005),
        "war": [0, 0, 1, 1, 0],
        "new": [1, 0, 1, 1, 0],
        "x": range(5),
    }
    load_table(db, tmp_path, pd.DataFrame(table))
    query = """SELECT year, is_onset, (variables -> 'x')::int FROM conflict.country_year(
                   'war', peace_years => 1, onsets => 'new', variables => '{x}') WHERE year < 2005"""
    assert rows_of(db, query) == [
        (2000, None, None),
        (2001, False, 0),
        (2002, True, 1),
        (2003, None, 2),
        (2004, None, 3),
    ]


def test_years_that_are_not_known_are_not_years_of_peace(db, tmp_path):
    load_table(
        db, tmp_path, pd.DataFrame({"gwno": 520, "year": [2000, 2001, 2010, 2011], "war": [1, 0, 0, 0]})
    )
    assert rows_of(db, "SELECT years_of_peace FROM conflict.country_year('war') WHERE year = 2012") == [(2,)]


def test_the_command_finds_last_years_slump_and_writes_risks(db, cli, tmp_path):
    load_table(db, tmp_path, world(db))
    result = cli("onset", "--wars=war", "--growth=gdp", "--report", tmp_path / "onset.html")
    assert "matched pairs" in result.stdout and "ROC curves" in (tmp_path / "onset.html").read_text()
    [(auc,)] = rows_of(db, "SELECT value FROM conflict.score WHERE (model, metric) = ('logit', 'auc')")
    assert auc > 0.75 and "Years of peace alone" in result.stdout
    scores = (
        read_frame(db, "SELECT model, metric, value FROM conflict.score")
        .groupby(["model", "metric"])["value"]
        .max()
    )
    tested = read_frame(
        db,
        """SELECT model, risk, p.is_onset, past_war_years > 0 AS had_war FROM conflict.onset_prediction AS p
           JOIN conflict.country_year('war') USING (gw_code, year) WHERE p.is_onset IS NOT NULL""",
    )
    for (model, had_war), rows in tested.groupby(["model", "had_war"]):
        metric = "auc_relapses" if had_war else "auc_new_wars"
        assert scores[model, metric] == pytest.approx(roc_auc_score(rows["is_onset"], rows["risk"]))
    assert scores["logit", "auc_over_baseline"] == pytest.approx(auc - scores["years_of_peace", "auc"])
    assert rows_of(db, "SELECT upper < 0 FROM conflict.estimate WHERE model = 'matching_logit'") == [(True,)]
    risks = "SELECT max(year), count(*) = count(DISTINCT (gw_code, year)) FROM conflict.onset_risk"
    assert rows_of(db, risks) == [(2011, True)]


def test_a_selection_gives_the_wars_and_their_years(db):
    table = world(db).query("gwno < 400 and war == 1")
    massacres = [
        ged_row(n, country_id=row.gwno, date_start=f"{row.year}-05-01", type_of_violence=3, best=30)
        for n, row in enumerate(table.itertuples())
    ]
    battles = [
        {**row, "id": 10_000 + row["id"], "type_of_violence": 1, "country_id": 700} for row in massacres
    ]
    load_ged(db, massacres + battles)
    chosen = '{"source": "ged", "violence": "one-sided", "from": 1992, "to": 2007}'
    design = default_design(db, OnsetOptions(wars=chosen))
    wars = {(row.gwno, row.year) for row in table.itertuples()}
    at_risk = {
        (code, year): (code, year) in wars and year < 2008
        for code in {*table["gwno"], 700}
        for year in range(1994, 2009)
        if not {(code, year - 1), (code, year - 2)} & wars
    }
    assert design.rows.set_index(["gw_code", "year"])["is_onset"].fillna(False).to_dict() == at_risk
    assert (
        set(design.rows["year"][design.rows["is_onset"].isna()]) == {2008} and "{" not in design.description
    )


def test_a_years_risk_does_not_depend_on_that_year_or_later_ones(db, tmp_path):
    def risks_until_2006(table):
        load_table(db, tmp_path, table)
        design = default_design(db, OnsetOptions(wars="war", growth="gdp", test_from=2003))
        risks = compare(design.rows, design.models, design.folds, 0).risks
        return risks[design.rows["year"][risks.index] <= 2006]

    table = world(db)
    before = risks_until_2006(table)
    table.loc[table["year"] >= 2006, ["gdp", "war"]] = 1 - table[["gdp", "war"]]
    pd.testing.assert_frame_equal(risks_until_2006(table), before)


def test_too_little_data_is_a_message(db):
    load_ged(db, [ged_row(1)])
    with pytest.raises(UsageError, match="too few whole years"):
        run_onset(db, OnsetOptions())
    with pytest.raises(UsageError, match="Sambanis"):
        run_onset(db, OnsetOptions("paper"))


def test_the_classic_logits_match_the_published_scores(db, real_data):
    load_indicators(db, real_data / "onset/sambanis_imputed.csv.gz", IndicatorOptions())
    design = paper_design(db, OnsetOptions("paper"))
    assert (len(design.rows), design.rows["is_onset"].sum()) == (7140, 116)
    logits = {name: model for name, model in design.models.items() if model.kind == "logit"}
    scores = scores_by_fold(design.rows, compare(design.rows, logits, design.folds, 0))
    assert scores.query("metric == 'auc'")["value"].tolist() == pytest.approx([0.77, 0.82, 0.80], abs=0.02)

"""The authors' data, against the output of their R code."""

import re

import numpy as np
import pandas as pd
import pytest

from benchmarks.figures.validation import paper_settings, worst_gaps
from conflictgis.analytics.validation import roc
from conflictgis.analytics.validation.job import validate
from conflictgis.analytics.validation.settings import CountsFile, Settings
from conflictgis.analytics.validation.tables import agreement_table


def test_the_confusion_matrices_are_the_papers(db, real_data):
    folder = real_data / "colombia"
    counts = CountsFile(folder / "municipality_years.csv", "unit", year="year")
    near, remote = ["1019", "1031", "357", "101", "105"], ["862", "137", "1005", "180", "463"]
    periods = ["2002-2009", "2002-2004", "2005-2007"]
    settings = Settings(["icews", "ged"], "cinep", None, counts, periods, near=near, remote=remote, models=())
    table = agreement_table(validate(db, settings)).set_index(["units", "source"])
    text = (folder / "table_main_1.txt").read_text() + (folder / "table_main_2.txt").read_text()
    blocks = re.findall(r"\t(.+?)\t\n(.+?)_", text, re.S)
    assert len(blocks) == 14
    for title, body in blocks:
        group = " near by year" if "NON" in title else " remote by year" if "REMOTE" in title else ""
        row = table.loc[re.search(r"\d{4}-\d{4}", title)[0] + group, "ged" if "GED" in title else "icews"]
        expected, found = (re.findall(r"-?\d[\d.]*", one) for one in (body, " ".join(map(str, row.iloc[:6]))))
        # The paper lets one of kappa's intervals pass 1.
        assert [*map(float, found)] == [*map(float, expected[:-1]), min(float(expected[-1]), 1)], title


def test_the_fits_match_r_inla_on_the_authors_mesh(db, real_data):
    result = validate(db, paper_settings(real_data, ["2002-2009", "2002-2004"], ["geostatistical", "probit"]))
    gaps = worst_gaps(db, result.run_id, real_data)
    limits = {
        "log_marginal": 0.5,
        "auc_points": 0.5,
        "range_share": 0.1,
        "variance_share": 0.2,
        "coefficient_widths": 0.1,
    }
    assert gaps.pop("fits") == 10 and all(gaps[name] < limit for name, limit in limits.items()), gaps
    plain = [one.fit.statistics["log_likelihood"] for one in result.fits if one.model == "probit"]
    assert plain[:3] == pytest.approx([-445.257, -456.720, -585.001], abs=1e-3)
    assert [note[:25] for note in result.notes if "too short" in note] == ["2002-2009, icews presence"]


def test_the_conclusions_hold_on_a_built_mesh(db, real_data):
    result = validate(db, paper_settings(real_data, ["2002-2009"], ["geostatistical"], authors_mesh=False))
    for fitted in result.fits:
        _, distance, population, terrain = fitted.fit.coefficients
        assert distance.lower < 0 < distance.upper and population.lower > 0 and terrain.lower > 0, fitted.name
    icews, ged, cinep = (fitted.fit.parameters["range_km"].value for fitted in result.fits[:3])
    assert abs(ged - cinep) < abs(icews - cinep)
    # Clustered by place, the two AUCs' intervals overlap. That of their difference is the test.
    assert result.aucs.query("metric == 'auc_minus_ged'")["upper"].item() < 0


def test_auc_intervals_are_those_of_proc(real_data):
    truth, predicted = (
        pd.read_csv(real_data / "colombia" / name).query("yr_grp == '2002-2009'").sort_values("unit")
        for name in ("municipality_periods.csv", "inla_predictions.csv")
    )
    found = roc.auc(truth["cinep"].to_numpy() > 0, predicted["ged_bin"].to_numpy())
    assert np.round(found, 4).tolist() == [0.8035, 0.7743, 0.8327]

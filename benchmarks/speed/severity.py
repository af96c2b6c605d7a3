"""The count models against R, on the write-up's design. Needs Rscript with MASS and pscl."""

import io
import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.harness import Bench, Comparison, require_agreement, timed
from conflictgis.analytics.severity import counts
from conflictgis.analytics.severity.study import read_design
from conflictgis.db.connection import connect

MODELS = {
    "negative_binomial": ("Negative binomial", "R's `MASS::glm.nb`", counts.fit_negative_binomial),
    "zero_inflated": ("Zero-inflated model", "R's `pscl::zeroinfl`", counts.fit_zero_inflated),
}


def fit_in_r(design: pd.DataFrame, deaths: pd.Series[float], path: Path) -> pd.Series[float]:
    design.drop(columns="intercept").assign(deaths=deaths).to_csv(path, index=False)
    output = subprocess.check_output(["Rscript", Path(__file__).with_name("count_models.R"), path], text=True)
    return pd.read_csv(io.StringIO(output), index_col=["model", "term"])["value"]


def fit_with_errors(model: str, design: pd.DataFrame, rows: pd.DataFrame) -> tuple[float, pd.DataFrame]:
    fit = MODELS[model][2](design, rows["deaths"])
    return fit.log_likelihood, fit.estimates(rows["event_id"]).set_index("term").dropna()


def compare(bench: Bench) -> Iterator[Comparison]:
    if not shutil.which("Rscript"):
        print("Skipping the count models: install R with MASS and pscl.", file=sys.stderr)
        return
    with connect(bench.scad_database()) as db:
        paper, _ = read_design(db, "paper")
    rows = paper.predicted_rows.dropna(subset="deaths")
    design = paper.regressors.loc[rows.index]
    in_r = fit_in_r(design, rows["deaths"], bench.scratch / "design.csv")
    for model, (work, baseline, _) in MODELS.items():
        seconds, (log_likelihood, estimates) = timed(partial(fit_with_errors, model, design, rows))
        gap = (estimates["value"] - in_r.loc[model]).abs().max()
        require_agreement(log_likelihood >= in_r[model, "log_likelihood"] - 1e-6 and gap < 0.01, work)
        yield Comparison(f"{work}, {len(rows):,} rows", baseline, in_r[model, "seconds"], seconds)

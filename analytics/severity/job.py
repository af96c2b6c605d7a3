"""The severity analysis as a job: it writes estimates, scores, predictions and a page."""

from dataclasses import asdict
from pathlib import Path

import pandas as pd

from conflictgis.analytics.results import grid_subsets, write_estimates, write_scores
from conflictgis.analytics.runner import Method, run_method
from conflictgis.analytics.severity.attrition import Attrition
from conflictgis.analytics.severity.regressions import Regressions
from conflictgis.analytics.severity.report import build_report
from conflictgis.analytics.severity.study import (
    SeverityOptions,
    SeverityStudy,
    TestedForest,
    read_inputs,
    study_severity,
)
from conflictgis.db.bulk import write_rows
from conflictgis.db.connection import Connection


def run_severity(
    connection: Connection, options: SeverityOptions, report_path: Path | None = None
) -> tuple[int, SeverityStudy]:
    """Returns the run_id and the results."""
    method = Method(
        "severity",
        lambda snapshot: read_inputs(snapshot, options),
        lambda inputs: study_severity(inputs, options),
        _store,
        build_report,
    )
    return run_method(connection, method, asdict(options), report_path)


def _store(connection: Connection, run_id: int, study: SeverityStudy) -> None:
    _store_regressions(connection, run_id, study.regressions)
    for preset, dropped in study.attrition.items():
        _store_attrition(connection, run_id, f"attrition_{preset}", dropped)
    for preset, forest in study.forests.items():
        _store_forest(connection, run_id, f"forest_{preset}", forest)
    predictions = study.forests[study.options.preset].classification.predictions.astype(
        {"is_high": "boolean"}
    )
    predictions = predictions.assign(run_id=run_id, fitted_deaths=study.regressions.fitted_deaths)
    write_rows(connection, "conflict.severity_prediction", predictions)


def _store_regressions(connection: Connection, run_id: int, regressions: Regressions) -> None:
    write_estimates(connection, run_id, regressions.estimates)
    scores = [
        ("poisson", "pearson_dispersion", regressions.dispersion),
        ("negative_binomial", "mcfadden_r2", regressions.mcfadden_r2),
    ]
    for model, fit in regressions.fits.items():
        scores.append((model, "is_converged", float(fit.problem is None)))
        if fit.maximum.converged:
            scores += [(model, "log_likelihood", fit.log_likelihood), (model, "aic", fit.aic)]
    rows = [{"model": model, "metric": metric, "value": value} for model, metric, value in scores]
    rows.append(
        {
            "model": "negative_binomial",
            "metric": "no_spillover_change",
            **dict(regressions.counterfactual),
        }
    )
    write_scores(connection, run_id, rows, n=len(regressions.deaths))

    if not (grid := regressions.grid).empty:
        grid = grid_subsets(grid).assign(model="negative_binomial_grid")
        write_estimates(connection, run_id, grid.drop(columns=["mcfadden_r2", "aic"]))
        keys = ["model", "subset", "subset_values", "n"]
        write_scores(
            connection, run_id, grid.drop(columns="value").melt(keys, ["mcfadden_r2", "aic"], "metric")
        )


def _store_attrition(connection: Connection, run_id: int, model: str, dropped: Attrition) -> None:
    steps = dropped.steps.rename(columns={"step": "subset", "dropped": "value", "left": "n"})
    write_scores(connection, run_id, steps, model=model, metric="rows_dropped")
    shares = dropped.shares.drop(columns="grouping").rename(columns={"group": "subset", "share": "value"})
    write_scores(connection, run_id, shares, model=model, metric="share_of_events_dropped")
    tests = dropped.tests.rename(columns={"grouping": "subset"}).melt(
        ["subset", "p_value", "n"], var_name="metric"
    )
    write_scores(connection, run_id, tests, model=model)


def _store_forest(connection: Connection, run_id: int, model: str, forest: TestedForest) -> None:
    result = forest.classification
    write_scores(connection, run_id, forest.scores.reset_index(), model=model, subset="test")
    write_estimates(connection, run_id, [{"term": "threshold", "value": result.threshold}], model=model)
    types = forest.types.reset_index().melt(["subset", "n"], var_name="metric")
    write_scores(connection, run_id, types, model=f"{model}_types")
    if forest.baseline is not None:
        baseline = forest.baseline.rename_axis("metric").reset_index(name="value")
        write_scores(
            connection, run_id, baseline, model="running_share", subset="test", n=forest.scores["n"].iloc[0]
        )
    importances = result.importances.reset_index(names="term").melt("term", var_name="subset")
    write_estimates(connection, run_id, importances, model=model)
    thresholds = forest.thresholds.rename(index="threshold {:g}".format).reset_index(names="subset")
    thresholds["subset_values"] = pd.Series([{"threshold": value} for value in forest.thresholds.index])
    by_threshold = thresholds.melt(["subset", "subset_values"], var_name="metric")
    write_scores(
        connection, run_id, by_threshold, model=f"{model}_thresholds", n=len(result.labelled("test"))
    )

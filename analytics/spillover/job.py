"""The spillover report as a job: it reads events, and writes conflict.score and a page."""

from dataclasses import asdict, replace
from pathlib import Path

import pandas as pd

from conflictgis.analytics.report import check_writable
from conflictgis.analytics.results import write_scores
from conflictgis.analytics.spillover.report import build_report
from conflictgis.analytics.spillover.study import (
    SpilloverOptions,
    SpilloverStudy,
    by_region,
    choose_source,
    study_spillover,
)
from conflictgis.db.connection import Connection
from conflictgis.db.jobs import job


def report_spillover(
    connection: Connection, options: SpilloverOptions, report_path: Path | None = None
) -> tuple[int, SpilloverStudy]:
    """Returns the run_id and the figures."""
    if report_path:
        check_writable(report_path)
    within = options.within or ("region" if options.preset == "paper" else "world")
    source = choose_source(connection, options)
    options = replace(options, source=source, within=within)
    with job(connection, "spillover report", asdict(options)) as run_id:
        study = study_spillover(connection, options)
        _store(connection, run_id, study)
    if report_path:
        report = build_report(study)
        report.describe_run(connection, run_id, [source])
        report.write(report_path)
    return run_id, study


def _store(connection: Connection, run_id: int, study: SpilloverStudy) -> None:
    rates, grid, shuffled = study.rates, study.grid, study.shuffled
    observed = rates.rename(columns={"sample": "model", "region": "subset", "share": "value"})
    observed["metric"] = "share_of_" + rates["base"]
    write_scores(connection, run_id, observed[["model", "metric", "subset", "value", "n"]])

    cells = [f"{km:g} km, {days} days" for km, days in zip(grid["km"], grid["days"], strict=True)]
    by_cell = pd.DataFrame({"subset": cells, "value": grid["share"], "n": grid["n_locations"]})
    write_scores(connection, run_id, by_cell, model="grid", metric="share_of_locations")

    expected = pd.DataFrame(
        {"value": shuffled.mean(axis=1), "std_error": shuffled.sem(axis=1), "n": by_region(rates, "n")}
    )
    write_scores(
        connection,
        run_id,
        expected.reset_index(names="subset"),
        model="shuffled",
        metric="share_of_locations",
    )

"""The spillover report as a job: it reads events, and writes conflict.score and a page."""

from dataclasses import asdict, replace
from pathlib import Path

import pandas as pd

from conflictgis.analytics.results import grid_subsets, write_scores
from conflictgis.analytics.runner import Method, Snapshot, run_method
from conflictgis.analytics.spillover.report import build_report
from conflictgis.analytics.spillover.study import (
    SpilloverOptions,
    SpilloverStudy,
    by_region,
    study_spillover,
    usual_source,
)
from conflictgis.db.connection import Connection
from conflictgis.errors import UsageError
from conflictgis.selection import with_default_source


def report_spillover(
    connection: Connection, options: SpilloverOptions, report_path: Path | None = None
) -> tuple[int, SpilloverStudy]:
    """Returns the run_id and the figures."""

    def read(snapshot: Snapshot) -> SpilloverStudy:
        within = options.within or ("region" if options.preset == "paper" else "world")
        source = with_default_source(options.source, lambda: usual_source(connection, options))
        if snapshot.use(source) != ["scad"] and options.preset == "paper":
            raise UsageError(
                "The paper preset needs SCAD's columns. Leave out --preset, or use --source scad."
            )
        snapshot.parameters |= {"source": source, "within": within}
        return study_spillover(connection, replace(options, source=source, within=within))

    # SQL does all the counting, so there is nothing to fit.
    method = Method("spillover report", read, lambda study: study, _store, build_report)
    return run_method(connection, method, asdict(options), report_path)


def _store(connection: Connection, run_id: int, study: SpilloverStudy) -> None:
    rates, grid, shuffled = study.rates, study.grid, study.shuffled
    observed = rates.rename(columns={"sample": "model", "region": "subset", "share": "value"})
    observed["metric"] = "share_of_" + rates["base"]
    write_scores(connection, run_id, observed[["model", "metric", "subset", "value", "n"]])

    by_cell = grid_subsets(grid[["km", "days"]].assign(value=grid["share"], n=grid["n_locations"]))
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

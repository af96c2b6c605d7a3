"""The onset analysis as a job: it writes scores, estimates, risks and a page."""

from dataclasses import asdict
from pathlib import Path

import pandas as pd

from conflictgis.analytics.onset.designs import Design, OnsetOptions, default_design, paper_design
from conflictgis.analytics.onset.report import build_report
from conflictgis.analytics.onset.study import OnsetStudy, study_onset
from conflictgis.analytics.results import write_estimates, write_scores
from conflictgis.analytics.runner import Method, Snapshot, run_method
from conflictgis.db.bulk import write_rows
from conflictgis.db.connection import Connection
from conflictgis.db.query import scalar


def run_onset(
    connection: Connection, options: OnsetOptions, report_path: Path | None = None
) -> tuple[int, OnsetStudy]:
    """Returns the run_id and the results."""

    def read(snapshot: Snapshot) -> Design:
        design = (paper_design if options.preset == "paper" else default_design)(connection, options)
        is_variable = (
            "SELECT count(*) FROM conflict.indicator_variable WHERE (layer, variable) = ('country', %s)"
        )
        if not scalar(connection, is_variable, [design.wars]):
            snapshot.use(design.wars)
        return design

    method = Method("onset", read, lambda design: study_onset(design, options), _store, build_report)
    return run_method(connection, method, asdict(options), report_path)


def _store(connection: Connection, run_id: int, study: OnsetStudy) -> None:
    write_scores(connection, run_id, study.scores)
    keys = study.design.rows[["code", "gw_code", "year", "is_onset"]].astype({"gw_code": "Int64"})
    risks = study.comparison.risks.melt(var_name="model", value_name="risk", ignore_index=False)
    write_rows(connection, "conflict.onset_prediction", risks.join(keys).assign(run_id=run_id))
    write_estimates(connection, run_id, _long(study.comparison.importances, "model"), subset="importance")
    if matching := study.matching:
        effects = matching.effects.assign(model="matching_" + matching.effects["model"])
        write_estimates(
            connection, run_id, effects.drop(columns=["auc", "worst_balance"]), term="high_growth"
        )
        write_scores(
            connection,
            run_id,
            effects.melt("model", ["auc", "worst_balance"], "metric", "score").rename(
                columns={"score": "value"}
            ),
        )
        write_estimates(connection, run_id, _long(matching.balance, "subset"), model="balance")
        importances = matching.importances.to_frame("forest_matched")
        write_estimates(connection, run_id, _long(importances, "model"), subset="importance")
    if study.postwar is not None:
        write_estimates(connection, run_id, study.postwar.assign(model="postwar_" + study.postwar["model"]))


def _long(by_term: pd.DataFrame, columns_are: str) -> pd.DataFrame:
    return by_term.rename_axis("term").reset_index().melt("term", var_name=columns_are).dropna()

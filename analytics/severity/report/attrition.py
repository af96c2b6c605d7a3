"""The report's part on dropped rows."""

import pandas as pd

from conflictgis.analytics.report import Report
from conflictgis.analytics.severity.report.forests import TITLES
from conflictgis.analytics.severity.study import SeverityStudy


def add_to(report: Report, study: SeverityStudy) -> None:
    report.heading("Which rows are dropped")
    for preset, dropped in study.attrition.items():
        base = study.designs[preset].base
        steps = dropped.steps.set_axis(["Step", f"{base.title()} dropped", f"{base.title()} left"], axis=1)
        steps["Share left"] = dropped.steps["left"] / dropped.steps["left"].iloc[0]
        report.table(steps, f"{TITLES[preset]} design.", {"Share left": ".1%"})

    report.paragraph(
        "If events were dropped at random, each type and region would lose the same share. A small p value says "
        "that they do not, and Cramér's V says how far, from 0 to 1. Where it is large, the results describe the "
        "kept events and not SCAD. An event counts as dropped when none of its rows is left."
    )
    tests = pd.concat({TITLES[preset]: dropped.tests for preset, dropped in study.attrition.items()})
    tests = tests.set_axis(["By", "Chi-square", "p", "Cramér's V", "Events"], axis=1).infer_objects()
    if not tests.empty:
        tests = tests.droplevel(1).rename_axis("Design")
        report.table(tests, "Tests of independence, on events.", {"p": "p", "Chi-square": ",.1f"})

    by_group = {preset: dropped.shares.set_index("group") for preset, dropped in study.attrition.items()}
    shares = pd.DataFrame({TITLES[preset]: table["share"] for preset, table in by_group.items()})
    shares.insert(0, "Events", by_group["default"]["n"])
    report.table(
        shares.rename_axis("Group"), "Share of events dropped.", dict.fromkeys(TITLES.values(), ".1%")
    )

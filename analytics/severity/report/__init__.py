"""The severity study in words, tables and plots."""

from conflictgis.analytics.report import Report, text_table
from conflictgis.analytics.severity.report import attrition, forests, regressions
from conflictgis.analytics.severity.study import SeverityStudy


def summary(study: SeverityStudy) -> str:
    parts = [
        regressions.describe_sample(study),
        text_table(regressions.multipliers(study.regressions), regressions.FORMATS),
        text_table(regressions.comparison(study.regressions), regressions.FORMATS),
        regressions.describe_fit(study.regressions),
        text_table(forests.side_by_side(study)),
        forests.headline(study),
        *forests.drift(study),
        *study.regressions.problems,
        *study.notes,
    ]
    if "paper" in study.forests:
        parts.append("\n- ".join([forests.LEAKS_INTRO, *forests.leaks(study)]))
    return "\n\n".join(parts)


def build_report(study: SeverityStudy) -> Report:
    design = "the write-up's design" if study.options.preset == "paper" else "an early warning"
    report = Report(f"Severity in SCAD: {design}", forests.headline(study))
    for part in (forests, regressions, attrition):
        part.add_to(report, study)
    return report

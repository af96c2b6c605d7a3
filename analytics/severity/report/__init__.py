"""The severity study in words, tables and plots."""

from conflictgis.analytics.report import Report, text_table
from conflictgis.analytics.severity.report import attrition, forests, regressions
from conflictgis.analytics.severity.study import SeverityStudy
from conflictgis.analytics.spillover.report import STUDY, STUDY_LINE


def summary(study: SeverityStudy) -> str:
    parts = [
        forests.headline(study),
        regressions.describe_sample(study),
        text_table(regressions.multipliers(study.regressions), regressions.FORMATS),
        text_table(regressions.comparison(study.regressions), regressions.FORMATS),
        regressions.describe_fit(study.regressions),
        text_table(forests.side_by_side(study)),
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
    years = study.designs[study.options.preset].rows["date_start"].dt.year
    report.paragraph(f"{STUDY_LINE} The data run from {years.min()} to {years.max()}.")
    report.cite(STUDY)
    for part in (forests, regressions, attrition):
        part.add_to(report, study)
    return report

"""The validation's HTML report."""

from typing import Any

import numpy as np
import pandas as pd

from conflictgis.analytics.report import COLORS, GREY, Report
from conflictgis.analytics.validation import tables
from conflictgis.analytics.validation.fitting import PRESENCE, UNDER_REPORTING, Fitted
from conflictgis.analytics.validation.maps import UnitMap
from conflictgis.analytics.validation.results import NULL_MODEL, Validation
from conflictgis.analytics.validation.samples import Sample

CITATION = (
    "Stundal, Bagozzi, Freeman and Holmes. Human Rights Violations in Space: Assessing the External Validity of "
    "Machine-Geocoded versus Human-Geocoded Data. Political Analysis."
)
MODEL_CAPTIONS = {
    "geostatistical": "Geostatistical probit: posterior medians",
    "neighbourhood": "Neighbourhood spatial error probit: posterior medians",
    "probit": "Plain probit: maximum likelihood",
}


def build_report(validation: Validation) -> Report:
    settings = validation.settings
    report = Report(
        f"Validation of {', '.join(settings.sources)} against {settings.reference}",
        tables.finding(validation),
    )
    for note in validation.notes:
        report.warning(note)
    report.paragraph(
        f"The method is that of Stundal, Bagozzi, Freeman and Holmes, applied to "
        f"{', '.join(sample.label for sample in validation.samples)}. Brackets hold 95% intervals."
    )
    report.heading("Agreement")
    report.table(
        tables.agreement_table(validation),
        f"TN: neither has an event. FP: only the source. FN: only {settings.reference}. TP: both. "
        "Missed is FN out of FN and TP.",
    )
    if len(validation.aucs):
        report.heading(f"How well each source's model finds the units of {settings.reference}")
        report.table(
            tables.auc_table(validation),
            "Area under the ROC curve, %. The score to beat is that of the covariates only, fitted to the reference:"
            " events scattered by them would come near it.",
        )
        _draw_curves(report, validation)
    for sample in validation.samples:
        report.heading(f"Period: {sample.label}")
        fits = [fitted for fitted in validation.fits if fitted.period == sample.label]
        if sample.units["longitude"].notna().all():
            _draw_maps(report, validation, sample, UnitMap(sample.units, validation.outlines), fits)
        _list_models(report, validation, fits)
    if validation.mesh:
        report.paragraph(f"The mesh has {len(validation.mesh.vertices):,} vertices.")
    report.cite(CITATION)
    return report


def _draw_curves(report: Report, validation: Validation) -> None:
    model = validation.fits[0].model
    periods = list(validation.curves.groupby("period", sort=False))
    columns = min(len(periods), 4)
    rows = -(-len(periods) // columns)
    caption = f"ROC curves of the {model} models."
    with report.figure(caption, 2.7 * rows, nrows=rows, ncols=columns, squeeze=False) as grid:
        for axes in grid.flat[len(periods) :]:
            axes.set_axis_off()
        for axes, (period, curves) in zip(grid.flat, periods, strict=False):
            null = curves[curves["model"] == NULL_MODEL]
            axes.plot(null["false_positive_rate"], null["true_positive_rate"], color=GREY, label=NULL_MODEL)
            for index, source in enumerate(validation.settings.sources):
                curve = curves[curves["model"] == f"{source} {PRESENCE} {model}"]
                rates = curve["false_positive_rate"], curve["true_positive_rate"]
                axes.plot(*rates, color=COLORS[index % len(COLORS)], label=source)
            axes.set(title=period, xlabel="False positive rate", ylabel="True positive rate", aspect=1)
        grid.flat[0].legend(loc="lower right")


def _draw_maps(
    report: Report, validation: Validation, sample: Sample, chart: UnitMap, fits: list[Fitted]
) -> None:
    sources = validation.settings.sources
    with report.figure("Who reports an event in each unit.", 3.8, ncols=len(sources), squeeze=False) as grid:
        for axes, source in zip(grid.flat, sources, strict=True):
            chart.draw_agreement(axes, sample.events, source, validation.settings.reference)
    captions = {
        PRESENCE: "Error fields of presence. A red mean marks more events than the covariates predict.",
        UNDER_REPORTING: "Error fields of under-reporting. A red mean marks more misses than the covariates predict.",
    }
    for outcome, caption in captions.items():
        if shown := [one for one in fits if (one.outcome, one.model) == (outcome, "geostatistical")]:
            with report.figure(caption, 5.6, nrows=2, ncols=len(shown), squeeze=False) as grid:
                _draw_fields(grid, chart, shown)


def _draw_fields(grid: Any, chart: UnitMap, fits: list[Fitted]) -> None:
    """One scale for each row, so that the sources can be compared."""
    means = [pd.Series(fitted.fit.field_mean, fitted.codes) for fitted in fits]
    deviations = [pd.Series(fitted.fit.field_sd, fitted.codes) for fitted in fits]
    reach, highest = np.abs(np.concatenate(means)).max(), np.concatenate(deviations).max()
    scales = [("Mean", means, "RdBu_r", -reach), ("Standard deviation", deviations, "Purples", 0)]
    for row, (label, fields, palette, lowest), top in zip(grid, scales, (reach, highest), strict=True):
        for axes, fitted, field in zip(row, fits, fields, strict=True):
            drawn = chart.draw(axes, field, tables.column_title(fitted), cmap=palette, clim=(lowest, top))
        row[0].figure.colorbar(drawn, ax=list(row), label=label, shrink=0.8)


def _list_models(report: Report, validation: Validation, fits: list[Fitted]) -> None:
    among = (
        f"the units where {validation.settings.reference} has one"
        if validation.settings.among_reference
        else "all units"
    )
    subjects = {PRESENCE: "having an event", UNDER_REPORTING: f"missing a reference event, among {among}"}
    for model, caption in MODEL_CAPTIONS.items():
        for outcome, subject in subjects.items():
            if shown := [one for one in fits if (one.outcome, one.model) == (outcome, model)]:
                report.table(tables.model_table(shown), f"{caption}. The outcome is {subject}.")

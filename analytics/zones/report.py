"""The comparison of zonings, for the terminal and as a page."""

import math
from typing import Any

import numpy as np
import pandas as pd
import shapely

from conflictgis.analytics.labels import short_name
from conflictgis.analytics.report import COLORS, GREY, Report, text_table
from conflictgis.analytics.zones.comparison import ACCURACIES, MIN_HELD_OUT_EVENTS, Comparison
from conflictgis.analytics.zones.rivals import Shape
from conflictgis.analytics.zones.settings import METHOD_NAMES
from conflictgis.analytics.zones.trials import PADDING_DEGREES, SIMULATED_EVENTS, ZONINGS, Trial

NAMES = {**METHOD_NAMES, "paper": "One-class SVM, paper"}
METRICS = {"accuracy": "Accuracy", "balanced_accuracy": "Balanced accuracy", "iou": "Intersection over union"}
_COLORS = dict(zip(ZONINGS, [*COLORS, GREY], strict=True))
_FORMATS = {"total_area_km2": ",.0f", "noise": ".2f"}


def summary(comparison: Comparison) -> str:
    parts = []
    if not comparison.simulation.empty:
        table = text_table(_by_zoning(comparison, "iou"), _FORMATS)
        parts.append(f"Simulation: intersection over union, by noise in degrees\n{table}")
    if not comparison.validation.empty:
        parts.append(f"Two-fold validation\n{text_table(comparison.validation_means())}")
    if not comparison.held_out.empty:
        parts.append(f"Held-out events\n{text_table(comparison.held_out_totals(), _FORMATS)}")
    return "\n\n".join(parts)


def build_report(comparison: Comparison) -> Report:
    report = Report(
        "Ways of drawing conflict zones, compared",
        "Each zoning sees the same points and is scored against an answer that it did not see. "
        + "; ".join(f"{zoning}: {NAMES[zoning]}" for zoning in comparison.zonings)
        + ".",
    )
    report.bullets(comparison.notes)
    if not comparison.simulation.empty:
        _simulation(report, comparison)
    if not comparison.validation.empty:
        _validation(report, comparison)
    if not comparison.held_out.empty:
        _held_out(report, comparison)
    report.cite(
        "Kikuta, Kyosuke (2022). A new geography of civil war: a machine learning approach to measuring the "
        "zones of armed conflicts. Political Science Research and Methods."
    )
    return report


def _by_zoning(comparison: Comparison, metric: str) -> pd.DataFrame:
    return pd.DataFrame(comparison.simulation_means()[metric].unstack()[comparison.zonings])


def _simulation(report: Report, comparison: Comparison) -> None:
    report.heading("Simulation")
    report.paragraph(
        f"{SIMULATED_EVENTS:,} points are drawn evenly in a territory and moved by normal noise, "
        f"{comparison.options.repeats} times over. Zones are scored by area, within the territory's bounding "
        f"box and {PADDING_DEGREES} degrees around it. Accuracy depends on that extent; intersection over union "
        "hardly does."
    )
    for territory, means in comparison.simulation_means().groupby("territory", sort=False):
        with report.figure(f"{territory}: mean scores by noise.", ncols=3) as axes:
            for axis, metric in zip(axes, ACCURACIES, strict=True):
                for zoning, line in means.reset_index().groupby("zoning", sort=False):
                    style = {"color": _COLORS[str(zoning)], "linewidth": 2.4 if zoning == "ocsvm" else 1.2}
                    axis.plot(line["noise"], line[metric], label=NAMES[str(zoning)], **style)
                axis.set(title=METRICS[metric], xlabel="Noise, degrees")
            axis.figure.legend(*axis.get_legend_handles_labels(), loc="outside lower center", ncols=4)
        caption = f"{territory}: one draw at noise 0.5. The line is the true zone."
        _maps(report, caption, *comparison.examples[str(territory)])
    for metric in reversed(ACCURACIES):
        report.table(_by_zoning(comparison, metric), f"{METRICS[metric]}.", _FORMATS)


def _validation(report: Report, comparison: Comparison) -> None:
    trial, shapes = comparison.examples[""]
    means = comparison.validation_means()
    report.heading("Two-fold validation")
    report.paragraph(
        "Zones are fitted to half of the presences and tested on the other half of the presences and absences, "
        f"both ways round, {comparison.options.repeats} times over. Always answering no has an accuracy of "
        f"{1 - trial.truth.mean():.3f} and a balanced accuracy of 0.5."
    )
    with report.figure("Mean scores over the folds.", height=2.6, ncols=3, sharey=True) as axes:
        for axis, metric in zip(axes, ACCURACIES, strict=True):
            axis.barh(means.index.map(NAMES), means[metric], color=means.index.map(_COLORS))
            axis.set(title=METRICS[metric], xlim=(0, 1))
        axis.invert_yaxis()
    _maps(
        report,
        "One fold's zones, with its test places: presences in orange, absences in grey.",
        trial,
        shapes,
    )
    report.table(means)


def _held_out(report: Report, comparison: Comparison) -> None:
    totals, options = comparison.held_out_totals(), comparison.options
    report.heading("Held-out events")
    report.paragraph(
        f"Each {options.grouping} of {short_name(options.source)} with {MIN_HELD_OUT_EVENTS} or more usable events "
        f"({comparison.held_out['group'].nunique():,} in all) is fitted to a random half of them. Coverage is "
        "the share of the other half inside the zone. Events often repeat a place, which favours small cells."
    )
    with report.figure("Coverage against area: up and to the left is better.") as axis:
        for zoning, row in totals.iterrows():
            style = {"color": _COLORS[str(zoning)], "label": NAMES[str(zoning)], "s": 50}
            axis.scatter(row["total_area_km2"] / 1e6, row["mean_coverage"], **style)
        axis.set(xlabel="Total area, million km²", ylabel="Mean coverage", xlim=(0, None))
        axis.figure.legend(loc="outside right upper")
    report.table(totals, formats=_FORMATS)


def _maps(report: Report, caption: str, trial: Trial, shapes: dict[str, Shape]) -> None:
    from shapely.plotting import patch_from_polygon

    x, y, rows = trial.probes.longitude, trial.probes.latitude, math.ceil(len(shapes) / 4)
    with report.figure(caption, height=2.5 * rows, nrows=rows, ncols=4, squeeze=False) as axes:
        for axis in axes.flat:
            axis.set_axis_off()
        for axis, (zoning, shape) in zip(axes.flat, shapes.items(), strict=False):
            if not shape.is_empty:
                polygon = shapely.orient_polygons(shape)
                axis.add_patch(patch_from_polygon(polygon, facecolor=COLORS[0], alpha=0.35, linewidth=0))
            _draw_truth(axis, trial)
            axis.set(title=NAMES[zoning], aspect=1 / math.cos(math.radians(float(y.mean()))))
            for limit, values in ((axis.set_xlim, x), (axis.set_ylim, y)):
                limit(values.min() - 0.05 * np.ptp(values), values.max() + 0.05 * np.ptp(values))


def _draw_truth(axis: Any, trial: Trial) -> None:
    x, y = trial.probes.longitude, trial.probes.latitude
    if "territory" in trial.labels:
        grids = (values.reshape(-1, len(np.unique(x))) for values in (x, y, trial.truth))
        axis.contour(*grids, levels=[0.5], colors="black", linewidths=0.6)
    else:
        axis.scatter(x, y, c=np.where(trial.truth, COLORS[1], GREY), s=1.5, linewidths=0)

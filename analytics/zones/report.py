"""The comparison of zonings, for the terminal and as a page."""

import math
from typing import Any

import numpy as np
import pandas as pd
import shapely

from conflictgis.analytics.labels import short_name
from conflictgis.analytics.report import COLORS, GREY, Report, text_table
from conflictgis.analytics.zones import baselines
from conflictgis.analytics.zones.comparison import ACCURACIES, MIN_HELD_OUT_EVENTS, Comparison
from conflictgis.analytics.zones.rivals import Shape
from conflictgis.analytics.zones.settings import METHOD_NAMES
from conflictgis.analytics.zones.trials import PADDING_DEGREES, SIMULATED_EVENTS, ZONINGS, Trial

NAMES = {**METHOD_NAMES, "paper": "One-class SVM, paper"}
METRICS = {"accuracy": "Accuracy", "balanced_accuracy": "Balanced accuracy", "iou": "Intersection over union"}
_COLORS = dict(zip(ZONINGS, [*COLORS[:2], "#7A4F01", "#6A3D9A", *COLORS[2:], GREY], strict=True))
STUDY = (
    "Kikuta, Kyosuke (2022). A new geography of civil war: a machine learning approach to measuring the "
    "zones of armed conflicts. Political Science Research and Methods."
)
_FORMATS = {"total_area_km2": ",.0f", "noise": ".2f", "area_ratio": ".2f"}


def finding(comparison: Comparison) -> str:
    """What each test that was run says of the default zones, beside its baseline."""
    said = []
    if not comparison.next_year.empty:
        dated = baselines.dated_against_buffers(comparison.next_year)
        said.append(
            f"A year's dated zone holds {dated['coverage']:.0%} of the next year's events, where a "
            f"{baselines.USUAL_KM} km buffer of the year's own holds {dated['buffer_coverage']:.0%}"
            f"{_of_buffers(dated['area_ratio'])}."
        )
    if "ocsvm" in comparison.zonings and not comparison.held_out.empty:
        coverage, _, ratio = comparison.held_out_totals().T["ocsvm"]
        said.append(
            f"A static zone holds {coverage:.0%} of the events that it did not see{_of_buffers(ratio)}."
        )
    for frame, metric, words in (
        (
            comparison.simulation,
            "iou",
            "On simulated territories, the static zone's intersection over union is",
        ),
        (
            comparison.validation,
            "balanced_accuracy",
            "On known presences and absences, its balanced accuracy is",
        ),
    ):
        if "ocsvm" in comparison.zonings and not frame.empty:
            means = frame.groupby("zoning")[metric].mean()
            rivals = means.drop("ocsvm")
            beside = (
                f", and the best rival's ({NAMES[str(rivals.idxmax())]}) {rivals.max():.2f}"
                if len(rivals)
                else ""
            )
            said.append(f"{words} {means['ocsvm']:.2f}{beside}.")
    if comparison.years:
        first, last = comparison.years
        said.append(
            f"The events are those of {short_name(comparison.options.source)}, from {first} to {last}."
        )
    return " ".join([*said, "The static method follows Kikuta (2022)."])


def _of_buffers(ratio: float) -> str:
    return "" if math.isnan(ratio) else f"; it takes {ratio:.0%} of the area of a buffer that holds as many"


def summary(comparison: Comparison) -> str:
    parts = [finding(comparison)]
    if not comparison.simulation.empty:
        table = text_table(_by_zoning(comparison, "iou"), _FORMATS)
        parts.append(f"Simulation: intersection over union, by noise in degrees\n{table}")
    if not comparison.validation.empty:
        parts.append(f"Two-fold validation\n{text_table(comparison.validation_means())}")
    if not comparison.held_out.empty:
        parts.append(f"Held-out events\n{text_table(comparison.held_out_totals(), _FORMATS)}")
    return "\n\n".join(parts)


def build_report(comparison: Comparison) -> Report:
    report = Report("Ways of drawing conflict zones, compared", finding(comparison))
    report.paragraph(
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
    if not comparison.next_year.empty:
        _next_year(report, comparison)
    report.cite(STUDY)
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
        f"Each {options.grouping} with {MIN_HELD_OUT_EVENTS} or more usable events "
        f"({comparison.held_out['group'].nunique():,} in all) is fitted to a random half of them. Coverage is "
        "the share of the other half that its zone holds. The area ratio is a zoning's area over that of the buffers "
        "with the same coverage: under 1 is better. Events repeat places, which favours small shapes around them."
    )
    with report.figure("Coverage against area: up and to the left is better.") as axis:
        _draw_buffers(axis, comparison.held_out_buffers)
        for zoning, (coverage, area, _) in zip(totals.index, totals.to_numpy(), strict=True):
            axis.scatter(area / 1e6, coverage, color=_COLORS[zoning], label=NAMES[zoning], zorder=3)
        axis.set_xscale("log", base=2)
        axis.xaxis.set_major_formatter("{x:g}")
        axis.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    report.table(totals, formats=_FORMATS)


def _next_year(report: Report, comparison: Comparison) -> None:
    rows = comparison.next_year
    ours, dated = rows[rows["km"].isna()], baselines.dated_against_buffers(rows)
    report.heading("Next year's events")
    report.paragraph(
        f"For each {comparison.options.grouping} and year with {baselines.MIN_YEAR_EVENTS} or more events and some "
        f"in the next ({len(ours):,} in all, {ours['year'].min()} to {ours['year'].max()}), the dated zone of "
        "31 December and buffers of that year's events are scored on the next year's."
    )
    with report.figure("Coverage against area: up and to the left is better.") as axis:
        _draw_buffers(axis, rows)
        axis.scatter(
            dated["area_km2"] / 1e6, dated["coverage"], color=COLORS[0], label="Dated zones", zorder=3
        )
        axis.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    names = rows["km"].map(lambda km: "dated zones" if math.isnan(km) else f"buffers of {km:g} km")
    report.table(baselines.totals(rows.assign(zoning=names), "zoning"), formats=_FORMATS)


def _draw_buffers(axis: Any, rows: pd.DataFrame) -> None:
    curve = baselines.totals(rows, "km")
    label = f"Buffers of {curve.index[0]:g} to {curve.index[-1]:g} km"
    axis.plot(curve["total_area_km2"] / 1e6, curve["mean_coverage"], color=GREY, marker=".", label=label)
    axis.set(xlabel="Total area, million km²", ylabel="Mean coverage")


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

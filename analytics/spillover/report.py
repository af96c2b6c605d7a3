"""The spillover study in words, tables and plots."""

from typing import Any

import numpy as np
import pandas as pd

from conflictgis.analytics.labels import short_name
from conflictgis.analytics.report import COLORS, GREY, Report, text_table
from conflictgis.analytics.spillover.study import ALL_REGIONS, SpilloverStudy, by_region

PAPER_CAVEAT = (
    "The paper preset drops the rows with unknown participants or deaths before it looks for earlier events, "
    "so they cannot flag the others. That lowers the rate."
)
STUDY = "What a Spillover Flag Does Not Buy You: modeling conflict severity in SCAD v3.3. A write-up."
STUDY_LINE = "The method follows the write-up What a Spillover Flag Does Not Buy You."
WITHIN = {"world": "", "region": " in the same region", "country": " in the same country"}


def headline(study: SpilloverStudy) -> str:
    options, source = study.options, short_name(str(study.options.source))
    n, share = (by_region(study.rates, column)[ALL_REGIONS] for column in ("n", "share"))
    return (
        f"{share:.1%} of {n:,} {'complete ' * (options.preset == 'paper')}locations of {source}, from "
        f"{study.years[0]} to {study.years[1]}, lie within "
        f"{options.km:g} km of another event{WITHIN[str(options.within)]} that began 1 to {options.days} days "
        f"earlier. With the dates shuffled, {study.shuffled.loc[ALL_REGIONS].mean():.1%} of those locations would."
    )


def summary(study: SpilloverStudy) -> str:
    rates, centroids = _rates(study), _centroids(study)
    by_location = _table(
        {
            "Locations": rates["Locations"],
            "Flagged": rates["Flagged locations"],
            "Shuffled": study.shuffled.mean(axis=1),
            "Centroids not counted": centroids["Centroids not counted"],
            "Centroids left out": centroids["Centroids left out"],
        }
    )
    tables = (
        f"Share of {base} flagged\n{text_table(table, _percentages(table))}"
        for base, table in (("locations", by_location), ("events", rates[["Events", "Flagged events"]]))
    )
    return "\n\n".join(
        [headline(study), *tables, *([PAPER_CAVEAT] if study.options.preset == "paper" else [])]
    )


def build_report(study: SpilloverStudy) -> Report:
    report = Report(f"Spillover in {short_name(str(study.options.source))}", headline(study))
    report.paragraph(STUDY_LINE)
    report.cite(STUDY)
    for add in (_add_rates, _add_shuffles, _add_grid, _add_centroids):
        add(report, study)
    return report


def _percentages(table: pd.DataFrame) -> dict[str, str]:
    return dict.fromkeys(table.select_dtypes(float).columns, ".1%")


def _table(columns: dict[str, pd.Series[float]]) -> pd.DataFrame:
    return pd.DataFrame(columns).rename_axis("Region")


def _rates(study: SpilloverStudy) -> pd.DataFrame:
    rates = study.rates
    return _table(
        {
            "Locations": by_region(rates, "n"),
            "Flagged locations": by_region(rates),
            "Events": by_region(rates, "n", "events"),
            "Flagged events": by_region(rates, base="events"),
            "Locations with a full window": by_region(rates, "n", sample="complete_window"),
            "Flagged among those": by_region(rates, sample="complete_window"),
        }
    )


def _centroids(study: SpilloverStudy) -> pd.DataFrame:
    rates = study.rates
    return _table(
        {
            "Centroid locations": by_region(rates, "n") - by_region(rates, "n", sample="located"),
            "All locations": by_region(rates),
            "Centroids not counted": by_region(rates, sample="no_centroid_rows"),
            "Centroids left out": by_region(rates, sample="located"),
        }
    )


def _add_rates(report: Report, study: SpilloverStudy) -> None:
    report.heading("Rates by region")
    report.paragraph(
        "An event can have several locations, and counts as flagged when any of them is. A location lacks a full "
        "window when part of the days before it lies outside the data's coverage of its country."
    )
    rates = _rates(study)
    report.table(rates, "Shares of locations and of events.", _percentages(rates))
    if study.unfiltered_rates is not None:
        report.warning(PAPER_CAVEAT)
        unfiltered = study.unfiltered_rates
        table = _table({"Locations": by_region(unfiltered, "n"), "Flagged locations": by_region(unfiltered)})
        report.table(table, "The same rule with no rows dropped.", _percentages(table))


def _add_shuffles(report: Report, study: SpilloverStudy) -> None:
    report.heading("Is it only the same places again?")
    report.paragraph(
        "Events that keep to a few places flag each other even if their timing is random. To show how much, the "
        "events of each region swapped their start dates at random and kept their places, "
        f"{study.shuffled.shape[1]} times. Only the excess over that rate says that events cluster in time. It does "
        "not say that one causes the next: a long war, or a change in reporting, clusters them too."
    )
    observed, shuffled = by_region(study.rates), study.shuffled
    table = _table(
        {
            "Observed": observed,
            "Shuffled": shuffled.mean(axis=1),
            "Lowest shuffle": shuffled.min(axis=1),
            "Highest shuffle": shuffled.max(axis=1),
            "Excess, points": 100 * (observed - shuffled.mean(axis=1)),
        }
    )
    report.table(table, "Share of locations flagged.", _percentages(table) | {"Excess, points": "+.1f"})
    with report.figure("Observed and shuffled rates.", height=min(1.1 + 0.45 * len(table), 12)) as axes:
        rows = np.arange(len(table))
        axes.barh(rows - 0.19, 100 * table["Observed"], 0.36, color=COLORS[0], label="Observed")
        axes.barh(rows + 0.19, 100 * table["Shuffled"], 0.36, color=GREY, label="Dates shuffled")
        axes.set_yticks(rows, table.index)
        axes.set(xlim=(0, 100), xlabel="Locations flagged, %")
        axes.invert_yaxis()
        axes.grid(axis="y", visible=False)
        axes.figure.legend(loc="outside upper right", ncols=2)


def _add_grid(report: Report, study: SpilloverStudy) -> None:
    report.heading("Other distances and windows")
    shares = study.grid.pivot(index="km", columns="days", values="share")
    report.paragraph(
        f"Across this grid the rate runs from {study.grid['share'].min():.1%} to {study.grid['share'].max():.1%} of "
        "locations. Choose the limits on grounds of theory, before you look at it."
    )
    table = shares.rename(index="{:g} km".format, columns="{} days".format).rename_axis("Distance")
    report.table(table, "Share of locations flagged, all regions.", _percentages(table))
    with report.figure("The rate by window, with one line per distance.") as axes:
        _plot_grid(axes, shares)


def _plot_grid(axes: Any, shares: pd.DataFrame) -> None:
    for km, row in shares[::-1].iterrows():
        axes.plot(shares.columns, 100 * row, marker="o", markersize=4, label=f"{km:g} km", clip_on=False)
    axes.set(ylim=(0, 100), xlabel="Window, days", ylabel="Locations flagged, %", xticks=shares.columns)
    axes.figure.legend(loc="outside right upper")


def _add_centroids(report: Report, study: SpilloverStudy) -> None:
    report.heading("Centroids")
    table = _centroids(study)
    if not table["Centroid locations"].any():
        report.paragraph("No location is coded as nationwide or of unknown place.")
        return
    report.paragraph(
        "Nationwide events and those of unknown place often sit at the middle of their country. They can be left "
        "uncounted, so that they still flag other locations, or left out altogether. The two may move the rate in "
        "opposite directions."
    )
    report.table(table, "Share of locations flagged.", _percentages(table))

"""The table of near repeats, for the terminal and as a page."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from conflictgis.analytics.report import Report, text_table
from conflictgis.analytics.report.grids import draw_grid

_FORMATS = {"expected": ",.1f", "ratio": ".2f"}


@dataclass(frozen=True)
class Knox:
    """`bands` has a row for each pair of upper limits, km and days."""

    bands: pd.DataFrame
    n_used: int
    n_events: int
    shuffles: int

    def notes(self) -> list[str]:
        notes = []
        if left_out := self.n_events - self.n_used:
            notes.append(
                f"{left_out:,} of {self.n_events:,} events are left out: their date or place is inexact."
            )
        if len(self.bands) > 0.05 * (self.shuffles + 1):
            notes.append(
                f"With so many bands, give --shuffles {20 * len(self.bands)} or more, or none can reach 5%."
            )
        return notes


def band_names(bands: pd.DataFrame) -> tuple[pd.Series[str], pd.Series[str]]:
    distances = {high: f"{low:g}-{high:g} km" for low, high in pairwise(bands["km"].unique())}
    lags = {high: f"{low + 1}-{high} days" for low, high in pairwise(bands["days"].unique())}
    return bands["km"].map({0: "same place"} | distances), bands["days"].map({0: "same day"} | lags)


def _headline(knox: Knox) -> str:
    return (
        f"Among {knox.n_used:,} events, {(knox.bands['p_all_bands'] <= 0.05).sum()} of {len(knox.bands)} bands have "
        "more pairs than shuffled dates give, at 5% for all of them together."
    )


def _table(knox: Knox) -> pd.DataFrame:
    distances, lags = band_names(knox.bands)
    figures = knox.bands[["pairs", "expected", "ratio", "p_value", "p_all_bands"]]
    table = pd.DataFrame({"distance": distances, "lag": lags}).join(figures)
    return table.rename(columns={"p_value": "p", "p_all_bands": "p, all bands"})


def summary(knox: Knox) -> str:
    return f"{text_table(_table(knox), _FORMATS)}\n\n{_headline(knox)}"


def build_report(knox: Knox) -> Report:
    report, table = Report("Near repeats", _headline(knox)), _table(knox)
    for note in knox.notes():
        report.warning(note)
    ratios, adjusted = (
        table.pivot(index="lag", columns="distance", values=name).loc[
            table["lag"].unique(), table["distance"].unique()
        ]
        for name in ("ratio", "p, all bands")
    )
    with report.figure(
        "Pairs of events, over those expected. Framed: p of 0.05 or less, for all bands together."
    ) as axes:
        texts = ratios.map(lambda ratio: "" if pd.isna(ratio) else f"{ratio:.2f}")
        draw_grid(axes, ratios.clip(lower=0.25).map(np.log), texts, adjusted <= 0.05)
    report.table(
        table,
        f"Expected pairs are the mean of {knox.shuffles:,} shuffles. Pairs of one place and day may be one incident "
        "that the source split into rows.",
        _FORMATS,
    )
    return report

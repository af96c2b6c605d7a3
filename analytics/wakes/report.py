"""What the wakes show, for the terminal and as a page."""

from dataclasses import dataclass

import pandas as pd

from conflictgis.analytics.report import Report, text_table
from conflictgis.analytics.report.grids import draw_grid

_COLUMNS = {
    "days": "days",
    "km": "km",
    "treatments": "treatments",
    "controls": "controls",
    "value": "effect",
    "lower": "lower",
    "upper": "upper",
    "p_value": "p",
    "p_holm": "p, all windows",
    "same_overlap": "overlap own",
    "mixed_overlap": "overlap other",
}
_FORMATS = {
    "km": "g",
    **dict.fromkeys(("treatments", "controls"), ",.0f"),
    **dict.fromkeys(("p", "p, all windows"), "p"),
    **dict.fromkeys(("overlap own", "overlap other"), ".0%"),
}


@dataclass(frozen=True)
class Wakes:
    """`effects` has a row for each window. `n_used` of the `n_events` interventions have a wake."""

    effects: pd.DataFrame
    n_used: int
    n_events: int
    covariates: list[str]
    is_paper: bool

    def notes(self) -> list[str]:
        notes = []
        if left_out := self.n_events - self.n_used:
            notes.append(
                f"{left_out:,} of {self.n_events:,} treatments and controls are left out: their date or place is "
                "inexact, or the dependent events do not cover their wake."
            )
        if not self.covariates:
            notes.append(
                "Wakes are matched on their history alone. Name what else sets treatments apart with --match."
            )
        if self.is_paper:
            notes.append(
                "The paper's errors take wakes as independent, so they are too small where wakes overlap."
            )
        return notes


def _headline(wakes: Wakes) -> str:
    adjusted = wakes.effects["p_holm"]
    return (
        f"The effect differs from 0 in {(adjusted < 0.05).sum()} of the {adjusted.count()} windows that can be "
        "tested, at 5% for all of them together."
    )


def _table(wakes: Wakes) -> pd.DataFrame:
    return wakes.effects[list(_COLUMNS)].rename(columns=_COLUMNS)


def summary(wakes: Wakes) -> str:
    return f"{text_table(_table(wakes), _FORMATS)}\n\n{_headline(wakes)}"


def build_report(wakes: Wakes) -> Report:
    report = Report("Matched wakes", _headline(wakes))
    for note in wakes.notes():
        report.warning(note)
    effects, adjusted = (
        wakes.effects.pivot(index="days", columns="km", values=v) for v in ("value", "p_holm")
    )
    with report.figure(
        "More dependent events after a treatment than after a matched control. Framed: p under 0.05 by Holm's method."
    ) as axes:
        texts = effects.map(lambda value: "" if pd.isna(value) else f"{value:+z.2f}")
        draw_grid(axes, effects.rename(columns="{:g}".format), texts, adjusted < 0.05)
        axes.set(xlabel="Kilometres", ylabel="Days")
    report.table(
        _table(wakes),
        "Matched wakes and effects, with 95% intervals. The overlaps are the shares of all wakes that hold another "
        "event of their own kind, which inflates an effect, or of the other kind, which dilutes it.",
        _FORMATS,
    )
    report.cite(
        "Schutte, Sebastian, and Karsten Donnay (2014). Matched wake analysis. Political Geography 41: 1-10."
    )
    return report

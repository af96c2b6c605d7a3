"""Where and when the hot spots were, for the terminal and as a page."""

from dataclasses import dataclass

import pandas as pd

from conflictgis.analytics.report import Report, text_table

_UNITS_DRAWN = 25
_COLUMNS = {
    "name": "unit",
    "value": "own",
    "value_around": "with neighbours",
    "z": "Gi*",
    "q_value": "q",
    "kind": "kind",
}
_FORMATS = {"own": ",.0f", "with neighbours": ",.0f", "Gi*": ".2f", "q": "p"}


@dataclass(frozen=True)
class Hotspots:
    """`rows` has each covered unit and period."""

    rows: pd.DataFrame
    measure: str
    fdr: float


def _headline(hotspots: Hotspots) -> str:
    kinds = hotspots.rows["kind"]
    return (
        f"Of {len(kinds):,} unit-periods, {(kinds == 'hot').sum():,} are hot spots of {hotspots.measure} and "
        f"{(kinds == 'cold').sum():,} cold spots, at a false discovery rate of {hotspots.fdr * 100:g}% in each period."
    )


def _latest(hotspots: Hotspots) -> tuple[str, pd.DataFrame]:
    rows, start = hotspots.rows, hotspots.rows["valid_from"].max()
    highest = rows[rows["valid_from"] == start].nlargest(10, "z")
    return f"The highest scores in the period from {start:%Y-%m-%d}", highest[list(_COLUMNS)].rename(
        columns=_COLUMNS
    )


def summary(hotspots: Hotspots) -> str:
    caption, table = _latest(hotspots)
    return f"{caption}:\n{text_table(table, _FORMATS)}\n\n{_headline(hotspots)}"


def build_report(hotspots: Hotspots) -> Report:
    report, rows = Report("Hot spots", _headline(hotspots)), hotspots.rows
    units = (
        rows.assign(n_hot=rows["kind"] == "hot")
        .groupby("unit_id")
        .agg({"n_hot": "sum", "z": "max", "name": "first"})
    )
    units = units.sort_values(["n_hot", "z"]).tail(_UNITS_DRAWN)
    shown = rows[rows["unit_id"].isin(units.index)]
    scores = shown.pivot(index="unit_id", columns="valid_from", values="z").loc[units.index]
    hot = shown[shown["kind"] == "hot"]
    with report.figure(
        "Gi* of the units that were hot most often. A dot marks a hot spot.", 1.2 + 0.17 * len(units)
    ) as axes:
        image = axes.imshow(scores, cmap="OrRd", vmin=0, origin="lower", aspect="auto", interpolation="none")
        at = (
            scores.columns.get_indexer(pd.Index(hot["valid_from"])),
            scores.index.get_indexer(pd.Index(hot["unit_id"])),
        )
        axes.scatter(*at, s=min(14, 900 / scores.shape[1]), color="black", edgecolors="white", linewidths=0.4)
        ticks = range(0, scores.shape[1], -(-scores.shape[1] // 7))
        axes.set_xticks(ticks, [f"{scores.columns[n]:%Y-%m-%d}" for n in ticks])
        axes.set_yticks(range(len(units)), units["name"])
        axes.grid(False)
        axes.figure.colorbar(image, label="Gi*")
    caption, table = _latest(hotspots)
    report.table(table, f"{caption}.", _FORMATS)
    return report

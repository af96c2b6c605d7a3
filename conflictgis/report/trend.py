"""The chart of a selection's months."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from conflictgis.analytics.report import plots

_THIS_MONTH, _SAME_MONTH, _OTHER_MONTH = "#1c2733", "#6b7f95", "#c3ccd6"
_PROVISIONAL: dict[str, Any] = {"facecolor": "#fdf0d0", "linewidth": 0}
_UNKNOWN: dict[str, Any] = {"facecolor": "none", "edgecolor": "#d5d8dc", "hatch": "////", "linewidth": 0}


def draw_trend(months: Sequence[Any], labels: dict[str, str]) -> str:
    """A picture's URL, with a row of bars for each column in `labels`."""
    first_year = min(months[-13].month.year, next(row.month.year for row in months if row.is_covered))
    months = [row for row in months if row.month.year >= first_year]
    last = months[-1].month
    colours = [_SAME_MONTH if row.month.month == last.month else _OTHER_MONTH for row in months[:-1]] + [
        _THIS_MONTH
    ]
    legend = {f"{last:%B %Y}": Patch(color=_THIS_MONTH)}
    if any(row.is_covered for row in months[-13::-12]):
        legend[f"{last:%B} in earlier years"] = Patch(color=_SAME_MONTH)
    with plots.house_style():
        figure = plots.new_figure(0.5 + 1.15 * len(labels))
        rows = figure.subplots(len(labels), sharex=True, squeeze=False)[:, 0]
        for axes, (column, label) in zip(rows, labels.items(), strict=True):
            values = [getattr(row, column) for row in months]
            if _shade(axes, [row.is_provisional for row in months], _PROVISIONAL):
                legend["Provisional data"] = Patch(**_PROVISIONAL)
            if _shade(axes, [value is None for value in values], _UNKNOWN):
                legend["No data"] = Patch(**_UNKNOWN)
            axes.bar(range(len(months)), [value or 0 for value in values], color=colours, width=0.8)
            if (usual := getattr(months[-1], f"usual_{column}")) is not None:
                since = len(months) - 1.5 - months[-1].baseline_months
                legend["Usual"] = axes.plot(
                    [since, len(months) - 0.5], [usual] * 2, "--", color="#b2182b", lw=1.1
                )[0]
            axes.set(title=label, xlim=(-0.7, len(months) - 0.3), ylim=(0, max(1, axes.get_ylim()[1])))
            axes.yaxis.set_major_locator(MaxNLocator(3, integer=True))
            axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        januaries = range(0, len(months), 12)
        rows[-1].set_xticks(
            [n - 0.5 for n in januaries], [f" {months[n].month.year}" for n in januaries], ha="left"
        )
        figure.legend(legend.values(), legend, loc="outside lower left", ncols=len(legend))
        return plots.data_url(figure)


def _shade(axes: Any, marks: list[bool], style: dict[str, Any]) -> bool:
    for is_marked, run in groupby(range(len(marks)), marks.__getitem__):
        if is_marked:
            numbers = list(run)
            axes.axvspan(numbers[0] - 0.5, numbers[-1] + 0.5, zorder=0, **style)
    return any(marks)

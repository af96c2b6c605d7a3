"""What a forecast shows: a table for the terminal, and the HTML report."""

from typing import Any

import numpy as np
import pandas as pd

from conflictgis.analytics.forecast.experiment import Forecasts
from conflictgis.analytics.forecast.months import first_day, label
from conflictgis.analytics.forecast.panel import Array
from conflictgis.analytics.forecast.result import ForecastResult
from conflictgis.analytics.report import COLORS, GREY, Report, text_table

TITLES = {
    "mse": "MSE",
    "tadda_openviews": "TADDA (OpenViEWS2)",
    "tadda1": "TADDA1",
    "tadda2": "TADDA2",
    "average_precision": "Avg. precision",
    "crps": "CRPS",
    "interval_score": "Interval",
    "ignorance": "Ignorance",
}
FORMATS = dict.fromkeys(TITLES.values(), ".4f")
PAPER = (
    "Radford, Benjamin J. 2022. High resolution conflict forecasting with spatial convolutions and long "
    "short-term memory. International Interactions 48(4)."
)


def _span(months: range) -> str:
    return f"{label(months[0])} to {label(months[-1])}"


def _headline(result: ForecastResult) -> str:
    options, forecasts = result.options, result.forecasts
    what = "Back-test" if options.backtest else f"Forecast from {label(forecasts.origins[0])}"
    return (
        f"{what}: {options.violence} deaths in {len(forecasts.panel.gids):,} cells, {_span(forecasts.months)}. "
        f"Model: {options.model}, trained to {label(forecasts.trained_to)}."
    )


def _test_line(tested: Forecasts) -> str:
    return (
        f"Scores on {_span(tested.months)} after training to {label(tested.trained_to)}, "
        f"as means over steps {tested.steps[0]} to {tested.steps[-1]}."
    )


def mean_scores(scores: pd.DataFrame, subset: str = "all") -> pd.DataFrame:
    """A row per model and a column per metric, averaged over the steps."""
    chosen = scores[scores["step"].isna() & (scores["subset"] == subset)]
    table = chosen.pivot(index="model", columns="metric", values="value")
    table = table.reindex(index=chosen["model"].unique(), columns=[name for name in TITLES if name in table])
    return table.rename(columns=TITLES).rename_axis(index="model")


def summary(result: ForecastResult) -> str:
    lines = [f"Run {result.run_id}. {_headline(result)}"]
    if result.tested:
        lines += [_test_line(result.tested), "", text_table(mean_scores(result.scores), FORMATS), ""]
    if not result.explanations.empty:
        lines += [text_table(result.explanations), ""]
    return "\n".join([*lines, *result.notes, "The map layer is conflict.forecast."])


def build_report(result: ForecastResult) -> Report:
    report = Report("Conflict forecast", _headline(result))
    for note in result.notes:
        report.warning(note)
    _add_forecast(report, result.forecasts)
    if result.tested:
        _add_scores(report, result.scores, result.tested)
    if not result.explanations.empty:
        report.heading("What the network relies on")
        report.table(
            result.explanations.pivot(index="term", columns="subset", values="value"),
            "Attention is an input's mean weight. Occlusion is the correlation of a block's forecasts before and "
            "after the input is set to its median: a low one marks an input that matters.",
        )
    report.heading("Inputs")
    report.bullets(
        [
            "Deaths and events by cell, in the month in which each event ended, as the loaded releases now give "
            "them. A forecaster at the time had earlier, unrevised data.",
            f"Grid variables: {', '.join(result.forecasts.panel.variables) or 'none'}.",
            "Scores depend on the cells and on which events are placed in them. Compare them with the baselines "
            "beside them, and not with scores published on another panel.",
        ]
    )
    report.cite(PAPER)
    return report


def _add_forecast(report: Report, forecasts: Forecasts) -> None:
    panel, prediction = forecasts.panel, forecasts.prediction
    month, step, origin, at_step = min(forecasts.each(), key=lambda target: (target[1], -target[0]))
    forecast = prediction.log_deaths[origin, at_step]
    seen = min(month, panel.last_month)
    report.heading(f"{label(month)}, forecast from {label(month - step)}")
    with report.figure("Deaths per cell, on a logarithmic scale.", 4, ncols=2, sharey=True) as (left, right):
        observed = panel.log_deaths[seen - panel.first_month]
        _draw_map(left, forecasts, observed, f"Observed, {label(seen)}")
        image = _draw_map(right, forecasts, forecast, f"Forecast, {label(month)}")
        bar = right.figure.colorbar(image, ax=[left, right], shrink=0.7)
        bar.set_ticks(np.log1p([0, 1, 3, 10, 30, 100]), labels=["0", "1", "3", "10", "30", "100+"])
    top = np.argsort(-forecast, kind="stable")[:10]
    table = pd.DataFrame(
        {
            "gid": panel.gids[top],
            "longitude": panel.raster.west + panel.raster.columns[top] / 2 + 0.25,
            "latitude": panel.raster.south + panel.raster.rows[top] / 2 + 0.25,
            "forecast ln(1 + deaths)": forecast[top],
            f"deaths in {label(seen)}": panel.deaths[seen - panel.first_month, top].round().astype(int),
        }
    )
    if prediction.probability is not None:
        table.insert(4, "probability of any", prediction.probability[origin, at_step, top])
    formats = {"gid": "d", "longitude": ".2f", "latitude": ".2f", "probability of any": ".0%"}
    report.table(table, "The cells with the highest forecasts.", formats)


def _draw_map(axes: Any, forecasts: Forecasts, log_deaths: Array, title: str) -> Any:
    from matplotlib.colors import LinearSegmentedColormap, PowerNorm

    raster = forecasts.panel.raster
    rows, columns = raster.shape
    axes.set_title(title)
    axes.grid(False)
    return axes.imshow(
        raster.paint(log_deaths.clip(min=0), np.nan),
        cmap=LinearSegmentedColormap.from_list("deaths", ["#E8EAED", "#FDCC8A", "#E34A33", "#67000D"]),
        norm=PowerNorm(0.6, 0, float(np.log1p(100))),
        extent=(raster.west, raster.west + columns / 2, raster.south, raster.south + rows / 2),
        origin="lower",
        interpolation="nearest",
    )


def _add_scores(report: Report, scores: pd.DataFrame, tested: Forecasts) -> None:
    report.heading("Skill beside the baselines")
    report.paragraph(
        f"{_test_line(tested)} Lower is better, except for average precision. MSE and TADDA score the change in "
        "ln(1 + deaths); CRPS, the 90% interval score and ignorance score draws of deaths."
    )
    report.table(mean_scores(scores), "All cell-months.", FORMATS)
    by_step = scores[scores["step"].notna() & (scores["subset"] == "all")]
    with report.figure("Scores by months ahead.", ncols=2) as panels:
        for axes, metric in zip(panels, ("mse", "average_precision"), strict=True):
            for name, rows in by_step[by_step["metric"] == metric].groupby("model", sort=False):
                axes.plot(rows["step"], rows["value"], marker="o", markersize=3, label=name)
            axes.set(title=TITLES[metric], xlabel="Step", xticks=tested.steps[:: len(tested.steps) // 12 + 1])
            axes.set_ylim(bottom=0)
        panels[0].legend(ncols=2)
    _add_totals(report, tested)
    report.heading("Escalation and de-escalation")
    report.paragraph(
        "These rows are chosen by their outcome. They show where a model errs, but cannot rank models: "
        "one that always forecasts a rise wins on escalation."
    )
    for subset, caption in (("escalation", "Where deaths rose."), ("de-escalation", "Where deaths fell.")):
        if (scores["subset"] == subset).any():
            report.table(mean_scores(scores, subset), caption, FORMATS)


def _add_totals(report: Report, tested: Forecasts) -> None:
    panel, months = tested.panel, tested.months
    days = [first_day(month) for month in months]
    with report.figure("The sum over cells of ln(1 + deaths), by month.", 2.6) as axes:
        observed = panel.log_deaths[np.array(months) - panel.first_month].sum(axis=1)
        axes.plot(days, observed, color=GREY, marker="o", markersize=3, label="observed")
        for position, color in zip(sorted({0, len(tested.steps) - 1}), COLORS, strict=False):
            step = tested.steps[position]
            origins = [tested.origins.index(month - step) for month in months]
            totals = tested.prediction.log_deaths[origins, position].sum(axis=1)
            axes.plot(days, totals, color=color, label=f"forecast at step {step}")
        axes.set_ylim(bottom=0)
        axes.legend(ncols=3)

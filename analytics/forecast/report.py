"""What a forecast shows: a table for the terminal, and the HTML report."""

from typing import Any

import numpy as np
import pandas as pd

from conflictgis.analytics.forecast.experiment import Forecasts
from conflictgis.analytics.forecast.months import first_day, label
from conflictgis.analytics.forecast.panel import Array
from conflictgis.analytics.forecast.result import ForecastResult
from conflictgis.analytics.forecast.store import summarise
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
        f"{what}: {options.violence} deaths in {len(forecasts.panel.unit_ids):,} {forecasts.panel.noun}, "
        f"{_span(forecasts.months)}. Model: {options.model}, trained on {label(forecasts.panel.first_month)} to "
        f"{label(forecasts.trained_to)}."
    )


def _finding(result: ForecastResult) -> str:
    """The model beside the best baseline, and whether its totals and intervals held."""
    if not result.tested:
        return "It was not tested here, so its skill is unknown."
    model, means = str(result.options.model), result.scores[result.scores["step"].isna()]
    values = means.set_index(["metric", "subset", "model"])["value"].sort_index()
    gains = []
    for metric, words in (("mse", "squared error"), ("crps", "error in deaths (CRPS)")):
        by_model = values[metric, "all"]
        if model in by_model and (best := (rivals := by_model.drop(model)).min()) > 0:
            gain = 1 - by_model[model] / best
            gains.append(
                f"its {words} was {abs(gain):.1%} {'below' if gain > 0 else 'above'} that of the best simple "
                f"baseline, {rivals.idxmin()}"
            )
    expected, observed = (values[f"{kind}_deaths", "all", model] for kind in ("expected", "observed"))
    sentences = [
        f"Tested on {_span(result.tested.months)}, {', and '.join(gains) or 'no model could beat the baselines'}.",
        f"It expected {expected:,.0f} deaths, and there were {observed:,.0f}.",
    ]
    for subset, text in (
        (
            "recent_violence",
            "Its 90% intervals held {:.0%} of outcomes where there had been deaths in the last year.",
        ),
        ("violent", "They held {:.0%} of the months in which somebody died."),
    ):
        if ("coverage", subset, model) in values:
            sentences.append(text.format(values["coverage", subset, model]))
    return " ".join(sentences)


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
    lines = [f"Run {result.run_id}. {_headline(result)}", _finding(result)]
    if result.tested:
        lines += [_test_line(result.tested), "", text_table(mean_scores(result.scores), FORMATS), ""]
    if not result.explanations.empty:
        lines += [text_table(result.explanations), ""]
    layer = "forecast" if result.forecasts.panel.is_grid else "forecast_area"
    return "\n".join([*lines, *result.notes, f"The map layer is conflict.{layer}."])


def build_report(result: ForecastResult) -> Report:
    report = Report("Conflict forecast", f"{_headline(result)} {_finding(result)}")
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
            "The task and the ConvLSTM are those of Radford (2022). The default model and its baselines are not.",
            "Deaths and events by place, in the month in which each event ended, as the loaded releases now give "
            "them. A forecaster at the time had earlier, unrevised data.",
            f"Grid variables: {', '.join(result.forecasts.panel.variables) or 'none'}.",
            "Scores depend on the units and on which events are placed in them. Compare them with the baselines "
            "beside them, and not with scores published on another panel.",
        ]
    )
    report.cite(PAPER)
    return report


def _add_forecast(report: Report, forecasts: Forecasts) -> None:
    panel, prediction = forecasts.panel, forecasts.prediction
    month, step, origin, at_step = min(forecasts.each(), key=lambda target: (target[1], -target[0]))
    assert prediction.deaths is not None
    expected = prediction.deaths[origin, at_step]
    seen = min(month, panel.last_month)
    observed = panel.deaths[seen - panel.first_month]
    report.heading(f"{label(month)}, forecast from {label(month - step)}")
    if panel.labels is None:
        with report.figure("Deaths per cell, on a logarithmic scale.", 4, ncols=2, sharey=True) as (
            left,
            right,
        ):
            _draw_map(left, forecasts, np.log1p(observed), f"Observed, {label(seen)}")
            image = _draw_map(right, forecasts, np.log1p(expected), f"Expected, {label(month)}")
            bar = right.figure.colorbar(image, ax=[left, right], shrink=0.7)
            bar.set_ticks(np.log1p([0, 1, 3, 10, 30, 100]), labels=["0", "1", "3", "10", "30", "100+"])
        longitude, latitude = (
            panel.raster.west + panel.raster.columns / 2,
            panel.raster.south + panel.raster.rows / 2,
        )
        table = pd.DataFrame(
            {"gid": panel.unit_ids, "longitude": longitude + 0.25, "latitude": latitude + 0.25}
        )
    else:
        table = pd.DataFrame(panel.labels, columns=["code", "name"])
    table["expected deaths"] = expected
    if prediction.draws is not None and prediction.probability is not None:
        quantiles = summarise(prediction.draws(origin, at_step), len(table))
        table["5%"], table["95%"] = quantiles["deaths_low"], quantiles["deaths_high"]
        table["probability of any"] = prediction.probability[origin, at_step]
    table[f"deaths in {label(seen)}"] = observed.round().astype(int)
    formats = {"gid": "d", "longitude": ".2f", "latitude": ".2f", "probability of any": ".0%"}
    formats |= {"expected deaths": ",.1f", "5%": ",.0f", "95%": ",.0f"}
    report.table(
        table.nlargest(15, "expected deaths"), f"The {panel.noun} with the highest forecasts.", formats
    )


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
    report.table(mean_scores(scores), "All places and months.", FORMATS)
    # The 12-month mean lies on conflictology.
    by_step = scores[scores["step"].notna() & (scores["subset"] == "all") & (scores["model"] != "mean12")]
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
    assert tested.prediction.deaths is not None
    days = [first_day(month) for month in months]
    with report.figure("Deaths in all the places forecast, by month.", 2.6) as axes:
        observed = panel.deaths[np.array(months) - panel.first_month].sum(axis=1)
        axes.plot(days, observed, color=GREY, marker="o", markersize=3, label="observed")
        for position, color in zip(sorted({0, len(tested.steps) - 1}), COLORS, strict=False):
            step = tested.steps[position]
            origins = [tested.origins.index(month - step) for month in months]
            totals = tested.prediction.deaths[origins, position].sum(axis=1)
            axes.plot(days, totals, color=color, label=f"expected at step {step}")
        axes.set_ylim(bottom=0)
        axes.legend(ncols=3)

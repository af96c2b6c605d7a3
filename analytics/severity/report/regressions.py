"""The report's part on the count models."""

from typing import Any

import numpy as np
import pandas as pd

from conflictgis.analytics.report import GREY, Report
from conflictgis.analytics.severity.counts import LOG_THETA, ZERO_PART
from conflictgis.analytics.severity.designs import SPILLOVER
from conflictgis.analytics.severity.regressions import Regressions
from conflictgis.analytics.severity.study import SeverityStudy

FORMATS = {"p": "p", "Log likelihood": ",.1f", "AIC": ",.1f", "AIC above the best": ",.1f"}


def describe_sample(study: SeverityStudy) -> str:
    design = study.designs[study.options.preset]
    reference = design.predicted_rows.sort_values("etype")["event_type"].iloc[0]
    return (
        f"Negative binomial on {len(study.regressions.deaths):,} of {len(design.rows):,} {design.base}: multipliers "
        f"on expected deaths, with 95% intervals clustered by event. Types are measured against {reference}."
    )


def describe_fit(regressions: Regressions) -> str:
    figures = {
        "Poisson dispersion {:,.1f} (1 would fit).": regressions.dispersion,
        "Theta {:.3f}.": np.exp(regressions.terms_of("negative_binomial")["value"][LOG_THETA]),
        "McFadden's R2 {:.3f}.": regressions.mcfadden_r2,
    }
    sentences = [text.format(value) for text, value in figures.items() if np.isfinite(value)]
    if np.isfinite(change := regressions.counterfactual).all():
        sentences.append(
            f"With no row flagged as spillover, fitted deaths change by {change['value']:+.1%} (95% interval "
            f"{change['lower']:+.1%} to {change['upper']:+.1%}); that is arithmetic, not a causal effect."
        )
    return " ".join(sentences)


def multipliers(regressions: Regressions) -> pd.DataFrame:
    return _exponentiated(
        regressions.terms_of("negative_binomial").drop(["intercept", LOG_THETA]), "Multiplier"
    )


def comparison(regressions: Regressions) -> pd.DataFrame:
    rows = {
        name.replace("_", " "): {
            "Parameters": len(fit.terms),
            "Log likelihood": fit.log_likelihood if fit.maximum.converged else np.nan,
            "AIC": fit.aic if fit.maximum.converged else np.nan,
            "Converged": "yes"
            if fit.problem is None
            else "not in all terms"
            if fit.maximum.converged
            else "no",
        }
        for name, fit in regressions.fits.items()
    }
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("Model")
    table.insert(3, "AIC above the best", table["AIC"] - table["AIC"].min())
    return table


def add_to(report: Report, study: SeverityStudy) -> None:
    regressions = study.regressions
    report.heading("Expected deaths")
    report.paragraph(
        f"{describe_sample(study)} A log term's multiplier is for a rise of 1 in log(1 + x), and the year's for "
        "one standard deviation. These models describe all years and are not tested on later ones."
    )
    for problem in regressions.problems:
        report.warning(problem)
    if regressions.left_out:
        report.paragraph(f"Left out as constant or redundant: {', '.join(regressions.left_out)}.")
    table = multipliers(regressions)
    if not table.dropna().empty:
        with report.figure("Multipliers with 95% intervals.", height=0.8 + 0.22 * len(table)) as axes:
            _plot_multipliers(axes, table.dropna()[::-1])
    report.table(table, formats=FORMATS)
    report.paragraph(describe_fit(regressions))

    report.heading("Which count model")
    report.paragraph(
        "The zero-inflated model adds a logit, on the same terms, for whether a row can have deaths at all. The "
        "negative binomial stays the main model because it reads as one table; the AIC shows what that costs."
    )
    report.table(comparison(regressions), "A lower AIC is better.", FORMATS)
    terms = regressions.terms_of("zero_inflated").drop(["intercept", LOG_THETA, f"{ZERO_PART}intercept"])
    is_zero_part = terms.index.str.startswith(ZERO_PART)
    zero_part = terms[is_zero_part].rename(index=lambda term: term.removeprefix(ZERO_PART))
    report.table(
        _exponentiated(terms[~is_zero_part], "Multiplier"), "Zero-inflated model: the count.", FORMATS
    )
    report.table(_exponentiated(zero_part, "Odds ratio"), "Zero-inflated model: a structural zero.", FORMATS)

    if not regressions.grid.empty:
        _add_grid(report, study)


def _add_grid(report: Report, study: SeverityStudy) -> None:
    grid, options = study.regressions.grid, study.options
    report.heading("Other definitions of spillover")
    report.paragraph(
        f"The models above use {options.km:g} km and {options.days} days, whatever this grid shows: limits that are "
        f"picked for their fit would overstate it. Among {len(grid)} refits, some will look significant by chance."
    )
    distances = sorted(grid["km"].unique())
    caption = f"The multiplier of the {SPILLOVER} flag in the negative binomial, with 95% intervals."
    with report.figure(caption, height=2.4, ncols=len(distances), sharey=True, squeeze=False) as (panels,):
        for axes, km in zip(panels, distances, strict=True):
            cells = _exponentiated(
                grid[grid["km"] == km].astype({"days": str}).set_index("days"), "Multiplier"
            )
            axes.axhline(1, color=GREY, linewidth=1)
            axes.vlines(cells.index, cells["Lower"], cells["Upper"])
            axes.plot(cells.index, cells["Multiplier"], "o", markersize=4)
            axes.set(title=f"{km:g} km", xlabel="Days", yscale="log")
            _plain_ticks(axes.yaxis)
    fits = grid.pivot(index="km", columns="days", values="mcfadden_r2")
    fits = fits.rename(index="{:g} km".format, columns="{} days".format).rename_axis("Distance")
    report.table(fits, "McFadden's R2 of each refit.", dict.fromkeys(fits.columns, ".4f"))


def _exponentiated(terms: pd.DataFrame, name: str) -> pd.DataFrame:
    ratios = terms[["value", "lower", "upper"]].clip(upper=700).apply(np.exp)
    table = ratios.set_axis([name, "Lower", "Upper"], axis=1).assign(
        Coefficient=terms["value"], p=terms["p_value"]
    )
    return table.rename(index=lambda term: term.replace("_", " ")).rename_axis("Term")


def _plot_multipliers(axes: Any, table: pd.DataFrame) -> None:
    axes.axvline(1, color=GREY, linewidth=1)
    axes.hlines(table.index, table["Lower"], table["Upper"])
    axes.plot(table["Multiplier"], table.index, "o", markersize=4)
    axes.set(xscale="log", xlabel="Multiplier on expected deaths")
    _plain_ticks(axes.xaxis)


def _plain_ticks(axis: Any) -> None:
    from matplotlib.ticker import LogLocator

    axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter("")

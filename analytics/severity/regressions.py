"""All count models of one design."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from conflictgis.analytics.severity import counts
from conflictgis.analytics.severity.counts import CountFit
from conflictgis.analytics.severity.designs import SPILLOVER, Design
from conflictgis.errors import UsageError

LEAST_ROWS, LEAST_DEADLY_ROWS = 200, 30
MOST_DEATHS = 1_000_000


@dataclass(frozen=True)
class Regressions:
    fits: dict[str, CountFit]
    estimates: pd.DataFrame
    """Of all models, with a `model` column."""
    deaths: pd.Series[float]
    left_out: list[str]
    """Terms that are constant, or that the others determine."""
    dispersion: float
    mcfadden_r2: float
    counterfactual: pd.Series[float]
    """The relative change in the negative binomial's total when no row is flagged: value, lower and upper."""
    grid: pd.DataFrame
    """The spillover term and the fit, by km and days."""
    fitted_deaths: pd.Series[float]

    @property
    def problems(self) -> list[str]:
        return [
            f"The {name.replace('_', ' ')} model {fit.problem}"
            for name, fit in self.fits.items()
            if fit.problem
        ]

    def terms_of(self, model: str) -> pd.DataFrame:
        return self.estimates[self.estimates["model"] == model].set_index("term")


def fit_regressions(design: Design, flagged: Mapping[tuple[float, int], pd.Series[int]]) -> Regressions:
    """`flagged` has the flagged location ids in each cell of the sensitivity grid."""
    rows = design.predicted_rows.dropna(subset="deaths")
    deaths, events = rows["deaths"], rows["event_id"]
    n_deadly = int((deaths > 0).sum())
    if len(rows) < LEAST_ROWS or n_deadly < LEAST_DEADLY_ROWS:
        raise UsageError(
            f"Too little data: the count models need {LEAST_ROWS} usable {design.base}, {LEAST_DEADLY_ROWS} of "
            f"them with deaths, and SCAD has {len(rows):,} and {n_deadly:,}. Load more countries or years."
        )
    if deaths.max() > MOST_DEATHS:
        raise UsageError(
            f"Event {events[deaths == deaths.max()].min()} has {deaths.max():,.0f} deaths, which is not credible. "
            "Correct it first."
        )
    regressors = design.regressors.loc[rows.index]
    x = counts.independent_columns(regressors)
    main = counts.fit_negative_binomial(x, deaths)
    fits = {
        "poisson": counts.fit_poisson(x, deaths),
        "negative_binomial": main,
        "zero_inflated": counts.fit_zero_inflated(x, deaths),
    }
    null = counts.fit_negative_binomial(x[["intercept"]], deaths).log_likelihood

    cells = []
    for (km, days), ids in flagged.items():
        cell_x = counts.independent_columns(regressors.assign(**{SPILLOVER: rows["location_id"].isin(ids)}))
        fit = counts.fit_negative_binomial(cell_x, deaths, near=main)
        if SPILLOVER in cell_x and fit.maximum.converged:
            term = fit.estimates(events).set_index("term").loc[[SPILLOVER]]
            cells.append(
                term.assign(km=km, days=days, mcfadden_r2=1 - fit.log_likelihood / null, aic=fit.aic)
            )

    estimates = {name: fit.estimates(events) for name, fit in fits.items()}
    effect = (
        estimates["negative_binomial"].set_index("term").reindex([SPILLOVER])[["value", "upper", "lower"]]
    )
    flagged_share = np.average(regressors[SPILLOVER], weights=main.mean(x))
    counterfactual = pd.Series(
        flagged_share * np.expm1(-effect.to_numpy(float)[0]), ["value", "lower", "upper"]
    )
    fitted = pd.Series(main.mean(design.regressors[x.columns]), design.regressors.index)
    return Regressions(
        fits,
        pd.concat([table.assign(model=name) for name, table in estimates.items()], ignore_index=True),
        deaths,
        [term for term in regressors.columns if term not in x],
        counts.pearson_dispersion(fits["poisson"], x, deaths)
        if fits["poisson"].maximum.converged
        else np.nan,
        1 - main.log_likelihood / null if main.maximum.converged else np.nan,
        counterfactual,
        pd.concat(cells).reset_index() if cells else pd.DataFrame(),
        fitted if main.maximum.converged else fitted * np.nan,
    )

"""Growth in the five years before and after a war."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
from linearmodels.panel import PanelOLS, RandomEffects

WINDOW_YEARS = 5
MIN_YEARS = 3
MIN_WARS = 10


def around_wars(years: pd.DataFrame, controls: Sequence[str], peace_years: int) -> pd.DataFrame:
    """Two rows per war: mean growth and controls over the peaceful years before it, and after it.

    `years` needs code, year, is_at_war and that same year's growth. A shorter lull than `peace_years` ends no war.
    """
    rows = []
    for code, country in years.dropna(subset="is_at_war").groupby("code"):
        is_at_war = country["is_at_war"].astype(bool)
        war_years = country["year"][is_at_war].sort_values()
        wars = war_years.groupby((war_years.diff() > peace_years).cumsum()).agg(["min", "max"])
        peaceful = country[~is_at_war].dropna(subset="growth")
        for first, last in wars.to_numpy():
            spans = (first - WINDOW_YEARS, first - 1), (last + 1, last + WINDOW_YEARS)
            windows = [peaceful[peaceful["year"].between(*span)] for span in spans]
            if min(map(len, windows)) >= MIN_YEARS:
                war = {
                    "code": code,
                    "war": f"{code} {first}",
                    "war_length": last - first + 1,
                    "num_wars": len(wars),
                }
                for post_war, window in enumerate(windows):
                    means = {name: window[name].mean() for name in ("growth", *controls)}
                    rows.append({**war, "post_war": post_war, **means})
    return pd.DataFrame(rows)


def growth_after_war(periods: pd.DataFrame) -> pd.DataFrame | None:
    """Coefficients of three models, with errors clustered by country. None if there are too few wars."""
    if len(periods) < 2 * MIN_WARS or periods["code"].nunique() < MIN_WARS // 2:
        return None
    panel = periods.assign(period=periods["post_war"]).set_index(["war", "period"])
    growth, country = panel["growth"], pd.Series(pd.factorize(panel["code"])[0], panel.index)
    terms = panel.drop(columns=["growth", "code"]).astype(float)
    terms = terms[["post_war", *terms.columns.drop("post_war")]].fillna(terms.median()).fillna(0)
    design = _independent(pd.concat([pd.Series(1.0, panel.index, name="intercept"), terms], axis=1))
    # What does not change within a war is absorbed by that war's fixed effect.
    changing = _independent(terms - terms.groupby(level="war").transform("mean")).columns

    residuals = sm.OLS(growth, design).fit().resid.to_numpy().reshape(-1, 2)
    sigma = np.kron(np.eye(len(residuals)), residuals.T @ residuals / len(residuals))
    gls = sm.GLS(growth, design, sigma).fit(cov_type="cluster", cov_kwds={"groups": country}, use_t=True)
    clustered = {"cov_type": "clustered", "clusters": country, "group_debias": True}
    # Wars are nested in the clusters, so their effects cost no degrees of freedom.
    fixed = PanelOLS(growth, terms[changing], entity_effects=True).fit(
        **clustered, auto_df=False, count_effects=False
    )
    random = RandomEffects(growth, design).fit(**clustered)
    tables = [
        _coefficients("gls", gls, gls.bse),
        _coefficients("fixed_effects", fixed, fixed.std_errors),
        _coefficients("random_effects", random, random.std_errors),
    ]
    return pd.concat(tables, ignore_index=True).assign(n=len(panel))


def _independent(design: pd.DataFrame) -> pd.DataFrame:
    """Without the columns that earlier ones already span, such as the last of a set of regions."""
    kept: list[str] = []
    for name in design.columns:
        if np.linalg.matrix_rank(design[[*kept, name]], tol=1e-8) > len(kept):
            kept.append(name)
    return design[kept]


def _coefficients(model: str, fit: Any, std_errors: pd.Series[float]) -> pd.DataFrame:
    lower, upper = np.asarray(fit.conf_int()).T
    columns = {
        "value": fit.params,
        "std_error": std_errors,
        "lower": lower,
        "upper": upper,
        "p_value": fit.pvalues,
    }
    return pd.DataFrame(columns).rename_axis("term").reset_index().assign(model=model)

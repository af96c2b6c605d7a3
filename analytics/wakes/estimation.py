"""Coarsened exact matching, and the regression on the matched wakes (Schutte and Donnay 2014)."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import t
from statsmodels.regression.linear_model import WLS

Floats = NDArray[np.float64]


def matching_weights(variables: pd.DataFrame, is_treatment: NDArray[np.bool_]) -> Floats:
    """0 for a wake whose stratum lacks the other kind. Controls are weighted to their stratum's treatments."""
    bins = pd.DataFrame({name: _coarsened(values) for name, values in variables.items()})
    stratum = bins.groupby(list(bins), dropna=False).ngroup().to_numpy()
    treatments, controls = (np.bincount(stratum, kind)[stratum] for kind in (is_treatment, ~is_treatment))
    is_matched = (treatments > 0) & (controls > 0)
    if not is_matched.any():
        return np.zeros(len(stratum))
    controls_per_treatment = (is_matched & ~is_treatment).sum() / (is_matched & is_treatment).sum()
    of_control = treatments / np.maximum(controls, 1) * controls_per_treatment
    weights: Floats = np.where(is_treatment, 1, of_control) * is_matched
    return weights


def _coarsened(values: pd.Series[float]) -> NDArray[np.int64]:
    """Sturges's number of cut points, as cem has it. Text, and a missing value, match exactly."""
    if not pd.api.types.is_numeric_dtype(values):
        return pd.factorize(values)[0]
    cuts = np.linspace(values.min(), values.max(), int(np.ceil(np.log2(len(values)) + 1)))
    return np.where(values.isna(), -1, np.searchsorted(cuts[1:-1], values))


def effect(wakes: pd.DataFrame, weights: Floats, clusters: NDArray[np.int64] | None) -> dict[str, float]:
    """Dependent events after, on those before and the treatment. Without `clusters`, the errors are classical."""
    is_matched = weights > 0
    before, after, treated = (
        wakes[name].to_numpy(float)[is_matched]
        for name in ("dependent_before", "dependent_after", "is_treatment")
    )
    found = {"n": len(after), "treatments": treated.sum(), "controls": len(after) - treated.sum()}
    if min(found["treatments"], found["controls"]) < 2:
        return found
    design = np.column_stack([treated, np.ones(len(after)), *([before] if np.ptp(before) else [])])
    if np.linalg.matrix_rank(design) < design.shape[1]:
        return found
    fit = WLS(after, design, weights[is_matched]).fit()
    found["value"] = fit.params[0]
    # An exact fit, as where nothing ever followed, says nothing about the error.
    if fit.ssr < 1e-12:
        return found
    error, freedom = fit.bse[0], fit.df_resid
    if clusters is not None:
        error, freedom = _jackknife(design, after, weights[is_matched], clusters[is_matched])
    if not error > 1e-9:
        return found
    margin = t.ppf(0.975, freedom) * error
    return found | {
        "std_error": error,
        "lower": fit.params[0] - margin,
        "upper": fit.params[0] + margin,
        "p_value": 2 * t.sf(abs(fit.params[0]) / error, freedom),
    }


def _jackknife(
    design: Floats, outcome: Floats, weights: Floats, clusters: NDArray[np.int64]
) -> tuple[float, int]:
    """The first coefficient's error and its degrees of freedom, from leaving out each cluster in turn.

    Unlike the usual clustered error, this one is not too small where a few towns hold most of the events.
    """
    groups, codes = np.unique(clusters, return_inverse=True)
    if len(groups) < 2:
        return np.nan, 0
    both = np.column_stack([design, outcome])
    products = np.zeros((len(groups), design.shape[1], both.shape[1]))
    np.add.at(products, codes, (design * weights[:, None])[:, :, None] * both[:, None, :])
    whole = products.sum(axis=0)
    systems = np.concatenate([[whole], whole - products])
    estimates = (np.linalg.pinv(systems[..., :-1], 1e-12, hermitian=True) @ systems[..., -1:])[:, 0, 0]
    variance = (1 - 1 / len(groups)) * np.sum((estimates[1:] - estimates[0]) ** 2)
    return float(np.sqrt(variance)), len(groups) - 1

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from conflictgis.analytics.severity import counts, likelihoods, newton
from tests.analytics.severity.samples import zero_inflated_counts

# R 4.2 on zero_inflated_counts(), through benchmarks/speed/count_models.R:
#   MASS::glm.nb(deaths ~ ., rows)
#   pscl::zeroinfl(deaths ~ ., rows, dist = "negbin")
R_FITS = [
    (counts.fit_negative_binomial, -2290.513233, [0.3761, 1.0976, -0.7242, -0.9924]),
    (counts.fit_zero_inflated, -2265.415641, [0.899, 0.7686, -0.4658, -0.183, -0.5693, -0.8499, 0.7051]),
]


@pytest.mark.parametrize(("fit_model", "log_likelihood", "coefficients"), R_FITS)
def test_fits_agree_with_r(fit_model, log_likelihood, coefficients):
    fit = fit_model(*zero_inflated_counts())
    assert fit.problem is None
    assert fit.log_likelihood == pytest.approx(log_likelihood, abs=1e-5)
    assert fit.coefficients.tolist() == pytest.approx(coefficients, abs=1e-3)
    assert fit.aic == pytest.approx(2 * len(coefficients) - 2 * log_likelihood)


def test_clustered_errors_and_dispersion_agree_with_statsmodels():
    design, deaths = zero_inflated_counts()
    groups = np.arange(len(deaths)) // 3
    options = {"groups": groups, "use_correction": False}
    theirs = sm.NegativeBinomial(deaths, design).fit(
        method="newton", disp=0, cov_type="cluster", cov_kwds=options
    )
    ours = counts.fit_negative_binomial(design, deaths).estimates(groups)
    assert ours["std_error"][:3].tolist() == pytest.approx(theirs.bse[:3] * np.sqrt(500 / 499), rel=1e-4)

    poisson = sm.GLM(deaths, design, sm.families.Poisson()).fit()
    fit = counts.fit_poisson(design, deaths)
    assert fit.log_likelihood == pytest.approx(poisson.llf)
    assert counts.pearson_dispersion(fit, design, deaths) == pytest.approx(
        poisson.pearson_chi2 / poisson.df_resid
    )


def test_repeating_the_rows_of_a_cluster_does_not_narrow_the_errors():
    design, deaths = zero_inflated_counts()
    once = counts.fit_negative_binomial(design, deaths).estimates(design.index)
    rows = design.index.repeat(3)
    thrice = counts.fit_negative_binomial(design.loc[rows], deaths[rows]).estimates(rows)
    assert thrice["std_error"].tolist() == pytest.approx(once["std_error"].tolist(), rel=1e-4)


def test_derivatives_equal_finite_differences():
    y, at = np.array([0.0, 0, 1, 7, 300]), np.array([[0.3, 2, -1, 1, 4], [-0.7] * 5, [1, -2, 0, 0.5, -1]])
    terms = likelihoods.zero_inflated(y, at)
    for k, nudge in enumerate(1e-5 * np.eye(3)[:, :, None]):
        above, below = likelihoods.zero_inflated(y, at + nudge), likelihoods.zero_inflated(y, at - nudge)
        assert (above.value - below.value) / 2e-5 == pytest.approx(terms.slope[k], abs=1e-6)
        assert (above.slope - below.slope) / 2e-5 == pytest.approx(terms.curvature[k], abs=1e-6)


def test_a_group_without_deaths_is_named_and_gets_no_estimate():
    design, deaths = zero_inflated_counts()
    fit = counts.fit_negative_binomial(design, deaths.where(design["b"] == 0, 0))
    assert "did not converge in b:" in fit.problem
    assert fit.estimates(design.index)["value"].isna().tolist() == [False, False, True, False]


def test_counts_without_overdispersion_give_no_theta():
    design, _ = zero_inflated_counts()
    fit = counts.fit_negative_binomial(design, np.random.RandomState(0).binomial(4, 0.5, len(design)))
    assert "did not converge in log_theta:" in fit.problem
    assert fit.coefficients["intercept"] == pytest.approx(np.log(2), abs=0.05)


def test_a_fit_that_runs_out_of_steps_says_so(monkeypatch):
    monkeypatch.setattr(newton, "MAX_STEPS", 1)
    design, deaths = zero_inflated_counts()
    fit = counts.fit_negative_binomial(design, deaths)
    assert "still rising" in fit.problem
    assert fit.estimates(design.index)["value"].isna().all()


def test_redundant_columns_are_dropped():
    design = pd.DataFrame({"one": 1, "a": [0, 1, 1], "none": 0, "not_a": [1, 0, 0], "b": [1, 2, 4]})
    assert counts.independent_columns(design).columns.tolist() == ["one", "a", "b"]

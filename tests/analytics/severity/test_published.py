import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import nbinom

from conflictgis.analytics.severity import counts
from conflictgis.analytics.severity.study import read_design
from conflictgis.etl.loader import load_events
from conflictgis.etl.sources.scad import Scad

# R 4.2 on the preset's design, through benchmarks/speed/count_models.R:
#   MASS::glm.nb(deaths ~ ., rows), which reaches its alternation limit
#   pscl::zeroinfl(deaths ~ ., rows, dist = "negbin")
# By term: the negative binomial, and the zero-inflated model's count and zero parts. None is a term without
# bound, where R stopped at -47 and -20.
R_COEFFICIENTS = {
    "intercept": (-6.6738, -3.3618, 3.449),
    "type_spontaneous_demonstration": (0.6101, 0.5311, 0.4199),
    "type_organised_violent_riot": (1.369, 0.7896, -0.8399),
    "type_spontaneous_violent_riot": (2.885, 1.0406, -1.9187),
    "type_general_strike": (1.2339, 1.1096, -0.5753),
    "type_limited_strike": (-1.522, -0.296, 1.533),
    "type_pro_government_violence": (4.2571, 2.0161, -3.4832),
    "type_anti_government_violence": (4.4363, 2.173, None),
    "type_extra_government_violence": (4.8124, 2.3639, None),
    "type_intra_government_violence": (5.0652, 2.6717, -3.9449),
    "central_government_target": (-0.5999, -0.3524, 0.7764),
    "regional_government_target": (-0.1546, -0.2221, 0.1329),
    "latin_america": (-1.0456, -0.8497, 0.0431),
    "spillover": (-0.0262, -0.1427, 0.2643),
    "year_scaled": (0.0189, 0.1096, -0.0334),
    "log_duration": (0.6662, 0.5279, -0.2731),
    "log_participants": (2.3592, 2.3177, 0.5947),
    "repression": (1.2258, 0.2487, -2.5168),
    "log_country_year_events": (0.1656, 0.2374, -0.3645),
    "log_country_year_events_lag1": (0.1724, -0.0518, -0.0988),
}
R_LOG_THETAS = (-1.4704, -0.7449)
R_LOG_LIKELIHOODS = (-12591.675718, -11585.657255)
# On the default design, pscl::zeroinfl stops on a lower peak.
R_DEFAULT_ZERO_INFLATED = -34706.688629


def test_the_count_models_agree_with_r_on_scad(db, real_data):
    for name in ("SCAD2018LatinAmerica_Final.csv", "SCAD_Africa_32.zip"):
        load_events(db, Scad(), real_data / "scad" / name)

    def counted(preset):
        design, _ = read_design(db, preset)
        rows = design.predicted_rows.dropna(subset="deaths")
        return design.regressors.loc[rows.index], rows["deaths"]

    x, deaths = counted("paper")
    assert len(x) == 8865 and x.columns.tolist() == list(R_COEFFICIENTS)
    plain, count_part, zero_part = np.array(list(R_COEFFICIENTS.values()), float).T
    expected = [*plain, R_LOG_THETAS[0]], [*count_part, R_LOG_THETAS[1], *zero_part]
    fits = counts.fit_negative_binomial(x, deaths), counts.fit_zero_inflated(x, deaths)
    for fit, coefficients, log_likelihood in zip(fits, expected, R_LOG_LIKELIHOODS, strict=True):
        assert fit.log_likelihood >= log_likelihood
        assert fit.estimates(x.index)["value"].tolist() == pytest.approx(coefficients, abs=0.002, nan_ok=True)

    x, deaths = counted("default")
    fit = counts.fit_zero_inflated(x, deaths)
    theta, zero = (
        np.exp(fit.coefficients["log_theta"]),
        expit(x @ fit.coefficients["zero:" + x.columns].values),
    )
    chance = zero * (deaths == 0) + (1 - zero) * nbinom.pmf(deaths, theta, theta / (theta + fit.mean(x)))
    assert R_DEFAULT_ZERO_INFLATED < fit.log_likelihood == pytest.approx(np.log(chance).sum())

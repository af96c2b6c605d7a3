"""The findings as tables for a reader, on the terminal and in the report."""

import re

import numpy as np
import pandas as pd

from conflictgis.analytics.report import text_table
from conflictgis.analytics.validation.fitting import Fitted
from conflictgis.analytics.validation.results import NULL_MODEL, Validation

AUC_WORDS = {"auc": "", "auc_over_null": f" minus {NULL_MODEL}"}
OUTCOME_WORDS = {"presence": "", "under_reporting": " misses"}


def with_interval(value: float, lower: float, upper: float, spec: str | None = None) -> str:
    """Without a format, it keeps about three digits of the interval's width."""
    if pd.isna(value):
        return ""
    spec = spec or f"z,.{int(np.clip(2 - np.floor(np.log10(upper - lower)), 0, 12))}f"
    return f"{value:{spec}} [{lower:{spec}}, {upper:{spec}}]"


def column_title(fitted: Fitted) -> str:
    return fitted.source + OUTCOME_WORDS[fitted.outcome]


def agreement_table(validation: Validation) -> pd.DataFrame:
    rows = validation.agreement

    def rate(name: str, scale: float, spec: str) -> list[str]:
        values = scale * rows[[name, f"{name}_lower", f"{name}_upper"]].to_numpy(dtype=float)
        return [with_interval(value, lower, upper, spec) for value, lower, upper in values]

    return pd.DataFrame(
        {
            "units": rows["subset"],
            "source": rows["source"],
            "TN": rows["true_negatives"],
            "FP": rows["false_positives"],
            "FN": rows["false_negatives"],
            "TP": rows["true_positives"],
            "accuracy, %": rate("accuracy", 100, ".2f"),
            "kappa": rate("kappa", 1, "z.2f"),
            "missed, %": rate("miss_rate", 100, ".0f"),
        }
    )


def model_table(fits: list[Fitted]) -> pd.DataFrame:
    """A column for each fit of one model."""
    columns = {}
    for fitted in fits:
        intervals = (*zip(fitted.terms, fitted.fit.coefficients, strict=True), *fitted.fit.parameters.items())
        cells = {term: with_interval(*interval) for term, interval in intervals}
        if fitted.model == "geostatistical" and not fitted.is_range_resolved:
            cells["range_km"] += " unresolved"
        likelihoods = {
            name: f"{value:.2f}" for name, value in fitted.fit.statistics.items() if "likelihood" in name
        }
        columns[column_title(fitted)] = {**cells, **likelihoods, "units": f"{len(fitted.codes):,}"}
    return pd.DataFrame(columns).rename_axis("term")


def auc_table(validation: Validation) -> pd.DataFrame:
    aucs = validation.aucs
    names = {fitted.name: (fitted.source, fitted.model) for fitted in validation.fits}
    names[NULL_MODEL] = NULL_MODEL, "probit"
    frame = pd.DataFrame(
        {
            "period": aucs["subset"],
            "source": [
                names[model][0] + re.sub("^auc_minus_", " minus ", AUC_WORDS.get(metric, metric))
                for model, metric in zip(aucs["model"], aucs["metric"], strict=True)
            ],
            "model": [names[model][1] for model in aucs["model"]],
            "auc": [
                with_interval(a, b, c, "z.2f")
                for a, b, c in 100 * aucs[["value", "lower", "upper"]].to_numpy()
            ],
        }
    )
    wide = frame.pivot_table("auc", ["period", "source"], "model", aggfunc="first", sort=False)
    return wide.reset_index()


def finding(validation: Validation) -> str:
    """For the first period: what each source misses, and whether it tells more than the covariates do."""
    reference, period = validation.settings.reference, validation.samples[0].label
    aucs = validation.aucs[validation.aucs["subset"] == period].set_index(["model", "metric"])
    sentences = []
    for row in validation.agreement[validation.agreement["subset"] == period].to_dict("records"):
        source, found = row["source"], row["true_positives"]
        sentences.append(
            f"In {period}, {source} has an event in {found:,} of the {found + row['false_negatives']:,} units where "
            f"{reference} has one."
        )
        # Only the geostatistical model's predictions use where the source's events are.
        model = f"{source} presence geostatistical"
        # Without a covariate, a source that only follows people would pass for a good one.
        if (model, "auc_over_null") in aucs.index and len(validation.samples[0].covariates.columns):
            value, gain = aucs["value"], aucs.loc[[(model, "auc_over_null")]].iloc[0]
            verdict = (
                "more than" if gain["lower"] > 0 else "less than" if gain["upper"] < 0 else "no clear gain on"
            )
            sentences.append(
                f"Its model ranks those units with an AUC of {100 * value[model, 'auc']:.0f}, {verdict} the "
                f"{100 * value[NULL_MODEL, 'auc']:.0f} that the covariates give without any source."
            )
    return " ".join(sentences)


def summary(validation: Validation) -> str:
    reference = validation.settings.reference
    parts = [
        finding(validation),
        f"Agreement with {reference} on which units had an event\n{text_table(agreement_table(validation))}",
    ]
    for sample in validation.samples:
        fits = [fitted for fitted in validation.fits if fitted.period == sample.label]
        for outcome in OUTCOME_WORDS:
            if shown := [one for one in fits if (one.outcome, one.model) == (outcome, fits[0].model)]:
                title = f"{sample.label}: {shown[0].model} model of {outcome.replace('_', '-')}"
                parts.append(f"{title}\n{text_table(model_table(shown))}")
    if len(validation.aucs):
        parts.append(f"AUC against {reference}, %\n{text_table(auc_table(validation))}")
    return "\n\n".join(parts)

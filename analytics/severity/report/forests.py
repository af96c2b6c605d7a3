"""The report's part on the classifier."""

from typing import Any

import pandas as pd
from sklearn.calibration import calibration_curve
from sklearn.metrics import precision_recall_curve

from conflictgis.analytics.report import GREY, Report
from conflictgis.analytics.severity.scores import PROTESTS
from conflictgis.analytics.severity.study import SeverityStudy, TestedForest

TITLES = {"default": "Early warning", "paper": "Write-up"}
METRICS = {
    "auc": "AUC",
    "recall": "Recall",
    "precision": "Precision",
    "accuracy": "Accuracy",
    "brier": "Brier score",
    "brier_skill": "Brier skill",
    "worst_decile_gap": "Worst gap in a decile",
    "share_warned": "Share warned of",
    "mean_probability": "Mean probability",
    "prevalence": "Share of high severity",
}
LEAKS_INTRO = "The write-up's design leaks, so its scores are not those of a warning:"


def headline(study: SeverityStudy) -> str:
    forest = study.forests[study.options.preset]
    score, n = forest.scores["value"], forest.scores["n"].iloc[0]
    found = f"{score['recall']:.1%} of those with 10 or more deaths"
    years = study.designs[study.options.preset].rows["date_start"].dt.year
    if forest.baseline is None:
        return (
            f"On a random {n:,} complete locations from {years.min()} to {years.max()}, and with hindsight, the "
            f"write-up's forest finds {found} (AUC {score['auc']:.3f}). Its Brier score is "
            f"{score['brier_skill']:.0%} under that of giving every location the same risk."
        )
    result, aim = forest.classification, study.options.recall
    precision = f", and {score['precision']:.1%} of its warnings are right" if score["share_warned"] else ""
    protests = forest.types.loc[PROTESTS]
    among = f" Among protests and riots it finds {protests['recall']:.0%}." if protests["n"] else ""
    return (
        f"On {n:,} events from {result.test_from} to {years.max()}, the early warning finds {found}{precision}.{among} "
        f"Its Brier score is {score['brier']:.3f} and its AUC {score['auc']:.3f}, where the running share of such "
        f"events by country and type gives {forest.baseline['brier']:.3f} and {forest.baseline['auc']:.3f}. Its "
        f"threshold of {result.threshold:.3f} was set on earlier years for a recall of {aim:.0%}, which "
        f"it {'reaches' if score['recall'] >= aim else 'misses'}."
    )


def drift(study: SeverityStudy) -> list[str]:
    """A warning where the early warning's probabilities are clearly off on the test years."""
    if "default" not in study.forests:
        return []
    scores = study.forests["default"].scores
    forecast, observed = scores["value"]["mean_probability"], scores["value"]["prevalence"]
    if scores["lower"]["prevalence"] <= forecast <= scores["upper"]["prevalence"]:
        return []
    return [
        f"The early warning's calibration does not hold on the test years: its probabilities average {forecast:.1%}, "
        f"and {observed:.1%} of those events were of high severity."
    ]


def leaks(study: SeverityStudy) -> list[str]:
    result = study.forests["paper"].classification
    test = result.labelled("test")
    n_shared = test["event_id"].isin(result.labelled("train")["event_id"]).sum()
    return [
        "Repression includes lethal repression, which means that there were deaths.",
        "Duration, participants and the same year's event count are unknown when an event begins.",
        f"Its random split trains on later years, and {n_shared:,} of {len(test):,} test locations belong to an "
        "event that is also in the training rows.",
    ]


def side_by_side(study: SeverityStudy) -> pd.DataFrame:
    def column(preset: str, forest: TestedForest) -> dict[str, str]:
        scores, test_from = forest.scores, forest.classification.test_from
        known = scores.loc[list(METRICS)].dropna()
        return {
            "Test rows": f"{scores['n'].iloc[0]:,} {study.designs[preset].base}",
            "Split": f"from {test_from} on" if test_from else "at random",
            "Threshold": f"{forest.classification.threshold:.3f}",
        } | {
            METRICS[str(metric)]: f"{row['value']:.3f} ({row['lower']:.3f} to {row['upper']:.3f})"
            for metric, row in known.iterrows()
        }

    columns = {TITLES[preset]: column(preset, forest) for preset, forest in study.forests.items()}
    return pd.DataFrame(columns).rename_axis("High severity (95% interval)")


def add_to(report: Report, study: SeverityStudy) -> None:
    report.heading("Both designs")
    report.paragraph(
        "A random forest, with a weight of 5 on the rare class, predicts whether 10 or more die. The early warning "
        "knows only what is known on an event's first day, learns from events that ended before its year, "
        "and is calibrated on those that ended before its month. Recall is the share of high-severity rows that are "
        "warned of, and precision the share of warnings that are right. Brier skill is the gain over always "
        "forecasting the training rows' share."
    )
    report.table(side_by_side(study), "Scores on the test rows. Intervals come from resampling events.")
    for note in [*drift(study), *study.notes]:
        report.warning(note)
    if "paper" in study.forests:
        report.warning(" ".join([LEAKS_INTRO, *leaks(study)]))
    caption = "Left: dots mark the thresholds in use. Right: test rows in tenths; calibrated ones lie on the diagonal."
    with report.figure(caption, ncols=2) as (left, right):
        _plot_curves(left, right, study)

    preset = study.options.preset
    forest, base = study.forests[preset], study.designs[preset].base
    report.heading("By type of event")
    types = forest.types.rename(columns=METRICS | {"n": "Of high severity"}).rename_axis("Type")
    report.table(
        types, f"{TITLES[preset]} design, on the test {base}. Rare deadly events are the hardest to find."
    )
    report.heading("Thresholds")
    thresholds = forest.thresholds.rename(columns=METRICS).rename_axis("Threshold")
    thresholds["In use"] = ["yes" if t == forest.classification.threshold else "" for t in thresholds.index]
    report.paragraph(
        "A threshold that is picked from this table has seen the test rows, so it will do worse later."
    )
    report.table(thresholds, f"{TITLES[preset]} design, on the test {base}.")

    report.heading("What the forest uses")
    importances = forest.classification.importances[::-1]
    caption = (
        "Gini importance favours variables with many values. The loss of AUC is measured on the test rows."
    )
    with report.figure(caption, height=0.8 + 0.21 * len(importances), ncols=2, sharey=True) as (left, right):
        left.barh(importances.index.str.replace("_", " "), importances["gini"])
        right.barh(importances.index.str.replace("_", " "), importances["auc_loss"])
        left.set_xlabel("Share of Gini importance")
        right.set_xlabel("AUC lost when shuffled")
        right.locator_params(axis="x", nbins=5)


def _plot_curves(left: Any, right: Any, study: SeverityStudy) -> None:
    right.axline((0, 0), slope=1, color=GREY, linewidth=1)
    for preset, forest in study.forests.items():
        test, score = forest.classification.labelled("test"), forest.scores["value"]
        precision, recall, _ = precision_recall_curve(test["is_high"], test["probability"])
        (line,) = left.plot(recall[:-1], precision[:-1], label=TITLES[preset])
        left.plot(score["recall"], score["precision"], "o", color=line.get_color())
        observed, forecast = calibration_curve(
            test["is_high"], test["probability"], n_bins=10, strategy="quantile"
        )
        right.plot(forecast, observed, marker="o", markersize=4, color=line.get_color())
    left.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.02))
    right.set(xlabel="Mean probability", ylabel="Share of high severity")
    left.legend(loc="lower left")

"""The onset study in words, tables and plots."""

import pandas as pd
from sklearn.metrics import roc_curve

from conflictgis.analytics.onset.matching import MAIN_MODEL, Matching
from conflictgis.analytics.onset.prediction import BASELINE
from conflictgis.analytics.onset.specifications import CLASSIC_LOGITS
from conflictgis.analytics.onset.study import OnsetStudy
from conflictgis.analytics.report import COLORS, GREY, Report, text_table

LEAKS = (
    "These scores are not forecasts. This file's imputed values encode the outcome, among the 90 predictors too; "
    "its other columns hold proxies of the outcome; years of continuing war count as peace; and random folds mix "
    "a country's past and future."
)
NO_GROWTH = (
    "too few rows with growth. Load the World Bank's NY.GDP.MKTP.KD.ZG, or name a variable with --growth."
)
STUDIES = (
    "Improving the performance and explainability of civil war onset predictive models. A write-up, at "
    "https://github.com/TiannanSha/ada-data-story.",
    "Muchlinski, Siroky, He and Kocher. 2016. Comparing Random Forest with Logistic Regression for Predicting "
    "Class-Imbalanced Civil War Onset Data. Political Analysis 24(1).",
)
SCORE_FORMATS = {"Brier": ".4f"}


def summary(study: OnsetStudy) -> str:
    lines = [_finding(study), "", text_table(_score_table(study), SCORE_FORMATS), ""]
    return "\n".join(
        [*lines, _base_rate(study), _effect(study), _postwar(study), *([LEAKS] * study.is_paper)]
    )


def build_report(study: OnsetStudy) -> Report:
    report = Report("Civil war onset", _finding(study))
    if study.is_paper:
        report.warning(LEAKS)
    report.paragraph(
        "The method is that of a write-up which extends Muchlinski, Siroky, He and Kocher (2016)."
    )
    report.cite(*STUDIES)
    report.heading("Prediction")
    report.paragraph(_base_rate(study))
    ranges = "hold 95% of the folds" if study.is_paper else "are 95% intervals from resampling countries"
    kinds = "" if study.is_paper else " New wars are scored among countries with no earlier war in the data."
    report.table(
        _score_table(study), f"Scores on held-out rows. The AUC's bounds {ranges}.{kinds}", SCORE_FORMATS
    )
    outcome = _tested(study)
    with report.figure("ROC curves, and the forest's most used predictors.", 4.2, ncols=2) as (left, right):
        for number, (name, risk) in enumerate(study.comparison.risks.loc[outcome.index].items()):
            style = "-" if number < len(COLORS) else "--"
            left.plot(*roc_curve(outcome, risk)[:2], style, label=name, linewidth=1.2)
        left.plot([0, 1], [0, 1], ":", color=GREY)
        left.set(xlabel="Share of peaceful years flagged", ylabel="Share of onsets flagged")
        left.legend(loc="lower right", fontsize=8)
        top = study.comparison.importances.iloc[:, 0].nlargest(15)[::-1]
        right.barh(top.index, top)
        right.set(xlabel=f"Gini importance in {top.name}")
    report.heading("The effect of growth on onset")
    report.paragraph(_effect(study))
    if study.matching:
        _add_matching(report, study.matching)
    report.heading("Growth before and after a war")
    report.paragraph(_postwar(study))
    if study.postwar is not None:
        table = study.postwar[["model", "term", "value", "lower", "upper", "p_value"]]
        report.table(
            table, "Percentage points of growth a year; errors clustered by country.", {"p_value": "p"}
        )
    return report


def _finding(study: OnsetStudy) -> str:
    years, tested = study.design.rows["year"], study.design.rows["year"][_tested(study).index]
    scores = study.scores.set_index(["model", "metric"])
    value = scores["value"]
    data = f"The data are {study.design.description}; they run from {years.min()} to {tested.max()}."
    if study.is_paper:
        aucs = value.xs("auc", level="metric")
        return (
            f"With hindsight, the forest on 90 variables ranks the years in which a civil war began with an AUC of "
            f"{aucs['forest_90']:.2f}, and the best classic logit with {aucs[list(CLASSIC_LOGITS)].max():.2f}. {data}"
        )
    lower, upper = (scores[end]["logit", "auc_over_baseline"] for end in ("lower", "upper"))
    verdict = "better" if lower > 0 else "worse" if upper < 0 else "no better"
    kinds = [
        f" For {words} it scores {value['logit', metric]:.2f}, against {value[BASELINE, metric]:.2f}."
        for metric, words in (("auc_relapses", "relapses"), ("auc_new_wars", "countries with no earlier war"))
        if ("logit", metric) in value
    ]
    return (
        f"In {tested.min()} to {tested.max()}, the logit ranks the years in which a war began with an AUC of "
        f"{value['logit', 'auc']:.2f}. Years of peace alone give {value[BASELINE, 'auc']:.2f}, so it does {verdict} "
        f"(95% interval of the gain: {lower:+.2f} to {upper:+.2f}).{''.join(kinds)} {data}"
    )


def _add_matching(report: Report, matching: Matching) -> None:
    names = {"model": "Propensity model", "auc": "Its AUC", "n": "Pairs", "worst_balance": "Worst imbalance"}
    names |= {"value": "Effect", "lower": "Lower", "upper": "Upper"}
    report.table(
        matching.effects[list(names)].rename(columns=names),
        "Change in the probability of onset. Matching balances only the measured covariates.",
        dict.fromkeys(("Effect", "Lower", "Upper"), "+.4f"),
    )
    caption = "The least balanced covariates, and the forest refitted on the matched rows."
    with report.figure(caption, 4.2, ncols=2) as (left, right):
        worst = matching.balance.loc[matching.balance["before"].abs().nlargest(15).index[::-1]]
        for when, differences in worst.items():
            left.plot(differences, worst.index, "o", label=f"{when} matching")
        left.axvspan(-0.1, 0.1, color=GREY, alpha=0.15)
        left.set(xlabel="High less low growth, in standard deviations")
        left.legend()
        top = matching.importances.nlargest(15)[::-1]
        right.barh(top.index, top)
        right.set(xlabel="Gini importance")


def _tested(study: OnsetStudy) -> pd.Series[bool]:
    return study.design.rows["is_onset"].loc[study.comparison.risks.index].dropna().astype(bool)


def _score_table(study: OnsetStudy) -> pd.DataFrame:
    auc, precision, brier = (
        study.scores[study.scores["metric"] == metric].set_index("model")
        for metric in ("auc", "average_precision", "brier")
    )
    columns = {"AUC": auc["value"], "Lower": auc["lower"], "Upper": auc["upper"]}
    for metric, title in (("auc_new_wars", "AUC, new wars"), ("auc_relapses", "AUC, relapses")):
        if len(rows := study.scores[study.scores["metric"] == metric]):
            columns[title] = rows.set_index("model")["value"]
    return (
        pd.DataFrame({**columns, "Average precision": precision["value"], "Brier": brier["value"]})
        .loc[auc.index]
        .rename_axis("Model")
    )


def _base_rate(study: OnsetStudy) -> str:
    outcome = _tested(study)
    rate = outcome.mean()
    return (
        f"{outcome.sum():,} of {len(outcome):,} held-out country-years are onsets. Guessing that rate gives an AUC of "
        f"0.5, an average precision of {rate:.3f} and a Brier score of {rate * (1 - rate):.4f}."
    )


def _effect(study: OnsetStudy) -> str:
    if study.matching is None:
        return f"No effect of growth was estimated: {NO_GROWTH}"
    effect = study.matching.effects.set_index("model").loc[MAIN_MODEL]
    return (
        f"Growth in the top against the bottom 30% changes the probability of onset by {effect['value']:+.4f} "
        f"({effect['lower']:+.4f} to {effect['upper']:+.4f}) in {effect['n']:,.0f} matched pairs; "
        f"unmatched, the difference is {study.matching.unmatched_difference:+.4f}."
    )


def _postwar(study: OnsetStudy) -> str:
    if study.postwar is None:
        return f"Growth around wars was not compared: {NO_GROWTH}"
    change = study.postwar.query("model == 'gls' and term == 'post_war'").iloc[0]
    return (
        f"Yearly growth after a war differs from that before it by {change['value']:+.2f} points "
        f"({change['lower']:+.2f} to {change['upper']:+.2f}), over {change['n'] // 2} wars."
    )

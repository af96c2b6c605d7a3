"""The three questions, asked of one design."""

from dataclasses import dataclass

import pandas as pd

from conflictgis.analytics.onset.designs import Design, OnsetOptions
from conflictgis.analytics.onset.matching import Matching, effect_of_growth
from conflictgis.analytics.onset.postwar import around_wars, growth_after_war
from conflictgis.analytics.onset.prediction import Comparison, compare, pooled_scores, scores_by_fold


@dataclass(frozen=True)
class OnsetStudy:
    is_paper: bool
    design: Design
    comparison: Comparison
    scores: pd.DataFrame
    matching: Matching | None
    postwar: pd.DataFrame | None


def study_onset(design: Design, options: OnsetOptions) -> OnsetStudy:
    is_paper, seed = options.preset == "paper", options.seed
    comparison = compare(design.rows, design.models, design.folds, seed)
    return OnsetStudy(
        is_paper,
        design,
        comparison,
        scores_by_fold(design.rows, comparison) if is_paper else pooled_scores(design.rows, comparison, seed),
        effect_of_growth(design.rows, design.covariates, design.caliper, seed),
        growth_after_war(around_wars(design.years, design.controls, options.peace_years)),
    )

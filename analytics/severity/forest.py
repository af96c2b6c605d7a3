"""The class-weighted random forest for high severity, under each design's split."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from joblib import Parallel, cpu_count, delayed
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

from conflictgis.analytics.severity.calibration import month_by_month, platt
from conflictgis.analytics.severity.designs import Design
from conflictgis.analytics.severity.likelihoods import Array
from conflictgis.analytics.severity.scores import auc, threshold_for_recall
from conflictgis.errors import UsageError

HIGH_WEIGHT = 5
TEST_SHARE = 0.25
LEAST_PER_CLASS = 10
PAPER_FOREST = {"n_estimators": 500}
WARNING_FOREST = {"n_estimators": 200, "min_samples_leaf": 5, "max_samples": 0.5}
# The later half of the training events is predicted in blocks, each from the years before it.
VALIDATION_STARTS = (3 / 6, 4 / 6, 5 / 6)


class Forest:
    """A forest on a frame whose text columns are categories."""

    def __init__(
        self, features: pd.DataFrame, is_high: pd.Series[float], seed: int, **settings: float
    ) -> None:
        blocks = {name: pd.get_dummies(features[[name]]) for name in features.columns}
        self._variable = pd.Series(
            {column: name for name, block in blocks.items() for column in block.columns}
        )
        self._model = RandomForestClassifier(
            class_weight={0: 1, 1: HIGH_WEIGHT}, random_state=seed, n_jobs=-1, **settings
        )
        self._model.fit(self._matrix(features), is_high.astype(int))
        # Threads share out rows, not trees: adding those up in any order would vary the last digit.
        self._model.n_jobs = 1

    def predict(self, features: pd.DataFrame) -> Array:
        return self._predict(self._matrix(features))

    def importances(self, features: pd.DataFrame, is_high: pd.Series[float], seed: int) -> pd.DataFrame:
        """By variable: its share of the Gini gain, and the AUC lost on these rows when it is shuffled."""
        x, y = self._matrix(features), np.asarray(is_high, float)
        shuffled = np.random.default_rng(seed).permutation(x)
        gini = pd.DataFrame({"gini": self._model.feature_importances_})
        table = gini.groupby(self._variable.to_numpy()).sum()
        copies = [x, *(np.where(self._variable == name, shuffled, x) for name in table.index)]
        intact, *damaged = (auc(y, part) for part in np.split(self._predict(np.vstack(copies)), len(copies)))
        table["auc_loss"] = intact - np.array(damaged)
        return table.sort_values("gini", ascending=False)

    def _matrix(self, features: pd.DataFrame) -> Array:
        return pd.get_dummies(features).reindex(columns=self._variable.index, fill_value=0).to_numpy(float)

    def _predict(self, x: Array) -> Array:
        parts = np.array_split(x, min(cpu_count(), 1 + len(x) // 10_000))
        votes = Parallel(len(parts), prefer="threads")(
            delayed(self._model.predict_proba)(part) for part in parts
        )
        probability: Array = np.vstack(votes)[:, 1]
        return probability


@dataclass(frozen=True)
class Classification:
    predictions: pd.DataFrame
    """location_id, event_id, is_high, split, probability and is_warned."""
    threshold: float
    importances: pd.DataFrame
    test_from: int | None = None

    def labelled(self, *splits: str) -> pd.DataFrame:
        return self.predictions[self.predictions["split"].isin(splits)].dropna(subset="is_high")


def random_split(design: Design, seed: int) -> Classification:
    """The write-up's test: a random quarter of the rows, and a threshold of one half."""
    rows, x = design.predicted_rows, design.features
    _require_both_classes(
        rows, "the complete locations", "Load more countries or years.", 4 * LEAST_PER_CLASS
    )
    train, test = train_test_split(
        rows.index, test_size=TEST_SHARE, stratify=rows["is_high"], random_state=seed
    )
    forest = Forest(x.loc[train], rows["is_high"][train], seed, **PAPER_FOREST)
    probability = pd.Series(forest.predict(x.loc[test]), test)
    importances = forest.importances(x.loc[test], rows["is_high"][test], seed)
    return Classification(_predictions(rows, pd.Series("test", test), probability, 0.5), 0.5, importances)


def later_years(design: Design, seed: int, recall: float, test_from: int | None = None) -> Classification:
    """Set the threshold on the years before `test_from`. Test each later year on a forest fitted to those before."""
    rows, x = design.predicted_rows, design.features
    year = rows["date_start"].dt.year
    test_from = _year_at(year, 1 - TEST_SHARE) if test_from is None else test_from
    test, is_training = rows[year >= test_from], rows["event_date_end"].dt.year < test_from
    _require_both_classes(test, f"the test years from {test_from}", _remedy(rows))
    _require_both_classes(rows[is_training], f"the events that ended before {test_from}", _remedy(rows))
    starts = sorted({_year_at(year[is_training], share) for share in VALIDATION_STARTS})
    validation = rows[is_training & (year >= starts[0])]
    _require_both_classes(
        validation, f"the validation years from {starts[0]} until {test_from}", _remedy(rows)
    )
    test_years = sorted(set(year[test.index]))
    votes, forests = held_out_votes(design, [*starts, *test_years], seed)

    outcome = validation["is_high"].dropna()
    probability = pd.concat([platt(votes, outcome, validation.index), month_by_month(votes, rows, test_from)])
    threshold = threshold_for_recall(outcome.to_numpy(), probability[outcome.index].to_numpy(), recall)

    split = pd.concat([pd.Series("validation", validation.index), pd.Series("test", test.index)])
    scored = test["is_high"].dropna()
    importances = forests[test_years[0]].importances(x.loc[scored.index], scored, seed)
    return Classification(
        _predictions(rows, split, probability, threshold), threshold, importances, test_from
    )


def held_out_votes(
    design: Design, starts: Sequence[int], seed: int
) -> tuple[pd.Series[float], dict[int, Forest]]:
    """Each block of years, from one start to the next, is voted on by a forest of the events that ended before it."""
    rows, x = design.predicted_rows, design.features
    year = rows["date_start"].dt.year
    votes, forests = [], {}
    for start, end in zip(starts, [*starts[1:], year.max() + 1], strict=True):
        # An event that is still under way has no death toll to learn from yet.
        known = rows[rows["event_date_end"].dt.year < start].dropna(subset="is_high")
        _require_both_classes(known, f"the events that ended before {start}", _remedy(rows))
        forests[start] = Forest(x.loc[known.index], known["is_high"], seed, **WARNING_FOREST)
        block = x[(year >= start) & (year < end)]
        votes.append(pd.Series(forests[start].predict(block), block.index))
    return pd.concat(votes), forests


def _remedy(rows: pd.DataFrame) -> str:
    year = rows["date_start"].dt.year
    return f"SCAD covers {year.min()} to {year.max()}; load more, or choose another --test-from."


def _year_at(years: pd.Series[int], share: float) -> int:
    """The year before which the share of the events is nearest to `share`."""
    counts = years.value_counts(normalize=True).sort_index()
    return int(counts.index[int((counts.cumsum() - counts - share).abs().argmin())])


def _require_both_classes(rows: pd.DataFrame, what: str, remedy: str, least: int = LEAST_PER_CLASS) -> None:
    n_high, n_low = (int((rows["is_high"] == label).sum()) for label in (1, 0))
    if min(n_high, n_low) < least:
        raise UsageError(
            f"Too little data: {what} hold {n_high:,} of high severity and {n_low:,} others, and the forest "
            f"needs {least} of each. {remedy}"
        )


def _predictions(
    rows: pd.DataFrame, split: pd.Series[str], probability: pd.Series[float], threshold: float
) -> pd.DataFrame:
    return rows[["location_id", "event_id", "is_high"]].assign(
        split=split.reindex(rows.index, fill_value="train"),
        probability=probability,
        is_warned=(probability >= threshold).astype("boolean"),
    )

"""A validation's findings as the frames that are stored and shown."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from conflictgis.analytics.validation import roc
from conflictgis.analytics.validation.banded import Booleans, Floats
from conflictgis.analytics.validation.fitting import PRESENCE, UNDER_REPORTING, Fitted
from conflictgis.analytics.validation.mesh import Mesh
from conflictgis.analytics.validation.probit import NotEstimableError, fit_probit
from conflictgis.analytics.validation.samples import Sample
from conflictgis.analytics.validation.settings import Settings
from conflictgis.db.bulk import read_frame
from conflictgis.db.connection import Connection

AGREEMENT = """
    SELECT (scored).* FROM (
        SELECT conflict.agreement(source, reference) AS scored
        FROM unnest(%s::boolean[], %s::boolean[]) AS unit (source, reference)) AS total
"""
CELLS = ["true_negatives", "false_positives", "false_negatives", "true_positives"]
RATES = ["accuracy", "kappa", "miss_rate"]
SCORE_COLUMNS = ["model", "subset", "metric", "value", "lower", "upper", "n"]
NULL_MODEL = "covariates only"
Row = dict[str, Any]


@dataclass(frozen=True)
class Validation:
    run_id: int
    settings: Settings
    mesh: Mesh | None
    samples: list[Sample]
    fits: list[Fitted]
    agreement: pd.DataFrame
    aucs: pd.DataFrame
    curves: pd.DataFrame
    notes: list[str]
    outlines: dict[int, Any]

    def estimates(self) -> Iterator[Row]:
        for fitted in self.fits:
            coefficients = zip(fitted.terms, fitted.fit.coefficients, strict=True)
            for term, interval in (*coefficients, *fitted.fit.parameters.items()):
                yield {**_key(fitted), "term": term, **interval._asdict()}

    def scores(self) -> Iterator[Row]:
        for row in self.agreement.to_dict("records"):
            key = {"model": row["source"], **{name: row[name] for name in ("subset", "subset_values", "n")}}
            yield from ({**key, "metric": cell, "value": row[cell]} for cell in CELLS)
            for rate in RATES:
                yield {
                    **key,
                    "metric": rate,
                    "value": row[rate],
                    "lower": row[f"{rate}_lower"],
                    "upper": row[f"{rate}_upper"],
                }
        for fitted in self.fits:
            statistics = dict(fitted.fit.statistics)
            if fitted.model == "geostatistical":
                statistics["is_range_resolved"] = float(fitted.is_range_resolved)
            yield from (
                {**_key(fitted), "metric": metric, "value": value} for metric, value in statistics.items()
            )
        yield from (dict(zip(SCORE_COLUMNS, row, strict=True)) for row in self.aucs.itertuples(index=False))

    def units(self, sample: Sample, source: str) -> pd.DataFrame:
        """Rows of conflict.validation_unit, indexed by code."""
        events, reference_events = sample.events[source], sample.events[self.settings.reference]
        frame = sample.units[["area_id", "distance_km", "remoteness"]].assign(
            source=source,
            reference=self.settings.reference,
            period=sample.label,
            events=events,
            reference_events=reference_events,
            is_under_reported=(events == 0) & (reference_events > 0),
        )
        for fitted in self.fits:
            if (fitted.period, fitted.source, fitted.model) == (sample.label, source, "geostatistical"):
                prefix = "under_" if fitted.outcome == UNDER_REPORTING else ""
                for column in ("probability", "field_mean", "field_sd"):
                    frame[prefix + column] = pd.Series(getattr(fitted.fit, column), fitted.codes)
        return frame.rename_axis("code")


def _key(fitted: Fitted) -> Row:
    return {"model": fitted.name, "subset": fitted.period, "n": len(fitted.codes)}


def measure_agreement(connection: Connection, samples: list[Sample], settings: Settings) -> pd.DataFrame:
    rows = []
    for sample in samples:
        for subset, values, events in _subsets(sample):
            for source in settings.sources:
                presence = [(events[name] > 0).tolist() for name in (source, settings.reference)]
                row = read_frame(connection, AGREEMENT, presence)
                rows.append(row.assign(subset=subset, subset_values=pd.Series([values]), source=source))
    return pd.concat(rows, ignore_index=True)


def _subsets(sample: Sample) -> Iterator[tuple[str, Row, pd.DataFrame]]:
    yield sample.label, {}, sample.events
    for group, units in sample.units.groupby("remoteness"):
        label, values = f"{sample.label} {group}", {"period": sample.label, "remoteness": group}
        yield label, values | {"by_year": False}, sample.events.loc[units.index]
        if sample.by_year is not None:
            yield f"{label} by year", values | {"by_year": True}, sample.by_year.loc[units.index].dropna()


def rank_against_reference(
    samples: list[Sample], fits: list[Fitted], settings: Settings
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The AUCs with their differences, and the curves, of the sources' presence models and of the null."""
    scores, curves = [], []
    for sample in samples:
        rivals = [
            fitted
            for fitted in fits
            if (fitted.period, fitted.outcome) == (sample.label, PRESENCE)
            and fitted.source != settings.reference
        ]
        truth = sample.events[settings.reference].loc[rivals[0].codes if rivals else []].to_numpy() > 0
        if min(truth.sum(), (~truth).sum()) < 2:
            continue
        blocks = None if settings.preset == "paper" else roc.blocks_of(sample.units.loc[rivals[0].codes])
        for fitted in rivals:
            scores.append(
                (
                    fitted.name,
                    sample.label,
                    "auc",
                    *roc.auc(truth, fitted.fit.probability, blocks),
                    len(truth),
                )
            )
            curves.append(
                roc.curve(truth, fitted.fit.probability).assign(model=fitted.name, period=sample.label)
            )
        null = _null_model(truth, sample.covariates.loc[rivals[0].codes])
        if null is not None:
            scores.append((NULL_MODEL, sample.label, "auc", *roc.auc(truth, null, blocks), len(truth)))
            curves.append(roc.curve(truth, null).assign(model=NULL_MODEL, period=sample.label))
            for fitted in rivals:
                gain = roc.auc_difference(truth, fitted.fit.probability, null, blocks)
                scores.append((fitted.name, sample.label, "auc_over_null", *gain, len(truth)))
        for first, second in combinations(rivals, 2):
            if first.model == second.model:
                gap = roc.auc_difference(truth, first.fit.probability, second.fit.probability, blocks)
                scores.append((first.name, sample.label, f"auc_minus_{second.source}", *gap, len(truth)))
    return pd.DataFrame(scores, columns=SCORE_COLUMNS), pd.concat(curves) if curves else pd.DataFrame()


def _null_model(truth: Booleans, covariates: pd.DataFrame) -> Floats | None:
    """What the covariates tell of the reference without any source. Events scattered by them alone do no better."""
    try:
        return fit_probit(truth, np.column_stack([np.ones(len(truth)), covariates])).probability
    except NotEstimableError:
        return None

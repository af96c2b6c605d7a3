"""Fitting each chosen model to each outcome of each period."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from conflictgis.analytics.validation.banded import Floats, Integers
from conflictgis.analytics.validation.files import read_mesh
from conflictgis.analytics.validation.geostatistical import MaternField, fit_geostatistical
from conflictgis.analytics.validation.mesh import KM_PER_DEGREE, Chart, Mesh, supplied_mesh
from conflictgis.analytics.validation.neighbourhood import fit_neighbourhood
from conflictgis.analytics.validation.probit import NotEstimableError, fit_probit
from conflictgis.analytics.validation.refinement import build_mesh
from conflictgis.analytics.validation.samples import Sample
from conflictgis.analytics.validation.settings import Settings
from conflictgis.analytics.validation.summaries import Fit, Interval

PRESENCE, UNDER_REPORTING = "presence", "under_reporting"
FEWEST_CASES = 5
PAPER_EDGE_KM = 1.6 * KM_PER_DEGREE
# Where the chart stretches lengths twofold: a quarter of the way round the globe.
WIDEST_REACH_KM = 12_742


@dataclass(frozen=True)
class Fitted:
    period: str
    source: str
    outcome: str
    model: str
    codes: pd.Index[str]
    terms: list[str]
    fit: Fit

    @property
    def name(self) -> str:
        """The model's name in conflict.estimate and conflict.score."""
        return f"{self.source} {self.outcome} {self.model}"

    @property
    def is_range_resolved(self) -> bool:
        return self.fit.parameters["range_km"].value >= self.fit.statistics["mesh_edge_km"]


def choose_mesh(samples: list[Sample], settings: Settings, notes: list[str]) -> Mesh | None:
    if "geostatistical" not in settings.models:
        return None
    lon_lat = np.unique(np.concatenate([_points(sample.units) for sample in samples]), axis=0)
    if np.isnan(lon_lat).any() or len(lon_lat) < 3:
        notes.append(
            "No geostatistical model: it needs places, from --layer or from --longitude and --latitude."
        )
        return None
    is_paper = settings.preset == "paper"
    chart = Chart(lon_lat, flat_degrees=is_paper)
    if not is_paper and not np.linalg.norm(chart.to_plane(lon_lat), axis=1).max() < WIDEST_REACH_KM:
        notes.append(
            "No geostatistical model: the units span more than a hemisphere. Validate a region at a time."
        )
        return None
    if settings.mesh_vertices and settings.mesh_triangles:
        return supplied_mesh(chart, *read_mesh(settings.mesh_vertices, settings.mesh_triangles))
    return build_mesh(chart, lon_lat, settings.max_edge_km or (PAPER_EDGE_KM if is_paper else None))


@dataclass(frozen=True)
class Fitter:
    settings: Settings
    field: MaternField | None
    touching: pd.DataFrame
    notes: list[str]

    def fit_all(self, samples: list[Sample], progress: Callable[[float], None]) -> list[Fitted]:
        tasks = [(sample, *outcome) for sample in samples for outcome in self._outcomes(sample)]
        fits: list[Fitted] = []
        # The matrices are too small for threads to pay.
        with threadpool_limits(1):
            for done, task in enumerate(tasks if self.settings.models else []):
                progress(done / len(tasks))
                fits += self._fit_outcome(*task)
        return fits

    def _neighbours(self, units: pd.DataFrame) -> Integers:
        """The positions in `units` of each pair that touches."""
        if self.touching.empty:
            return np.empty((0, 2), dtype=np.intp)
        areas = pd.Index(units["area_id"])
        pairs = np.column_stack([areas.get_indexer(pd.Index(ids)) for _, ids in self.touching.items()])
        return np.asarray(pairs[(pairs >= 0).all(axis=1)])

    def _outcomes(self, sample: Sample) -> Iterator[tuple[str, str, pd.Series[bool]]]:
        is_present = sample.events[sample.covariates.notna().all(axis=1)] > 0
        if lacking := len(sample.events) - len(is_present):
            self.notes.append(
                f"{sample.label}: {lacking:,} units lack a covariate and are left out of the models."
            )
        for source in self.settings.all_sources:
            yield source, PRESENCE, is_present[source]
        in_reference = is_present[self.settings.reference]
        for source in self.settings.sources:
            is_missed = in_reference & ~is_present[source]
            yield (
                source,
                UNDER_REPORTING,
                is_missed[in_reference] if self.settings.among_reference else is_missed,
            )

    def _fit_outcome(
        self, sample: Sample, source: str, outcome: str, values: pd.Series[bool]
    ) -> Iterator[Fitted]:
        subject = f"{sample.label}, {source} {outcome.replace('_', '-')}"
        y, units = values.to_numpy(), sample.units.loc[values.index]
        design = np.column_stack([np.ones(len(y)), sample.covariates.loc[values.index]])
        try:
            if min(y.sum(), (~y).sum()) < FEWEST_CASES:
                raise NotEstimableError(
                    f"{y.sum():,} of {len(y):,} units have the outcome; {FEWEST_CASES} with and without are needed"
                )
            # What stops the plain probit would leave the others to their priors.
            plain = fit_probit(y, design)
        except NotEstimableError as error:
            self.notes.append(f"{subject}: no models, since {error}.")
            return
        # The prior of a coefficient is vague only in these units: it would crush that of a covariate with tiny values.
        scale = np.ones(design.shape[1])
        if not (is_paper := self.settings.preset == "paper"):
            scale[1:] = np.minimum(design[:, 1:].std(axis=0), 1)
        for model in dict.fromkeys(self.settings.models):
            try:
                if model == "probit":
                    fit = plain
                elif model == "neighbourhood":
                    fit = _unscaled(
                        fit_neighbourhood(y, design / scale, _points(units), self._neighbours(units)), scale
                    )
                elif self.field:
                    fit = _unscaled(
                        fit_geostatistical(y, design / scale, _points(units), self.field, is_paper), scale
                    )
                else:
                    continue
            except NotEstimableError as error:
                self.notes.append(f"{subject}: no {model} model, since {error}.")
                continue
            fitted = Fitted(
                sample.label,
                source,
                outcome,
                model,
                values.index,
                ["intercept", *map(str, sample.covariates)],
                fit,
            )
            if model == "geostatistical" and not fitted.is_range_resolved:
                self.notes.append(
                    f"{subject}: the range, {fit.parameters['range_km'].value:,.0f} km, is too short for the mesh's "
                    f"edges of {fit.statistics['mesh_edge_km']:,.0f} km to resolve. So it is an upper "
                    "limit, and the variance is unknown. A lower --max-edge-km looks for a finer pattern."
                )
            yield fitted


def _unscaled(fit: Fit, scale: Floats) -> Fit:
    intervals = np.array(fit.coefficients) / scale[:, None]
    return replace(fit, coefficients=[Interval(*row) for row in intervals.tolist()])


def _points(units: pd.DataFrame) -> Floats:
    return units[["longitude", "latitude"]].to_numpy(dtype=float)

"""Fitting the one-class SVM, and its score at points and on grids."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from conflictgis.analytics.zones.events import Events, Floats, distinct
from conflictgis.analytics.zones.kernel import Kernel, SphereKernel
from conflictgis.analytics.zones.tuning import PAPER_TOLERANCE, Tuning

# Kernel values under exp(-NEGLIGIBLE) are left out of grids.
NEGLIGIBLE = 12.0
# The solver's time grows with the square of its points. Above each count, it gets the events' means in cells
# of that share of a kernel length.
MERGE_STEPS = ((1000, 1 / 8), (4000, 1 / 4), (8000, 1 / 2))


@dataclass(frozen=True)
class ZoneModel:
    """Support vectors in order of time, with coefficients scaled so that the zone is where the score is at least 1."""

    kernel: Kernel
    nu: float
    longitude: Floats
    latitude: Floats
    day: Floats
    coefficient: Floats

    @property
    def features(self) -> Floats:
        return self.kernel.features(self.longitude, self.latitude, self.day)

    def score(self, events: Events) -> Floats:
        from scipy.spatial.distance import cdist

        points = self.kernel.features(events.longitude, events.latitude, events.day)
        blocks = np.array_split(points, len(points) // 2000 + 1)
        kernels = (np.exp(-cdist(block, self.features, "sqeuclidean")) for block in blocks)
        return np.concatenate([kernel @ self.coefficient for kernel in kernels])

    def score_grid(self, longitudes: Floats, latitudes: Floats, days: Floats) -> NDArray[np.float32]:
        """Scores by day, latitude and longitude. The kernel factors, so each row is one matrix product."""
        kernel = self.kernel
        if math.isinf(kernel.length_days):
            return self._static_grid(longitudes, latitudes)[None]
        in_time = np.square((self.day[:, None] - days) / kernel.length_days)
        active = in_time.min(axis=1) < NEGLIGIBLE
        longitude, latitude = self.longitude[active], self.latitude[active]
        by_day = (self.coefficient[active, None] * _fade(in_time[active])).astype(np.float32)
        north = kernel.squared_north(latitudes, latitude).astype(np.float32)
        east = kernel.squared_east(longitudes, longitude, latitude).T.astype(np.float32)
        narrowing = kernel.narrowing(latitudes).astype(np.float32)
        scores = np.empty((len(latitudes), len(days), len(longitudes)), dtype=np.float32)
        # Bands of rows that fit the processor's cache, each with only the support vectors near it.
        band_rows = max(2**17 // max(east.size, 1), 4)
        for start in range(0, len(latitudes), band_rows):
            band = slice(start, start + band_rows)
            near = north[band].min(axis=0) < NEGLIGIBLE
            squared = narrowing[band, None, None] * east[near]
            squared += north[band, near, None]
            np.matmul(by_day[near].T, _fade(squared), out=scores[band])
        return scores.transpose(1, 0, 2)

    def _static_grid(self, longitudes: Floats, latitudes: Floats) -> NDArray[np.float32]:
        """Exact on the widest and narrowest row of each band and interpolated between, to 0.05% of the cut."""
        north = self.kernel.squared_north(latitudes, self.latitude).astype(np.float32)
        east = self.kernel.squared_east(longitudes, self.longitude, self.latitude).T.astype(np.float32)
        narrowing = self.kernel.narrowing(latitudes).astype(np.float32)
        scores = np.empty((len(latitudes), len(longitudes)), dtype=np.float32)
        # Within a band, a degree of longitude changes by under 5%.
        level = np.floor(np.log(np.maximum(narrowing, 1e-9)) * 20)
        for start, end in pairwise([0, *(np.diff(level).nonzero()[0] + 1).tolist(), len(latitudes)]):
            near = north[start:end].min(axis=0) < NEGLIGIBLE
            down = _fade(north[start:end, near]) * self.coefficient[near].astype(np.float32)
            low, high = narrowing[start:end].min(), narrowing[start:end].max()
            share = (narrowing[start:end, None] - low) / max(high - low, np.float32(1e-9))
            across = _fade(np.vstack([low * east[near], high * east[near]]))
            np.matmul(np.hstack([down * (1 - share), down * share]), across, out=scores[start:end])
        return scores


def _fade(squared: NDArray[np.floating]) -> NDArray[np.floating]:
    """exp(-squared) in place, kept clear of the subnormal numbers on which processors crawl."""
    np.minimum(squared, 30, out=squared)
    np.negative(squared, out=squared)
    np.exp(squared, out=squared)
    return squared


def fit_model(events: Events, tuning: Tuning, weights: str) -> ZoneModel:
    # Imported here: it takes a second, which a refresh with nothing to fit should not wait for.
    import sklearn
    from sklearn.svm import OneClassSVM

    kernel, nu, margin = tuning
    longitude, latitude, day, weight = merge_events(events, kernel, events.weights(weights))
    is_sphere = isinstance(kernel, SphereKernel)
    if is_sphere:
        # The solver's tolerance is absolute: this makes it the same small part of every group's scores.
        weight *= 20 / (nu * weight.sum())
    features = kernel.features(longitude, latitude, day)
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        svm = OneClassSVM(gamma=1.0, nu=nu).fit(features - features[0], sample_weight=weight)
    boundary = float(svm.offset_[0])
    cut = boundary * (1 - margin) if is_sphere else max(boundary - PAPER_TOLERANCE, boundary / 2)
    order = np.argsort(day[svm.support_], kind="stable")
    rows = svm.support_[order]
    return ZoneModel(kernel, nu, longitude[rows], latitude[rows], day[rows], svm.dual_coef_[0, order] / cut)


def merge_events(events: Events, kernel: Kernel, weight: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Events at one spot become one point of their summed weight, which is the same SVM."""
    day = events.day if math.isfinite(kernel.length_days) else np.zeros(len(events))
    rows, number = distinct(events.longitude, events.latitude, day)
    points = events.longitude[rows], events.latitude[rows], day[rows]
    weight = np.bincount(number, weight).astype(np.float64)
    for limit, share in MERGE_STEPS:
        if len(weight) > limit:
            # The sign keeps a mean from straddling the antimeridian.
            _, number = distinct(np.sign(points[0]), *np.floor(kernel.features(*points) / share).T)
            total = np.bincount(number, weight).astype(np.float64)
            longitude, latitude, day = (np.bincount(number, weight * values) / total for values in points)
            points, weight = (longitude, latitude, day), total
    return *points, weight

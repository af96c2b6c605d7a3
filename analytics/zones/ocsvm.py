"""One group's one-class SVM zones: the estimate and its bounds, static or by period."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from conflictgis.analytics.zones import blur, bootstrap
from conflictgis.analytics.zones.contour import lay_grid, narrow_grid, trace
from conflictgis.analytics.zones.events import Events
from conflictgis.analytics.zones.kernel import Kernel, SphereKernel
from conflictgis.analytics.zones.model import ZoneModel, fit_model
from conflictgis.analytics.zones.periods import Period
from conflictgis.analytics.zones.settings import ZoneSettings
from conflictgis.analytics.zones.tuning import tune

# Scores held at once, which bounds the memory of a worker.
GRID_VALUES = 2**23
CACHED_VALUES = 2**19
# A period's zone is the union of days this many to a kernel length, which is within 0.7% in score.
SAMPLES_PER_LENGTH = 6


class Outline(NamedTuple):
    period: Period | None
    bound: str
    wkb: bytes


def fit_models(
    events: Events, settings: ZoneSettings, seed: Sequence[int], *, dated: bool
) -> list[ZoneModel]:
    """The estimate, then its bootstrap replicates, which share its tuning."""
    tuning = tune(events, settings.preset, dated=dated)
    return [
        fit_model(draw, tuning, settings.weights) for draw in _draws(events, tuning.kernel, settings, seed)
    ]


def fit_static(
    events: Events, settings: ZoneSettings, seed: Sequence[int]
) -> tuple[ZoneModel, list[Outline]]:
    """The estimate, with its outline and those of its bounds."""
    models = fit_models(events, settings, seed, dated=False)
    kernel, cores = models[0].kernel, []
    if settings.replicates and isinstance(kernel, SphereKernel):
        cores = blur.cores(_draws(events, kernel, settings, seed), kernel)
    return models[0], list(_outlines(models, [(None, [0])], cores))


def _draws(events: Events, kernel: Kernel, settings: ZoneSettings, seed: Sequence[int]) -> Iterator[Events]:
    """The events themselves, then each replicate."""
    yield events
    for number in range(settings.replicates):
        generator = np.random.default_rng([*seed, number])
        if isinstance(kernel, SphereKernel):
            yield bootstrap.replicate(events, generator, kernel.length_km)
        else:
            yield bootstrap.redraw(events, generator)


def static_outlines(models: Sequence[ZoneModel]) -> Iterator[Outline]:
    return _outlines(models, [(None, [0])])


def dated_outlines(models: Sequence[ZoneModel], periods: Sequence[Period], span: Period) -> Iterator[Outline]:
    """Everywhere that is in the zone on some day of each period. Days outside the span have no zone."""
    spacing = max(math.floor(models[0].kernel.length_days / SAMPLES_PER_LENGTH), 1)
    samples: list[tuple[Period | None, list[int]]] = []
    for period in periods:
        first, last = max(period[0], span[0]), min(period[1], span[1]) - 1
        samples.append((period, [*range(first, last, spacing), last]))
    return _outlines(models, samples)


def _outlines(
    models: Sequence[ZoneModel],
    samples: Sequence[tuple[Period | None, list[int]]],
    cores: Sequence[ZoneModel] = (),
) -> Iterator[Outline]:
    estimate, *replicates = models
    # Mean + 1.96 SD is under twice the largest replicate.
    longitudes, latitudes = lay_grid(models, lowest_score=0.5 if replicates else 1)
    if len(samples) > 3 and not replicates:
        longitudes, latitudes = narrow_grid(estimate, longitudes, latitudes)
    points = max(len(longitudes) * len(latitudes), 1)
    # Few days at a time stay in the cache, but each batch works out the kernel in space again.
    batch_days = min(max(CACHED_VALUES // points, 4 * len(estimate.day)), GRID_VALUES // points)
    batch_size = max(batch_days // max(len(days) for _, days in samples), 1)
    for start in range(0, len(samples), batch_size):
        batch = samples[start : start + batch_size]
        days = np.array([day for _, days in batch for day in days], dtype=np.float64)
        scores = {"estimate": estimate.score_grid(longitudes, latitudes, days)}
        if replicates:
            draws = (model.score_grid(longitudes, latitudes, days) for model in replicates)
            scores["lower"], scores["upper"] = bootstrap.bounds(scores["estimate"], draws)
        if cores:
            draws = (core.score_grid(longitudes, latitudes, days) for core in cores)
            scores["lower"] = np.minimum(scores["lower"], bootstrap.bounds(next(draws), draws)[0])
        for bound, by_day in scores.items():
            end = 0
            for period, period_days in batch:
                first, end = end, end + len(period_days)
                highest = by_day[first] if len(period_days) == 1 else by_day[first:end].max(axis=0)
                if wkb := trace(longitudes, latitudes, highest):
                    yield Outline(period, bound, wkb)

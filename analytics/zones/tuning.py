"""Choosing the kernel's width and nu from the distances between neighbouring events."""

import math
from typing import NamedTuple

import numpy as np

from conflictgis.analytics.zones.events import Events, Floats, cartesian_km, distinct
from conflictgis.analytics.zones.kernel import DegreeKernel, Kernel, SphereKernel

NEIGHBOURS = 7
MAX_LENGTH_KM = 300.0
LENGTH_DAYS = (365.0, 1500.0)
NU = (0.02, 0.3)
# The knee is sought among this share of the events, so that the remotest have no say in it.
KNEE_SHARE = 0.9
# How far below the SVM's boundary the zone is cut.
MARGIN = 0.05
# Where places repeat, as in nearly all real data, a static zone has at most this length, and this margin.
# benchmarks/tuning/zones.py chose them.
REPEATING = (40.0, 0.2)
# Solver noise in the paper's own units, so that a cut at 0 keeps the points that lie on the boundary.
PAPER_TOLERANCE = 1e-3


class Tuning(NamedTuple):
    kernel: Kernel
    nu: float
    margin: float = MARGIN


def tune(events: Events, preset: str, *, dated: bool, repeating: tuple[float, float] = REPEATING) -> Tuning:
    return _paper_tuning(events, dated) if preset == "paper" else _robust_tuning(events, dated, repeating)


def _robust_tuning(events: Events, dated: bool, repeating: tuple[float, float]) -> Tuning:
    """The paper's rule in kilometres, with quantiles where it takes ranges."""
    count = len(events)
    # Where violence returns to the same places, the gaps between them are real and fewer events are noise.
    variety = variety_of(events)
    shortest_km = _shortest_km(count, round(variety * count))
    points = cartesian_km(events.longitude, events.latitude)
    radius_km = radius(points)
    km_per_day = 0.0
    if dated:
        radius_km = max(radius_km, shortest_km)
        km_per_day = radius_km / max(radius(events.day[:, None]), 1)
        points = np.column_stack([points, events.day * km_per_day])
    spacing = _sorted_spacing(points, min(NEIGHBOURS, count))
    knee = max(_steady_knee(spacing[: math.ceil(count * KNEE_SHARE)]), int(count * (1 - NU[1])))
    # Dates spread the repeats out, so a dated kernel keeps its full length.
    length_km = math.sqrt(spacing[knee] * radius_km) * (1 if dated else variety)
    is_sample = 1 if dated else as_sample(variety)
    longest_km, margin = np.add(
        repeating, is_sample * np.subtract((MAX_LENGTH_KM, MARGIN), repeating)
    ).tolist()
    length_km = _clip(length_km, (shortest_km, longest_km))
    length_days = _clip(length_km / km_per_day, LENGTH_DAYS) if dated else math.inf
    return Tuning(SphereKernel(length_km, length_days), _clip((1 - knee / count) * variety**2, NU), margin)


def variety_of(events: Events) -> float:
    """Distinct places per event."""
    return len(distinct(events.longitude, events.latitude)[0]) / len(events)


def as_sample(variety: float) -> float:
    """Near 1 only if hardly any place repeats: such events sample a territory, whose gaps should be filled."""
    return variety**16


def _shortest_km(count: int, places: int) -> float:
    """Few events, or events coded to the same towns, say little about short distances."""
    repeated = 1 - places / (count + 10)
    return 80 * repeated * math.pow(100 / _clip(count, (100, 800)), 0.25)


def _paper_tuning(events: Events, dated: bool) -> Tuning:
    count = len(events)
    points = np.column_stack([events.longitude, events.latitude, events.day][: 3 if dated else 2])
    spans = np.ptp(points, axis=0)
    spans[spans == 0] = 1
    spacing = _sorted_spacing(points / spans, max(min(NEIGHBOURS, count - 1), 1))
    knee = int(_depth(spacing).argmax())
    gamma = 1 / float(spacing[knee]) if spacing[knee] > 0 else 1000.0
    # The solver has no answer at nu = 1.
    return Tuning(DegreeKernel(gamma, *(spans / math.sqrt(gamma)).tolist()), min(1 - knee / count, 0.99))


def _sorted_spacing(points: Floats, neighbours: int) -> Floats:
    """Each point's mean distance to its nearest few, itself and its duplicates included."""
    from scipy.spatial import cKDTree

    rows, number = distinct(*points.T)
    places, counts = points[rows], np.bincount(number)
    distances, nearest = cKDTree(places).query(places, range(1, min(neighbours, len(places)) + 1))
    taken = np.minimum(counts[nearest].cumsum(axis=1), neighbours)
    taken[:, 1:] -= taken[:, :-1].copy()
    means: Floats = (distances * taken).sum(axis=1) / neighbours
    return np.sort(means[number])


def _depth(curve: Floats) -> Floats:
    """How far a rising curve lies below its chord, times its length. The knee is where this is greatest."""
    return np.asarray(np.arange(len(curve)) * (curve[-1] - curve[0]) - (curve - curve[0]) * (len(curve) - 1))


def _steady_knee(curve: Floats) -> int:
    """The middle of the deepest stretch. The deepest point alone can jump far when one event is added."""
    depth = _depth(curve)
    weights = np.maximum(depth - 0.8 * depth.max(), 0)
    return round(weights @ np.arange(len(curve)) / weights.sum()) if weights.any() else 0


def radius(points: Floats) -> float:
    """The distance from the median point that holds three quarters of them."""
    count = len(points)
    offsets = points - np.sort(points, axis=0)[count // 2]
    return math.sqrt(np.sort(np.square(offsets).sum(axis=1))[(count - 1) * 3 // 4])


def _clip(value: float, limits: tuple[float, float]) -> float:
    return min(max(value, limits[0]), limits[1])

"""Scoring zonings against a known answer: simulated territories, presences and absences, held-out events."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from conflictgis.analytics.zones import ocsvm
from conflictgis.analytics.zones.events import Events, distinct
from conflictgis.analytics.zones.rivals import Shape, rival_zone
from conflictgis.analytics.zones.settings import ZoneSettings
from conflictgis.earth import EARTH_RADIUS_KM

# `paper` is the one-class SVM under the paper's preset.
ZONINGS = ("ocsvm", "paper", "buffer", "kde", "grid", "h3", "admin", "hull", "svm", "maxent")
NOISE_DEGREES = (0.0, 0.25, 0.5, 0.75, 1.0)
SIMULATED_EVENTS = 1000
# Simulations are scored this far beyond the territory's bounding box: three deviations of the most noise.
PADDING_DEGREES = 3


@dataclass(frozen=True)
class Trial:
    """Events to fit, and weighted places whose truth is known."""

    labels: dict[str, Any]
    events: Events
    probes: Events
    weights: NDArray[np.float64]
    truth: NDArray[np.bool_]
    seed: Sequence[int]


def simulation_trials(
    name: str, territory: Shape, repeats: int, seed: int, noises: Sequence[float] = NOISE_DEGREES
) -> Iterator[Trial]:
    """Uniform points in a territory, blurred by normal noise, and scored on a grid by area."""
    shapely.prepare(territory)
    west, south, east, north = territory.bounds
    step = max(east - west, north - south, 1) / 120
    axes = [
        np.arange(max(low - PADDING_DEGREES, -limit), min(high + PADDING_DEGREES, limit), step)
        for low, high, limit in ((west, east, 180), (south, north, 90))
    ]
    probes = Events.at(*(grid.ravel() for grid in np.meshgrid(*axes)))
    truth = shapely.contains_xy(territory, probes.longitude, probes.latitude)
    weights = np.cos(np.radians(probes.latitude))
    for repeat in range(repeats):
        generator = np.random.default_rng([seed, repeat])
        points = np.empty((2, 0))
        while points.shape[1] < SIMULATED_EVENTS:
            sines = generator.uniform(np.sin(np.radians(south)), np.sin(np.radians(north)), 4000)
            drawn = np.array([generator.uniform(west, east, 4000), np.degrees(np.arcsin(sines))])
            points = np.hstack([points, drawn[:, shapely.contains_xy(territory, *drawn)]])
        shifts = generator.normal(size=(2, SIMULATED_EVENTS))
        for noise in noises:
            longitude, latitude = points[:, :SIMULATED_EVENTS] + noise * shifts
            events = Events.at((longitude + 180) % 360 - 180, latitude.clip(-90, 90))
            yield Trial({"territory": name, "noise": noise}, events, probes, weights, truth, (seed, repeat))


def validation_trials(
    places: Events, is_present: NDArray[np.bool_], repeats: int, seed: int
) -> Iterator[Trial]:
    """Repeated two-fold validation: fit to half of the presences, test on the other half of all places."""
    for repeat in range(repeats):
        generator = np.random.default_rng([seed, repeat])
        fold = np.empty(len(places), dtype=int)
        for rows in (is_present, ~is_present):
            fold[rows] = generator.permutation(rows.sum()) % 2
        for half in (0, 1):
            test = fold != half
            fitted = places[is_present & ~test]
            yield Trial({}, fitted, places[test], np.ones(test.sum()), is_present[test], (seed, repeat, half))


def held_out_trial(group: str, events: Events, seed: Sequence[int]) -> Trial:
    """Fit to a random half of a group's events, and see how many of the others the zone holds."""
    order = np.random.default_rng(seed).permutation(len(events))
    held = events[order[1::2]]
    rows, number = distinct(held.longitude, held.latitude)
    counts = np.bincount(number).astype(np.float64)
    return Trial(
        {"group": group}, events[order[::2]], held[rows], counts, np.ones(len(rows), dtype=bool), seed
    )


def zone_of(zoning: str, trial: Trial, areas: Any = None) -> tuple[Shape, NDArray[np.bool_]]:
    """A zoning's polygon, and which probes it holds."""
    if zoning in ("ocsvm", "paper"):
        settings = ZoneSettings(preset="paper" if zoning == "paper" else "default")
        model, outlines = ocsvm.fit_static(trial.events, settings, trial.seed)
        shape = shapely.union_all([shapely.from_wkb(line.wkb) for line in outlines])
        if zoning == "paper":
            # Many events lie exactly on its boundary, and a traced polygon would miss them.
            return shape, model.score(trial.probes) >= 1
    else:
        shape = rival_zone(zoning, trial.events, np.random.default_rng([*trial.seed, 1]), areas)
    shapely.prepare(shape)
    return shape, shapely.intersects_xy(shape, trial.probes.longitude, trial.probes.latitude)


def score(trial: Trial, zonings: Sequence[str], areas: Any = None) -> list[dict[str, Any]]:
    """A row per zoning. Where the trial has no absences, only coverage and area mean anything."""
    rows = []
    for zoning in zonings:
        shape, inside = zone_of(zoning, trial, areas)
        cells = np.bincount(2 * trial.truth + inside, trial.weights, minlength=4).tolist()
        rightly_out, wrongly_in, wrongly_out, rightly_in = cells
        coverage = rightly_in / (rightly_in + wrongly_out)
        row = {**trial.labels, "zoning": zoning, "coverage": coverage, "area_km2": area_km2(shape)}
        if absent := rightly_out + wrongly_in:
            row["accuracy"] = (rightly_in + rightly_out) / sum(cells)
            row["balanced_accuracy"] = (coverage + rightly_out / absent) / 2
            row["iou"] = rightly_in / (rightly_in + wrongly_in + wrongly_out)
        rows.append(row)
    return rows


def area_km2(shape: Shape) -> float:
    equal_area = shapely.transform(
        shapely.segmentize(shape, 0.5),
        lambda xy: np.column_stack([np.radians(xy[:, 0]), np.sin(np.radians(xy[:, 1]))]),
    )
    return float(equal_area.area) * EARTH_RADIUS_KM**2

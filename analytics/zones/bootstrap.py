"""The bootstrap: drawing events again, within what is known of their place and date."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from conflictgis.analytics.zones.events import Events, Floats, Integers, destination

# By geo_precision, from 1. The 25 km is GED's; the rest are typical sizes of districts, provinces and so on.
RADIUS_KM = np.array([0, 25, 50, 120, 150, 400, 400])
Z_95 = 1.96
# No border is placed more finely than this share of the kernel's length.
BLUR = 0.4


def resample(events: Events, generator: np.random.Generator, length_km: float) -> tuple[Events, Integers]:
    """The events, all moved the same way by a share of their radius, and how many times each is drawn.

    Errors of place go together, as when events are coded to one town. Moving each its own way would only
    spread the zone, so that the lower bound would lie outside the true border.
    """
    share, turn = generator.random(2)
    km = np.hypot(RADIUS_KM[events.precision.astype(int) - 1], BLUR * length_km) * np.sqrt(share)
    return _moved(events, km, np.asarray(2 * np.pi * turn)), generator.poisson(1, len(events))


def replicate(events: Events, generator: np.random.Generator, length_km: float) -> Events:
    """A resample as events of a single day each."""
    moved, copies = resample(events, generator, length_km)
    return _on_one_day(moved[np.repeat(np.arange(len(events)), copies)] if copies.any() else moved, generator)


def redraw(events: Events, generator: np.random.Generator) -> Events:
    """The paper's replicate: each event moves to a uniform point of its disc, and to one of its days."""
    km = RADIUS_KM[events.precision.astype(int) - 1] * np.sqrt(generator.random(len(events)))
    return _on_one_day(_moved(events, km, generator.uniform(0, 2 * np.pi, len(events))), generator)


def _moved(events: Events, km: Floats, bearing: Floats) -> Events:
    east, latitude = destination(events.latitude, km, bearing)
    longitude = np.where(km > 0, (events.longitude + east + 180) % 360 - 180, events.longitude)
    return replace(events, longitude=longitude, latitude=np.where(km > 0, latitude, events.latitude))


def _on_one_day(events: Events, generator: np.random.Generator) -> Events:
    days = events.last_day - events.first_day + 1
    day = events.first_day + np.floor(generator.random(len(events)) * days)
    return replace(events, first_day=day, last_day=day)


def bounds(
    estimate: NDArray[np.float32], replicates: Iterable[NDArray[np.float32]]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The replicates' mean less and plus 1.96 standard deviations, widened to hold the estimate."""
    total, squares, count = np.zeros_like(estimate), np.zeros_like(estimate), 0
    for scores in replicates:
        # Differences from the estimate keep 32-bit sums accurate.
        scores -= estimate
        total += scores
        squares += np.square(scores, out=scores)
        count += 1
    shift = total / np.float32(count)
    spread = np.float32(Z_95) * np.sqrt(np.maximum(squares - total * shift, 0) / np.float32(count - 1))
    return estimate + np.minimum(shift - spread, 0), estimate + np.maximum(shift + spread, 0)

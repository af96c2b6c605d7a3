"""The parametric bootstrap: redrawing events within what is known of their place and date."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from conflictgis.analytics.zones.events import Events
from conflictgis.earth import EARTH_RADIUS_KM

# By geo_precision, from 1. The 25 km is GED's; the rest are typical sizes of districts, provinces and so on.
RADIUS_KM = np.array([0, 25, 50, 120, 150, 400, 400])
Z_95 = 1.96


def redraw(events: Events, generator: np.random.Generator) -> Events:
    """Each event moves to a uniform point of its disc, and to one of its days."""
    count = len(events)
    radius = RADIUS_KM[events.precision.astype(int) - 1] / EARTH_RADIUS_KM
    angle, bearing = radius * np.sqrt(generator.random(count)), generator.uniform(0, 2 * np.pi, count)
    start = np.radians(events.latitude)
    sine = np.sin(start) * np.cos(angle) + np.cos(start) * np.sin(angle) * np.cos(bearing)
    east = np.arctan2(np.sin(bearing) * np.sin(angle) * np.cos(start), np.cos(angle) - np.sin(start) * sine)
    longitude = np.where(
        radius > 0, (events.longitude + np.degrees(east) + 180) % 360 - 180, events.longitude
    )
    latitude = np.where(radius > 0, np.degrees(np.arcsin(sine.clip(-1, 1))), events.latitude)
    day = events.first_day + np.floor(generator.random(count) * (events.last_day - events.first_day + 1))
    return Events(longitude, latitude, day, day, events.deaths, events.precision)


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

"""From scores to polygons: where to lay the grid, and tracing it into WKB."""

import math
import struct
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import contourpy
import numpy as np
from numpy.typing import NDArray

from conflictgis.analytics.zones.events import Floats
from conflictgis.analytics.zones.model import ZoneModel

# Just under 1, between two 32-bit numbers: no grid value equals it, so rings never touch and are valid.
LEVEL = 1 - 3e-8
DAYS_TRACED_TOGETHER = 16


def lay_grid(models: Sequence[ZoneModel], lowest_score: float = 1) -> tuple[Floats, Floats]:
    """Longitudes and latitudes around everywhere that a model could reach a score.

    Stretches far from every support vector are skipped, so a remote event costs little. The grid ends at
    180 degrees, which splits zones there.
    """
    kernel = models[0].kernel
    longitude = np.concatenate([model.longitude for model in models])
    latitude = np.concatenate([model.latitude for model in models])
    mass = max(float(model.coefficient.sum()) for model in models)
    east, north = kernel.reach_degrees(math.sqrt(math.log(max(mass / lowest_score, 1))), latitude)
    east_step, north_step = kernel.grid_degrees(latitude)
    if (np.abs(longitude) + east).max() > 180:
        longitude, east = np.concatenate([longitude - 360, longitude, longitude + 360]), np.tile(east, 3)
    return (
        _lines(longitude - east, longitude + east, east_step, 180),
        _lines(latitude - north, latitude + north, north_step, 90),
    )


def narrow_grid(model: ZoneModel, longitudes: Floats, latitudes: Floats) -> tuple[Floats, Floats]:
    """Without the lines that a dated model would not reach even if all its events fell on one day."""
    timeless = replace(model, kernel=replace(model.kernel, length_days=math.inf))
    inside = timeless.score_grid(longitudes, latitudes, np.zeros(1))[0] >= 0.99
    return longitudes[with_neighbours(inside.T)], latitudes[with_neighbours(inside)]


def _lines(low: Floats, high: Floats, step: float, limit: float) -> Floats:
    """The multiples of about `step` that cover the given intervals and lie within the limits."""
    count = math.ceil(limit / step)
    first = np.floor(low * (count / limit)).astype(np.int64) - 1
    last = np.ceil(high * (count / limit)).astype(np.int64) + 1
    first.sort()
    last.sort()
    gaps = (first[1:] > last[:-1]).nonzero()[0].tolist()
    runs = zip([0, *(gap + 1 for gap in gaps)], [*gaps, -1], strict=True)
    lines = np.concatenate([np.arange(max(first[a], -count), min(last[b], count) + 1) for a, b in runs])
    return np.asarray(lines / count * limit)


def trace(longitudes: Floats, latitudes: Floats, scores: NDArray[np.float32]) -> bytes | None:
    """Where the scores, by latitude and longitude, reach 1, as a WKB multipolygon."""
    return next(trace_each(longitudes, latitudes, scores[None]))


def trace_each(longitudes: Floats, latitudes: Floats, by_day: NDArray[np.float32]) -> Iterator[bytes | None]:
    """The same for a stack of scores. Days near each other are alike, so a few share one cut-out of the grid."""
    size = DAYS_TRACED_TOGETHER if len(by_day) > 12 else 1
    for start in range(0, len(by_day), size):
        days = by_day[start : start + size]
        inside = days.max(axis=0) >= 1
        rows, columns = with_neighbours(inside), with_neighbours(inside.T)
        x, y = np.empty((2, len(rows), len(columns)))
        x[:], y[:] = longitudes[columns], latitudes[rows, None]
        for scores in days[:, rows].take(columns, axis=2).astype(np.float64):
            yield _multipolygon(x, y, scores) if len(rows) else None


def _multipolygon(x: Floats, y: Floats, scores: Floats) -> bytes | None:
    # The class itself, since contour_generator's checks take longer than tracing a small zone.
    generator = contourpy.SerialContourGenerator(
        x,
        y,
        scores,
        None,  # type: ignore[arg-type]
        corner_mask=False,
        line_type=contourpy.LineType.Separate,
        fill_type=contourpy.FillType.OuterOffset,
        quad_as_tri=False,
        z_interp=contourpy.ZInterp.Linear,
    )
    filled: Any = generator.filled(LEVEL, math.inf)
    # Interpolating along the map's edge can overshoot it by a rounding error.
    is_at_edge = 180 in (-x[0, 0], x[0, -1]) or 90 in (-y[0, 0], y[-1, 0])
    parts = [struct.pack("<BII", 1, 6, len(filled[0]))]
    for points, offsets in zip(*filled, strict=True):
        if is_at_edge:
            points.clip([-180, -90], [180, 90], out=points)
        parts.append(struct.pack("<BII", 1, 3, len(offsets) - 1))
        for start, end in pairwise(offsets.tolist()):
            parts += struct.pack("<I", end - start), points[start:end].tobytes()
    return b"".join(parts) if filled[0] else None


def with_neighbours(inside: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The rows that have a true value, and those next to them."""
    marked = np.asarray(inside.any(axis=1))
    widened = marked.copy()
    widened[1:] |= marked[:-1]
    widened[:-1] |= marked[1:]
    return widened.nonzero()[0]

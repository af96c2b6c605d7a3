"""Lags, decays and neighbourhoods. Each feature of a month looks only at that month and earlier ones."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from conflictgis.analytics.forecast.panel import Array, Panel

NEVER_MONTHS = 240


def decay(series: Array, half_life: float) -> Array:
    """A moving average whose weights halve every `half_life` months."""
    kept = np.float32(0.5 ** (1 / half_life))
    average = series * (1 - kept)
    for month in range(1, len(average)):
        average[month] += kept * average[month - 1]
        # Old traces are cut off, which also keeps the arithmetic clear of slow subnormal numbers.
        average[month] *= average[month] > 1e-4
    return np.asarray(average)


def lag(series: Array, months: int) -> Array:
    return np.concatenate([np.zeros_like(series[:months]), series[:-months]])


def year_mean(series: Array) -> Array:
    total = np.cumsum(series, axis=0, dtype=float)
    return np.asarray((total - lag(total, 12)) / 12, np.float32)


def months_since(happened: Array) -> Array:
    month = np.arange(len(happened), dtype=np.float32)[:, None]
    latest = np.maximum.accumulate(np.where(happened, month, -NEVER_MONTHS), axis=0)
    return np.asarray(np.minimum(month - latest, NEVER_MONTHS))


def neighbour_sum(panel: Panel, series: Array, cells_away: float) -> Array:
    """The sum over the other cells within a distance. Violence is rare, so only its cells are looked up."""
    centres = np.column_stack([panel.raster.rows, panel.raster.columns])
    senders = np.flatnonzero(series.any(axis=0))
    pairs = KDTree(centres[senders]).sparse_distance_matrix(
        KDTree(centres), cells_away, output_type="ndarray"
    )
    pairs = pairs[pairs["v"] > 0]
    links = sparse.csr_array(
        (np.ones(len(pairs), np.float32), (pairs["i"], pairs["j"])), shape=(len(senders), len(centres))
    )
    return np.asarray((sparse.csr_array(series[:, senders]) @ links).toarray())


def usual_toll(panel: Panel) -> Array:
    """The ln(1 + deaths) of recent violent months, drawn towards 2 by about one such month."""
    happened = (panel.deaths > 0).astype(np.float32)
    return np.asarray((decay(panel.log_deaths, 9) + 0.08 * 2) / (decay(happened, 9) + 0.08))


def each_feature(panel: Panel) -> Iterator[Array]:
    """(month, cell) arrays, made one at a time to spare memory. The usual toll is first, and grid variables last."""
    level = panel.log_deaths
    happened = (panel.deaths > 0).astype(np.float32)
    events = np.log1p(panel.events)
    yield usual_toll(panel)
    yield from (level, lag(level, 1), lag(level, 2), year_mean(level), months_since(happened), events)
    for half_life in (1.5, 4, 12, 48):
        yield from (decay(level, half_life), decay(happened, half_life), decay(events, half_life))
    for half_life in (4, 24):  # how deadly the violent months were
        yield decay(level, half_life) / (decay(happened, half_life) + 1e-3)
    others = [(deaths > 0).astype(np.float32) for deaths in panel.other_deaths.values()]
    for other in others:
        yield from (decay(other, 3), decay(other, 24))
    if panel.is_grid:
        yield decay(neighbour_sum(panel, events, 1.5), 4)
        yield from (decay(neighbour_sum(panel, other, 1.5), 6) for other in others)
        for cells_away in (1.5, 3, 8):
            around = neighbour_sum(panel, happened, cells_away)
            yield from (decay(around, 1.5), decay(around, 6), decay(around, 36))
            yield decay(neighbour_sum(panel, level, cells_away), 6) / (decay(around, 6) + 1e-3)
    yield from panel.variables.values()


def feature_rows(panel: Panel, months: Array, cells: Array) -> Array:
    """(row, feature) for pairs of positions in the panel."""
    positions = months * len(panel.unit_ids) + cells
    return np.column_stack([feature.take(positions) for feature in each_feature(panel)]).astype(np.float32)


def origin_rows(panel: Panel, origins: Array) -> Array:
    """(origin, cell, feature)."""
    return np.stack([feature[origins - panel.first_month] for feature in each_feature(panel)], axis=-1)


def distinct_rows(rows: Array) -> tuple[Array, Array]:
    """The distinct rows, and where each row is among them. Peaceful cells are alike, and need one forecast."""
    rows = np.ascontiguousarray(rows)
    whole = rows.view(np.dtype((np.void, rows.strides[0]))).ravel()
    _, first, position = np.unique(whole, return_index=True, return_inverse=True)
    return rows[first], position

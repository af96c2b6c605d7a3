"""Zones against buffers: how much ground a buffer needs to hold as many unseen events."""

from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import cKDTree

from conflictgis.analytics.zones import lattice, recent
from conflictgis.analytics.zones.events import Events, Floats, cartesian_km, distinct
from conflictgis.analytics.zones.groups import Group
from conflictgis.analytics.zones.periods import as_date, periods
from conflictgis.analytics.zones.trials import area_km2

RADII_KM = np.array([10, 15, 20, 25, 30, 35, 40, 50, 60])
# The buffer that a dated zone must at least match in coverage.
USUAL_KM = 25
MIN_YEAR_EVENTS = 10
Rows = list[dict[str, Any]]


@lru_cache(maxsize=2048)
def _within_reach(row: int) -> lattice.Patch:
    return lattice.distances_within(float(RADII_KM[-1] + lattice.STEP_KM), row)


def buffer_scores(events: Events, probes: Events, weights: Floats | None = None) -> Rows:
    """For each radius, the share of the probes that buffers hold, and their area as counted on the lattice."""
    places = events[distinct(events.longitude, events.latitude)[0]]
    tree = cKDTree(cartesian_km(places.longitude, places.latitude))

    def is_within(longitude: Floats, latitude: Floats) -> Floats:
        km = tree.query(cartesian_km(longitude, latitude), distance_upper_bound=RADII_KM[-1] + 1)[0]
        return np.asarray(km[:, None] <= RADII_KM, dtype=float)

    nodes = np.unique(lattice.nearest_nodes(places.longitude, places.latitude))
    window = lattice.Window(nodes, _within_reach)
    is_near = np.bincount(window.spreading(nodes).indices, minlength=1).nonzero()[0]
    rows, columns = np.divmod(is_near, window.shape[1])
    latitude = window.latitudes[rows]
    areas = lattice.node_areas_km2(latitude) @ is_within(window.longitudes[columns], latitude)
    coverages = np.average(is_within(probes.longitude, probes.latitude), axis=0, weights=weights)
    return [
        {"km": km, "coverage": coverage, "area_km2": area}
        for km, coverage, area in zip(RADII_KM.tolist(), coverages, areas, strict=True)
    ]


def next_year_scores(group: Group, recipe: recent.Recipe = recent.RECIPE, has_buffers: bool = True) -> Rows:
    """How many of the next year's events the zone at the end of each busy year holds. Its row has no `km`."""
    events, ended = group.events, group.known_day.astype(np.int64)
    nodes = lattice.nearest_nodes(events.longitude, events.latitude)
    history = recent.History(nodes, ended, events.weights("damped"))
    years = periods(int(ended.min()), int(ended.max()), "year")
    rows = []
    for (first, end), (_, next_end) in pairwise(years):
        is_own, unseen = (first <= ended) & (ended < end), events[(end <= ended) & (ended < next_end)]
        if len(np.unique(group.event_ids[is_own])) < MIN_YEAR_EVENTS or not len(unseen):
            continue
        outlines = [
            shapely.from_wkb(wkb) for *_, wkb in recent.outlines([history], np.array([end - 1]), recipe)
        ]
        zone = outlines[0] if outlines else shapely.MultiPolygon()
        shapely.prepare(zone)
        coverage = shapely.intersects_xy(zone, unseen.longitude, unseen.latitude).mean()
        scores = [{"km": np.nan, "coverage": coverage, "area_km2": area_km2(zone)}]
        scores += buffer_scores(events[is_own], unseen) if has_buffers else []
        rows += [{"group": group.key, "year": as_date(first).year, **score} for score in scores]
    return rows


def totals(rows: pd.DataFrame, by: str) -> pd.DataFrame:
    return rows.groupby(by, sort=False).agg(
        mean_coverage=("coverage", "mean"), total_area_km2=("area_km2", "sum")
    )


def area_ratio(coverage: float, area: float, buffers: pd.DataFrame) -> float:
    """An area over that of the buffers with the same mean coverage. NaN if no radius that was tried gives it."""
    curve = totals(buffers, "km").drop_duplicates("mean_coverage")
    return area / float(np.interp(coverage, curve["mean_coverage"], curve["total_area_km2"], np.nan, np.nan))


def dated_against_buffers(next_year: pd.DataFrame) -> dict[str, float]:
    ours = next_year[next_year["km"].isna()]
    usual = next_year[next_year["km"] == USUAL_KM]
    coverage, area = float(ours["coverage"].mean()), float(ours["area_km2"].sum())
    return {
        "coverage": coverage,
        "area_km2": area,
        "buffer_coverage": float(usual["coverage"].mean()),
        "buffer_area_km2": float(usual["area_km2"].sum()),
        "area_ratio": area_ratio(coverage, area, next_year),
    }

"""Rivals of the one-class SVM: the paper's, buffers and kernel densities. Each gives a multipolygon in degrees."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import shapely

from conflictgis.analytics.zones.areas import areas_holding
from conflictgis.analytics.zones.contour import trace
from conflictgis.analytics.zones.events import Events, Floats, cartesian_km, destination, distinct
from conflictgis.analytics.zones.kernel import SphereKernel
from conflictgis.analytics.zones.model import ZoneModel, merge_events
from conflictgis.analytics.zones.ocsvm import static_outlines
from conflictgis.analytics.zones.tuning import MARGIN, MAX_LENGTH_KM, radius

type Shape = Any

BUFFER_KM = 20.0
KDE_SHARE = 0.95
SHORTEST_BANDWIDTH_KM = 5
H3_RESOLUTION = 5
OUTLIER_SHARE_OF_AREA = 0.2
OUTLIER_SHARE_OF_EVENTS = 0.05
# Pseudo-absences come from the events' bounding box, widened on each side by this share of its size.
BACKGROUND_PADDING = 0.25
MAX_PRESENCES = 2000
GRID_LINES = 120


def rival_zone(
    method: str, events: Events, generator: np.random.Generator, areas: Any = None, km: float | None = None
) -> Shape:
    if method == "buffer":
        shape = _buffers(events, km or BUFFER_KM)
    elif method == "kde":
        shape = _density(events)
    elif method == "grid":
        shape = _grid_cells(events)
    elif method == "h3":
        shape = _h3_cells(events)
    elif method == "admin":
        shape = shapely.union_all(areas_holding(areas, events).geometries)
    elif method == "hull":
        shape = _split_at_antimeridian(_trimmed_hull(*_places(events, unwrap=True)))
    else:
        shape = _classified(events, generator, _two_class_svm if method == "svm" else _maxent)
    parts = shapely.get_parts(shapely.get_parts(shape))
    return shapely.MultiPolygon(list(parts[shapely.area(parts) > 0]))


def _places(events: Events, unwrap: bool = False) -> tuple[Floats, Floats]:
    """The distinct places and their numbers of events."""
    rows, number = distinct(events.longitude, events.latitude)
    longitude = _unwrapped(events.longitude[rows]) if unwrap else events.longitude[rows]
    return np.column_stack([longitude, events.latitude[rows]]), np.bincount(number).astype(np.float64)


def _unwrapped(longitude: Floats) -> Floats:
    """Longitudes from 0 to 360, where that brings them closer together."""
    shifted = np.where(longitude < 0, longitude + 360, longitude)
    return shifted if np.ptp(shifted) < np.ptp(longitude) - 1 else longitude


def _split_at_antimeridian(shape: Shape) -> Shape:
    if shape.is_empty or (shape.bounds[0] >= -180 and shape.bounds[2] <= 180):
        return shape
    copies = [
        shapely.transform(shape, lambda xy, east=east: xy + np.array([east, 0])) for east in (-360, 0, 360)
    ]
    return shapely.union_all(shapely.intersection(copies, shapely.box(-180, -90, 180, 90)))


def _buffers(events: Events, km: float) -> Shape:
    longitude, latitude = _places(events)[0].T[:, :, None]
    east, north = destination(latitude, km, np.linspace(0, 2 * np.pi, 48, endpoint=False))
    discs = shapely.make_valid(shapely.polygons(np.stack([longitude + east, north], axis=-1)))
    return _split_at_antimeridian(shapely.union_all(discs))


def _density(events: Events) -> Shape:
    """A Gaussian density with Scott's bandwidth on a robust spread, cut to hold 95% of the events."""
    # Three quarters of a round normal distribution lie within 1.665 standard deviations.
    spread_km = radius(cartesian_km(events.longitude, events.latitude)) / 1.665
    bandwidth_km = min(max(spread_km * len(events) ** (-1 / 6), SHORTEST_BANDWIDTH_KM), MAX_LENGTH_KM)
    kernel = SphereKernel(math.sqrt(2) * bandwidth_km)
    model = ZoneModel(kernel, 1 - KDE_SHARE, *merge_events(events, kernel, np.ones(len(events))))
    density = np.repeat(
        model.score(Events.at(model.longitude, model.latitude)), np.rint(model.coefficient).astype(int)
    )
    cut = (1 - MARGIN) * np.quantile(density, 1 - KDE_SHARE, method="lower")
    outlines = static_outlines([replace(model, coefficient=model.coefficient / cut)])
    return shapely.union_all([shapely.from_wkb(outline.wkb) for outline in outlines])


def _grid_cells(events: Events) -> Shape:
    corners = np.minimum(np.floor(_places(events)[0] * 2) / 2, [179.5, 89.5])
    west, south = np.unique(corners, axis=0).T
    return shapely.union_all(shapely.box(west, south, west + 0.5, south + 0.5))


def _h3_cells(events: Events) -> Shape:
    import h3

    cells = sorted({h3.latlng_to_cell(lat, lon, H3_RESOLUTION) for lon, lat in _places(events)[0].tolist()})
    # Rounding gives neighbouring cells exactly the same corners.
    rings = (np.round(h3.cell_to_boundary(cell), 9) for cell in cells)
    hexagons = (shapely.Polygon(np.column_stack([_unwrapped(ring[:, 1]), ring[:, 0]])) for ring in rings)
    return shapely.union_all([_split_at_antimeridian(shapely.make_valid(hexagon)) for hexagon in hexagons])


def _trimmed_hull(places: Floats, counts: Floats) -> Shape:
    """The 20-5 rule: drop the remotest places while under 5% of the events add over 20% of the area.

    Places go in order of distance from the median event, as few at a time as take away that much.
    """
    centre = np.median(np.repeat(places, counts.astype(int), axis=0), axis=0)
    offsets = (places - centre) * [math.cos(math.radians(centre[1])), 1]
    order = np.argsort(-np.hypot(*offsets.T), kind="stable")
    droppable = int((counts[order].cumsum() < OUTLIER_SHARE_OF_EVENTS * counts.sum()).sum())
    hull = shapely.convex_hull(shapely.multipoints(places))
    core = shapely.get_coordinates(shapely.convex_hull(shapely.multipoints(places[order[droppable:]])))
    for dropped in range(1, droppable + 1):
        left = order[dropped:droppable]
        outer = places[left]
        smaller = shapely.convex_hull(shapely.multipoints(np.vstack([core, outer])))
        if 0 < smaller.area < (1 - OUTLIER_SHARE_OF_AREA) * hull.area:
            hull = smaller
    return hull


# From presences and background points in the unit square to a function that is 0 on the zone's edge.
type Classifier = Callable[[Floats, Floats], Callable[[Floats], Floats]]


def _classified(events: Events, generator: np.random.Generator, classifier: Classifier) -> Shape:
    points = np.column_stack([_unwrapped(events.longitude), events.latitude])
    padding = np.maximum(np.ptp(points, axis=0) * BACKGROUND_PADDING, 0.1)
    low = np.maximum(points.min(axis=0) - padding, [-np.inf, -90])
    size = np.minimum(np.minimum(points.max(axis=0) + padding, [np.inf, 90]) - low, 360)
    presences = generator.permutation((points - low) / size)[:MAX_PRESENCES]
    decision = classifier(presences, generator.random((max(len(presences), 200), 2)))
    lines = np.linspace(0, 1, GRID_LINES)
    values = decision(np.stack(np.meshgrid(lines, lines), axis=-1).reshape(-1, 2))
    scores = (1 + values).reshape(GRID_LINES, GRID_LINES).astype(np.float32)
    wkb = trace(low[0] + lines * size[0], low[1] + lines * size[1], scores)
    return _split_at_antimeridian(shapely.from_wkb(wkb)) if wkb else shapely.MultiPolygon()


def _two_class_svm(presences: Floats, background: Floats) -> Callable[[Floats], Floats]:
    from sklearn.metrics.pairwise import rbf_kernel
    from sklearn.svm import SVC

    points, labels = _labelled(presences, background)
    gamma = 1 / (2 * float(points.var()))
    svm = SVC(gamma=gamma, class_weight="balanced").fit(points, labels)
    return lambda grid: np.asarray(
        rbf_kernel(grid, svm.support_vectors_, gamma) @ svm.dual_coef_[0] + svm.intercept_[0]
    )


def _maxent(presences: Floats, background: Floats) -> Callable[[Floats], Floats]:
    """A Gibbs density over the background, cut where it leaves out a tenth of the presences."""
    from scipy.optimize import minimize
    from scipy.special import logsumexp

    knots = np.linspace(0, 1, 11)[1:-1]

    def features(points: Floats) -> Floats:
        hinges = np.maximum(points[:, :, None] - knots, 0) / (1 - knots)
        return np.column_stack([points, points**2, points.prod(axis=1), hinges.reshape(len(points), -1)])

    seen, everywhere = features(presences), features(np.vstack([presences, background]))
    target = seen.mean(axis=0)
    penalty = 0.05 * np.maximum(seen.std(axis=0), 0.01) / math.sqrt(len(seen))

    # The lasso, made smooth by splitting each coefficient into two that cannot be negative.
    def loss(halves: Floats) -> tuple[float, Floats]:
        plus, minus = halves.reshape(2, -1)
        logits = everywhere @ (plus - minus)
        normaliser = logsumexp(logits)
        slope = np.exp(logits - normaliser) @ everywhere - target
        value = normaliser - target @ (plus - minus) + penalty @ (plus + minus)
        return value, np.concatenate([penalty + slope, penalty - slope])

    start = np.zeros(2 * len(target))
    solution = minimize(loss, start, jac=True, bounds=[(0, None)] * len(start), options={"maxiter": 200})
    coefficients = np.subtract(*solution.x.reshape(2, -1))
    cut = np.quantile(seen @ coefficients, 0.1)
    return lambda grid: np.asarray(features(grid) @ coefficients - cut)


def _labelled(presences: Floats, background: Floats) -> tuple[Floats, Floats]:
    return np.vstack([presences, background]), np.repeat([1.0, 0.0], [len(presences), len(background)])

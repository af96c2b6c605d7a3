"""Integrating a posterior of one or two hyperparameters on a lattice that follows its shape."""

import heapq
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import ndimage
from scipy.special import logsumexp, softmax

from conflictgis.analytics.validation.banded import Floats
from conflictgis.analytics.validation.probit import NotEstimableError

STEP_IN_DEVIATIONS = 1.2
LONGEST_STEP = 1.0
# Log densities this far under the highest are left out: about 0.1% of the mass.
DEPTH = 7.0
# A root of the density is smoother than the density, and unlike its log has no cliffs to make a spline ring.
ROOT = 4
SUBDIVISIONS = 12


class Point(Protocol):
    @property
    def log_density(self) -> float: ...


@dataclass(frozen=True)
class Integral[S]:
    """The nodes' summaries with their weights, and a finer weighted grid for the hyperparameters' quantiles."""

    log_marginal: float
    summaries: list[S]
    weights: Floats
    fine_points: Floats
    fine_weights: Floats


def integrate[P: Point, S](
    evaluate: Callable[[Floats, P | None], P], summarise: Callable[[P], S], start: Floats
) -> Integral[S]:
    """`evaluate` takes the hyperparameters and a nearby result to start from."""
    origin, curvature, nearest = _approach_mode(evaluate, start)
    basis = _basis(curvature)
    moves = [sign * axis for axis in np.eye(len(start), dtype=int) for sign in (1, -1)]
    queue = [(0.0, (0,) * len(start), nearest)]
    queued = {queue[0][1]}
    log_densities: dict[tuple[int, ...], float] = {}
    summaries = {}
    highest = -np.inf
    while queue:
        _, node, nearest = heapq.heappop(queue)
        point = evaluate(origin + basis @ node, nearest)
        log_densities[node] = point.log_density
        highest = max(highest, point.log_density)
        if point.log_density > highest - DEPTH:
            summaries[node] = summarise(point)
            for neighbour in {tuple((node + move).tolist()) for move in moves} - queued:
                queued.add(neighbour)
                heapq.heappush(queue, (-point.log_density, neighbour, point))

    nodes, values = np.array(list(log_densities)), np.array(list(log_densities.values()))
    fine_nodes, fine_weights = _interpolate(nodes, values - highest)
    return Integral(
        float(logsumexp(values) + np.log(abs(np.linalg.det(basis)))),
        list(summaries.values()),
        softmax([log_densities[node] for node in summaries]),
        origin + fine_nodes @ basis.T,
        fine_weights,
    )


def _approach_mode[P: Point](
    evaluate: Callable[[Floats, P | None], P], at: Floats
) -> tuple[Floats, Floats, P]:
    """Newton's steps on finite differences. Near is enough, since the lattice spreads to wherever the mass is."""
    offsets = 0.15 * np.eye(len(at))
    point = evaluate(at, None)
    for _ in range(30):
        up, down = (
            np.array([evaluate(at + sign * offset, point).log_density for offset in offsets])
            - point.log_density
            for sign in (1, -1)
        )
        curvature = np.diag(-up - down)
        for i, j in itertools.combinations(range(len(at)), 2):
            both = evaluate(at + offsets[i] + offsets[j], point).log_density - point.log_density
            curvature[i, j] = curvature[j, i] = up[i] + up[j] - both
        if not np.isfinite(curvature).all():
            raise NotEstimableError("the posterior has no peak that could be found")
        sizes, axes = np.linalg.eigh(curvature / 0.15**2)
        curvature = axes * np.maximum(np.abs(sizes), 0.1) @ axes.T
        step = np.linalg.solve(curvature, (up - down) / (2 * 0.15))
        step /= max(1.0, np.abs(step).max())
        while step @ curvature @ step > 0.2:
            if (trial := evaluate(at + step, point)).log_density > point.log_density:
                at, point = at + step, trial
                break
            step /= 2
        else:
            break
    return at, curvature, point


def _basis(curvature: Floats) -> Floats:
    """Triangular, so that many nodes share their first hyperparameter and the work that depends on it."""
    basis = STEP_IN_DEVIATIONS * np.linalg.cholesky(np.linalg.inv(curvature))
    return basis * np.minimum(1, LONGEST_STEP / basis.diagonal())


def _interpolate(nodes: np.ndarray, values: Floats) -> tuple[Floats, Floats]:
    corner = nodes.min(axis=0) - 1
    grid = np.zeros(np.ptp(nodes, axis=0) + 3)
    grid[tuple((nodes - corner).T)] = np.exp(values / ROOT)
    ticks = (np.arange(SUBDIVISIONS) + 0.5) / SUBDIVISIONS - 0.5
    cell = np.array(list(itertools.product(ticks, repeat=nodes.shape[1])))
    fine = (nodes[:, None] + cell).reshape(-1, nodes.shape[1])
    densities = ndimage.map_coordinates(grid, (fine - corner).T, order=3, mode="nearest").clip(0) ** ROOT
    return fine, densities / densities.sum()

"""R-INLA's shortcut to the hyperparameters' marginals, on which the paper's tables rest.

It is a normal at the mode, with its own scale on each side of each principal axis. Its tails are thinner than the
posterior's, so it serves only to reproduce the paper.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize

from conflictgis.analytics.validation.banded import Floats

PROBE_DEVIATIONS = 2.0
STEP = 0.05


def split_normal_lines(
    log_density: Callable[[Floats], float], start: Floats, contrasts: Floats
) -> list[tuple[Floats, Floats]]:
    """For each linear contrast of two hyperparameters, weighted points along the line that stands for its marginal.

    This is the integration-free algorithm of Martins, Simpson, Lindgren and Rue (2013).
    """
    found = minimize(lambda at: -log_density(at), start, method="BFGS", jac="3-point", options={"gtol": 1e-3})

    def drop(offset: Floats) -> float:
        return float(-log_density(found.x + offset) - found.fun)

    steps = STEP * np.eye(2)
    hessian = [[drop(a + b) + drop(-a - b) - drop(a - b) - drop(b - a) for a in steps] for b in steps]
    sizes, axes = np.linalg.eigh(np.array(hessian) / (2 * STEP) ** 2)
    axes = (axes / np.sqrt(np.abs(sizes))).T
    drops = np.array([[drop(side * PROBE_DEVIATIONS * axis) for axis in axes] for side in (1, -1)])
    above, below = PROBE_DEVIATIONS / np.sqrt(2 * np.where((drops > 0) & np.isfinite(drops), drops, 2))

    lines = []
    for direction in contrasts @ axes.T:
        z = np.outer(np.linspace(-8, 8, 2001), direction / np.linalg.norm(direction))
        weights = np.exp(-((z / np.where(z > 0, above, below)) ** 2).sum(axis=1) / 2)
        lines.append((found.x + z @ axes, weights / weights.sum()))
    return lines

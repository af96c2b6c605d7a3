"""How unusual a neighbourhood's sum is, had the period's values been dealt to the units at random."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
DRAWS = 199_999


def shuffled_p_values(values: Floats, sizes: NDArray[np.int64], sums: Floats) -> Floats:
    """Two-sided. Counts are too skewed for Gi* to be normal: one large value alone would make its neighbours hot."""
    # Sorted, the values meet the same draws in whatever order the units come.
    ordered, drawn = np.sort(values), np.zeros(DRAWS)
    p_values = np.ones(len(values))
    for size, units in enumerate(_draws(len(values), int(sizes.max())), 1):
        drawn += ordered[units]
        if (is_asked := sizes == size).any():
            ranked = np.sort(drawn)
            as_low = np.searchsorted(ranked, sums[is_asked] + 1e-7, "right")
            as_high = DRAWS - np.searchsorted(ranked, sums[is_asked] - 1e-7)
            p_values[is_asked] = np.minimum(2 * (np.minimum(as_low, as_high) + 1) / (DRAWS + 1), 1)
    return p_values


@lru_cache(maxsize=1)
def _draws(n_units: int, size: int) -> NDArray[np.int32]:
    """A column for each draw of `size` different units, cut from whole permutations."""
    per_permutation = n_units // size
    units = np.tile(np.arange(n_units, dtype=np.int32), (-(-DRAWS // per_permutation), 1))
    shuffled = np.random.default_rng(0).permuted(units, axis=1)
    return np.ascontiguousarray(shuffled[:, : per_permutation * size].reshape(-1, size)[:DRAWS].T)

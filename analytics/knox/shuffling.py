"""Counting near pairs by bands, as they are and with the dates dealt out anew."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Pairs:
    """Each pair that is near in space: the positions of its two events, and its distance."""

    first: Integers
    second: Integers
    km: Floats


def band_counts(
    pairs: Pairs,
    days: Integers,
    blocks: Integers,
    km: Sequence[float],
    lags: Sequence[int],
    shuffles: int,
    seed: int,
) -> Integers:
    """By shuffle, distance band and lag band; shuffle 0 is the data. The limits start with 0, and are inclusive.

    Events swap dates only within their block.
    """
    band = np.searchsorted(np.add(km, 1e-9), pairs.km).clip(max=len(km) - 1)
    in_band = [(pairs.first[band == n], pairs.second[band == n]) for n in range(len(km))]
    random, by_block = np.random.default_rng(seed), np.argsort(blocks, kind="stable")
    dealt = days.astype(np.int32)
    counts = np.empty((shuffles + 1, len(km), len(lags)), np.int64)
    for shuffle in range(shuffles + 1):
        for n, (first, second) in enumerate(in_band):
            apart = np.abs(dealt[first] - dealt[second])
            counts[shuffle, n] = [np.count_nonzero(apart <= lag) for lag in lags]
        dealt[by_block] = days[np.lexsort((random.random(len(days)), blocks))]
    return np.diff(counts, prepend=0)


def p_values(counts: Integers) -> tuple[Floats, Floats]:
    """Each band's chance of so many pairs, and that of any band standing out as far (Westfall and Young)."""
    from scipy.stats import rankdata

    chances = rankdata(-counts, "max", axis=0) / len(counts)
    least = chances.min(axis=(1, 2))
    return chances[0], (least[:, None, None] <= chances[0]).mean(axis=0)

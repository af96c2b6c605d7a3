"""Calendar periods, in days since 1970-01-01."""

from datetime import date, timedelta
from itertools import pairwise

import numpy as np

# The first day, and the day after the last.
type Period = tuple[int, int]


def periods(first_day: float, last_day: float, step: str) -> list[Period]:
    """The days, months or years from the one that holds the first day to the one that holds the last."""
    unit = {"day": "M8[D]", "month": "M8[M]", "year": "M8[Y]"}[step]
    first, last = np.array([int(first_day), int(last_day)]).astype("M8[D]").astype(unit).astype(np.int64)
    return list(pairwise(np.arange(first, last + 2).astype(unit).astype("M8[D]").astype(np.int64).tolist()))


def as_date(day: int) -> date:
    return date(1970, 1, 1) + timedelta(day)

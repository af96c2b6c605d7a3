"""Other scales of how exact a point is, on GED's."""

import re

import pyarrow as pa

from conflictgis.reading.values import map_distinct

# A point of unknown precision is known to be in its country, and no more.
UNKNOWN = 6
SCALES = {
    "ged": {code: code for code in range(1, 8)},
    # The named place; a town that stands for a small area; the capital or a landmark of a larger one.
    "acled": {1: 1, 2: 3, 3: 4},
    # The town; twice the smallest region that is known; the province; not even that.
    "gtd": {1: 1, 2: 3, 3: 3, 4: 4, 5: 6},
}


def on_ged_scale(codes: pa.Array, scale: str) -> pa.Array:
    """A code that is not on the scale gives NULL."""
    return map_distinct(codes.fill_null(-(10**9)), (SCALES[scale] | {-(10**9): UNKNOWN}).get, pa.int64())


def code_in(text: str) -> str:
    """Insecurity Insight and others label their codes, as in "(2) 25 km Precision"."""
    labelled = re.match(r"\s*(?:\((\d)\)|(\d)\s*[-:=.)])\s*\w.*[^\W\d]", text)
    return labelled[1] or labelled[2] if labelled else text

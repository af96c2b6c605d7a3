"""Countries and regions of rows whose source does not give Gleditsch-Ward codes."""

from bisect import bisect
from collections.abc import Callable
from datetime import date
from functools import cache
from typing import Any

import pyarrow as pa

from conflictgis.reading.values import map_distinct

# GED's regions follow the blocks of Gleditsch-Ward codes.
REGIONS = ("Americas", "Europe", "Africa", "Middle East", "Asia")
FIRST_CODES = (200, 400, 630, 700)


def gw_codes(
    look_up: Callable[[Any, date | None], int | None], countries: pa.Array, dates: pa.Array
) -> pa.Array:
    """The code of each row's country on the row's date."""
    if countries.null_count == len(countries):
        return pa.nulls(len(countries), pa.int64())
    pairs = zip(countries.to_pylist(), dates.to_pylist(), strict=True)
    code_of = cache(look_up)
    return pa.array(
        [None if country is None else code_of(country, day) for country, day in pairs], pa.int64()
    )


def region(gw_code: int) -> str:
    return REGIONS[bisect(FIRST_CODES, gw_code)]


def regions(codes: pa.Array) -> pa.Array:
    return map_distinct(codes, region, pa.string())

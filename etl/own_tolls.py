"""Tolls as people write them in a log: 4, unknown, 2-3, at least 10."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from conflictgis.reading.values import MISSING, map_distinct

_RANGE = re.compile(r"(?i)\s*(\d{1,7})\s*(?:[-\u2010-\u2014]|to|or)\s*(\d{1,7})\s*")
_ROUGH = re.compile(
    r"(?i)\s*(?:at least|about|around|approx\.?|c\.|>=|[~\u2265])?\s*(\d+)\s*(?:\+|or more)?\s*"
)


def highest_toll(text: pa.Array, lowest: pa.Array) -> pa.Array:
    return pc.coalesce(map_distinct(text, lambda toll: (_range(toll) or [None])[-1], pa.int64()), lowest)


def lowest_toll(text: str) -> str:
    """The number to count, still as text. Words alone mean unknown, and anything else is left to be rejected."""
    if not re.search(r"\d", text):
        return ""
    if limits := _range(text):
        return str(limits[0])
    return rough[1] if (rough := _ROUGH.fullmatch(text)) else text


def count_words(text: pa.Array) -> int:
    written = text.filter(pc.invert(pc.is_in(text, MISSING)))
    return int(pc.match_substring_regex(written, r"^\D*\pL\D*$").true_count)


def _range(text: str) -> tuple[int, int] | None:
    match = _RANGE.fullmatch(text)
    return (int(match[1]), int(match[2])) if match and int(match[1]) <= int(match[2]) else None

"""Text to typed columns. Each parser gives NULL for what it cannot read, and the caller rejects those rows."""

from collections.abc import Callable
from datetime import date
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

MISSING = pa.array(["", "NA", "N/A", "NaN", "nan", "NULL", "null", "."])
NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
BOOLEANS = {"1": True, "1.0": True, "true": True, "0": False, "0.0": False, "false": False}


def keep_where(condition: pa.Array, values: pa.Array) -> pa.Array:
    return pc.if_else(condition, values, pa.scalar(None, values.type))


def map_distinct(values: pa.Array, function: Callable[[Any], Any], result_type: pa.DataType) -> pa.Array:
    """Apply a Python function once per distinct value, keeping NULLs."""
    encoded = pc.dictionary_encode(values)
    return pa.array(map(function, encoded.dictionary.to_pylist()), result_type).take(encoded.indices)


def without_missing(text: pa.Array, kind: str) -> pa.Array:
    """NULL for empty fields. In a text column "NA" is a value: it may be Namibia."""
    if kind == "text":
        return keep_where(pc.not_equal(text, ""), text)
    trimmed = pc.ascii_trim_whitespace(text)
    return keep_where(pc.invert(pc.is_in(trimmed, MISSING)), trimmed)


def _float(text: pa.Array) -> pa.Array:
    try:
        numbers = text.cast(pa.float64())
    except pa.ArrowInvalid:
        numbers = keep_where(pc.match_substring_regex(text, NUMBER), text).cast(pa.float64())
    return keep_where(pc.is_finite(numbers), numbers)


def _whole(text: pa.Array, limit: int) -> pa.Array:
    # By way of floats, because pandas saves 3 as 3.0 and R saves 100000 as 1e+05.
    numbers = _float(text)
    is_whole = pc.and_(pc.equal(pc.floor(numbers), numbers), pc.less(pc.abs(numbers), float(limit)))
    return keep_where(is_whole, numbers).cast(pa.int64())


def _iso_date(text: str) -> date | None:
    try:
        return date.fromisoformat(text[:10])
    except ValueError:
        return None


# For each type of db.layouts: how to read it, and what a reason calls it.
PARSERS: dict[str, tuple[Callable[[pa.Array], pa.Array], str]] = {
    "bigint": (lambda text: _whole(text, 2**53), "a whole number"),
    "integer": (lambda text: _whole(text, 2**31), "a whole number"),
    "float": (_float, "a number"),
    "date": (lambda text: map_distinct(text, _iso_date, pa.date32()), "a date"),
    "boolean": (
        lambda text: map_distinct(text, lambda v: BOOLEANS.get(v.lower()), pa.bool_()),
        "true or false",
    ),
    "text": (lambda text: text, "text"),
}

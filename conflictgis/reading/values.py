"""Text to typed columns. Each parser gives NULL for what it cannot read, and the caller rejects those rows."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from conflictgis.reading.dates import DateReader
from conflictgis.text import MISSING_WORDS

MISSING = pa.array(MISSING_WORDS)
BOOLEANS = {
    **dict.fromkeys(("1", "1.0", "1,0", "true", "t", "yes", "wahr", "vrai", "verdadero", "sant"), True),
    **dict.fromkeys(("0", "0.0", "0,0", "false", "f", "no", "falsch", "faux", "falso", "falskt"), False),
}
# What a reason calls each type of column.
DESCRIPTIONS = {
    "bigint": "a whole number",
    "integer": "a whole number",
    "float": "a number",
    "date": "a date",
    "boolean": "true or false",
}
SAMPLE_ROWS = 20_000
NUMBER_WITH_MARK = r"^[+-]?(\d+|\d{1,3}(,\d{3})+)\.\d+$|^[+-]?(\d+|\d{1,3}(\.\d{3})+),\d+$"
THOUSANDS_OR_DECIMAL = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"


def keep_where(condition: pa.Array, values: pa.Array) -> pa.Array:
    return pc.if_else(condition, values, pa.scalar(None, values.type))


def map_distinct(values: pa.Array, function: Callable[[Any], Any], result_type: pa.DataType) -> pa.Array:
    """Apply a Python function once per distinct value, keeping NULLs."""
    encoded = pc.dictionary_encode(values)
    return pa.array(map(function, encoded.dictionary.to_pylist()), result_type).take(encoded.indices)


def as_label(text: pa.Array) -> pa.Array:
    """Text to group by, so that a stray space or a decomposed accent makes no second group."""
    return map_distinct(
        text, lambda v: " ".join(unicodedata.normalize("NFC", v).split()) or None, pa.string()
    )


class Spelling:
    """How one file writes numbers and dates."""

    def __init__(
        self, file_name: str, date_order: str | None = None, decimal_mark: str | None = None
    ) -> None:
        self.dates = DateReader(file_name, date_order)
        self.decimal_mark = decimal_mark

    def learn_decimal_mark(self, coordinates: Iterable[pa.Array]) -> None:
        """Coordinates stay under 1,000, so the mark in them can only be the decimal one."""
        if self.decimal_mark is None:
            sample = "".join(value or "" for text in coordinates for value in text[:1000].to_pylist())
            self.decimal_mark = max(".,", key=sample.count) if re.search("[.,]", sample) else None

    def learn_from_numbers(self, columns: Iterable[pa.Array], separator: str) -> None:
        """For a table without coordinates. "1,234" and "1.234" say nothing, so other numbers must."""
        if self.decimal_mark is None:
            cells = pa.chunked_array(
                (pc.utf8_trim_whitespace(text[:SAMPLE_ROWS]) for text in columns), pa.string()
            )
            cells = cells.filter(pc.match_substring_regex(cells, NUMBER_WITH_MARK))
            telling = cells.filter(pc.invert(pc.match_substring_regex(cells, THOUSANDS_OR_DECIMAL)))
            n_commas = pc.sum(pc.match_substring_regex(telling, r"^[^,]*,\d+$"), min_count=0).as_py()
            if n_commas != (n_points := len(telling) - n_commas):
                self.decimal_mark = "," if n_commas > n_points else "."
            elif separator != ";" and not pc.any(pc.match_substring(cells, ",")).as_py():
                self.decimal_mark = "."

    def parse(self, text: pa.Array, kind: str) -> tuple[pa.Array, pa.Array | None]:
        """The values, and which of the NULLs among them stand for text that could not be read."""
        if kind in ("text", "code"):
            values = _without_missing_text(text)
            # pandas saves 700 as 700.0 in a column that has gaps.
            is_float = kind == "code" and pc.any(pc.ends_with(values, "0")).as_py()
            return pc.replace_substring_regex(values, r"^(\d+)[.,]0$", r"\1") if is_float else values, None
        if kind in ("bigint", "integer") and (plain := _plain_digits(text)) is not None:
            return plain, None
        text = pc.ascii_trim_whitespace(text)
        text = keep_where(pc.invert(pc.is_in(text, MISSING)), text)
        if kind == "date":
            values = map_distinct(text, self.dates.read, pa.date32())
        elif kind == "boolean":
            values = map_distinct(text, lambda word: BOOLEANS.get(word.lower()), pa.bool_())
        else:
            values = self._numbers(text)
            if kind != "float":
                # By way of floats, because pandas saves 3 as 3.0 and R saves 100000 as 1e+05.
                is_small = pc.less(pc.abs(values), 2.0 ** (31 if kind == "integer" else 53))
                values = keep_where(pc.and_(pc.equal(pc.floor(values), values), is_small), values).cast(
                    "int64"
                )
        return values, pc.and_(
            values.is_null(), text.is_valid()
        ) if values.null_count > text.null_count else None

    def _numbers(self, text: pa.Array) -> pa.Array:
        if self.decimal_mark == ".":
            try:
                numbers = text.cast(pa.float64())
                return keep_where(pc.is_finite(numbers), numbers)
            except pa.ArrowInvalid:
                pass
        return map_distinct(text, self._number, pa.float64())

    def _number(self, text: str) -> float | None:
        text = unicodedata.normalize("NFKC", text).replace("\u2212", "-").strip()
        text = re.sub(r"^\((.+)\)$|^(.+)-$", r"-\1\2", text)
        if self.decimal_mark is None and re.match(THOUSANDS_OR_DECIMAL, text):
            return None
        mark = self.decimal_mark or ("," if "," in text else ".")
        group = "[, '\u2019]" if mark == "." else "[. '\u2019]"
        if re.fullmatch(rf"[+-]?[1-9]\d{{0,2}}({group}\d{{3}})+([{mark}]\d*)?", text):
            text = re.sub(group, "", text)
        # A point that cannot be a thousands mark is a decimal one, as in a sheet's numeric cells.
        text = text.replace(mark, ".")
        if re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d\d?)?", text) and len(text) < 100:
            return float(text)
        return None


def _without_missing_text(text: pa.Array) -> pa.Array:
    """R saves a missing text as NA. Only the validity changes, so that long texts are not copied."""
    is_present = pc.and_(pc.not_equal(text, ""), pc.not_equal(text, "NA")).fill_null(False)
    if text.offset or not len(text):
        return keep_where(is_present, text)
    return pa.Array.from_buffers(pa.string(), len(text), [is_present.buffers()[1], *text.buffers()[1:]])


def _plain_digits(text: pa.Array) -> pa.Array | None:
    """The usual case, in one step."""
    try:
        numbers = text.cast(pa.int32())
    except pa.ArrowInvalid:
        return None
    # Arrow would also take hexadecimal.
    return None if b"x" in bytes(text.buffers()[2] or b"").lower() else numbers.cast(pa.int64())

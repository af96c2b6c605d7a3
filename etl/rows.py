"""One batch of a file's rows, typed, with the reasons why some cannot be loaded."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conflictgis.reading.batch import as_array
from conflictgis.reading.values import DESCRIPTIONS, Spelling, keep_where


class Rows:
    def __init__(self, text: pa.Table, layout: Mapping[str, str], spelling: Spelling) -> None:
        self.text = text
        self.reasons: dict[int, str] = {}
        present = {name: as_array(text[name]) for name in layout if name in text.column_names}
        spelling.learn_decimal_mark(present[name] for name in ("longitude", "latitude") if name in present)
        dates = [pc.unique(present[name]) for name in present if layout[name] == "date"]
        spelling.dates.learn([day for days in dates for day in pc.ascii_trim_whitespace(days).to_pylist()])
        absent = pa.nulls(len(text), pa.string())
        self.columns = {
            name: self._parse(name, present.get(name, absent), kind, spelling)
            for name, kind in layout.items()
        }

    def __len__(self) -> int:
        return len(self.text)

    def __getitem__(self, name: str) -> pa.Array:
        """A typed column of the layout; all NULL if the file lacks it."""
        return self.columns[name]

    def has(self, name: str) -> bool:
        return name in self.text.column_names

    def reject(self, where: pa.Array, reason: str, values: pa.Array | None = None) -> None:
        """Set rows aside, quoting each one's value in place of {} in the reason. The first reason stands."""
        for index in pc.indices_nonzero(where).to_pylist():
            shown = reason if values is None else reason.replace("{}", str(values[index].as_py())[:80])
            self.reasons.setdefault(index, shown)

    def accepted(self) -> pa.Array:
        is_accepted = np.ones(len(self), bool)
        is_accepted[list(self.reasons)] = False
        return pa.array(is_accepted)

    def _parse(self, name: str, text: pa.Array, kind: str, spelling: Spelling) -> pa.Array:
        if name == "country":
            # Here NA is a value: it may be Namibia.
            return keep_where(pc.not_equal(text, ""), text)
        values, is_unreadable = spelling.parse(text, kind)
        if is_unreadable is not None:
            hint = " (see --decimal-mark)" if spelling.decimal_mark is None and kind != "date" else ""
            self.reject(is_unreadable, f'{name} is not {DESCRIPTIONS[kind]}: "{{}}"{hint}', text)
        return values

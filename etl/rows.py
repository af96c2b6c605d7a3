"""One batch of a file's rows, typed, with the reasons why some cannot be loaded."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conflictgis.etl.values import PARSERS, without_missing


class Rows:
    def __init__(self, text: pa.Table, layout: Mapping[str, str]) -> None:
        self.text = text
        self.reasons: dict[int, str] = {}
        self.columns = {name: self._parse(name, kind) for name, kind in layout.items()}

    def __len__(self) -> int:
        return len(self.text)

    def __getitem__(self, name: str) -> pa.Array:
        """A typed column of the layout; all NULL if the file lacks it."""
        return self.columns[name]

    def reject(self, where: pa.Array, reason: str, values: pa.Array | None = None) -> None:
        """Set rows aside, quoting each one's value in place of {} in the reason. The first reason stands."""
        for index in pc.indices_nonzero(where).to_pylist():
            shown = reason if values is None else reason.replace("{}", str(values[index].as_py())[:80])
            self.reasons.setdefault(index, shown)

    def accepted(self) -> pa.Array:
        is_accepted = np.ones(len(self), bool)
        is_accepted[list(self.reasons)] = False
        return pa.array(is_accepted)

    def _parse(self, name: str, kind: str) -> pa.Array:
        parse, description = PARSERS[kind]
        if name not in self.text.column_names:
            return parse(pa.nulls(len(self), pa.string()))
        text = without_missing(self.text[name].combine_chunks(), kind)
        values = parse(text)
        if values.null_count > text.null_count:
            self.reject(
                pc.and_(values.is_null(), text.is_valid()), f'{name} is not {description}: "{{}}"', text
            )
        return values

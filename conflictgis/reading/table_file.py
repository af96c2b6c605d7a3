"""A small table, read whole, such as a list of cells or counts per unit."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd
import pyarrow as pa

from conflictgis.errors import UsageError
from conflictgis.reading import Hints, read_batches
from conflictgis.reading.batch import as_array, name_key
from conflictgis.reading.values import Spelling


class TableFile:
    """Column names match in any case. The `expected` names tell the header from a title above it."""

    def __init__(self, path: Path, encoding: str = "utf-8", expected: Iterable[str] = ()) -> None:
        self.name = path.name
        hints = Hints(dict.fromkeys(map(name_key, expected), "code"))
        batches = list(read_batches(path, lambda columns: encoding, hints))
        if ragged := [number for batch in batches for number in batch.ragged]:
            raise UsageError(f"Record {min(ragged)} of {self.name} has too few or too many fields.")
        if not any(len(batch.table) for batch in batches):
            raise UsageError(f"{self.name} has no rows.")
        self._table = pa.concat_tables(batch.table for batch in batches)
        self._records = pd.Index([number for batch in batches for number in batch.record_numbers])
        self.columns: list[str] = self._table.column_names
        self._spelling = Spelling(self.name)
        self._spelling.learn_from_numbers(map(as_array, self._table.columns), batches[0].separator)

    def __contains__(self, column: str) -> bool:
        return column.lower() in self.columns

    def text(self, *names: str) -> pd.Series[str]:
        """The column with the first of these names that the file has."""
        return pd.Series(self._column(names).to_pylist(), self._records, str).str.strip()

    def numbers(self, *names: str, required: bool = False) -> pd.Series[float]:
        values, is_unreadable = self._spelling.parse(self._column(names), "float")
        if (is_bad := values.is_null() if required else is_unreadable) is not None:
            self.refuse(
                pd.Series(is_bad.to_pylist(), self._records), self.text(*names), f"{names[0]} is not a number"
            )
        return pd.Series(values.to_numpy(zero_copy_only=False), self._records)

    def refuse(self, is_bad: pd.Series[bool], values: pd.Series[str], problem: str) -> None:
        if is_bad.any():
            raise UsageError(
                f"Record {is_bad.idxmax()} of {self.name}: {problem}: {values[is_bad].iloc[0]!r}"
            )

    def points(self, longitude: list[str], latitude: list[str]) -> pd.DataFrame:
        lon, lat = self.numbers(*longitude, required=True), self.numbers(*latitude, required=True)
        self.refuse(lon.abs() > 180, self.text(*longitude), "the longitude is not in degrees")
        self.refuse(lat.abs() > 90, self.text(*latitude), "the latitude is not in degrees")
        return pd.DataFrame({"longitude": lon, "latitude": lat})

    def _column(self, names: tuple[str, ...]) -> pa.Array:
        column = next((name.lower() for name in names if name in self), "")
        if self.columns.count(column) != 1:
            raise UsageError(
                f"{self.name} needs one column named {names[0]}. It has: {', '.join(self.columns)}"
            )
        return as_array(self._table[column])

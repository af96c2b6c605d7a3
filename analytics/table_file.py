"""The small CSV files that an analysis may be given, such as a list of cells or counts per unit."""

from pathlib import Path

import numpy as np
import pandas as pd

from conflictgis.errors import UsageError
from conflictgis.text import MISSING_WORDS


class TableFile:
    """Column names match in any case."""

    def __init__(self, path: Path, encoding: str = "utf-8") -> None:
        self.name = path.name
        try:
            # Without a header, pandas neither renames a repeated column nor takes a surplus one for the index.
            rows = pd.read_csv(path, dtype=str, header=None, keep_default_na=False, encoding=encoding)
        except (UnicodeError, LookupError):
            raise UsageError(
                f"{path.name} is not {encoding} text. Save it as UTF-8, or give --encoding where the command has it."
            ) from None
        except (ValueError, EOFError) as error:
            raise UsageError(
                f"{path.name} cannot be read as comma-separated text: {str(error).strip()}"
            ) from None
        self.columns = [name.strip().lower() for name in rows.iloc[0]]
        self._rows = rows.iloc[1:][(rows.iloc[1:] != "").any(axis=1)]
        if self._rows.empty:
            raise UsageError(f"{path.name} has no rows.")

    def __contains__(self, column: str) -> bool:
        return column.lower() in self.columns

    def text(self, *names: str) -> "pd.Series[str]":
        """The column with the first of these names that the file has."""
        column = next((name.lower() for name in names if name in self), "")
        if not column or self.columns.count(column) > 1:
            need = "commas between its columns, and one" if len(self.columns) == 1 else "one column"
            raise UsageError(f"{self.name} needs {need} named {names[0]}. It has: {', '.join(self.columns)}")
        return self._rows.iloc[:, self.columns.index(column)].str.strip()

    def numbers(self, *names: str, required: bool = False) -> "pd.Series[float]":
        text = self.text(*names)
        numbers = pd.to_numeric(text, errors="coerce").astype(float)
        self.refuse(
            ~numbers.abs().lt(np.inf) & (required | ~text.isin(MISSING_WORDS)),
            text,
            f"{names[0]} is not a number",
        )
        return numbers

    def refuse(self, is_bad: "pd.Series[bool]", values: "pd.Series[str]", problem: str) -> None:
        if is_bad.any():
            raise UsageError(
                f"Record {is_bad.idxmax()} of {self.name}: {problem}: {values[is_bad].iloc[0]!r}"
            )

    def points(self, longitude: list[str], latitude: list[str]) -> pd.DataFrame:
        lon, lat = self.numbers(*longitude, required=True), self.numbers(*latitude, required=True)
        self.refuse(lon.abs() > 180, self.text(*longitude), "the longitude is not in degrees")
        self.refuse(lat.abs() > 90, self.text(*latitude), "the latitude is not in degrees")
        return pd.DataFrame({"longitude": lon, "latitude": lat})

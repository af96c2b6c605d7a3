"""Frames as rows of text."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from conflictgis.text import aligned

type Formats = Mapping[str, str]


@dataclass(frozen=True)
class TextTable:
    names: list[str]
    is_numeric: list[bool]
    rows: list[list[str]]

    @classmethod
    def of(cls, frame: pd.DataFrame, formats: Formats | None = None) -> TextTable:
        """A named index becomes the first columns. `formats` has a column's format spec, or "p" for p values."""
        frame = frame.reset_index(drop=not any(frame.index.names))
        names = [str(name) for name in frame.columns]
        specs = [(formats or {}).get(name) for name in names]
        return cls(
            names,
            [pd.api.types.is_numeric_dtype(kind) for kind in frame.dtypes],
            [list(map(_cell, row, specs, strict=True)) for row in frame.itertuples(index=False, name=None)],
        )


def _cell(value: Any, spec: str | None) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, date):
        return f"{value:%Y-%m-%d}"
    if not isinstance(value, Real):
        return str(value)
    if spec == "p":
        return "<0.001" if value < 0.001 else format(value, ".3f")
    if spec is None:
        spec = "," if isinstance(value, Integral) else ",.1f" if abs(float(value)) >= 1000 else ".3f"
    return format(value, spec)


def text_table(frame: pd.DataFrame, formats: Formats | None = None) -> str:
    table = TextTable.of(frame, formats)
    return aligned(table.names, table.is_numeric, table.rows)

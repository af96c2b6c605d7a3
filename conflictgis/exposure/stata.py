"""Stata files, with their labels, formats and kinds of missing value."""

from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyreadstat

from conflictgis.errors import UsageError
from conflictgis.exposure.options import ExposureOptions
from conflictgis.exposure.places import months_as_dates, plain_array, read_dates

_DAYS_TO_1970, _MONTHS_TO_1970, _MS_PER_DAY = 3653, 120, 86_400_000
_FAILURES = (pyreadstat.ReadstatError, pyreadstat.PyreadstatError)


def read_stata(path: Path, **options: Any) -> tuple[pd.DataFrame, Any]:
    try:
        frame, meta = pyreadstat.read_dta(path, disable_datetime_conversion=True, **options)
    except _FAILURES as error:
        raise UsageError(f"{path.name} is damaged, or is not a Stata file ({error}).") from None
    assert isinstance(frame, pd.DataFrame)
    return frame, meta


def typed_table(frame: pd.DataFrame, formats: dict[str, str]) -> pa.Table:
    """With real dates for the variables whose format says that they hold days or times."""
    return pa.table({str(name): _typed(values, formats[str(name)]) for name, values in frame.items()})


def _typed(values: pd.Series[Any], form: str | None) -> pa.Array:
    array, kind = plain_array(pa.array(values, from_pandas=True)), _time_unit(form)
    if kind == "td":
        return pc.subtract(pc.floor(array), _DAYS_TO_1970).cast(pa.int32()).cast(pa.date32())
    if kind == "tc":
        milliseconds = pc.subtract(pc.floor(array.cast(pa.float64())), float(_DAYS_TO_1970 * _MS_PER_DAY))
        return milliseconds.cast(pa.int64()).cast(pa.timestamp("ms"))
    return array


def _time_unit(form: str | None) -> str:
    plain = (form or "").lstrip("%-").lower()
    return "td" if plain.startswith("d") else plain[:2]


def stata_dates(column: pa.Array, form: str | None, options: ExposureOptions, owner: str) -> pa.Array:
    if _time_unit(form) == "tm":
        return months_as_dates(pc.subtract(column.cast(pa.float64()), _MONTHS_TO_1970), options)
    return read_dates(column, options, owner)


def extend_stata(
    original: Path, encoding: str | None, added: pa.Table, labels: list[str], path: Path
) -> None:
    """Write a copy of a Stata file with more variables."""
    frame, meta = read_stata(original, encoding=encoding, user_missing=True)
    for name, column in zip(added.column_names, added.columns, strict=True):
        frame[name] = column.cast(pa.float64()).to_numpy()
    try:
        pyreadstat.write_dta(
            frame,
            path,
            file_label=meta.file_label or "",
            column_labels=[*meta.column_labels, *labels],
            version=14,
            variable_value_labels=meta.variable_value_labels,
            missing_user_values=meta.missing_user_values,
            variable_format={name: form for name, form in meta.original_variable_types.items() if form},
        )
    except _FAILURES as error:
        raise UsageError(f"{path.name} cannot be written for Stata: {error}") from None

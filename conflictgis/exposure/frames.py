"""Exposure of the rows of a DataFrame or GeoDataFrame."""

import warnings
from typing import Any

import pandas as pd
import pyarrow as pa

from conflictgis.db.connection import Connection
from conflictgis.exposure.measure import measure
from conflictgis.exposure.options import ExposureOptions, refuse_taken
from conflictgis.exposure.places import (
    at_coordinates,
    at_shapes,
    coordinate_columns,
    find_column,
    plain_array,
    read_dates,
)

_OWNER = "the frame"
_NULLABLE = {pa.int32(): pd.Int64Dtype(), pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}


def with_exposure(connection: Connection, frame: pd.DataFrame, options: ExposureOptions) -> pd.DataFrame:
    names = list(map(str, frame.columns))
    refuse_taken(names, options, _OWNER)

    def column(name: str) -> pa.Array:
        values: pd.Series[Any] = frame.iloc[:, names.index(name)]
        return plain_array(
            pa.array(values.astype("string") if values.dtype == object else values, from_pandas=True)
        )

    dates = read_dates(column(find_column(names, (options.date,), "date", _OWNER)), options, _OWNER)
    if getattr(frame, "active_geometry_name", None) and not options.longitude:
        places = at_shapes(dates, frame.geometry.to_numpy(), frame.crs)
    else:
        places = at_coordinates(dates, list(map(column, coordinate_columns(names, options, _OWNER))), _OWNER)
    measured = measure(connection, places, options, _OWNER)
    for note in measured.notes():
        warnings.warn(note, stacklevel=3)
    added = measured.columns.to_pandas(types_mapper=_NULLABLE.get)
    return frame.assign(**{name: values.array for name, values in added.items()})

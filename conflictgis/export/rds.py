"""An R data frame, with R's own dates and missing values."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import rdata
from rdata.missing import R_FLOAT_NA, R_INT_NA
from rdata.parser import RObject


@dataclass(frozen=True)
class _Attributed:
    value: Any
    attributes: dict[str, Any]


def write_data_frame(rows: pa.Table, path: Path, labels: Mapping[str, str], citation: str) -> None:
    columns = [_column(rows[name], labels.get(name)) for name in rows.column_names]
    # R writes the row names 1 to n as NA and -n.
    numbered = np.ma.array([R_INT_NA, -rows.num_rows], np.int32, mask=[True, False], fill_value=R_INT_NA)
    attributes = {
        "names": np.array(rows.column_names),
        "class": "data.frame",
        "row.names": numbered,
        "citation": citation,
    }
    rdata.write_rds(path, _Attributed(columns, attributes), constructor_dict={_Attributed: _with_attributes})


def _with_attributes(data: _Attributed, converter: Any) -> RObject:
    plain: RObject = converter.convert_to_r_object(data.value)
    if not data.attributes:
        return plain
    info = replace(plain.info, object="class" in data.attributes, attributes=True)
    return replace(plain, info=info, attributes=converter.convert_to_r_attributes(data.attributes))


def _column(column: pa.ChunkedArray, label: str | None) -> _Attributed:
    attributes: dict[str, Any] = {"label": label} if label else {}
    is_missing = column.is_null().to_numpy()
    if pa.types.is_date(column.type):
        column, attributes["class"] = column.cast(pa.date32()).cast(pa.int32()).cast(pa.float64()), "Date"
    elif pa.types.is_timestamp(column.type):
        column = pc.divide(
            column.cast(pa.timestamp("us")).cast(pa.int64()).cast(pa.float64(), safe=False), 1e6
        )
        attributes |= {"class": np.array(["POSIXct", "POSIXt"]), "tzone": "UTC"}
    elif pa.types.is_integer(column.type):
        # R's integers have 32 bits, and its doubles keep 53.
        largest = pc.max(pc.abs(column)).as_py() or 0
        column = column.cast(
            pa.int32() if largest < 2**31 else pa.float64() if largest <= 2**53 else pa.string()
        )
    if pa.types.is_floating(column.type):
        return _Attributed(np.where(is_missing, R_FLOAT_NA, column.cast(pa.float64()).to_numpy()), attributes)
    if pa.types.is_integer(column.type) or pa.types.is_boolean(column.type):
        filled = column.fill_null(pa.scalar(0).cast(column.type)).to_numpy()
        return _Attributed(np.ma.array(filled, mask=is_missing), attributes)
    return _Attributed(np.array(column.cast(pa.string()).to_pylist(), object), attributes)

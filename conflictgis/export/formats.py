"""One writer per file format."""

import json
import textwrap
import warnings
from collections.abc import Callable, Collection
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import shapely

from conflictgis.db.query_result import QueryResult
from conflictgis.errors import UsageError
from conflictgis.text import spreadsheet_safe

# Longer text goes to Stata's strL type, since a fixed width pads every row.
STATA_FIXED_WIDTH = 244
STATA_LABEL_WIDTH = 80
STATA_MONTH = "ym"


def write_csv(result: QueryResult, path: Path, citation: str) -> None:
    rows = _encode_shapes(result)
    columns = [
        _as_inert_text(column) if pa.types.is_string(column.type) else column for column in rows.columns
    ]
    pyarrow.csv.write_csv(pa.table(columns, names=list(map(spreadsheet_safe, rows.column_names))), path)


def write_parquet(result: QueryResult, path: Path, citation: str) -> None:
    import pyarrow.parquet

    metadata = {"citation": citation}
    if result.shapes:
        import pyproj

        columns = {
            name: {
                "encoding": "WKB",
                "geometry_types": shapes.types(),
                "crs": pyproj.CRS(shapes.crs).to_json_dict() if shapes.crs else None,
            }
            for name, shapes in result.shapes.items()
        }
        metadata["geo"] = json.dumps(
            {"version": "1.0.0", "primary_column": next(iter(columns)), "columns": columns}
        )
    rows = _encode_shapes(result, as_wkb=result.shapes)
    pyarrow.parquet.write_table(rows.replace_schema_metadata(metadata), path)


def write_geopackage(result: QueryResult, path: Path, citation: str) -> None:
    import pyogrio

    # A layer has one geometry, so any others become WKT.
    name, shapes = next(iter(result.shapes.items()), (None, None))
    rows = _encode_shapes(result, as_wkb=[name])
    # GDAL would take a column named fid for the row number, and reorder or refuse its values.
    options = {"FID": "fid"}
    while options["FID"] in map(str.lower, rows.column_names):
        options["FID"] += "_"
    geometry = {}
    if name and shapes:
        types = shapes.types()
        options["GEOMETRY_NAME"] = name
        geometry = {
            "geometry_name": name,
            "geometry_type": types[0] if len(types) == 1 else "Unknown",
            "crs": shapes.crs,
        }
    try:
        with warnings.catch_warnings(action="ignore"):
            pyogrio.write_arrow(
                rows,
                path,
                driver="GPKG",
                layer_options=options,
                dataset_options={"VERSION": "1.2"},
                layer_metadata={"citation": citation},
                **geometry,
            )
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise UsageError(f"{path.name} cannot be written as a GeoPackage: {error}") from None


def write_stata(result: QueryResult, path: Path, citation: str) -> None:
    rows = _encode_shapes(result)
    rows = pa.table(list(map(_for_stata, rows.columns)), names=rows.column_names)
    labels = {
        name: textwrap.shorten(text, STATA_LABEL_WIDTH, placeholder="...")
        for name, text in result.labels.items()
    }
    columns = list(zip(rows.column_names, rows.columns, strict=True))
    dates = {name: "td" for name, column in columns if pa.types.is_date(column.type)}
    if STATA_MONTH not in rows.column_names and (months := _months(rows)) is not None:
        rows = rows.append_column(STATA_MONTH, months)
        dates[STATA_MONTH], labels[STATA_MONTH] = "tm", "The month, for xtset and tsset"
    try:
        # pandas warns of each name and type that it adapts to Stata.
        with warnings.catch_warnings(action="ignore"):
            rows.to_pandas(date_as_object=False).to_stata(
                path,
                version=118,
                write_index=False,
                data_label="Exported by conflictgis: see the .citation.txt file",
                convert_dates=dates,
                variable_labels=labels,
                convert_strl=[
                    name
                    for name, column in columns
                    if pa.types.is_string(column.type)
                    and (pc.max(pc.binary_length(column)).as_py() or 0) > STATA_FIXED_WIDTH
                ],
            )
    except ValueError as error:
        raise UsageError(f"{path.name} cannot be written for Stata: {' '.join(str(error).split())}") from None


def write_excel(result: QueryResult, path: Path, citation: str) -> None:
    from conflictgis.export.workbook import write_workbook

    write_workbook(_encode_shapes(result), path, result.labels, citation)


def write_rds(result: QueryResult, path: Path, citation: str) -> None:
    from conflictgis.export.rds import write_data_frame

    write_data_frame(_encode_shapes(result), path, result.labels, citation)


WRITERS: dict[str, Callable[[QueryResult, Path, str], None]] = {
    ".csv": write_csv,
    ".parquet": write_parquet,
    ".geoparquet": write_parquet,
    ".gpkg": write_geopackage,
    ".dta": write_stata,
    ".rds": write_rds,
    ".xlsx": write_excel,
}


def _encode_shapes(result: QueryResult, as_wkb: Collection[str | None] = ()) -> pa.Table:
    """The rows with their geometry as WKT, or as WKB for the columns named."""
    rows = result.rows
    for name, shapes in result.shapes.items():
        column = (
            pa.array(shapely.to_wkb(shapes.geometries, flavor="iso"), pa.binary())
            if name in as_wkb
            else pa.array(shapely.to_wkt(shapes.geometries, rounding_precision=-1), pa.string())
        )
        rows = rows.set_column(rows.column_names.index(name), name, column)
    return rows


def _as_inert_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    suspects = column.filter(pc.match_substring_regex(column, r"^\W")).unique()
    if not (unsafe := [text for text in suspects.to_pylist() if spreadsheet_safe(text) != text]):
        return column
    safe = pa.array(map(spreadsheet_safe, unsafe), pa.string())
    return pc.coalesce(safe.take(pc.index_in(column, pa.array(unsafe))), column)


def _months(rows: pa.Table) -> pa.Array | None:
    """The first day of each row's month, where the rows are by month."""
    types = dict(zip(rows.column_names, rows.schema.types, strict=True))
    if pa.types.is_integer(types.get("month_id", pa.null())) and not rows["month_id"].null_count:
        months = np.datetime64("1979-12") + rows["month_id"].to_numpy().astype("m8[M]")
        return pa.array(months.astype("datetime64[D]"))
    if (
        pa.types.is_temporal(types.get("month", pa.null()))
        and pc.all(pc.equal(pc.day(rows["month"]), 1)).as_py()
    ):
        return rows["month"]
    return None


def _for_stata(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_boolean(column.type):
        return column.cast(pa.int8())
    if pa.types.is_timestamp(column.type):
        return column.cast(pa.timestamp("us"))
    # Stata's widest number is a double, which would round a larger integer.
    if pa.types.is_integer(column.type) and (pc.max(pc.abs(column)).as_py() or 0) > 2**53:
        column = column.cast(pa.string())
    return column.fill_null("") if pa.types.is_string(column.type) else column

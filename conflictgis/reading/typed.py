"""Formats that have types of their own. Their values are spelled as text, so that all files are checked alike."""

import bz2
import csv
import gzip
import json
import lzma
import warnings
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from conflictgis.errors import UsageError
from conflictgis.reading.batch import Hints, TextBatch, name_key, tidy
from conflictgis.reading.packing import InputFile, Unpacked, check_size
from conflictgis.reading.replies import as_cell, records_in

BATCH_ROWS = 20_000
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
# Each table with the share of the file that has been read.
Tables = Iterator[tuple[pa.Table, float]]


def read_typed(file: InputFile, folder: Path, hints: Hints) -> Iterator[TextBatch]:
    path = file.path if file.member and file.suffix == ".shp" else file.unpacked_in(folder)
    tables, n_rows = READERS[file.suffix](path, file.name, hints), 0
    while True:
        with _naming_failure(file):
            table, share_read = next(tables, (None, 1.0))
        if table is None:
            return
        for start in range(0, len(table), BATCH_ROWS):
            rows = table.slice(start, BATCH_ROWS)
            numbers = np.arange(1, len(rows) + 1) + n_rows
            n_rows += len(rows)
            with _naming_failure(file):
                text = _as_text(rows)
            yield tidy(file.name, TextBatch(text, numbers, share_read * (start + len(rows)) / len(table)))


def sheet_as_csv(file: InputFile, folder: Path, hints: Hints) -> InputFile:
    """A sheet has titles, empty rows and hand-typed cells just as a CSV file has, so it is read as one."""
    from python_calamine import CalamineWorkbook

    path, copy = file.unpacked_in(folder), folder / "sheet.csv"
    with _naming_failure(file):
        if file.suffix != ".xls":
            with zipfile.ZipFile(path) as archive:
                check_size(file.name, sum(m.file_size for m in archive.infolist()), path.stat().st_size)
        book = CalamineWorkbook.from_path(path)
        names = [hints.sheet] if hints.sheet in book.sheet_names else book.sheet_names
        sheets = {
            name: sheet
            for name in names
            if (sheet := book.get_sheet_by_name(name, load_merged_cells=False)).height
        }
        sheet = _choose(
            sheets,
            lambda s: max(hints.count_known(map(str, row)) for row in s.to_python(nrows=50)),
            file.name,
            hints,
        )
    with copy.open("w", encoding="utf-8", newline="") as text:
        csv.writer(text).writerows(
            [int(cell) if type(cell) is float and cell.is_integer() else cell for cell in row]
            for row in sheet.iter_rows()
        )
    return InputFile(copy, file.name, ".csv")


@contextmanager
def _naming_failure(file: InputFile) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except UsageError:
        raise
    except Exception as error:
        # These libraries raise all manner of errors for a damaged file.
        cause = " ".join(str(error).split())[:160]
        raise UsageError(f"{file.name} is damaged, or is not a {file.suffix} file ({cause}).") from None


def _choose[T](tables: Mapping[str, T], count_known: Callable[[T], int], file_name: str, hints: Hints) -> T:
    """The table that the user named, or the only one, or the only one with the expected columns."""
    names = list(tables)
    if hints.sheet is not None:
        names = [name for name in names if name == hints.sheet]
    elif len(names) > 1:
        names = [name for name in names if count_known(tables[name]) >= 3]
    if not tables:
        raise UsageError(f"{file_name} holds no table.")
    if len(names) != 1:
        raise UsageError(f"{file_name} holds the tables {', '.join(tables)}. Pick one with --sheet.")
    return tables[names[0]]


def _as_text(table: pa.Table) -> pa.Table:
    names, columns = [], []
    for name, column in zip(table.column_names, table.columns, strict=True):
        if not (pa.types.is_nested(column.type) or "binary" in str(column.type)):
            names.append(name)
            columns.append(column.cast(pa.string()).fill_null(""))
    return pa.table(columns, names)


def _from_frame(frame: Any) -> pa.Table:
    columns = [pa.array(column, from_pandas=True) for _, column in frame.items()]
    return pa.table(columns, list(map(str, frame.columns)))


def _with_coordinates(table: pa.Table, geometry: str, crs: Any) -> pa.Table:
    """A point layer's geometry stands in for the coordinate columns, if it lacks them."""
    if {"longitude", "latitude"} & set(map(name_key, table.column_names)):
        return table
    import pyproj
    import shapely

    points = shapely.from_wkb(table[geometry].to_numpy(), on_invalid="ignore")
    points = np.where(shapely.get_num_coordinates(points) == 1, shapely.get_geometry(points, 0), None)
    x, y = shapely.get_x(points), shapely.get_y(points)
    if crs and not pyproj.CRS(crs).equals(4326, ignore_axis_order=True):
        # Rounded to a tenth of a millimetre, so that a point on a cell's edge comes back onto it.
        x, y = np.round(pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform(x, y), 9)
    return table.append_column("longitude", [x]).append_column("latitude", [y])


def _parquet(path: Path, file_name: str, hints: Hints) -> Tables:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        check_size(file_name, sum(group.total_byte_size for group in groups), path.stat().st_size)
        geo = json.loads((file.metadata.metadata or {}).get(b"geo", "{}"))
        n_read = 0
        for batch in file.iter_batches(BATCH_ROWS):
            table, n_read = pa.table(batch), n_read + len(batch)
            if geometry := geo.get("primary_column"):
                table = _with_coordinates(table, geometry, geo["columns"][geometry].get("crs"))
            yield table, n_read / file.metadata.num_rows


def _stata(path: Path, file_name: str, hints: Hints) -> Tables:
    import pandas as pd

    frame = pd.read_stata(path, convert_categoricals=False)
    # A labelled column is a number to some, like type_of_violence, and a name to others, like country.
    coded = [
        name
        for name in frame.columns
        if hints.kinds.get(name_key(name)) == "text" and pd.api.types.is_numeric_dtype(frame[name])
    ]
    if coded:
        frame[coded] = pd.read_stata(path, columns=coded).astype("string")
    yield _from_frame(frame), 1.0


def _r(path: Path, file_name: str, hints: Hints) -> Tables:
    import pandas as pd
    import rdata

    with path.open("rb") as raw:
        openers: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}
        opener = openers.get(raw.peek(2)[:2])
        stream = Unpacked(file_name, opener(raw) if opener else raw, raw, path.stat().st_size)
        data = b"".join(iter(lambda: stream.read(1 << 22), b""))
    classes = {
        **rdata.conversion.DEFAULT_CLASS_MAP,
        "Date": lambda days, _: pd.to_datetime(np.ma.filled(days.astype(float), np.nan), unit="D"),
        "POSIXct": _r_times,
        "sfc": lambda points, _: np.zeros(len(points)),
    }
    parsed = rdata.parser.parse_data(data, extension=path.suffix.lower())
    content = rdata.conversion.convert(parsed, classes, default_encoding="utf-8")
    objects = content if isinstance(content, dict) else {hints.sheet or "": content}
    frames = {str(name): frame for name, frame in objects.items() if isinstance(frame, pd.DataFrame)}
    yield _from_frame(_choose(frames, lambda f: hints.count_known(map(str, f)), file_name, hints)), 1.0


def _r_times(seconds: Any, attributes: Mapping[str, Any]) -> Any:
    import pandas as pd

    times = pd.to_datetime(np.ma.filled(seconds.astype(float), np.nan), unit="s")
    if zone := str(next(iter(attributes.get("tzone", [])), "")):
        return times.tz_localize("UTC").tz_convert(zone).tz_localize(None)
    # Without a zone, R stores dates as midnight on the clock of whoever saved them, summer or winter.
    is_midnights = len(set(times.dropna().time)) <= 3
    return (times - pd.Timedelta(1, "s")).round("D") if is_midnights else times


def _layer(path: Path, file_name: str, hints: Hints) -> Tables:
    import pyogrio

    layers = {str(name): str(name) for name, _ in pyogrio.list_layers(path)}
    layer = _choose(
        layers, lambda n: hints.count_known(pyogrio.read_info(path, n)["fields"]), file_name, hints
    )
    # A GeoPackage made from a table with an id column may hold it as the features' own key.
    has_own_key = path.suffix.lower() == ".gpkg"
    # As text, a time keeps its own zone, and so its day.
    with pyogrio.open_arrow(
        path, layer, return_fids=has_own_key, use_pyarrow=True, datetime_as_string=True
    ) as (meta, reader):
        geometry = meta["geometry_name"] or "wkb_geometry"
        for batch in reader:
            table = pa.table(batch)
            yield _with_coordinates(table, geometry, meta["crs"]) if meta["geometry_type"] else table, 0.5


def _json(path: Path, file_name: str, hints: Hints) -> Tables:
    text = path.read_text("utf-8-sig")
    document = (
        json.loads(text)
        if path.suffix.lower() == ".json"
        else list(map(json.loads, text.strip().split("\n")))
    )
    if isinstance(document, dict) and ("features" in document or document.get("type") == "Feature"):
        yield from _layer(path, file_name, hints)
        return
    records = records_in(document, file_name)
    names = {name: None for record in records for name in record}
    for start in range(0, len(records), BATCH_ROWS):
        rows = records[start : start + BATCH_ROWS]
        columns = {name: pa.array([as_cell(row.get(name)) for row in rows], pa.string()) for name in names}
        yield pa.table(columns), (start + len(rows)) / len(records)


READERS: dict[str, Callable[[Path, str, Hints], Tables]] = {
    ".parquet": _parquet,
    ".dta": _stata,
    **dict.fromkeys((".rds", ".rda", ".rdata"), _r),
    **dict.fromkeys((".geojson", ".gpkg", ".shp"), _layer),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), _json),
}

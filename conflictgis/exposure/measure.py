"""Asking the database. The rows travel in the query itself, so a user who cannot write can ask too."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conflictgis.db.bulk import read_arrow
from conflictgis.db.connection import Connection
from conflictgis.errors import UsageError
from conflictgis.exposure.options import ExposureOptions, total_name
from conflictgis.exposure.places import Places, plain_array

_POINTS = "ARRAY(SELECT ST_Point(unnest(%(longitudes)s::float8[]), unnest(%(latitudes)s::float8[])))"
_SHAPES = "%(shapes)s::text[]::geometry[]"
_QUERY = """
    SELECT e.*
    FROM conflict_store.checked_exposure(%(source)s, %(km)s, %(max_precision)s) AS selection,
         conflict_store.windows(%(windows)s) AS windows,
         conflict_store.sites_of({places}, %(dates)s::date[]) AS sites,
         conflict_store.site_exposure(selection, sites, %(km)s, windows, %(max_precision)s, %(nearest)s, %(fit)s) AS e
"""


@dataclass(frozen=True)
class Measured:
    """`columns` has a row for each place, in order. The counts are of rows that have NULL, by cause."""

    columns: pa.Table
    n_undated: int
    n_unplaced: int
    n_uncovered: int

    def notes(self) -> list[str]:
        causes = (
            (self.n_undated, "no readable date: all added columns are empty"),
            (self.n_unplaced, "no place on the globe, or 0, 0: all added columns are empty"),
            (
                self.n_uncovered,
                "a circle or window that the source does not cover whole: its columns are empty",
            ),
        )
        return [f"{n:,} {'row has' if n == 1 else 'rows have'} {cause}." for n, cause in causes if n]


def measure(connection: Connection, places: Places, options: ExposureOptions, owner: str) -> Measured:
    n_rows, n_undated = len(places.dates), places.dates.null_count
    if n_rows and n_undated == n_rows:
        raise UsageError(
            f"The column {options.date} of {owner} holds no dates. For century month codes, give --cmc."
        )
    rows = _ask(connection, places, options)
    if n_rows and not len(rows):
        raise UsageError(
            f"No dated row of {owner} lies on the globe. Give longitudes and latitudes in degrees."
        )
    positions = np.full(n_rows, -1)
    positions[rows["row_number"].to_numpy() - 1] = np.arange(len(rows))
    answers = _named(rows, options)
    return Measured(
        answers.take(pa.array(positions, mask=positions < 0)),
        n_undated,
        n_rows - n_undated - len(rows),
        pc.sum(pc.match_substring(rows["events"], "NULL"), min_count=0).as_py(),
    )


def _ask(connection: Connection, places: Places, options: ExposureOptions) -> pa.Table:
    lists = {name: _array_literal(values) for name, values in vars(places).items() if values is not None}
    settings = {
        "source": options.source,
        "km": options.distances,
        "windows": [window.span for window in options.windows],
        "max_precision": options.max_precision,
        "nearest": options.nearest,
        "fit": options.zones,
    }
    query = _QUERY.format(places=_POINTS if places.shapes is None else _SHAPES)
    return read_arrow(connection, query, lists | settings)


def _array_literal(values: pa.Array) -> str:
    text = values.cast(pa.large_string()).fill_null("NULL")
    whole = pc.binary_join(pa.LargeListArray.from_arrays([0, len(text)], text), pa.scalar(",", text.type))
    return f"{{{whole[0]}}}"


def _named(rows: pa.Table, options: ExposureOptions) -> pa.Table:
    windows = options.windows
    cells = [(km, window) for window in windows for km in options.distances]
    columns = {name: rows[name] for name in ("has_unknown_deaths", "is_in_zone")}
    for total, kind in (("events", pa.int32()), ("deaths", pa.float64())):
        columns |= _spread(rows[total], kind, [total_name(total, km, window) for km, window in cells])
    if options.nearest:
        columns |= _spread(rows["nearest_km"], pa.float64(), [f"nearest_km_{w.name}" for w in windows])
        columns |= _spread(rows["nearest_event_ids"], pa.int64(), [f"nearest_id_{w.name}" for w in windows])
    return pa.table({name + options.suffix: columns[name] for name in options.labels()})


def _spread(arrays: pa.ChunkedArray, kind: pa.DataType, names: list[str]) -> dict[str, pa.Array]:
    """A column for each element of PostgreSQL's arrays. Most rows repeat others, so each is parsed once."""
    coded = plain_array(arrays).dictionary_encode()
    text = pc.split_pattern(pc.ascii_trim(coded.dictionary, "{}"), ",").flatten()
    values = pc.if_else(pc.equal(text, "NULL"), None, text).cast(kind)
    starts = coded.indices.to_numpy().astype("int64") * len(names)
    return {name: values.take(starts + n) for n, name in enumerate(names)}

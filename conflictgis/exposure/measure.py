"""Each row's exposure, as named columns."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conflictgis.db.connection import Connection
from conflictgis.errors import UsageError
from conflictgis.exposure.asking import ask
from conflictgis.exposure.options import ExposureOptions, total_name
from conflictgis.exposure.places import Places, plain_array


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
                "a circle or window that the source does not cover whole: those columns are empty. "
                "Without borders, a place far from any event is of unknown country",
            ),
        )
        return [f"{n:,} {'row has' if n == 1 else 'rows have'} {cause}." for n, cause in causes if n]


def measure(
    connection: Connection, url: str | None, places: Places, options: ExposureOptions, owner: str
) -> Measured:
    n_rows, n_undated = len(places.dates), places.dates.null_count
    if n_rows and n_undated == n_rows:
        raise UsageError(
            f"The column {options.date} of {owner} holds no dates. For century month codes, give --cmc."
        )
    answered, rows = ask(connection, url, places, options)
    if n_rows and not len(rows):
        raise UsageError(
            f"No dated row of {owner} lies on the globe. Give longitudes and latitudes in degrees."
        )
    positions = np.full(n_rows, -1)
    positions[answered] = np.arange(len(rows))
    answers = _named(rows, options)
    return Measured(
        answers.take(pa.array(positions, mask=positions < 0)),
        n_undated,
        n_rows - n_undated - len(rows),
        pc.sum(pc.match_substring(rows["events"], "NULL"), min_count=0).as_py(),
    )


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

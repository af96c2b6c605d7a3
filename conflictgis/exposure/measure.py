"""Each row's exposure, as named columns."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from conflictgis.db.connection import Connection
from conflictgis.errors import UsageError
from conflictgis.exposure.asking import ask
from conflictgis.exposure.options import ExposureOptions, total_name
from conflictgis.exposure.places import Places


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
                "a circle or window that the source does not cover whole: those columns are empty",
            ),
        )
        return [f"{n:,} {'row has' if n == 1 else 'rows have'} {cause}." for n, cause in causes if n]


def measure(connection: Connection, places: Places, options: ExposureOptions, owner: str) -> Measured:
    n_rows, n_undated = len(places.dates), places.dates.null_count
    if n_rows and n_undated == n_rows:
        raise UsageError(
            f"The column {options.date} of {owner} holds no dates. For century month codes, give --cmc."
        )
    answers = ask(connection, places, options)
    answered = answers["row_number"].ravel().astype(int) - 1
    if n_rows and not len(answered):
        raise UsageError(
            f"No dated row of {owner} lies on the globe. Give longitudes and latitudes in degrees."
        )
    positions = np.full(n_rows, -1)
    positions[answered] = np.arange(len(answered))
    return Measured(
        _named(answers, options).take(pa.array(positions, mask=positions < 0)),
        n_undated,
        n_rows - n_undated - len(answered),
        int(np.isnan(answers["events"]).any(axis=1).sum()),
    )


def _named(answers: dict[str, NDArray[np.float64]], options: ExposureOptions) -> pa.Table:
    windows = options.windows
    layout = {
        "events": (pa.int32(), [total_name("events", km, w) for w in windows for km in options.distances]),
        "deaths": (pa.float64(), [total_name("deaths", km, w) for w in windows for km in options.distances]),
        "nearest_km": (pa.float64(), [f"nearest_km_{w.name}" for w in windows]),
        "nearest_event_ids": (pa.int64(), [f"nearest_id_{w.name}" for w in windows]),
        "has_unknown_deaths": (pa.bool_(), ["has_unknown_deaths"]),
        "is_in_zone": (pa.bool_(), ["is_in_zone"]),
    }
    columns = {
        name: pa.array(values, from_pandas=True).cast(kind)
        for answer, (kind, names) in layout.items()
        if answer in answers
        for name, values in zip(names, answers[answer].T, strict=True)
    }
    return pa.table({name + options.suffix: columns[name] for name in options.labels()})

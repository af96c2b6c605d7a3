"""From a file's text to checked rows, ready to copy. Knows no database."""

import json
from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conflictgis.db.bulk import EncodedRows
from conflictgis.db.layouts import LAYOUTS
from conflictgis.errors import UsageError
from conflictgis.etl.h3_cells import CellIndex
from conflictgis.etl.reading import TextBatch
from conflictgis.etl.rows import Rows
from conflictgis.etl.source import Source

NEEDED = ("event_id", "longitude", "latitude", "date_start", "date_end", "geo_precision")
DYAD_COLUMNS = ("dyad_id", "dyad_name", "conflict_id", "conflict_name", "type_of_violence", "is_placeholder")
ONLY_FOR_DYADS = ("dyad_name", "conflict_name", "is_placeholder")
EARLIEST_DATE = date(1800, 1, 1)


@dataclass
class CheckedBatch:
    locations: EncodedRows
    records: EncodedRows | None
    rejected: pa.Table
    share_read: float


class Checker:
    """Checks the batches of one file in turn, and gathers what spans them."""

    def __init__(self, source: Source, file_name: str, release_id: int) -> None:
        self.source = source
        self.file_name = file_name
        self.release_id = release_id
        self.columns: list[str] = []
        self.cells = CellIndex()
        self._keys_seen: set[int] = set()
        self._dyads: list[pa.Table] = []

    def check(self, batch: TextBatch) -> CheckedBatch:
        rows = Rows(self._by_known_names(batch.table), self.source.layout)
        mapped = self.source.locations(rows)
        _reject_impossible(rows, mapped)
        self._reject_repeats(rows, mapped["location_id"])

        is_accepted = rows.accepted()
        locations = pa.table({**mapped, "record_number": batch.record_numbers}).filter(is_accepted)
        if "dyad_id" in mapped:
            self._dyads.append(locations.group_by(list(DYAD_COLUMNS)).aggregate([("event_id", "max")]))
            locations = locations.drop_columns(list(ONLY_FOR_DYADS))
        cells = self.cells.locate(locations["longitude"].to_numpy(), locations["latitude"].to_numpy())

        records = None
        if self.source.name in LAYOUTS:
            keys = {"release_id": pa.repeat(self.release_id, len(rows)), "location_id": mapped["location_id"]}
            table = pa.table({**keys, **rows.columns})
            records = EncodedRows(table.filter(is_accepted) if rows.reasons else table)
        return CheckedBatch(
            EncodedRows(locations.append_column("h3_cell", cells)),
            records,
            self._rejected(batch, rows),
            batch.share_read,
        )

    def dyads(self) -> list[dict[str, object]]:
        """Each dyad as the event with its highest key names it."""
        named = pa.concat_tables(self._dyads).sort_by("event_id_max").to_pylist() if self._dyads else []
        return list({dyad["dyad_id"]: dyad for dyad in named if dyad["dyad_id"] is not None}.values())

    def _by_known_names(self, text: pa.Table) -> pa.Table:
        self.columns = [self.source.aliases.get(name, name) for name in text.column_names]
        if missing := [name for name in self.source.required if name not in self.columns]:
            raise UsageError(
                f"{self.file_name} does not look like {self.source.title}: it has no column {', '.join(missing)}."
            )
        if repeated := [name for name in self.source.layout if self.columns.count(name) > 1]:
            raise UsageError(f"{self.file_name} has more than one column {repeated[0]}. Keep one of them.")
        return text.rename_columns(self.columns)

    def _reject_repeats(self, rows: Rows, location_ids: pa.Array) -> None:
        for index, key in enumerate(location_ids.fill_null(0).to_numpy().tolist()):
            if key in self._keys_seen:
                rows.reasons.setdefault(index, f"{self.source.id_column} repeats that of an earlier row")
            elif index not in rows.reasons:
                self._keys_seen.add(key)

    def _rejected(self, batch: TextBatch, rows: Rows) -> pa.Table:
        indices = np.fromiter(rows.reasons, np.int64)
        as_read = rows.text.take(indices).to_pylist()
        ragged_reason = f"the row does not have the header's {len(self.columns)} fields"
        return pa.table(
            {
                "release_id": [self.release_id] * (len(indices) + len(batch.ragged)),
                "record_number": [*batch.record_numbers[indices].tolist(), *batch.ragged],
                "source_event_id": [row.get(self.source.id_column) for row in as_read]
                + [None] * len(batch.ragged),
                "reason": [*rows.reasons.values()] + [ragged_reason] * len(batch.ragged),
                "row_as_read": list(
                    map(json.dumps, as_read + [{"line": line} for line in batch.ragged.values()])
                ),
            }
        )


def _reject_impossible(rows: Rows, mapped: dict[str, pa.Array]) -> None:
    for name in NEEDED:
        rows.reject(mapped[name].is_null(), f"{name} is missing or impossible")
    latest_date = date(date.today().year + 1, 12, 31)
    limits = {
        "longitude": (-180, 180),
        "latitude": (-90, 90),
        "geo_precision": (1, 7),
        "date_start": (EARLIEST_DATE, latest_date),
        "date_end": (EARLIEST_DATE, latest_date),
        "deaths": (0, 10**8),
        "gw_code": (1, 999),
        "date_precision": (0, 9),
        "type_of_violence": (1, 9),
    }
    for name, (low, high) in limits.items():
        if (values := mapped.get(name)) is not None:
            is_outside = pc.or_(pc.less(values, low), pc.greater(values, high))
            rows.reject(is_outside, f"{name} {{}} is outside {low} to {high}", values)
    rows.reject(pc.less(mapped["date_end"], mapped["date_start"]), "the event ends before it starts")

"""Checked rows on their way into the database, in the layout of conflict_store.location."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conflictgis.db.bulk import write_rows
from conflictgis.db.connection import Connection
from conflictgis.db.query import scalar
from conflictgis.etl.binary_rows import BinaryRows
from conflictgis.etl.checking import CheckedBatch
from conflictgis.etl.h3_cells import CellIndex, storing_cells
from conflictgis.reading.batch import as_array

# Each stored column, the checked column that fills it, and its type: binary COPY converts nothing.
STORED = (
    *((name, name, "int64") for name in ("location_id", "event_id", "dyad_id", "conflict_id")),
    *((name, name, "int16") for name in ("geo_precision", "gw_code", "type_of_violence", "date_precision")),
    *((name, name, "double") for name in ("longitude", "latitude")),
    *((name, name, "date32") for name in ("date_start", "date_end")),
    *((f"event_{name}", name, "date32") for name in ("date_start", "date_end")),
    *(
        (f"event_{name}", name, "int32")
        for name in ("deaths", "deaths_low", "deaths_high", "deaths_civilians")
    ),
    ("deaths_share", "deaths", "double"),
    ("record_number", "record_number", "int32"),
    ("lineup_id", "lineup_id", "int32"),
    ("is_centroid", "is_centroid", "bool"),
    *((name, name, "string") for name in ("h3_cell", "source_event_id", "region", "country", "event_type")),
    *((name, name, "string") for name in ("actor_1", "actor_2")),
)
# What makes a lineup, and what stands for an absent value in it.
LINEUP = {
    "gw_code": 0,
    "actor_1_id": 0,
    "actor_1": "",
    "partners_1": "",
    "actor_2_id": 0,
    "actor_2": "",
    "partners_2": "",
}


@dataclass
class EncodedBatch:
    checked: CheckedBatch
    locations: BinaryRows
    records: BinaryRows | None


class Stage:
    """Takes the batches of one release. `encode` needs no server, so it can run while the server takes a batch."""

    def __init__(self, connection: Connection, release_id: int, source: str) -> None:
        self._connection, self._release_id, self._source = connection, release_id, source
        self._table = scalar(
            connection, "SELECT conflict_store.open_stage(%s::integer, %s)", [release_id, source]
        )
        self._last_lineup_id = scalar(
            connection, "SELECT coalesce(max(lineup_id), 0) FROM conflict_store.lineup"
        )
        self._lineup_ids: dict[str, int] = {}
        self._cells = CellIndex()

    def encode(self, batch: CheckedBatch) -> EncodedBatch:
        rows = batch.locations
        given = dict(zip(rows.column_names, map(as_array, rows.columns), strict=True))
        given["h3_cell"] = self._cells.locate(rows["longitude"].to_numpy(), rows["latitude"].to_numpy())
        given["lineup_id"] = self._number_lineups(given, len(rows))
        stored = {name: given[checked].cast(kind) for name, checked, kind in STORED if checked in given}
        return EncodedBatch(batch, BinaryRows(pa.table(stored)), batch.records and BinaryRows(batch.records))

    def send(self, batch: EncodedBatch) -> None:
        batch.locations.copy_to(self._connection, self._table)
        if batch.records:
            batch.records.copy_to(self._connection, f"conflict_store.{self._source}_record")
        if len(batch.checked.kept):
            write_rows(self._connection, "conflict_store.kept_value", batch.checked.kept)
        if len(batch.checked.rejected):
            write_rows(self._connection, "conflict.rejected_row", batch.checked.rejected)

    def store(self) -> bool:
        """Whether the release is its source's first, and so is current already. It must be in conflict.release."""
        parts = pc.split_pattern(pa.array(list(self._lineup_ids), pa.string()), "\0")
        lineups = {name: pc.list_element(parts, n) for n, name in enumerate(LINEUP)}
        lineups["lineup_id"] = pa.array(self._lineup_ids.values(), pa.int32())
        lineups["release_id"] = pa.repeat(self._release_id, len(parts))
        write_rows(self._connection, "conflict_store.lineup", pa.table(lineups))
        with storing_cells(self._connection, self._cells.seen):
            query = "SELECT conflict_store.store_staged(%s::integer, %s::regclass)"
            return bool(scalar(self._connection, query, [self._release_id, self._table]))

    def _number_lineups(self, given: dict[str, pa.Array], n_rows: int) -> pa.Array:
        parts = [
            given.get(name, pa.nulls(n_rows)).cast(pa.string()).fill_null(str(absent))
            for name, absent in LINEUP.items()
        ]
        # No text that PostgreSQL can hold has this character.
        lineups = pc.binary_join_element_wise(*parts, "\0").dictionary_encode()
        known = self._lineup_ids
        ids = [
            known.setdefault(lineup, self._last_lineup_id + len(known) + 1)
            for lineup in lineups.dictionary.to_pylist()
        ]
        return pa.array(np.array(ids, np.int32)).take(lineups.indices)

"""From a file's text to checked rows. Knows no database."""

import json
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conflictgis.db.countries import ISRAEL, is_palestine
from conflictgis.errors import UsageError
from conflictgis.etl.editions import SUMMARY_COLUMNS, Contents
from conflictgis.etl.rows import Rows
from conflictgis.etl.source import Source
from conflictgis.etl.sources import publishers
from conflictgis.reading import TextBatch
from conflictgis.reading.batch import as_array, name_key
from conflictgis.reading.values import Spelling, as_label

NEEDED = ("event_id", "longitude", "latitude", "date_start", "date_end", "geo_precision")
LABELS = ("region", "country", "event_type", "actor_1", "actor_2")
DYAD_COLUMNS = ("dyad_id", "dyad_name", "conflict_id", "conflict_name", "type_of_violence", "is_placeholder")
EARLIEST_DATE = date(1800, 1, 1)


@dataclass
class CheckedBatch:
    locations: pa.Table
    records: pa.Table | None
    kept: pa.Table
    rejected: pa.Table
    share_read: float


class Checker:
    """Checks the batches of one file in turn, and gathers what spans them."""

    def __init__(self, source: Source, file_name: str, release_id: int, spelling: Spelling) -> None:
        self.source = source
        self.file_name = file_name
        self.release_id = release_id
        self.spelling = spelling
        self.columns: list[str] = []
        self.n_skipped = 0
        self.unknown_countries: set[str] = set()
        self.has_palestine = False
        self.keys_seen: set[int] = set()
        self._dyads: list[pa.Table] = []
        self._summaries: list[pa.Table] = []

    def check(self, batch: TextBatch) -> CheckedBatch:
        self.spelling.dates.usual_order = self.source.usual_date_order(batch.table.column_names)
        text = self.source.prepared(self._by_known_names(batch.table))
        if (is_wanted := self.source.wanted(text)) is not None:
            self.n_skipped += is_wanted.false_count
            numbers = batch.record_numbers[is_wanted.to_numpy(zero_copy_only=False)]
            batch = replace(batch, table=batch.table.filter(is_wanted), record_numbers=numbers)
            text = text.filter(is_wanted)
        rows = Rows(text, self.source.layout, self.spelling)
        mapped = self.source.staged(rows)
        mapped |= {name: as_label(mapped[name]) for name in LABELS if name in mapped}
        _reject_impossible(rows, mapped)
        self._reject_repeats(rows, mapped["location_id"])

        is_accepted = rows.accepted()
        locations = pa.table({**mapped, "record_number": batch.record_numbers})
        locations = locations.filter(is_accepted) if rows.reasons else locations
        self._note_countries(locations)
        self._summaries.append(_with_columns(locations, SUMMARY_COLUMNS))
        if "dyad_id" in mapped:
            names = [name for name in DYAD_COLUMNS if name in mapped]
            self._dyads.append(_last_of_each_dyad(locations.select([*names, "event_id"])))

        records = None
        if self.source.summary:
            table = self._records(rows, batch)
            records = table.filter(is_accepted) if rows.reasons else table
        return CheckedBatch(
            locations,
            records,
            self._kept(batch, is_accepted),
            self._rejected(batch, rows, mapped["event_id"]),
            batch.share_read,
        )

    def contents(self) -> Contents | None:
        """None if no row was accepted."""
        if not sum(map(len, self._summaries)):
            return None
        columns = [name for name in self.source.layout if name in self.columns]
        return Contents.of(
            self.file_name, columns, self.source.is_provisional, pa.concat_tables(self._summaries)
        )

    def dyads(self) -> pa.Table | None:
        """Each dyad as the event with its highest key names it."""
        if not self._dyads:
            return None
        dyads = _last_of_each_dyad(pa.concat_tables(self._dyads)).drop_columns(["event_id"])
        if "is_placeholder" not in dyads.column_names:
            dyads = dyads.append_column("is_placeholder", pa.repeat(False, len(dyads)))
        dyads = dyads.append_column("release_id", pa.repeat(self.release_id, len(dyads)))
        return dyads.rename_columns({"dyad_name": "name"})

    def _note_countries(self, locations: pa.Table) -> None:
        pairs = locations.group_by(["country", "gw_code"], use_threads=False).aggregate([])
        for name, gw_code in zip(*(pairs[name].to_pylist() for name in ("country", "gw_code")), strict=True):
            if name and gw_code is None:
                self.unknown_countries.add(name)
            self.has_palestine |= gw_code == ISRAEL and is_palestine(name or "")

    def _records(self, rows: Rows, batch: TextBatch) -> pa.Table:
        columns = {
            "release_id": np.full(len(rows), self.release_id, np.int32),
            "record_number": batch.record_numbers.astype(np.int32),
        }
        for name, kind in self.source.layout.items():
            if rows.has(name):
                columns[name] = rows[name].cast("int32") if kind == "integer" else rows[name]
        return pa.table(columns)

    def _kept_columns(self, batch: TextBatch) -> dict[str, int]:
        """The place in the header of each column that the user asked to keep."""
        header = batch.table.column_names
        keys = list(map(name_key, header))
        for name in self.source.keep:
            if header.count(name) != 1 and keys.count(name_key(name)) != 1:
                raise UsageError(
                    f'{self.file_name} has no single column "{name}" to keep. It has: {", ".join(header[:40])[:600]}.'
                )
        return {
            name: header.index(name) if name in header else keys.index(name_key(name))
            for name in self.source.keep
        }

    def _kept(self, batch: TextBatch, is_accepted: pa.Array) -> pa.Table:
        parts = []
        for name, place in self._kept_columns(batch).items():
            values = as_label(as_array(batch.table[place]))
            part = pa.table(
                {
                    "release_id": pa.repeat(self.release_id, len(values)),
                    "record_number": batch.record_numbers,
                    "name": pa.repeat(name, len(values)),
                    "value": values,
                }
            )
            parts.append(part.filter(pc.and_(is_accepted, values.is_valid())))
        return pa.concat_tables(parts) if parts else pa.table({})

    def _by_known_names(self, text: pa.Table) -> pa.Table:
        self.columns = self.source.column_names(self.file_name, text.column_names)
        if missing := [name for name in self.source.required if name not in self.columns]:
            for name, other in publishers().items():
                if set(other.required) <= set(other().column_names(self.file_name, text.column_names)):
                    raise UsageError(
                        f"{self.file_name} does not look like {self.source.title}, but like {other.title}. "
                        f"Use `conflictgis load {name}`."
                    )
            raise UsageError(
                f"{self.file_name} does not look like {self.source.title}: it has no column "
                f"{', '.join(missing)}. Check its header, or use `conflictgis load events`."
            )
        if repeated := [name for name in self.source.layout if self.columns.count(name) > 1]:
            raise UsageError(f"{self.file_name} has more than one column {repeated[0]}. Keep one of them.")
        return text.rename_columns(self.columns)

    def _reject_repeats(self, rows: Rows, location_ids: pa.Array) -> None:
        keys = location_ids.fill_null(0).to_numpy().tolist()
        if (
            not rows.reasons
            and len(distinct := set(keys)) == len(keys)
            and self.keys_seen.isdisjoint(distinct)
        ):
            self.keys_seen |= distinct
            return
        for index, key in enumerate(keys):
            if key in self.keys_seen:
                rows.reasons.setdefault(index, f"{self.source.id_column} repeats that of an earlier row")
            elif index not in rows.reasons:
                self.keys_seen.add(key)

    def _rejected(self, batch: TextBatch, rows: Rows, event_ids: pa.Array) -> pa.Table:
        indices = np.fromiter(rows.reasons, np.int64)
        if not len(indices) and not batch.ragged:
            return pa.table({})
        id_column, unknown = self.source.id_column, [None] * len(batch.ragged)
        ids = rows.text[id_column].take(indices).to_pylist() if rows.has(id_column) else [None] * len(indices)
        # Any other column may be confidential, and in a ragged row there is no telling which is which.
        kept = self._kept_columns(batch).values()
        shown = [n for n, name in enumerate(self.columns) if name in self.source.layout or n in kept]
        as_read = batch.table.select(shown).take(indices).to_pylist() + [{}] * len(batch.ragged)
        return pa.table(
            {
                "release_id": [self.release_id] * len(as_read),
                "record_number": [*batch.record_numbers[indices].tolist(), *batch.ragged],
                "event_id": event_ids.take(indices).to_pylist() + unknown,
                "source_event_id": ids + unknown,
                "reason": [*rows.reasons.values()]
                + ["the row has too few or too many fields"] * len(unknown),
                "row_as_read": list(map(json.dumps, as_read)),
            }
        )


def _with_columns(table: pa.Table, names: list[str]) -> pa.Table:
    absent = pa.nulls(len(table), pa.int64())
    return pa.table({name: table[name] if name in table.column_names else absent for name in names})


def _last_of_each_dyad(events: pa.Table) -> pa.Table:
    highest = events.group_by("dyad_id", use_threads=False).aggregate([("event_id", "max")]).drop_null()
    return events.filter(pc.is_in(events["event_id"], highest["event_id_max"].combine_chunks()))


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
    for name in ("deaths_low", "deaths_high", "deaths_civilians"):
        if (values := mapped.get(name)) is not None:
            rows.reject(pc.greater(pc.abs(values), 10**8), f"{name} {{}} is beyond {10**8}", values)
    rows.reject(pc.less(mapped["date_end"], mapped["date_start"]), "the event ends before it starts")

"""Keeping a copy of ACLED current: what to ask its API for, given the releases that are held.

Each country is followed on its own, so adding one fetches only that one. Where it stands is kept with the last
release, so a restored backup or a disabled release sets the next update back with it.
"""

import csv
import json
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, date, datetime, timedelta
from typing import Any, TextIO

import pycountry

from conflictgis.db.countries import Crosswalk, is_palestine
from conflictgis.db.query import Connection, scalar
from conflictgis.etl.coverage import DAY, NO_COUNTRY, Coverage
from conflictgis.etl.download.acled_api import Row, Session
from conflictgis.etl.keys import hashed_key
from conflictgis.etl.sources.acled import Acled
from conflictgis.etl.updates import Update

# The last days before today are still being coded, whatever an account may read.
CODING_TIME = timedelta(14)


@dataclass(frozen=True)
class Position:
    """How far one country has been followed, as of the release `after` which the next update comes."""

    after: int | None = None
    last_day: str | None = None
    timestamp: int = 0
    deleted_timestamp: int = 0
    gw_codes: list[int] = field(default_factory=list)


def iso_numbers(connection: Connection, countries: Sequence[str]) -> list[int | None]:
    """ACLED's filter by name would take Nigeria for Niger. None stands for all countries."""
    return [None] if "all" in countries else [*sorted({_iso_number(connection, name) for name in countries})]


def _iso_number(connection: Connection, name: str) -> int:
    """Territories have numbers of their own. Kosovo has none, and ACLED gives it 0."""
    with suppress(LookupError):
        if not name.isdecimal():
            return int(pycountry.countries.lookup("PSE" if is_palestine(name) else name).numeric)
    query = "SELECT iso_numeric FROM conflict.country WHERE gw_code = %s ORDER BY valid_to DESC"
    return int(scalar(connection, query, [Crosswalk(connection).require(name)]) or 0)


def fetch_update(
    connection: Connection, api: Session, isos: Sequence[int | None], since: date | None, file: TextIO
) -> Update | None:
    """Write the new and changed events as CSV. None if there is nothing to store."""
    if "event_types" in api.limits:
        print(
            "This ACLED account sees only some types of event. Counts leave out the others.", file=sys.stderr
        )
    # Other limits on the account give other events, so the country is then fetched afresh.
    limits = [api.limits.get(name) for name in ("countries", "regions", "event_types")]
    scope = hashed_key(since, json.dumps(limits, sort_keys=True))
    held = _positions(connection)
    starts = {iso: held.get(f"{iso} {scope}", Position()) for iso in isos}
    # Deletions go first, so that an event that was deleted and put back stays.
    deletions = _deletions(connection, api, starts.values())
    pull = _Pull(connection, api, since, file)
    found = {iso: pull.country(iso, start) for iso, start in starts.items()}
    withdrawn = [
        key
        for key, (name, stamp, _) in _stored(connection, deletions).items()
        if stamp <= deletions[name] and key not in pull.seen
    ]

    last_day, last_deletion = pull.last_day(), max(deletions.values(), default=0)
    spans, state = [], {}
    for iso, start in starts.items():
        first_days, timestamp = found[iso]
        covered_to = date.fromisoformat(start.last_day) if start.last_day else date.min
        first_days |= dict.fromkeys(start.gw_codes, covered_to + DAY)
        spans += [
            Coverage([code], first, last_day) for code, first in first_days.items() if first <= last_day
        ]
        state[f"{iso} {scope}"] = asdict(
            replace(
                start,
                last_day=str(max(covered_to, last_day)),
                timestamp=timestamp,
                deleted_timestamp=min(last_deletion or start.deleted_timestamp or timestamp, api.began_at),
                gw_codes=sorted(first_days),
            )
        )
    if not (pull.n_written or withdrawn or spans):
        return None
    return Update(state, datetime.now(UTC), spans, withdrawn)


def _positions(connection: Connection) -> dict[str, Position]:
    """The end of each country's unbroken chain of active releases."""
    positions: dict[str, Position] = {}
    for release_id, state in connection.execute(
        """SELECT release_id, read_options -> 'update' FROM conflict.release
           WHERE source = 'acled' AND is_active AND read_options ? 'update' ORDER BY 1"""
    ):
        for name, stored in state.items():
            if stored["after"] in (None, positions.get(name, Position()).after):
                positions[name] = Position(**stored | {"after": release_id})
    return positions


def _deletions(connection: Connection, api: Session, starts: Iterable[Position]) -> dict[str, int]:
    stamps = [start.deleted_timestamp for start in starts]
    if not all(stamps):
        # A country is new. Files that were loaded by hand may hold events of it that are gone by now.
        stamps.append(scalar(connection, "SELECT min(coalesce(timestamp, 1)) FROM conflict.acled"))
    return api.deletions(min(filter(None, stamps))) if any(stamps) else {}


def _stored(connection: Connection, names: Iterable[str]) -> dict[int, tuple[str, int, bool]]:
    """Of the current events with these ids: the id, its timestamp, and whether the row came by the API."""
    rows = connection.execute(
        """SELECT l.event_id, l.source_event_id, coalesce(record.timestamp, 0), r.read_options ? 'update'
           FROM conflict_store.current_location AS l
           JOIN conflict_store.acled_record AS record USING (release_id, record_number)
           JOIN conflict.release AS r USING (release_id)
           WHERE l.source = 'acled' AND l.event_id = ANY (%s::bigint[])""",
        [[hashed_key(Acled.name, name) for name in names]],
        prepare=False,
    )
    return {key: (name, stamp, is_by_api) for key, name, stamp, is_by_api in rows}


class _Pull:
    """Writes each event once, and notes what the rows show of the coverage."""

    def __init__(self, connection: Connection, api: Session, since: date | None, file: TextIO) -> None:
        self.connection, self.api, self.file = connection, api, file
        self.since = since or date(1900, 1, 1)
        self.crosswalk = Crosswalk(connection)
        self.seen: set[int] = set()
        self.n_written = 0
        self.last_event = date.min
        self.writer: csv.DictWriter[str] | None = None

    def country(self, iso: int | None, start: Position) -> tuple[dict[int, date], int]:
        """Returns the first covered day of each gw_code that had rows, and the timestamp to go on from."""
        # Each ISO number and day that has an event.
        dated: set[tuple[Any, Any]] = set()
        timestamp = start.timestamp
        for query in self._queries(start):
            for page in self.api.events(**query, **({} if iso is None else {"iso": iso})):
                timestamp = max([timestamp, *(row["timestamp"] for row in page)])
                ours = self._write(page, is_first_pull=start.after is None)
                dated.update((row.get("iso"), row.get("event_date")) for row in ours)
        if not dated and not start.gw_codes:
            print(
                f"ACLED gave no events of the country with ISO number {iso}. It stays uncovered.",
                file=sys.stderr,
            )
        # A row may have changed behind the cursor while a later one was read.
        return self._first_days(dated), min(timestamp, self.api.began_at)

    def last_day(self) -> date:
        limit, today = self.api.last_day, date.today()
        return limit if limit and limit < today - CODING_TIME else min(self.last_event, limit or today, today)

    def _first_days(self, dated: set[tuple[Any, Any]]) -> dict[int, date]:
        """ACLED takes up a country at the start of a year, though an account may see less far back."""
        first_days: dict[int, date] = {}
        for iso, text in dated:
            with suppress(TypeError, ValueError):
                day = date.fromisoformat(text)
                code = self.crosswalk.gw_code_of_place("iso", int(iso) or "XKX", day) or NO_COUNTRY
                first = max(self.since, day if "history" in self.api.limits else date(day.year, 1, 1))
                first_days[code] = min(first, first_days.get(code, first))
                if day <= date.today():
                    self.last_event = max(self.last_event, day)
        return first_days

    def _queries(self, start: Position) -> list[dict[str, Any]]:
        """As an embargo moves, days open whose events have old timestamps."""
        first = max(self.since, date.fromisoformat(start.last_day or str(self.since)))
        by_day = {"event_date": f"{first}|{date.today().year + 1}-12-31", "event_date_where": "BETWEEN"}
        changed = {"timestamp": start.timestamp, "timestamp_where": ">="}
        return [changed, by_day] if start.timestamp else [by_day]

    def _write(self, page: list[Row], is_first_pull: bool) -> list[Row]:
        """Returns the rows that belong to the copy, whether or not they have changed."""
        stored = {} if is_first_pull else _stored(self.connection, (row["event_id_cnty"] for row in page))
        ours, new = [], []
        for row in page:
            key = hashed_key(Acled.name, row["event_id_cnty"])
            if key in self.seen or (key not in stored and str(row.get("event_date")) < str(self.since)):
                continue
            self.seen.add(key)
            ours.append(row)
            if stored.get(key) != (row["event_id_cnty"], row["timestamp"], True):
                new.append(row)
        if new:
            if self.writer is None:
                self.writer = csv.DictWriter(self.file, list(new[0]), extrasaction="ignore")
                self.writer.writeheader()
            self.writer.writerows(new)
            self.n_written += len(new)
        return ours

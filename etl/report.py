"""What a load did, in words."""

from dataclasses import dataclass
from typing import Self

from conflictgis.db.connection import Connection
from conflictgis.etl.changes import Changes
from conflictgis.etl.checking import Checker
from conflictgis.etl.coverage import NO_COUNTRY
from conflictgis.etl.editions import Declared
from conflictgis.etl.releases import Release
from conflictgis.text import printable

MOST_NAMES = 30
NOTHING_TO_SUPERSEDE = "--supersede found no earlier copy, so it withdrew nothing. See `release disable`."


@dataclass(frozen=True)
class LoadReport(Release):
    """`changes` is None if the file was already loaded."""

    changes: Changes | None
    notes: list[str]

    @property
    def is_new(self) -> bool:
        return self.changes is not None

    @classmethod
    def of(
        cls,
        connection: Connection,
        release_id: int,
        changes: Changes,
        checker: Checker | None,
        supersede: bool,
    ) -> Self:
        """There is no `checker` where the file was known, and so was not read."""
        release = Release.fetch(connection, release_id)
        notes = (_reading_notes(checker) if checker else []) + _rejections(connection, release, changes)
        if supersede and not (changes.replaced or changes.disabled):
            notes.append(NOTHING_TO_SUPERSEDE)
        if release.gw_codes == [NO_COUNTRY] and checker and not checker.unknown_countries:
            notes.append(
                "It names no country, so none is covered. Give --in-country, or load borders with --level 0."
            )
        namesakes = connection.execute(
            """SELECT other.release_id FROM conflict.release AS other
               JOIN conflict_store.release_extent AS extent USING (release_id)
               WHERE (other.source, other.version) = (%s, %s) AND other.release_id <> %s AND other.is_active
                 AND coalesce(extent.gw_codes && %s::smallint[], true) ORDER BY 1""",
            [release.source, release.version, release_id, release.gw_codes],
        )
        notes += [
            f"Release {other} is another file of the same version. Both count." for (other,) in namesakes
        ]
        return cls(**vars(release), changes=changes, notes=notes)

    @classmethod
    def of_known(
        cls, connection: Connection, release_id: int, file_name: str, declared: Declared, supersede: bool
    ) -> Self:
        release = Release.fetch(connection, release_id)
        notes = [f"{file_name} is already loaded as release {release_id}; nothing changed."]
        if not release.is_active:
            notes.append(f"  It is disabled. `conflictgis release enable {release_id}` brings it back.")
        elif supersede:
            notes.append(f"  {NOTHING_TO_SUPERSEDE}")
        stored = vars(release) | release.declared
        if any(str(stored.get(name)) != str(value) for name, value in declared.stated().items()):
            notes.append(
                f"  To apply these options to it, give them to `conflictgis release amend {release_id}`."
            )
        return cls(**vars(release), changes=None, notes=notes)

    def lines(self) -> list[str]:
        if self.changes is None:
            return self.notes
        lines = [
            *super().lines(),
            f"  {self.n_events:,} events at {self.n_locations:,} locations; {self.n_rejected:,} rows rejected"
            + (" (see conflict.rejected_row)." if self.n_rejected else "."),
            *(f"  {note}" for note in self.notes),
            *self.changes.lines(self.is_complete),
        ]
        return list(map(printable, lines))


def _reading_notes(checker: Checker) -> list[str]:
    notes = checker.source.notes()
    if checker.n_skipped:
        notes.append(f"{checker.n_skipped:,} rows of other event types were left out; see --cameo.")
    if unplaced := sorted(checker.unknown_countries):
        more = f" and {len(unplaced) - MOST_NAMES:,} more" if len(unplaced) > MOST_NAMES else ""
        names = ", ".join(name[:60] for name in unplaced[:MOST_NAMES])
        notes.append(f"No gw_code for: {names}{more}. Country totals omit them.")
    if checker.has_palestine:
        notes.append("Palestine counts under gw_code 666 with Israel, as in GED. `country` tells them apart.")
    return notes


def _rejections(connection: Connection, release: Release, changes: Changes) -> list[str]:
    reasons = connection.execute(
        """SELECT count(*), min(record_number), min(source_event_id), reason, count(*) - count(event_id)
           FROM conflict.rejected_row WHERE release_id = %s GROUP BY reason ORDER BY 1 DESC, 2""",
        [release.release_id],
    ).fetchall()
    notes = [
        f"  {count:,}: {reason} (first in record {record})" for count, record, _, reason, _ in reasons[:3]
    ]
    if changes.n_withdrawn and (n_unknown := sum(reason[-1] for reason in reasons)):
        notes.append(
            f"{n_unknown:,} rejected rows have no readable id, and may be among the events withdrawn."
        )
    return notes

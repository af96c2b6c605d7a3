"""What a load did, in words."""

from dataclasses import dataclass
from datetime import date
from typing import Any, Self

from conflictgis.db.connection import Connection


@dataclass(frozen=True)
class LoadReport:
    release_id: int
    source: str
    file_name: str
    version: str | None
    as_of: date
    is_candidate: bool
    is_complete: bool
    n_events: int
    n_locations: int
    n_rejected: int
    is_new: bool
    reasons: list[tuple[str, int]]

    @classmethod
    def of(cls, connection: Connection, release_id: int, is_new: bool) -> Self:
        (release,) = connection.execute(
            """SELECT release_id, source, file_name, version, as_of, is_candidate, is_complete, n_events,
                      n_locations, n_rejected, %s FROM conflict.release WHERE release_id = %s""",
            [is_new, release_id],
        )
        reasons = connection.execute(
            """SELECT reason, count(*) FROM conflict.rejected_row WHERE release_id = %s
               GROUP BY reason ORDER BY count(*) DESC, reason LIMIT 3""",
            [release_id],
        )
        fields: list[Any] = [*release, reasons.fetchall()]
        return cls(*fields)

    def lines(self) -> list[str]:
        if not self.is_new:
            return [f"{self.file_name} is already loaded as release {self.release_id}; nothing changed."]
        kind = ("candidate, " if self.is_candidate else "") + (
            "complete" if self.is_complete else "an extract"
        )
        return [
            f"{self.file_name}: release {self.release_id}, {self.source} {self.version or 'of unknown version'}, "
            f"{kind}, as of {self.as_of}.",
            f"  {self.n_events:,} events at {self.n_locations:,} locations; {self.n_rejected:,} rows rejected"
            + (" (see conflict.rejected_row):" if self.n_rejected else "."),
            *(f"    {count:,}: {reason}" for reason, count in self.reasons),
        ]

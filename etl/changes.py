"""What a change to the releases did to the current events."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from conflictgis.db.connection import Connection

# conflict_store.resolve leaves the rows that came and went in pg_temp.flipped.
_CAME_AND_WENT = """
    WITH moved AS MATERIALIZED (
        SELECT event_id, min(release_id) FILTER (WHERE was_current) AS old_id,
               min(release_id) FILTER (WHERE NOT was_current) AS new_id
        FROM pg_temp.flipped GROUP BY event_id
    )
    SELECT count(*) FILTER (WHERE old_id IS NULL),
           (SELECT count(*)
            FROM (SELECT old_id, new_id, array_agg(event_id) AS event_ids FROM moved
                  WHERE old_id <> new_id GROUP BY 1, 2) AS pair,
                 conflict_store.differences(old_id, new_id, event_ids)),
           count(*) FILTER (WHERE old_id <> new_id), count(*) FILTER (WHERE new_id IS NULL)
    FROM moved
"""
_SHADOWED_AND_LACKING = """
    SELECT (SELECT count(*) FROM conflict_store.location AS l
            WHERE (l.source, l.release_id) = (r.source, r.release_id) AND l.is_first AND NOT l.is_current),
           (SELECT count(*) FROM conflict_store.lacking(r.release_id) AS l
            JOIN conflict_store.ranked_release AS other USING (release_id)
            WHERE other.tier <= r.tier AND NOT own.read_options ? 'update')
    FROM conflict_store.ranked_release AS r JOIN conflict.release AS own USING (release_id)
    WHERE r.release_id = %s AND r.is_active
"""


@dataclass(frozen=True)
class Changes:
    """Counts of events. `n_lacking` are older ones that stay, though the release covers and lacks them."""

    n_added: int = 0
    n_changed: int = 0
    n_unchanged: int = 0
    n_withdrawn: int = 0
    n_shadowed: int = 0
    n_lacking: int = 0
    disabled: Sequence[int] = ()
    # The earlier versions of the file.
    replaced: Sequence[int] = ()

    @classmethod
    def of(cls, connection: Connection, release_id: int, disabled: Sequence[int]) -> Self:
        [(added, changed, replaced, withdrawn)] = connection.execute(_CAME_AND_WENT)
        shadowed, lacking = connection.execute(_SHADOWED_AND_LACKING, [release_id]).fetchone() or (0, 0)
        return cls(added, changed, replaced - changed, withdrawn, shadowed, lacking, disabled)

    def lines(self, is_complete: bool) -> list[str]:
        lines = [
            f"  Events: {self.n_added:,} added, {self.n_changed:,} changed, {self.n_withdrawn:,} withdrawn, "
            f"{self.n_unchanged:,} unchanged, {self.n_shadowed:,} shadowed by a higher release."
        ]
        if self.n_lacking and is_complete:
            lines.append(
                f"  Older events that stay because their new rows were rejected: {self.n_lacking:,}."
            )
        elif self.n_lacking and not self.spared:
            lines.append(
                f"  It lacks {self.n_lacking:,} older events within its coverage, which stay. "
                "`release amend --replace` withdraws them."
            )
        lines += [f"  Release {old}, an earlier copy, is now disabled." for old in self.disabled]
        return lines + [
            f"  Release {old}, an earlier copy, still gives the events whose new rows were rejected."
            for old in self.spared
        ]

    @property
    def spared(self) -> list[int]:
        return [old for old in self.replaced if old not in self.disabled]

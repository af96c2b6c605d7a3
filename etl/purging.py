"""Removing a release for good, with all that came from it."""

from collections.abc import Sequence
from dataclasses import dataclass

import psycopg

from conflictgis.db.jobs import job
from conflictgis.db.query import Connection, scalar
from conflictgis.errors import UsageError
from conflictgis.etl import releases
from conflictgis.etl.releases import Release
from conflictgis.text import printable


@dataclass(frozen=True)
class Purge:
    release: Release
    broken_pins: list[str]
    broken_selections: list[str]
    fits: list[str]
    run_ids: list[int]
    other_release_ids: list[int]

    def lines(self) -> list[str]:
        release = self.release
        listed: dict[str, Sequence[object]] = {
            "Pins that no longer work": self.broken_pins,
            "Other saved selections that no longer work": self.broken_selections,
            "Zone fits that go with it": self.fits,
            "Runs whose results go with it": self.run_ids,
            f"Releases of {release.source} that stay, and may hold the same rows": self.other_release_ids,
        }
        return [
            printable(
                f"Release {release.release_id} ({release.file_name}), with {release.n_events:,} events."
            ),
            *([] if self.broken_pins else ["  It breaks no pin."]),
            *(f"  {label}: {', '.join(map(str, items))}." for label, items in listed.items() if items),
        ]


def purge(connection: Connection, release_id: int, dry_run: bool = False) -> Purge:
    if dry_run:
        with connection.transaction(force_rollback=True):
            return purge(connection, release_id)
    with job(connection, "release purge", {"release_id": release_id}):
        release = Release.fetch(connection, release_id)
        usable, users_rows = _usable_selections(connection), _changes_to_users_tables(connection)
        fits = scalar(connection, "SELECT conflict_store.purge_fits(%s::integer)", [release_id])
        run_ids = scalar(connection, "SELECT conflict_store.purge_runs(%s::integer)", [release_id])
        connection.execute(
            "UPDATE conflict.release SET is_active = false WHERE release_id = %s", [release_id]
        )
        releases.settle(connection, release_id)
        connection.execute("CALL conflict_store.purge_rows(%s::integer)", [release_id])
        if tables := sorted(name for name, _ in _changes_to_users_tables(connection) - users_rows):
            raise UsageError(
                f"Rows of {', '.join(tables)} refer to what would be purged, and would be deleted or blanked with it. "
                "Nothing was changed. Remove those rows or their foreign key first."
            )
        broken = sorted(usable - _usable_selections(connection))
        others = scalar(
            connection,
            "SELECT ARRAY(SELECT release_id FROM conflict.release WHERE source = %s ORDER BY 1)",
            [release.source],
        )
    pins, unpinned = ([name for name, is_pinned in broken if is_pinned == wanted] for wanted in (True, False))
    return Purge(release, pins, unpinned, fits, run_ids, others)


def _changes_to_users_tables(connection: Connection) -> set[tuple[str, int]]:
    """As the server counts them in this transaction. Only a foreign key's cascade can add to them."""
    query = """SELECT relid::regclass::text, n_tup_del + n_tup_upd FROM pg_stat_xact_user_tables
               WHERE schemaname NOT IN ('conflict', 'conflict_store') AND schemaname NOT LIKE 'pg\\_%'"""
    return set(connection.execute(query))


def _usable_selections(connection: Connection) -> set[tuple[str, bool]]:
    usable = set()
    for name, is_pinned in connection.execute("SELECT name, is_pinned FROM conflict.selection").fetchall():
        try:
            with connection.transaction():
                connection.execute("SELECT (conflict_store.selection(%s)).toll", [name])
        except psycopg.DatabaseError:
            continue
        usable.add((name, is_pinned))
    return usable

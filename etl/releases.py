"""Describing, amending, disabling and enabling releases. Their rows never change."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC, date, datetime
from typing import Any, Self

from psycopg.rows import class_row

from conflictgis.db.bulk import read_arrow
from conflictgis.db.connection import Connection
from conflictgis.db.countries import Crosswalk
from conflictgis.db.jobs import job
from conflictgis.db.query import scalar
from conflictgis.errors import UsageError
from conflictgis.etl import guards, versions
from conflictgis.etl.changes import Changes
from conflictgis.etl.coverage import DAY
from conflictgis.etl.editions import SUMMARY_COLUMNS, Contents, Declared, Edition
from conflictgis.etl.source import Source
from conflictgis.etl.sources import source_named
from conflictgis.periods import first_and_last_day


@dataclass(frozen=True)
class Release:
    release_id: int
    source: str
    version: str | None
    as_of: date
    is_candidate: bool
    is_complete: bool
    is_active: bool
    file_name: str
    n_events: int
    n_locations: int
    n_rejected: int
    columns: list[str]
    declared: dict[str, Any]
    gw_codes: list[int] | None
    valid_from: date | None
    valid_to: date | None
    read_options: dict[str, Any]
    is_uneven: bool | None

    @classmethod
    def fetch(cls, connection: Connection, release_id: int) -> Self:
        query = f"""SELECT {", ".join(cls.__dataclass_fields__)} FROM conflict.release
                    LEFT JOIN conflict_store.release_extent USING (release_id) WHERE release_id = %s"""
        if (
            release := connection.cursor(row_factory=class_row(cls))
            .execute(query.encode(), [release_id])
            .fetchone()
        ):
            return release
        raise UsageError(f"There is no release {release_id}. `conflictgis release list` shows them.")

    def lines(self) -> list[str]:
        kind = ("candidate, " if self.is_candidate else "") + (
            "complete" if self.is_complete else "an update" if "update" in self.read_options else "an extract"
        )
        n_countries = sum(map(bool, self.gw_codes or []))
        countries = f"{n_countries} {'country' if n_countries == 1 else 'countries'}"
        return [
            f"{self.file_name}: release {self.release_id}, {self.source} {self.version or 'of unknown version'}, "
            f"{kind}, as of {self.as_of}{'' if self.is_active else ', disabled'}.",
            f"  Covers {countries if self.gw_codes else 'every country'} from {self.valid_from} "
            f"to {self.valid_to - DAY}{', with gaps (see conflict.coverage)' if self.is_uneven else ''}."
            if self.valid_to
            else "  Covers no further day.",
        ]


def describe(
    connection: Connection, release_id: int, source: Source, contents: Contents, declared: Declared
) -> Edition:
    """Store what a release is taken for, and return what it would be without the user's word."""
    revised_at = _revised_at(connection, release_id, source)
    loaded_on = scalar(
        connection, "SELECT loaded_at::date FROM conflict.release WHERE release_id = %s", [release_id]
    )
    if declared.as_of and (stated := first_and_last_day(declared.as_of)[1]) >= contents.last_date:
        loaded_on = min(loaded_on, stated)
    contents = replace(
        contents, revised_on=revised_at and revised_at.astimezone(UTC).date(), loaded_on=loaded_on
    )
    own = source.edition(contents, declared.version)
    edition = declared.applied_to(own, contents, source.crosswalk.require)
    store_edition(connection, release_id, edition, declared.stated(), revised_at)
    return own


def store_edition(
    connection: Connection,
    release_id: int,
    edition: Edition,
    declared: dict[str, Any],
    revised_at: datetime | None,
) -> None:
    """A log that was ranked by its time of loading keeps that rank, unless its user dates it."""
    connection.execute(
        """UPDATE conflict.release SET version = %(version)s, is_candidate = %(is_candidate)s,
               is_complete = %(is_complete)s, citation = %(citation)s, declared = %(declared)s,
               as_of = CASE WHEN revised_at IS NULL OR %(is_dated)s THEN %(as_of)s ELSE as_of END,
               revised_at = coalesce(%(revised_at)s, revised_at)
           WHERE release_id = %(release_id)s""",
        {
            **vars(edition),
            "release_id": release_id,
            "declared": json.dumps(declared, default=str),
            "is_dated": bool(revised_at or "as_of" in declared),
            "revised_at": revised_at,
        },
    )
    connection.execute("DELETE FROM conflict_store.coverage WHERE release_id = %s", [release_id])
    connection.cursor().executemany(
        """INSERT INTO conflict_store.coverage (release_id, gw_code, valid_from, valid_to)
           SELECT %s, unnest(coalesce(%s::smallint[], '{NULL}')), %s, %s + 1""",
        [(release_id, *span) for span in edition.coverage],
    )


def describe_again(connection: Connection, release_id: int, declared: Declared | None = None) -> Edition:
    """From its stored rows, and by default with what was declared before."""
    release = Release.fetch(connection, release_id)
    source = source_named(release.source)
    source.crosswalk = Crosswalk(connection)
    locations = read_arrow(
        connection,
        f"SELECT {', '.join(SUMMARY_COLUMNS)} FROM conflict_store.location WHERE release_id = %s",
        [release_id],
    )
    contents = Contents.of(release.file_name, release.columns, release.is_candidate, locations)
    return describe(connection, release_id, source, contents, declared or Declared(**release.declared))


def resolve_sources(connection: Connection, release_ids: list[int]) -> None:
    """After a change that no user made, and so no guard refuses."""
    query = "SELECT DISTINCT source FROM conflict.release WHERE release_id = ANY (%s) ORDER BY 1"
    for (source,) in connection.execute(query, [release_ids]).fetchall():
        connection.execute("CALL conflict_store.resolve(%s)", [source])


def _revised_at(connection: Connection, release_id: int, source: Source) -> datetime | None:
    if source.revision_column is None:
        return None
    query = f"""SELECT to_timestamp(max(seconds))
                FROM (SELECT release_id, "{source.revision_column}" FROM conflict_store.{source.name}_record)
                     AS record (release_id, seconds)
                WHERE release_id = %s AND seconds BETWEEN 1e9 AND extract(epoch FROM now() + interval '1 day')"""
    revised_at: datetime | None = scalar(connection, query.encode(), [release_id])
    return revised_at


def settle(
    connection: Connection, release_id: int, disabled: Sequence[int] = (), was_complete: bool = False
) -> Changes:
    """Bring the current rows in line with a release that is new or has changed."""
    guards.refuse_ties(connection, release_id)
    connection.execute(
        "CALL conflict_store.resolve_after(%s::integer[], %s)", [[release_id, *disabled], was_complete]
    )
    return Changes.of(connection, release_id, disabled)


def amend(connection: Connection, release_id: int, declared: Declared) -> tuple[Release, Changes]:
    """Take a release for what it would have been if loaded with these options as well."""
    with job(connection, "release amend", {"release_id": release_id, **asdict(declared)}):
        release = Release.fetch(connection, release_id)
        if "update" in release.read_options:
            raise UsageError(
                f"Release {release_id} came from the publisher's API, which said what it covers."
            )
        merged = Declared(**release.declared | declared.stated())
        own = describe_again(connection, release_id, merged)
        if declared.as_of and own.as_of:
            raise UsageError(
                f"Release {release_id} takes its date from its version. Amend --version instead."
            )
        changes = settle(connection, release_id, was_complete=release.is_complete)
        if merged.is_complete is None:
            guards.refuse_large_retirement(connection, release_id)
        return Release.fetch(connection, release_id), changes


def set_active(connection: Connection, release_id: int, is_active: bool) -> tuple[Release, Changes]:
    with job(connection, f"release {'enable' if is_active else 'disable'}", {"release_id": release_id}):
        Release.fetch(connection, release_id)
        connection.execute(
            "UPDATE conflict.release SET is_active = %s WHERE release_id = %s", [is_active, release_id]
        )
        disabled = (
            versions.disable(connection, versions.earlier(connection, release_id, versions.SAME_BYTES))
            if is_active
            else []
        )
        return Release.fetch(connection, release_id), settle(connection, release_id, disabled)

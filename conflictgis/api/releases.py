"""Listing, comparing, amending, disabling and purging the loaded files of events."""

from typing import TYPE_CHECKING, Any

from conflictgis.api.queries import Queries
from conflictgis.db.query import Connection, scalar
from conflictgis.errors import UsageError
from conflictgis.loading import declaration

if TYPE_CHECKING:
    import pandas as pd

    from conflictgis.etl.changes import Changes
    from conflictgis.etl.purging import Purge
    from conflictgis.etl.releases import Release

LIST = """
    SELECT release_id, r.source, version, as_of,
           concat_ws(' ', CASE WHEN r.is_candidate THEN 'candidate' END,
                     CASE WHEN r.is_complete THEN 'complete' WHEN read_options ? 'update' THEN 'update'
                          ELSE 'extract' END) AS kind,
           CASE WHEN r.is_active THEN 'active' ELSE 'disabled' END AS state, n_events,
           coalesce(n_current, 0) AS n_current, n_rejected,
           CASE WHEN valid_to IS NOT NULL
                THEN coalesce(cardinality(array_remove(gw_codes, 0::smallint))::text, 'all') END AS countries,
           valid_from AS covers_from, valid_to - 1 AS covers_to, file_name
    FROM conflict.release AS r
    LEFT JOIN conflict_store.release_extent USING (release_id)
    JOIN conflict_store.ranked_release USING (release_id)
    LEFT JOIN (SELECT release_id, count(*) AS n_current FROM conflict.event GROUP BY 1) AS e USING (release_id)
    WHERE coalesce(r.source = ANY (%s::text[]), true)
    ORDER BY r.source, rank DESC
"""
COMPARISON = "conflict.compare_releases(%s::integer, %s::integer)"
SUMMARY = f"""
    WITH c AS MATERIALIZED (SELECT *, coalesce(new_deaths, 0) - coalesce(old_deaths, 0) AS gain FROM {COMPARISON})
    SELECT change, detail, count(*) AS events, sum(gain) AS deaths_difference
    FROM c, unnest(CASE WHEN change = 'added' AND is_in_shared_coverage THEN '{{all, within the old coverage}}'
                        ELSE '{{all}}' || changed_columns END) AS detail
    GROUP BY change, detail ORDER BY change, detail <> 'all', events DESC, detail
"""


class Releases(Queries):
    def releases(self, source: str | None = None) -> "pd.DataFrame":
        """Each source's releases, the highest first."""
        return self.query(*list_query(self.connection, source))

    def diff_releases(self, old: int, new: int, events: bool = False) -> "pd.DataFrame":
        """What one release adds, changes and withdraws against another: counts, or the events."""
        return self.query(*diff_query(old, new, events))

    def amend_release(self, release_id: int, **options: Any) -> list[str]:
        """Correct what a file was taken for, as if it had been loaded with these options."""
        from conflictgis.etl.editions import Declared
        from conflictgis.etl.releases import amend

        declared = declaration(Declared, options)
        if not declared.stated():
            raise UsageError("Say what to amend, such as --version or --replace. See --help.")
        return _lines(*amend(self.connection, release_id, declared))

    def disable_release(self, release_id: int) -> list[str]:
        """Leave a release out of the current events. It stays queryable."""
        from conflictgis.etl.releases import set_active

        return _lines(*set_active(self.connection, release_id, False))

    def enable_release(self, release_id: int) -> list[str]:
        """Let a disabled release count again."""
        from conflictgis.etl.releases import set_active

        return _lines(*set_active(self.connection, release_id, True))

    def purge_release(self, release_id: int, dry_run: bool = False) -> "Purge":
        """Remove a release and all that came from it, for good. The result's `lines()` say what that was."""
        from conflictgis.etl.purging import purge

        return purge(self.connection, release_id, dry_run)


def list_query(connection: Connection, source: str | None) -> tuple[str, list[Any]]:
    return LIST, [
        scalar(connection, "SELECT (conflict_store.selection(%s)).sources", [source]) if source else None
    ]


def diff_query(old: int, new: int, events: bool) -> tuple[str, list[Any]]:
    return f"SELECT * FROM {COMPARISON} ORDER BY change, event_id" if events else SUMMARY, [old, new]


def _lines(changed: "Release", changes: "Changes") -> list[str]:
    return [*changed.lines(), *changes.lines(changed.is_complete)]

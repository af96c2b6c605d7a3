"""`conflictgis release`."""

from typing import TYPE_CHECKING, Annotated

import typer

from conflictgis.cli import _declaring as declaring
from conflictgis.cli._shared import Database
from conflictgis.errors import UsageError

if TYPE_CHECKING:
    from conflictgis.etl.changes import Changes
    from conflictgis.etl.releases import Release

commands = typer.Typer()
release = typer.Typer(
    no_args_is_help=True, help="List, compare, amend or disable the loaded files of events."
)
commands.add_typer(release, name="release")

ReleaseId = Annotated[int, typer.Argument(min=1, max=2**31 - 1, help="As in `release list`.")]

LIST = """
    SELECT release_id, r.source, version, as_of,
           concat_ws(' ', CASE WHEN is_candidate THEN 'candidate' END,
                     CASE WHEN r.is_complete THEN 'complete' ELSE 'extract' END) AS kind,
           CASE WHEN r.is_active THEN 'active' ELSE 'disabled' END AS state, n_events,
           coalesce(n_current, 0) AS n_current, n_rejected,
           coalesce(cardinality(array_remove(gw_codes, 0::smallint))::text, 'all') AS countries,
           valid_from AS covers_from, valid_to - 1 AS covers_to, file_name
    FROM conflict.release AS r
    JOIN conflict_store.release_extent USING (release_id)
    JOIN conflict_store.ranked_release USING (release_id)
    LEFT JOIN (SELECT release_id, count(*) AS n_current FROM conflict.event GROUP BY 1) AS e USING (release_id)
    WHERE r.source = coalesce(%s, r.source)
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


@release.command("list")
def list_releases(
    source: Annotated[str | None, typer.Option(help="Only this source.")] = None, db: Database = None
) -> None:
    """Each source's releases, the highest first."""
    from conflictgis.cli._table import print_results
    from conflictgis.db.connection import connect

    with connect(db) as connection:
        if source:
            connection.execute("SELECT conflict_store.require_source(%s)", [source])
        print_results(connection.execute(LIST, [source]))


@release.command()
def diff(
    old: ReleaseId,
    new: ReleaseId,
    events: Annotated[bool, typer.Option("--events", help="List the events, not just count them.")] = False,
    db: Database = None,
) -> None:
    """What one release adds, changes and withdraws against another."""
    from conflictgis.cli._table import print_results
    from conflictgis.db.connection import connect

    query = f"SELECT * FROM {COMPARISON} ORDER BY change, event_id" if events else SUMMARY
    with connect(db) as connection:
        print_results(connection.execute(query.encode(), [old, new]))


@release.command()
def amend(
    context: typer.Context,
    release_id: ReleaseId,
    version: declaring.Version = None,
    as_of: declaring.AsOf = None,
    replace: declaring.Replace = None,
    candidate: declaring.Candidate = None,
    covers_from: declaring.CoversFrom = None,
    covers_to: declaring.CoversTo = None,
    covers_countries: declaring.CoversCountries = None,
    citation: declaring.Citation = None,
    db: Database = None,
) -> None:
    """Correct what a file was taken for, as if it had been loaded with these options."""
    from conflictgis.db.connection import connect
    from conflictgis.etl import releases
    from conflictgis.etl.editions import Declared

    declared = Declared(**declaring.as_fields(context.params, Declared))
    if not declared.stated():
        raise UsageError("Say what to amend, such as --version or --replace. See --help.")
    with connect(db) as connection:
        _print(*releases.amend(connection, release_id, declared))


@release.command("disable", help="Leave a release out of the current events. It stays queryable.")
@release.command("enable", help="Let a disabled release count again.")
def set_active(context: typer.Context, release_id: ReleaseId, db: Database = None) -> None:
    from conflictgis.db.connection import connect
    from conflictgis.etl import releases

    with connect(db) as connection:
        _print(*releases.set_active(connection, release_id, context.info_name == "enable"))


def _print(changed: "Release", changes: "Changes") -> None:
    print(*changed.lines(), *changes.lines(changed.is_complete), sep="\n")

"""`conflictgis release`."""

import sys
from typing import Annotated

import typer

from conflictgis import connect
from conflictgis.cli import _declaring as declaring
from conflictgis.cli._shared import Database, keywords

commands = typer.Typer()
release = typer.Typer(
    no_args_is_help=True, help="List, compare, amend, disable or purge the loaded files of events."
)
commands.add_typer(release, name="release")

ReleaseId = Annotated[int, typer.Argument(min=1, max=2**31 - 1, help="As in `release list`.")]


@release.command("list")
def list_releases(
    source: Annotated[str | None, typer.Option(help="Only this source.")] = None, db: Database = None
) -> None:
    """Each source's releases, the highest first."""
    from conflictgis.api.releases import list_query
    from conflictgis.cli._table import print_query

    with connect(db) as database:
        print_query(database.connection, *list_query(database.connection, source))


@release.command()
def diff(
    old: ReleaseId,
    new: ReleaseId,
    events: Annotated[bool, typer.Option("--events", help="List the events, not just count them.")] = False,
    db: Database = None,
) -> None:
    """What one release adds, changes and withdraws against another."""
    from conflictgis.api.releases import diff_query
    from conflictgis.cli._table import print_query

    with connect(db) as database:
        print_query(database.connection, *diff_query(old, new, events))


@release.command()
def amend(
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
    options = keywords(locals())
    with connect(db) as database:
        print(*database.amend_release(**options), sep="\n")


@release.command()
def disable(release_id: ReleaseId, db: Database = None) -> None:
    """Leave a release out of the current events. It stays queryable."""
    with connect(db) as database:
        print(*database.disable_release(release_id), sep="\n")


@release.command()
def enable(release_id: ReleaseId, db: Database = None) -> None:
    """Let a disabled release count again."""
    with connect(db) as database:
        print(*database.enable_release(release_id), sep="\n")


@release.command()
def purge(
    release_id: ReleaseId,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first, even on a terminal.")] = False,
    db: Database = None,
) -> None:
    """Remove a release for good, with the fits and results that rest on it. Pins of it stop working."""
    asks = sys.stdin.isatty() and not (yes or dry_run)
    with connect(db) as database:
        print(*database.purge_release(release_id, dry_run or asks).lines(), sep="\n")
        if asks:
            typer.confirm("Remove it for good?", abort=True)
            database.purge_release(release_id)
    print(
        "Nothing was removed."
        if dry_run
        else "Purged. Run `conflictgis refresh`. Older backups still hold it."
    )

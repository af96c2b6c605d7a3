"""What a load does to the current events: which releases it replaces, and whether that looks meant."""

from dataclasses import replace

from conflictgis.db.query import Connection
from conflictgis.etl import guards, releases, versions
from conflictgis.etl.changes import Changes
from conflictgis.etl.load_options import LoadOptions
from conflictgis.etl.releases import Release
from conflictgis.etl.source import Source


def take_effect(
    connection: Connection, release_id: int, source: Source, options: LoadOptions, origin: str
) -> Changes:
    readings = versions.disable(connection, versions.earlier(connection, release_id, versions.SAME_BYTES))
    old_ids = earlier_versions(connection, release_id, source, options, origin)
    if source.is_own:
        if readings:
            versions.rank_as_first_read(connection, release_id, readings)
        disabled = versions.replace_log(connection, release_id, old_ids)
    else:
        disabled = versions.disable(connection, old_ids)
    changes = releases.settle(connection, release_id, [*readings, *old_ids])
    if options.is_complete is None and not options.update:
        _refuse_likely_mistakes(connection, Release.fetch(connection, release_id), source, options, old_ids)
    return replace(changes, disabled=sorted(readings + disabled), replaced=old_ids)


def earlier_versions(
    connection: Connection, release_id: int, source: Source, options: LoadOptions, origin: str
) -> list[int]:
    if options.supersede and source.is_own:
        found = versions.earlier(connection, release_id, versions.SUPERSEDED_LOG, origin)
        return found or versions.most_alike(connection, release_id)
    if options.supersede:
        return versions.earlier(connection, release_id, versions.SUPERSEDED)
    if source.is_own and options.is_complete is not False:
        return versions.earlier(connection, release_id, versions.SAME_LOG, origin)
    return versions.earlier(connection, release_id, versions.REISSUED) if options.followed else []


def _refuse_likely_mistakes(
    connection: Connection, release: Release, source: Source, options: LoadOptions, old_ids: list[int]
) -> None:
    has_ids = source.id_column in release.columns
    if options.followed:
        guards.refuse_part_of_a_product(connection, release.release_id)
    if old_ids and (source.is_own or options.followed) and not release.is_complete:
        guards.refuse_shrunken_version(connection, release.release_id, old_ids, has_ids)
    guards.refuse_large_retirement(connection, release.release_id)
    if not has_ids:
        guards.refuse_unmatched_overlap(connection, release.release_id)
    elif source.is_own:
        guards.refuse_reused_ids(connection, release.release_id, [] if options.supersede else old_ids)

"""The one loader of events: stream a file, check it, COPY it and store it as a release, in one transaction."""

import hashlib
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

from conflictgis.db.bulk import write_rows
from conflictgis.db.connection import Connection
from conflictgis.db.countries import Crosswalk
from conflictgis.db.jobs import job
from conflictgis.db.query import scalar
from conflictgis.errors import UsageError
from conflictgis.etl import borders, releases, settling, versions
from conflictgis.etl.changes import Changes
from conflictgis.etl.checking import Checker
from conflictgis.etl.coverage import NO_COUNTRY
from conflictgis.etl.editions import Contents, Edition
from conflictgis.etl.load_options import LoadOptions
from conflictgis.etl.own_places import NO_POINT
from conflictgis.etl.report import LoadReport
from conflictgis.etl.source import Source
from conflictgis.etl.stage import Stage
from conflictgis.etl.updates import Update
from conflictgis.reading import Hints, read_batches
from conflictgis.reading.packing import check_file
from conflictgis.reading.values import Spelling
from conflictgis.text import printable

__all__ = ["LoadOptions", "load_events"]


# Rows that no layer could place are worth reading again once a layer has been loaded.
_KNOWN = f"""
    SELECT release_id, is_active AND loaded_at < (SELECT max(loaded_at) FROM conflict.layer) AND EXISTS (
               SELECT FROM conflict.rejected_row AS rejected
               WHERE rejected.release_id = r.release_id AND starts_with(reason, '{NO_POINT}'))
    FROM conflict.release AS r
    WHERE (source, sha256, read_options - 'read_after') = (%(source)s, %(sha256)s, %(options)s::jsonb)
    ORDER BY release_id DESC
"""
_NEW = """
    INSERT INTO conflict.release (release_id, source, sha256, read_options, origins, file_name, columns, n_events,
                                  n_locations, as_of, is_candidate, is_complete, n_rejected)
    SELECT %(id)s, %(source)s, %(sha256)s,
           %(options)s::jsonb || jsonb_strip_nulls(jsonb_build_object('read_after', %(known_id)s::integer)),
           ARRAY[%(origin)s], %(name)s, %(columns)s, %(n_events)s, %(n_locations)s, current_date, false, false, count(*)
    FROM conflict.rejected_row WHERE release_id = %(id)s
"""


def load_events(
    connection: Connection,
    source: Source,
    path: Path,
    options: LoadOptions | None = None,
    on_progress: Callable[[float], None] = lambda share: None,
) -> LoadReport:
    options = options or LoadOptions()
    parameters = {"file": path.name, **vars(options), **source.settings()}
    with job(connection, f"load {source.name}", parameters):
        if not options.update:
            check_file(path)
        with path.open("rb") as file:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        identity = {"source": source.name, "sha256": sha256, "options": options.for_reading(source)}
        origin = versions.origin_of(path)
        known_id, may_place_more = connection.execute(_KNOWN, identity).fetchone() or (None, False)
        if known_id and not may_place_more:
            return _load_again(connection, known_id, source, path, options, origin)

        source.connection, source.crosswalk = connection, Crosswalk(connection)
        checker, stage = _stage(connection, source, path, options, on_progress)
        # An update may bring nothing but deletions, or days without events.
        contents = checker.contents() if options.update else _contents(connection, checker)
        _add_release(
            connection, checker, contents, options, identity | {"known_id": known_id, "origin": origin}
        )
        release_id = checker.release_id
        if dyads := checker.dyads():
            write_rows(connection, "conflict_store.dyad", dyads)
        is_first = stage.store()
        lacks_countries = contents and not options.update and NO_COUNTRY in contents.gw_codes
        if lacks_countries and borders.place_in_countries(connection, [release_id]) and is_first:
            releases.resolve_sources(connection, [release_id])
        changes = (
            Changes(n_added=contents.n_events if contents else 0)
            if is_first
            else settling.take_effect(connection, release_id, source, options, origin)
        )
        return LoadReport.of(connection, release_id, changes, checker, options.supersede)


def _load_again(
    connection: Connection, release_id: int, source: Source, path: Path, options: LoadOptions, origin: str
) -> LoadReport:
    """Known bytes change nothing, unless a log was put back to them, or they are now to supersede others."""
    is_put_back = source.is_own and versions.note_origin(connection, release_id, origin)
    supersedes = (
        options.supersede
        and releases.Release.fetch(connection, release_id).is_active
        and settling.earlier_versions(connection, release_id, source, options, origin)
    )
    if not (is_put_back or supersedes):
        return LoadReport.of_known(connection, release_id, path.name, options.declared(), options.supersede)
    if is_put_back:
        versions.rank_as_newest(connection, release_id)
    changes = settling.take_effect(connection, release_id, source, options, origin)
    return LoadReport.of(connection, release_id, changes, None, options.supersede)


def _add_release(
    connection: Connection,
    checker: Checker,
    contents: Contents | None,
    options: LoadOptions,
    identity: dict[str, Any],
) -> None:
    source, release_id = checker.source, checker.release_id
    counts = {name: getattr(contents, name, 0) for name in ("n_events", "n_locations")}
    connection.execute(
        _NEW,
        {
            **identity,
            **counts,
            "id": release_id,
            "name": checker.file_name,
            "columns": contents.columns if contents else [],
        },
    )
    if options.update:
        _describe_update(connection, release_id, source, options.update, options.citation)
    elif contents:
        releases.describe(connection, release_id, source, contents, options.declared())
    if source.is_own:
        versions.rank_as_newest(connection, release_id)


def _describe_update(
    connection: Connection, release_id: int, source: Source, update: Update, citation: str | None
) -> None:
    edition = Edition(update.coverage, as_of=update.fetched_at.date(), citation=citation or source.citation)
    releases.store_edition(connection, release_id, edition, {}, update.fetched_at)
    connection.execute(
        "INSERT INTO conflict_store.withdrawal (release_id, event_id) SELECT %s, unnest(%s::bigint[])",
        [release_id, update.withdrawn_ids],
    )


def _stage(
    connection: Connection,
    source: Source,
    path: Path,
    options: LoadOptions,
    on_progress: Callable[[float], None],
) -> tuple[Checker, Stage]:
    release_id = scalar(
        connection, "SELECT nextval(pg_get_serial_sequence('conflict.release', 'release_id'))"
    )
    checker = Checker(
        source, path.name, release_id, Spelling(path.name, options.date_order, options.decimal_mark)
    )
    kinds = {key: source.layout[name] for key, name in source.known_names().items()}
    hints = Hints(kinds, options.sheet, source.has_bare_quotes, source.headless_order)
    stage = Stage(connection, release_id, source.name)
    if not path.stat().st_size:
        return checker, stage
    batches = read_batches(path, lambda columns: options.encoding or source.encoding(columns), hints)
    with (
        closing(batches),
        closing(_ahead(batches)) as read,
        closing(_ahead(map(stage.encode, map(checker.check, read)))) as encoded,
    ):
        for batch in encoded:
            stage.send(batch)
            on_progress(batch.checked.share_read)
    return checker, stage


def _ahead[Batch](batches: Iterator[Batch]) -> Generator[Batch]:
    """Make the next batch while this one is used, so that reading, checking and storing overlap."""
    with ThreadPoolExecutor(1) as pool:
        pending = pool.submit(next, batches, None)
        while (batch := pending.result()) is not None:
            pending = pool.submit(next, batches, None)
            yield batch


def _contents(connection: Connection, checker: Checker) -> Contents:
    contents = checker.contents()
    commonest = connection.execute(
        r"""SELECT sum(count(*)) OVER ()::bigint, min(record_number), (array_agg(reason ORDER BY record_number))[1]
            FROM conflict.rejected_row WHERE release_id = %s
            GROUP BY regexp_replace(reason, '".*"|-?\d[\d.-]*', '', 'g') ORDER BY count(*) DESC, 2 LIMIT 1""",
        [checker.release_id],
    ).fetchone()
    fault = f" Record {commonest[1]}: {printable(commonest[2])}." if commonest else ""
    if contents and commonest and commonest[0] > contents.n_locations:
        raise UsageError(
            f"{commonest[0]:,} of the {commonest[0] + contents.n_locations:,} rows of {checker.file_name} cannot be "
            f"loaded, so none was.{fault} Check its columns, or remove those rows."
        )
    if contents:
        return contents
    skipped = " None is of the types asked for; see --cameo." if checker.n_skipped else ""
    raise UsageError(f"{checker.file_name} has no row that can be loaded.{fault or skipped}")

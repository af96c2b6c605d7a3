"""The one loader of events: stream a file, check it, COPY it and store it as a release, in one transaction."""

import hashlib
import json
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Literal

from conflictgis.db.bulk import write_rows
from conflictgis.db.connection import Connection
from conflictgis.db.countries import Crosswalk
from conflictgis.db.jobs import job
from conflictgis.db.query import scalar
from conflictgis.errors import UsageError
from conflictgis.etl import borders, guards, releases
from conflictgis.etl.changes import Changes
from conflictgis.etl.checking import CheckedBatch, Checker
from conflictgis.etl.coverage import NO_COUNTRY
from conflictgis.etl.editions import Contents, Declared
from conflictgis.etl.h3_cells import storing_cells
from conflictgis.etl.report import LoadReport
from conflictgis.etl.source import Source
from conflictgis.etl.sources import publishers
from conflictgis.reading import Hints, read_batches
from conflictgis.reading.packing import check_file
from conflictgis.reading.values import Spelling
from conflictgis.text import printable


@dataclass(frozen=True)
class LoadOptions(Declared):
    """`supersede` disables the earlier copies of the file."""

    encoding: str | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    decimal_mark: Literal[".", ","] | None = None
    sheet: str | None = None
    supersede: bool = False

    def declared(self) -> Declared:
        return Declared(**{field.name: getattr(self, field.name) for field in fields(Declared)})

    def for_reading(self, source: Source) -> str:
        names = ("encoding", "date_order", "decimal_mark", "sheet")
        chosen = {name: getattr(self, name) for name in names} | source.settings()
        return json.dumps({name: value for name, value in chosen.items() if value is not None})


def load_events(
    connection: Connection,
    source: Source,
    path: Path,
    options: LoadOptions | None = None,
    on_progress: Callable[[float], None] = lambda share: None,
) -> LoadReport:
    options = options or LoadOptions()
    with job(connection, f"load {source.name}", {"file": path.name, **asdict(options), **source.settings()}):
        check_file(path)
        with path.open("rb") as file:
            identity = [
                source.name,
                hashlib.file_digest(file, "sha256").hexdigest(),
                options.for_reading(source),
            ]
        known = "SELECT release_id FROM conflict.release WHERE (source, sha256, read_options) = (%s, %s, %s::jsonb)"
        if release_id := scalar(connection, known, identity):
            return LoadReport.of_known(connection, release_id, path.name, options.declared())

        source.crosswalk = Crosswalk(connection)
        checker = _stage(connection, source, path, options, on_progress)
        release_id, contents = checker.release_id, _contents(connection, checker)
        connection.execute(
            """INSERT INTO conflict.release (source, sha256, read_options, release_id, file_name, columns, n_events,
                                             n_locations, as_of, is_candidate, is_complete, n_rejected)
               SELECT %s, %s, %s, %s, %s, %s, %s, %s, %s, false, false, count(*)
               FROM conflict.rejected_row WHERE release_id = %s""",
            [
                *(
                    *identity,
                    release_id,
                    path.name,
                    contents.columns,
                    contents.n_events,
                    contents.n_locations,
                ),
                *(contents.last_date, release_id),
            ],
        )
        releases.describe(connection, release_id, source, contents, options.declared())
        if dyads := checker.dyads():
            write_rows(connection, "conflict_store.dyad", dyads)
        with storing_cells(connection, checker.cells.seen):
            is_first = scalar(connection, "SELECT conflict_store.store_staged(%s::integer)", [release_id])
        is_placed = NO_COUNTRY in contents.gw_codes and borders.place_in_countries(connection, [release_id])
        if is_first:
            if is_placed:
                releases.resolve_sources(connection, [release_id])
            return LoadReport.of(connection, release_id, Changes(n_added=contents.n_events), checker)
        disabled = releases.disable_other_copies(connection, release_id, options.supersede)
        changes = releases.settle(connection, release_id, disabled)
        if options.is_complete is None:
            guards.refuse_large_retirement(connection, release_id)
            if source.id_column not in contents.columns:
                guards.refuse_unmatched_overlap(connection, release_id)
            elif source.name not in publishers():
                guards.refuse_reused_ids(connection, release_id)
        return LoadReport.of(connection, release_id, changes, checker)


def _stage(
    connection: Connection,
    source: Source,
    path: Path,
    options: LoadOptions,
    on_progress: Callable[[float], None],
) -> Checker:
    release_id = scalar(
        connection, "SELECT nextval(pg_get_serial_sequence('conflict.release', 'release_id'))"
    )
    checker = Checker(
        source, path.name, release_id, Spelling(path.name, options.date_order, options.decimal_mark)
    )
    kinds = {key: source.layout[name] for key, name in source.known_names().items()}
    hints = Hints(kinds, options.sheet, source.has_bare_quotes, source.headless_order)
    batches = read_batches(path, lambda columns: options.encoding or source.encoding(columns), hints)
    connection.execute("CALL conflict_store.open_stage()")
    with closing(batches), closing(_read_ahead(map(checker.check, batches))) as checked:
        for batch in checked:
            stage_batch(connection, source, batch)
            on_progress(batch.share_read)
    return checker


def stage_batch(connection: Connection, source: Source, batch: CheckedBatch) -> None:
    batch.locations.copy_to(connection, "pg_temp.staged")
    if batch.records:
        batch.records.copy_to(connection, f"conflict_store.{source.name}_record")
    if len(batch.rejected):
        write_rows(connection, "conflict.rejected_row", batch.rejected)


def _read_ahead(batches: Iterator[CheckedBatch]) -> Generator[CheckedBatch, None, None]:
    """Prepare the next batch while the server takes this one."""
    with ThreadPoolExecutor(1) as pool:
        pending = pool.submit(next, batches, None)
        while batch := pending.result():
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

"""The one loader of events: stream a file, check it, COPY it and store it as a release, in one transaction."""

import hashlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from datetime import date
from pathlib import Path

import pyarrow as pa

from conflictgis.db.bulk import write_rows
from conflictgis.db.connection import Connection
from conflictgis.db.jobs import job
from conflictgis.db.query import scalar
from conflictgis.errors import UsageError
from conflictgis.etl.checking import DYAD_COLUMNS, CheckedBatch, Checker
from conflictgis.etl.h3_cells import store_cells
from conflictgis.etl.reading import read_batches
from conflictgis.etl.report import LoadReport
from conflictgis.etl.source import Contents, Edition, Source


@dataclass(frozen=True)
class LoadOptions:
    version: str | None = None
    as_of: date | None = None
    is_complete: bool | None = None
    encoding: str | None = None


def load_events(
    connection: Connection,
    source: Source,
    path: Path,
    options: LoadOptions | None = None,
    on_progress: Callable[[float], None] = lambda share: None,
) -> LoadReport:
    options = options or LoadOptions()
    with job(connection, f"load {source.name}", {"file": path.name, **asdict(options)}):
        with path.open("rb") as file:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        known = "SELECT release_id FROM conflict.release WHERE source = %s AND sha256 = %s"
        if release_id := scalar(connection, known, [source.name, sha256]):
            return LoadReport.of(connection, release_id, is_new=False)

        release_id = scalar(
            connection, "SELECT nextval(pg_get_serial_sequence('conflict.release', 'release_id'))"
        )
        checker = Checker(source, path.name, release_id)
        batches = read_batches(path, lambda columns: options.encoding or source.encoding(columns))
        connection.execute("CALL conflict_store.open_stage()")
        for batch in _read_ahead(map(checker.check, batches)):
            _copy(connection, source, batch)
            on_progress(batch.share_read)

        contents = _contents(connection, checker)
        edition = source.edition(contents, options.version)
        edition = replace(
            edition,
            as_of=edition.as_of or options.as_of or contents.last_date,
            is_complete=edition.is_complete if options.is_complete is None else options.is_complete,
        )
        _store_release(connection, checker, sha256, contents, edition)
        store_cells(connection, checker.cells.seen)
        connection.execute("CALL conflict_store.store_staged(%s::integer)", [release_id])
        return LoadReport.of(connection, release_id, is_new=True)


def _read_ahead(batches: Iterator[CheckedBatch]) -> Iterator[CheckedBatch]:
    """Prepare the next batch while the server takes this one."""
    with ThreadPoolExecutor(1) as pool:
        pending = pool.submit(next, batches, None)
        while batch := pending.result():
            pending = pool.submit(next, batches, None)
            yield batch


def _copy(connection: Connection, source: Source, batch: CheckedBatch) -> None:
    batch.locations.copy_to(connection, "pg_temp.staged")
    if batch.records:
        batch.records.copy_to(connection, f"conflict_store.{source.name}_record")
    if len(batch.rejected):
        write_rows(connection, "conflict.rejected_row", batch.rejected)


def _contents(connection: Connection, checker: Checker) -> Contents:
    (facts,) = connection.execute("""
        WITH kind AS (
            SELECT gw_code, geo_precision, count(*) FILTER (WHERE location_id = event_id) AS n_single,
                   count(*) AS n, min(date_start) AS first_date, max(date_end) AS last_date
            FROM pg_temp.staged GROUP BY 1, 2
        )
        SELECT (sum(n_single) + (SELECT count(DISTINCT event_id) FROM pg_temp.staged WHERE location_id <> event_id)
               )::integer, sum(n)::integer, min(first_date), max(last_date),
               array_agg(DISTINCT gw_code), array_agg(DISTINCT geo_precision)
        FROM kind
    """)
    if facts[0] is None:
        first_fault = scalar(
            connection,
            """SELECT format(' Record %%s: %%s.', record_number, reason) FROM conflict.rejected_row
               WHERE release_id = %s ORDER BY record_number LIMIT 1""",
            [checker.release_id],
        )
        raise UsageError(f"{checker.file_name} has no row that can be loaded.{first_fault or ''}")
    return Contents(checker.file_name, checker.columns, *facts)


def _store_release(
    connection: Connection, checker: Checker, sha256: str, contents: Contents, edition: Edition
) -> None:
    release_id = checker.release_id
    connection.execute(
        """INSERT INTO conflict.release (release_id, source, version, as_of, is_candidate, is_complete, file_name,
                                         sha256, n_events, n_locations, citation, n_rejected)
           SELECT %(release_id)s, %(source)s, %(version)s, %(as_of)s, %(is_candidate)s, %(is_complete)s,
                  %(file_name)s, %(sha256)s, %(n_events)s, %(n_locations)s, %(citation)s, count(*)
           FROM conflict.rejected_row WHERE release_id = %(release_id)s""",
        {
            "release_id": release_id,
            "source": checker.source.name,
            "sha256": sha256,
            **vars(contents),
            **vars(edition),
        },
    )
    coverage = [{"release_id": release_id, **span._asdict()} for span in edition.coverage]
    write_rows(connection, "conflict_store.coverage", pa.Table.from_pylist(coverage))
    if dyads := checker.dyads():
        table = pa.Table.from_pylist(dyads).select(list(DYAD_COLUMNS)).rename_columns({"dyad_name": "name"})
        write_rows(
            connection, "conflict_store.dyad", table.append_column("release_id", [[release_id] * len(dyads)])
        )

"""Exposure from one file to another."""

from pathlib import Path

import pyarrow as pa

from conflictgis.db.connection import Connection
from conflictgis.db.query_result import QueryResult
from conflictgis.errors import UsageError
from conflictgis.export import check_target, citation_path
from conflictgis.export.citations import citation_text
from conflictgis.export.formats import WRITERS
from conflictgis.export.usage import watch
from conflictgis.exposure.files import read_places, with_numbers
from conflictgis.exposure.measure import Measured, measure
from conflictgis.exposure.options import ExposureOptions, refuse_taken
from conflictgis.files import whole_file

_LONGEST_STATA_NAME = 32


def write_exposure(
    connection: Connection, path: Path, out: Path, options: ExposureOptions, overwrite: bool
) -> Measured:
    _check_out(path, out, options, overwrite)
    file = read_places(path, options)
    refuse_taken(file.rows.column_names, options, path.name)
    with connection.transaction():
        connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        with watch(connection, "SELECT") as usage:
            measured = measure(connection, file.places, options, path.name)
        citation = citation_text(connection, _description(path, options), usage)
    kind, added = out.suffix.lower(), measured.columns
    labels = dict(zip(added.column_names, options.labels().values(), strict=True))
    with whole_file(out) as draft, whole_file(citation_path(out)) as citation_draft:
        if kind == path.suffix.lower() == ".dta":
            from conflictgis.exposure.stata import extend_stata

            extend_stata(path, options.encoding, added, list(labels.values()), draft)
        else:
            own = with_numbers(file.rows, path.name) if file.is_text and kind != ".csv" else file.rows
            rows = pa.table([*own.columns, *added.columns], [*own.column_names, *added.column_names])
            WRITERS[kind](QueryResult(rows, file.shapes, file.labels | labels), draft, citation)
        citation_draft.write_text(citation, encoding="utf-8")
    return measured


def _check_out(path: Path, out: Path, options: ExposureOptions, overwrite: bool) -> None:
    check_target(out)
    if out.exists() and path.exists() and out.samefile(path):
        raise UsageError(f"{out} is the input. Give the result another name.")
    if out.exists() and not overwrite:
        raise UsageError(f"{out} exists. Add --overwrite to replace the whole file.")
    longest = max(options.labels(), key=len) + options.suffix
    if out.suffix.lower() == ".dta" and len(longest) > _LONGEST_STATA_NAME:
        raise UsageError(
            f"{longest} is too long a name for Stata. Name the window, like --window utero=-270:-1."
        )


def _description(path: Path, options: ExposureOptions) -> str:
    columns = "".join(f"\n  {name}{options.suffix}: {label}" for name, label in options.labels().items())
    return (
        f"Exposure of {path.name} by its column {options.date} to {options.source}, "
        f"with a geo_precision up to {options.max_precision}:{columns}"
    )

"""The reports, maps and exports of a config, and a digest of the data behind each."""

import hashlib
from abc import ABC, abstractmethod
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from conflictgis.db.bulk import bind
from conflictgis.db.connection import Connection
from conflictgis.errors import UsageError
from conflictgis.maps import draw
from conflictgis.options import as_list, checked, refuse_unknown, taken
from conflictgis.report import job
from conflictgis.selection import selection_text

_SELECTION_KEYS = (
    "actor", "dyad", "conflict", "violence", "event_type", "country", "from", "to", "max_precision",
    "max_date_precision", "min_deaths", "releases", "deaths",
)  # fmt: skip
_ZONES = """
    SELECT fit, group_key, bound, valid_from, valid_to, area_km2 FROM conflict.fitted_zone
    WHERE fit = ANY (%s) AND (dyad_id IS NULL OR dyad_id IN (SELECT dyad_id FROM conflict.selected_events(%s)))
"""


@dataclass(frozen=True)
class Output(ABC):
    files: list[Path]
    source: str | None

    @abstractmethod
    def write(self, connection: Connection) -> list[Path]:
        """Returns the files as they were named."""

    @abstractmethod
    def _data(self, connection: Connection) -> list[Any]:
        """Values that differ whenever the files would."""

    def digest(self, connection: Connection) -> str:
        with draw.snapshot(connection):
            facts = [version("conflictgis"), self, self._data(connection)]
        return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class _Report(Output):
    options: job.ReportOptions

    def write(self, connection: Connection) -> list[Path]:
        return job.write_report(connection, self.files, self.source, self.options).files

    def _data(self, connection: Connection) -> list[Any]:
        from conflictgis.report.situation import read_situation

        situation = read_situation(connection, self.source, self.options)
        month = f"{situation.month:%Y-%m}"
        on_map = selection_text(situation.subject.source, from_=month, to=month)
        # Sums of fractions differ in their last digits with the order of adding.
        figures = [
            [round(value, 6) if isinstance(value, float) else value for value in row]
            for answer in situation.answers.values()
            for row in answer.rows
        ]
        return [figures, _mapped(connection, on_map)]


@dataclass(frozen=True)
class _Map(Output):
    options: draw.MapOptions

    def write(self, connection: Connection) -> list[Path]:
        draw.write_maps(connection, self.files, self.source, self.options)
        return self.files

    def _data(self, connection: Connection) -> list[Any]:
        from conflictgis.maps.subject import find_subject
        from conflictgis.maps.zonings import find_fits

        subject = find_subject(connection, self.source)
        data = _mapped(connection, subject.source)
        if self.options.has_zones:
            fits = find_fits(connection, subject, self.options.fit, self.options.rivals)
            data.append(_checksum(connection, bind(connection, _ZONES, [fits, subject.source])))
        if self.options.value and not self.options.value.isidentifier():
            data.append(_checksum(connection, self.options.value))
        return data


@dataclass(frozen=True)
class _Export(Output):
    query: str

    def write(self, connection: Connection) -> list[Path]:
        from conflictgis.export import export

        for path in self.files:
            export(connection, self.query, path, overwrite=True, source=self.source)
        return self.files

    def _data(self, connection: Connection) -> list[Any]:
        from conflictgis.export import query_of

        return [_checksum(connection, query_of(connection, self.query, self.source))]


def read_output(table: dict[str, Any], folder: Path) -> Output:
    kind = table.pop("kind", None)
    names = as_list(table.pop("file", []))
    if not names or not all(isinstance(name, str) for name in names):
        raise UsageError('it needs a file, or a list of them, such as file = "report.html".')
    files = [(folder / Path(name).expanduser()).absolute() for name in names]
    events, limits = table.pop("source", None), taken(table, _SELECTION_KEYS)
    source = selection_text(events, **limits) if events is not None or limits else None
    if kind == "report":
        job.check_targets(files)
        return _Report(files, source, checked(job.ReportOptions, table))
    if kind == "map":
        draw.check_targets(files)
        return _Map(files, source, checked(draw.MapOptions, table))
    if kind == "export":
        from conflictgis.export import check_target

        for path in files:
            check_target(path)
        refuse_unknown(table, ["query"])
        if not isinstance(table.get("query"), str):
            raise UsageError('an export needs a table or a SELECT, such as query = "event".')
        return _Export(files, source, table["query"])
    raise UsageError('it needs a kind: "report", "map" or "export".')


def _mapped(connection: Connection, source: str) -> list[Any]:
    queries = [
        "SELECT * FROM conflict.selected_locations(%(source)s)",
        "SELECT * FROM conflict.selected_coverage(%(source)s)",
        "SELECT conflict.citation(%(source)s)",
        "SELECT layer, level, sha256 FROM conflict.layer",
    ]
    return [_checksum(connection, bind(connection, query, {"source": source})) for query in queries]


def _checksum(connection: Connection, query: str) -> Any:
    """Of a query's column names and rows, in any order."""
    # Binary mode takes a single statement, so the query cannot carry a second one along.
    whole = f"""SELECT count(*), sum(hashtextextended(to_json(whole_row.*)::text, 0))
                FROM ({bind(connection, query)}\n) AS whole_row"""
    return connection.execute(whole.encode(), binary=True, prepare=False).fetchone()

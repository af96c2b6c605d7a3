"""What a source of events tells the shared loader."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import pyarrow as pa

from conflictgis.etl.rows import Rows


class Span(NamedTuple):
    """Days that a release reports on, up to but without `valid_to`. No country means every country."""

    gw_code: int | None
    valid_from: date
    valid_to: date


@dataclass(frozen=True)
class Contents:
    """What a file turned out to hold."""

    file_name: str
    columns: list[str]
    n_events: int
    n_locations: int
    first_date: date
    last_date: date
    gw_codes: list[int | None]
    geo_precisions: list[int]

    def countries_over(self, first_year: int, last_year: int) -> list[Span]:
        return [Span(code, date(first_year, 1, 1), date(last_year + 1, 1, 1)) for code in self.gw_codes]


@dataclass(frozen=True)
class Edition:
    """What a file is taken for."""

    coverage: list[Span]
    version: str | None = None
    as_of: date | None = None
    is_candidate: bool = False
    is_complete: bool = False
    citation: str | None = None


class Source(ABC):
    """One instance reads one file."""

    name: str
    title: str
    layout: Mapping[str, str]
    required: tuple[str, ...]
    id_column: str
    aliases: Mapping[str, str] = {}

    def encoding(self, columns: list[str]) -> str:
        return "utf-8"

    @abstractmethod
    def locations(self, rows: Rows) -> dict[str, pa.Array]:
        """Map rows to the columns of conflict_store.open_stage, rejecting those that are not events.

        With one location per event, location_id is event_id. `dyad_name`, `conflict_name` and
        `is_placeholder` go with `dyad_id`.
        """

    @abstractmethod
    def edition(self, contents: Contents, version: str | None) -> Edition:
        """Say what the file is. `version` is the user's, if given."""

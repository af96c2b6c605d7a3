"""What a source of events tells the shared loader."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from conflictgis.db.countries import Crosswalk
from conflictgis.etl.editions import Contents, Edition
from conflictgis.etl.rows import Rows
from conflictgis.reading.batch import name_key


class Source(ABC):
    """One instance reads one file."""

    name: str
    title: str
    layout: Mapping[str, str]
    required: tuple[str, ...]
    id_column: str
    aliases: Mapping[str, str] = {}
    has_bare_quotes = False
    # Set by the loader before any row is read.
    crosswalk: Crosswalk
    # Set while reading, if rows say that they are still to be checked.
    is_provisional = False

    def settings(self) -> dict[str, Any]:
        """The user's choices that change what the same bytes give."""
        return {}

    def notes(self) -> list[str]:
        """What the user should know of how the file was read."""
        return []

    def known_names(self) -> dict[str, str]:
        """The layout's columns by the `name_key` of each spelling, a shapefile's ten letters included."""
        cut = [name[:10] for name in self.layout]
        spellings = {
            short: name for short, name in zip(cut, self.layout, strict=True) if cut.count(short) == 1
        }
        spellings |= {name: name for name in self.layout} | dict(self.aliases)
        return {name_key(spelling): name for spelling, name in spellings.items()}

    def column_names(self, file_name: str, header: list[str]) -> list[str]:
        """The header in the layout's words."""
        known = self.known_names()
        return [known.get(name_key(name), name) for name in header]

    def encoding(self, columns: list[str]) -> str:
        return "utf-8"

    def usual_date_order(self, header: list[str]) -> str | None:
        """The order that this layout is known to have, for dates that allow either."""
        return None

    def wanted(self, text: pa.Table) -> pa.Array | None:
        """Which rows to load, if not all."""
        return None

    @abstractmethod
    def locations(self, rows: Rows) -> dict[str, pa.Array]:
        """Map rows to the columns of conflict_store.open_stage, rejecting those that are not events.

        With one location per event, location_id is event_id. `dyad_name`, `conflict_name` and
        `is_placeholder` go with `dyad_id`.
        """

    @abstractmethod
    def edition(self, contents: Contents, version: str | None) -> Edition:
        """Say what the file is. `version` is the user's, if given."""

"""What a source of events tells the shared loader."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from conflictgis.db.countries import Crosswalk
from conflictgis.db.layouts import Column, Derived
from conflictgis.db.query import Connection
from conflictgis.etl.editions import Contents, Edition
from conflictgis.etl.keys import hashed_key
from conflictgis.etl.places import gw_codes, regions
from conflictgis.etl.rows import Rows
from conflictgis.reading.batch import name_key
from conflictgis.reading.values import as_label, map_distinct


class Option(NamedTuple):
    """An argument of a source's constructor, and so an option of its command and a key of its config entry."""

    name: str
    help: str
    metavar: str
    is_list: bool = False
    is_required: bool = False

    def parse(self, value: Any) -> str | list[str]:
        if not self.is_list:
            return str(value)
        items = value if isinstance(value, list | tuple) else [value]
        return [word.strip() for item in items for word in str(item).split(",") if word.strip()]


class Source(ABC):
    """One instance reads one file."""

    name: str
    title: str
    # Of the command `load NAME`.
    help: str
    options: tuple[Option, ...] = ()
    columns: Sequence[Column | Derived]
    # The comment of the view conflict.NAME. A source that has one keeps its columns, and so needs a migration.
    summary: str | None = None
    citation: str | None = None
    required: tuple[str, ...]
    id_column: str
    # A column of its own that holds when the publisher last changed the row, in seconds since 1970.
    revision_column: str | None = None
    # All the columns in the publisher's order, if some files come without a header.
    headless_order: Sequence[str] = ()
    aliases: Mapping[str, str] = {}
    has_bare_quotes = False
    # A user's own log, whose newest load wins, and the further columns of it that are to be stored.
    is_own = False
    keep: Sequence[str] = ()
    # Set by the loader before any row is read.
    connection: Connection
    crosswalk: Crosswalk
    # Set while reading, if rows say that they are still to be checked.
    is_provisional = False

    @cached_property
    def layout(self) -> dict[str, str]:
        """The kind of each column that a file may have."""
        return {column.name: column.kind for column in self.columns if isinstance(column, Column)}

    def settings(self) -> dict[str, Any]:
        """The user's choices that change what the same bytes give: by default, the attributes named as the options."""
        return {option.name: getattr(self, option.name) for option in self.options}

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

    def prepared(self, text: pa.Table) -> pa.Table:
        """The text, under the layout's names, with whatever must be mended before it is parsed."""
        return text

    def wanted(self, text: pa.Table) -> pa.Array | None:
        """Which rows to load, if not all."""
        return None

    @abstractmethod
    def locations(self, rows: Rows) -> dict[str, pa.Array]:
        """Map rows to the columns that stage.py names, rejecting those that are not events.

        Needed are source_event_id, longitude, latitude, geo_precision and date_start; see `staged` for the rest.
        `dyad_name`, `conflict_name` and `is_placeholder` go with `dyad_id`.
        """

    def staged(self, rows: Rows) -> dict[str, pa.Array]:
        """`locations`, completed with what follows from the columns that it gives."""
        given = self.locations(rows)
        if "event_id" not in given:
            ids = given["source_event_id"] = as_label(given["source_event_id"])
            given["event_id"] = map_distinct(ids, lambda text: hashed_key(self.name, text), pa.int64())
        given.setdefault("location_id", given["event_id"])
        given.setdefault("is_centroid", pc.greater_equal(given["geo_precision"], 6))
        given.setdefault("date_end", given["date_start"])
        given.setdefault("country", pa.nulls(len(rows), pa.string()))
        if "date_precision" not in given:
            n_days = pc.days_between(given["date_start"], given["date_end"])
            given["date_precision"] = map_distinct(n_days, _date_precision, pa.int64())
        if "gw_code" not in given:
            given["gw_code"] = gw_codes(self.crosswalk.find, given["country"], given["date_start"])
        if "region" not in given:
            given["region"] = regions(given["gw_code"])
        return given

    def edition(self, contents: Contents, version: str | None) -> Edition:
        """Say what the file is. `version` is the user's, if given."""
        return Edition(contents.coverage_by_country(), version, citation=self.citation)


def _date_precision(days_between: int) -> int:
    return 1 + sum(days_between >= limit for limit in (1, 6, 7, 31))

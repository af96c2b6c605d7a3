"""The columns of a publisher, from which follow its table of records and its public view."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

if TYPE_CHECKING:
    from conflictgis.db.query import Connection

# A "code" is text that mostly holds a number.
Kind = Literal["bigint", "boolean", "code", "date", "float", "integer", "text"]


class Column(NamedTuple):
    """A column of the file. Without a comment it takes its namesake's in `event` or `event_location`.

    `shown` is what the view has in its place, as SQL over the record `r` and its location `l`. None hides it.
    """

    name: str
    kind: Kind
    comment: str | None = None
    shown: str | None = "r.{name}"


class Derived(NamedTuple):
    """A column of the view alone."""

    name: str
    shown: str
    comment: str | None = None


class Layout(NamedTuple):
    source: str
    summary: str
    columns: Sequence[Column | Derived]

    def view_columns(self) -> list[Column | Derived]:
        """The keys come first and the geometry last, unless the layout places them itself."""
        first, last = ("location_id", "release_id"), ("geom",)
        placed = {column.name for column in self.columns}
        return [
            *(Derived(name, f"l.{name}") for name in first if name not in placed),
            *(column for column in self.columns if column.shown),
            *(Derived(name, f"l.{name}") for name in last if name not in placed),
        ]


class Supplier(Protocol):
    """Whatever declares layouts. The top package names it, so that this one need not know the loaders."""

    def layouts(self) -> list[Layout]: ...

    def fingerprint(self) -> str:
        """Changes whenever the layouts may have, and is quick enough for every connection."""


suppliers: list[Supplier] = []


def declared() -> list[Layout]:
    return [layout for supplier in suppliers for layout in supplier.layouts()]


def fingerprint() -> str:
    return "".join(supplier.fingerprint() for supplier in suppliers)


def offer(connection: Connection) -> None:
    """Put the layouts where sql/sources/publishers.sql finds them, for the rest of the transaction."""
    views = [
        {
            "source": layout.source,
            "summary": layout.summary,
            "select_list": ", ".join(
                f'{str(column.shown).format(name=column.name)} AS "{column.name}"'
                for column in layout.view_columns()
            ),
            "comments": "\n".join(f"{c.name}: {c.comment}" for c in layout.view_columns() if c.comment),
        }
        for layout in declared()
    ]
    connection.execute("SELECT set_config('conflictgis.layouts', %s, true)", [json.dumps(views)])

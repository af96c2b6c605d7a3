"""Any table of dated points, with columns named by its user."""

import re
from collections import Counter
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from conflictgis.db.layouts import Column, Kind
from conflictgis.errors import UsageError
from conflictgis.etl.keys import hashed_key
from conflictgis.etl.rows import Rows
from conflictgis.etl.source import Option, Source
from conflictgis.etl.sources import OWN_KIND, publishers
from conflictgis.reading.batch import name_key
from conflictgis.reading.values import as_label, map_distinct


class Role(NamedTuple):
    """What a column can stand for. It is found under its `usual_names`, unless the user gives --ROLE."""

    kind: Kind
    usual_names: str
    help: str


ROLES = {
    "id": Role("code", "source_event_id event_id id", "Unique ids, by which later files update events."),
    "date": Role("date", "date_start start_date event_date date", "The day, or the first day."),
    "end_date": Role("date", "date_end end_date", "The last day, inclusive."),
    "longitude": Role("float", "longitude lon lng long", "Degrees east. A point layer needs none."),
    "latitude": Role("float", "latitude lat", "Degrees north."),
    "deaths": Role("integer", "deaths fatalities", "Deaths. An empty cell means unknown."),
    "precision": Role(
        "integer", "geo_precision where_prec", "GED's 1 to 7 scale. Without it, places count as exact."
    ),
    "country": Role("text", "gw_code iso3 country", "Names, ISO letters or Gleditsch-Ward numbers."),
    "type": Role("text", "event_type type", "The kind of event."),
    "actor_1": Role("text", "actor_1 actor", "The first side, or the actor."),
    "actor_2": Role("text", "actor_2 target", "The second side, or the target."),
    "dyad": Role("text", "dyad", "Names of the pairs of actors, or of other groups."),
}


class OwnEvents(Source):
    name = OWN_KIND
    title = "a table of events"
    help = "Load any table of dated points. Columns with usual names are found without options."
    options = (
        Option("source", "Your name for the data, in lower case.", "NAME", is_required=True),
        *(Option(name, role.help, "COLUMN") for name, role in ROLES.items()),
        Option("in_country", "The country of the rows that name none.", "COUNTRY"),
    )
    columns = tuple(Column(name, role.kind) for name, role in ROLES.items())
    required = ("date", "longitude", "latitude")
    id_column = "id"

    def __init__(self, source: str, in_country: str | None = None, **columns: str | None) -> None:
        """`columns` names the file's column for each of the ROLES. An empty name turns a role off."""
        _check_name(source)
        if unknown := columns.keys() - ROLES.keys():
            raise TypeError(f"Not a role of a column: {', '.join(unknown)}")
        self.name = source
        self.in_country = in_country
        self.given = {role: column for role, column in columns.items() if column is not None}
        self.found: dict[str, str] = {}
        self._rows_seen: Counter[int] = Counter()

    def settings(self) -> dict[str, Any]:
        return {**self.given, "in_country": self.in_country}

    def notes(self) -> list[str]:
        used = ", ".join(
            f"--{role.replace('_', '-')} {self.found[role]}" for role in ROLES if role in self.found
        )
        return [f"Columns: {used}."]

    def known_names(self) -> dict[str, str]:
        return {name_key(name): role for role in ROLES for name in self._spellings(role)}

    def column_names(self, file_name: str, header: list[str]) -> list[str]:
        keys = list(map(name_key, header))
        names = [f"{name} (unused)" if name in ROLES else name for name in header]
        self.found = {}
        # Roles that the user named go first, so that no guess takes their column.
        for role in sorted(ROLES, key=lambda role: role not in self.given):
            matches = [key for key in map(name_key, self._spellings(role)) if key and key in keys]
            if matches:
                names = [role if key == matches[0] else name for key, name in zip(keys, names, strict=True)]
                self.found[role] = header[keys.index(matches[0])]
                keys = ["" if key == matches[0] else key for key in keys]
            elif self.given.get(role) or role in self.required:
                wanted = f'"{self.given[role]}" left ' if self.given.get(role) else ""
                raise UsageError(
                    f"{file_name} has no column {wanted}for --{role.replace('_', '-')}. "
                    f"Name one of: {', '.join(header[:40])[:600]}."
                )
        return names

    def locations(self, rows: Rows) -> dict[str, pa.Array]:
        ids = (
            map_distinct(as_label(rows["id"]), _plain_id, pa.string())
            if rows.has("id")
            else self._ids_from_content(rows)
        )
        precisions = rows["precision"] if rows.has("precision") else pa.repeat(1, len(rows))
        countries = as_label(rows["country"])
        if self.in_country:
            self.crosswalk.require(self.in_country)
            countries = countries.fill_null(self.in_country)
        dyads = as_label(rows["dyad"])
        return {
            "source_event_id": ids,
            "longitude": rows["longitude"],
            "latitude": rows["latitude"],
            "geo_precision": precisions,
            "date_start": rows["date"],
            "date_end": pc.coalesce(rows["end_date"], rows["date"]),
            "deaths": rows["deaths"],
            "country": countries,
            "event_type": rows["type"],
            "actor_1": rows["actor_1"],
            "actor_2": rows["actor_2"],
            "dyad_id": map_distinct(dyads, self._dyad_key, pa.int64()),
            "dyad_name": dyads,
        }

    def _dyad_key(self, name: str) -> int:
        return hashed_key(self.name, "dyad", *re.findall(r"[\w+&]+", name.casefold()))

    def _spellings(self, role: str) -> list[str]:
        return [self.given[role]] if role in self.given else ROLES[role].usual_names.split()

    def _ids_from_content(self, rows: Rows) -> pa.Array:
        """Equal rows are separate events, told apart by their count, so that the order of rows cannot matter."""
        columns = [
            as_label(values) if values.type == "string" else values for values in rows.columns.values()
        ]
        ids = []
        for row in zip(*(values.to_pylist() for values in columns), strict=True):
            key = hashed_key(*(f"{value:.4f}" if isinstance(value, float) else value for value in row))
            self._rows_seen[key] += 1
            ids.append(f"{key:x}-{self._rows_seen[key]}")
        return pa.array(ids, pa.string())


def _plain_id(text: str) -> str:
    """R saves the id 100000 as 1e+05."""
    return f"{float(text):.0f}" if re.fullmatch(r"[1-9](\.\d+)?e\+(0[5-9]|1[0-4])", text) else text


def _check_name(name: str) -> None:
    # The name becomes part of the names of a table and its indexes, which PostgreSQL cuts at 63 bytes.
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,23}", name) or re.search(r"_(pkey|idx|record)\d*$", name):
        raise UsageError(
            f'"{name}" cannot name a source. Use up to 24 lower-case letters, digits and underscores, '
            "starting with a letter and not ending in _idx, _pkey or _record."
        )
    if name in publishers():
        raise UsageError(f'"{name}" is a publisher\'s name. Use `load {name}`, or pick another --source.')

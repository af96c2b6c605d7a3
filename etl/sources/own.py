"""Any table of dated points, with columns named by its user."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from conflictgis.db.layouts import LAYOUTS
from conflictgis.errors import UsageError
from conflictgis.etl.editions import Contents, Edition
from conflictgis.etl.keys import hashed_key
from conflictgis.etl.places import gw_codes, regions
from conflictgis.etl.rows import Rows
from conflictgis.etl.source import Source
from conflictgis.reading.batch import name_key
from conflictgis.reading.values import as_label, map_distinct

# Each role's type, and the names under which it is found unless the user gives one. Its option is --ROLE.
ROLES = {
    "id": ("code", "source_event_id event_id id"),
    "date": ("date", "date_start start_date event_date date"),
    "end_date": ("date", "date_end end_date"),
    "longitude": ("float", "longitude lon lng long"),
    "latitude": ("float", "latitude lat"),
    "deaths": ("integer", "deaths fatalities"),
    "precision": ("integer", "geo_precision where_prec"),
    "country": ("text", "gw_code iso3 country"),
    "type": ("text", "event_type type"),
    "actor_1": ("text", "actor_1 actor"),
    "actor_2": ("text", "actor_2 target"),
    "dyad": ("text", "dyad"),
}


class OwnEvents(Source):
    title = "a table of events"
    layout: Mapping[str, str] = {role: kind for role, (kind, _) in ROLES.items()}
    required = ("date", "longitude", "latitude")
    id_column = "id"

    def __init__(self, name: str, in_country: str | None = None, **columns: str | None) -> None:
        """`columns` names the file's column for each of the ROLES. An empty name turns a role off."""
        # The name becomes part of the names of a table and its indexes, which PostgreSQL cuts at 63 bytes.
        if not re.fullmatch(r"[a-z][a-z0-9_]{0,23}", name) or re.search(r"_(pkey|idx|record)\d*$", name):
            raise UsageError(
                f'"{name}" cannot name a source. Use up to 24 lower-case letters, digits and underscores, '
                "starting with a letter and not ending in _idx, _pkey or _record."
            )
        if name in LAYOUTS:
            raise UsageError(f'"{name}" is a publisher\'s name. Use `load {name}`, or pick another --source.')
        if unknown := columns.keys() - ROLES.keys():
            raise TypeError(f"Not a role of a column: {', '.join(unknown)}")
        self.name = name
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
        keys = map_distinct(ids, lambda text: hashed_key(self.name, text), pa.int64())
        precisions = rows["precision"] if rows.has("precision") else pa.repeat(1, len(rows))
        countries = as_label(rows["country"])
        if self.in_country:
            self.crosswalk.require(self.in_country)
            countries = countries.fill_null(self.in_country)
        codes = gw_codes(self.crosswalk.find, countries, rows["date"])
        ends, dyads = pc.coalesce(rows["end_date"], rows["date"]), as_label(rows["dyad"])
        return {
            "location_id": keys,
            "event_id": keys,
            "source_event_id": ids,
            "longitude": rows["longitude"],
            "latitude": rows["latitude"],
            "geo_precision": precisions,
            "is_centroid": pc.greater_equal(precisions, 6),
            "date_start": rows["date"],
            "date_end": ends,
            "date_precision": map_distinct(pc.days_between(rows["date"], ends), _date_precision, pa.int64()),
            "deaths": rows["deaths"],
            "region": regions(codes),
            "country": countries,
            "gw_code": codes,
            "event_type": rows["type"],
            "actor_1": rows["actor_1"],
            "actor_2": rows["actor_2"],
            "dyad_id": map_distinct(dyads, self._dyad_key, pa.int64()),
            "dyad_name": dyads,
        }

    def edition(self, contents: Contents, version: str | None) -> Edition:
        return Edition(contents.years_or_days(), version)

    def _dyad_key(self, name: str) -> int:
        return hashed_key(self.name, "dyad", *re.findall(r"[\w+&]+", name.casefold()))

    def _spellings(self, role: str) -> list[str]:
        return [self.given[role]] if role in self.given else ROLES[role][1].split()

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


def _date_precision(days_between: int) -> int:
    return 1 + sum(days_between >= limit for limit in (1, 6, 7, 31))

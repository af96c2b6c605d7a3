"""Any table of dated points, with columns named by its user."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from conflictgis.db.layouts import Column
from conflictgis.errors import UsageError
from conflictgis.etl import precision
from conflictgis.etl.keys import hashed_key
from conflictgis.etl.own_columns import (
    DATE_PARTS,
    LABELLED,
    ROLES,
    TOLLS,
    CountryColumn,
    PrecisionColumn,
    dates_from_parts,
    refuse_sums,
)
from conflictgis.etl.own_places import place
from conflictgis.etl.own_tolls import count_words, highest_toll, lowest_toll
from conflictgis.etl.places import gw_codes
from conflictgis.etl.rows import Rows
from conflictgis.etl.source import Option, Source
from conflictgis.etl.sources import OWN_KIND, publishers
from conflictgis.reading.batch import as_array, name_key
from conflictgis.reading.values import as_label, keep_where, map_distinct

# Stored ids were made from these, in this order.
CONTENT_ROLES = "id date end_date longitude latitude deaths precision country type actor_1 actor_2 dyad"


class OwnEvents(Source):
    name = OWN_KIND
    title = "a table of events"
    help = "Load any table of dated points. Columns with usual names are found without options."
    options = (
        Option("source", "Your name for the data, in lower case.", "NAME", is_required=True),
        *(Option(name, role.help, "COLUMN") for name, role in ROLES.items()),
        Option("in_country", "The country of the rows that name none.", "COUNTRY"),
        Option("layer", "The layer of the areas in --area. Default: any admin layer.", "NAME"),
        Option(
            "keep",
            "Further columns to store, for selections. Readers of the database see them.",
            "LIST",
            is_list=True,
        ),
        Option("country_system", "What numbers for countries are: gw, cow or iso.", "SYSTEM"),
        Option("precision_scale", "Whose codes the precision has: ged, acled or gtd.", "SCALE"),
    )
    columns = tuple(Column(name, role.kind) for name, role in ROLES.items())
    required = ()
    id_column = "id"
    is_own = True

    def __init__(
        self,
        source: str,
        in_country: str | None = None,
        country_system: str | None = None,
        precision_scale: str | None = None,
        layer: str | None = None,
        keep: Sequence[str] = (),
        **columns: str | None,
    ) -> None:
        """`columns` names the file's column for each of the ROLES. An empty name turns a role off."""
        _check_name(source)
        if unknown := columns.keys() - ROLES.keys():
            raise TypeError(f"Not a role of a column: {', '.join(unknown)}")
        self.name = source
        self.in_country = in_country
        self.given = {role: column for role, column in columns.items() if column is not None}
        self.choices = {"country_system": country_system, "precision_scale": precision_scale}
        self.countries, self.precisions = CountryColumn(country_system), PrecisionColumn(precision_scale)
        self.layer, self.keep = layer, sorted(set(keep))
        self.n_placed = self.n_tolls_in_words = 0
        self.file_name = ""
        self.found: dict[str, str] = {}
        self._rows_seen: Counter[int] = Counter()

    def settings(self) -> dict[str, Any]:
        return {
            **self.given,
            **self.choices,
            "in_country": self.in_country,
            "layer": self.layer,
            "keep": self.keep or None,
        }

    def notes(self) -> list[str]:
        used = [f"--{role.replace('_', '-')} {self.found[role]}" for role in ROLES if role in self.found]
        if "precision" in self.found and self.precisions.scale:
            used.append(f"--precision-scale {self.precisions.scale}")
        notes = [
            f"Columns: {', '.join(used)}.",
            *([f"Also kept: {', '.join(self.keep)}."] if self.keep else []),
        ]
        counts = {
            "Placed by their area, for lack of a point": self.n_placed,
            "Tolls in words, taken as unknown": self.n_tolls_in_words,
        }
        return notes + [f"{label}: {count:,}." for label, count in counts.items() if count]

    def known_names(self) -> dict[str, str]:
        return {name_key(name): role for role in ROLES for name in self._spellings(role)}

    def column_names(self, file_name: str, header: list[str]) -> list[str]:
        keys = list(map(name_key, header))
        names = [f"{name} (unused)" if name in ROLES else name for name in header]
        self.file_name, self.found = file_name, {}

        def refuse_without(role: str) -> None:
            wanted = f'"{self.given[role]}" left ' if self.given.get(role) else ""
            raise UsageError(
                f"{file_name} has no column {wanted}for --{role.replace('_', '-')}. "
                f"Name one of: {', '.join(header[:40])[:600]}."
            )

        # Roles that the user named go first, so that no guess takes their column.
        for role in sorted(ROLES, key=lambda role: role not in self.given):
            if role not in self.given and self._is_other_way_of_dating(role):
                continue
            matches = [key for key in map(name_key, self._spellings(role)) if key and key in keys]
            if matches:
                names = [role if key == matches[0] else name for key, name in zip(keys, names, strict=True)]
                self.found[role] = header[keys.index(matches[0])]
                keys = ["" if key == matches[0] else key for key in keys]
            elif self.given.get(role):
                refuse_without(role)
        has_parts = "year" in self.found and ("month" in self.found or "year" in self.given)
        has_only_areas = "area" in self.found and not {"longitude", "latitude"} & self.found.keys()
        needed = {
            "date": not has_parts,
            "longitude": not has_only_areas,
            "latitude": not has_only_areas,
            "area": self.layer,
        }
        for role in filter(needed.get, needed):
            if role not in self.found:
                refuse_without(role)
        self.precisions.note_header(self.found.get("precision", ""), header)
        return names

    def prepared(self, text: pa.Table) -> pa.Table:
        # The text stays beside the numbers, since it can tell the scale of a precision and the range of a toll.
        for role, as_written, number_in in (
            ("precision", LABELLED, precision.code_in),
            ("deaths", TOLLS, lowest_toll),
        ):
            if role in self.found:
                written = as_array(text[role])
                text = text.drop_columns(role).append_column(
                    role, map_distinct(written, number_in, pa.string())
                )
                text = text.append_column(as_written, written)
        for role in ("longitude", "latitude") if "area" in self.found else ():
            if role in self.found:
                numbers = keep_where(pc.match_substring_regex(text[role], r"\d"), text[role])
                text = text.drop_columns(role).append_column(role, numbers.fill_null(""))
        return text

    def locations(self, rows: Rows) -> dict[str, pa.Array]:
        refuse_sums(self.file_name, self.found.get("event_count", ""), rows)
        if not rows.has("date"):
            rows.columns["date"], ends = dates_from_parts(rows)
            rows.columns["end_date"] = pc.coalesce(rows["end_date"], ends)
        precisions = (
            self.precisions.on_ged_scale(self.found["precision"], rows)
            if rows.has("precision")
            else pa.repeat(1, len(rows))
        )
        countries = as_label(rows["country"])
        codes = self.countries.gw_codes(
            self.crosswalk, self.found.get("country", ""), countries, rows["date"]
        )
        if self.in_country:
            self.crosswalk.require(self.in_country)
            usual = gw_codes(self.crosswalk.find, pa.repeat(self.in_country, len(rows)), rows["date"])
            codes, countries = (
                pc.if_else(countries.is_null(), usual, codes),
                countries.fill_null(self.in_country),
            )
        dyads = as_label(rows["dyad"])
        located = {
            "longitude": rows["longitude"],
            "latitude": rows["latitude"],
            "geo_precision": precisions,
            "date_start": rows["date"],
            "date_end": pc.coalesce(rows["end_date"], rows["date"]),
            "deaths": rows["deaths"],
            "country": countries,
            "gw_code": codes,
            "event_type": rows["type"],
            "actor_1": rows["actor_1"],
            "actor_2": rows["actor_2"],
            "dyad_id": map_distinct(dyads, self._dyad_key, pa.int64()),
            "dyad_name": dyads,
        }
        if rows.has("deaths"):
            self.n_tolls_in_words += count_words(as_array(rows.text[TOLLS]))
            located["deaths_low"] = rows["deaths"]
            located["deaths_high"] = highest_toll(as_array(rows.text[TOLLS]), rows["deaths"])
        if rows.has("area"):
            self.n_placed += place(self.connection, self.layer, rows, located)
            rows.columns |= {name: located[name] for name in ("longitude", "latitude")}
        located["source_event_id"] = (
            map_distinct(as_label(rows["id"]), _plain_id, pa.string())
            if rows.has("id")
            else self._ids_from_content(rows)
        )
        return located

    def _dyad_key(self, name: str) -> int:
        return hashed_key(self.name, "dyad", *re.findall(r"[\w+&]+", name.casefold()))

    def _is_other_way_of_dating(self, role: str) -> bool:
        return "date" in self.found if role in DATE_PARTS else role == "date" and "year" in self.found

    def _spellings(self, role: str) -> list[str]:
        return [self.given[role]] if role in self.given else ROLES[role].usual_names.split()

    def _ids_from_content(self, rows: Rows) -> pa.Array:
        """Equal rows are separate events, told apart by their count, so that the order of rows cannot matter."""
        columns = [
            as_label(values) if values.type == "string" else values
            for values in map(rows.columns.__getitem__, CONTENT_ROLES.split())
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

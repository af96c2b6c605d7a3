"""What a polygon file's attributes say: codes, names, countries and dates."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import pairwise
from pathlib import Path
from typing import Any

import pyarrow as pa

from conflictgis.db.countries import Crosswalk, System
from conflictgis.errors import UsageError
from conflictgis.etl.keys import hashed_key
from conflictgis.reading.dates import DateReader

# As CShapes, Natural Earth, geoBoundaries, GADM and OCHA name them. The first that names a state counts.
COUNTRY_COLUMNS: dict[str, System] = {
    **dict.fromkeys(("gwcode", "gw_code", "gwno"), "gw"),
    **dict.fromkeys(("adm0_a3", "iso_a3", "iso3", "shapegroup", "gid_0", "adm0_pcode", "admin0pcode"), "iso"),
    **dict.fromkeys(("id_0", "iso", "iso_a2", "iso3_code", "adm0_iso"), "iso"),
    **dict.fromkeys(("country", "name_0", "adm0_en", "adm0_name", "admin0name", "cntry_name"), "name"),
}
# The same sources' columns of names, the smallest units' first.
NAME_COLUMNS = ["name", "shapename"] + [
    pattern.format(level)
    for level in (4, 3, 2, 1, 0)
    for pattern in ("name_{}", "adm{}_en", "adm{}_name", "admin{}name")
]
# Name, first day and last day, in the R package's file and in the website's.
CSHAPES_LAYOUTS = (("country_name", "start", "end"), ("cntry_name", "gwsdate", "gwedate"))


@dataclass(frozen=True)
class LayerOptions:
    code: str | None = None
    name: str | None = None
    level: int | None = None
    first_day: str | None = None
    last_day: str | None = None
    file_layer: str | None = None
    crs: str | None = None
    encoding: str | None = None
    in_country: str | None = None


class Attributes:
    def __init__(self, path: Path, table: pa.Table, n_features: int, options: LayerOptions) -> None:
        self.path, self.table, self.n_features, self.options = path, table, n_features, options
        self.names = {name.lower(): name for name in table.column_names}
        self.is_cshapes = False
        for name, first_day, last_day in CSHAPES_LAYOUTS:
            if {"gwcode", name, first_day, last_day} <= self.names.keys():
                self.is_cshapes = True
                usual = {
                    "code": "gwcode",
                    "name": name,
                    "level": 0,
                    "first_day": first_day,
                    "last_day": last_day,
                }
                unset: dict[str, Any] = {k: v for k, v in usual.items() if getattr(options, k) is None}
                self.options = replace(options, **unset)

    def describe(self, layer: str, crosswalk: Crosswalk) -> dict[str, Any]:
        """Columns of conflict.area, one value per feature."""
        options = self.options
        codes = self._text(options.code) if options.code else [str(n + 1) for n in range(self.n_features)]
        starts, last_days = self._dates(options.first_day), self._dates(options.last_day)
        # CShapes stops at its date of publication, but its latest borders have not ended.
        open_from = max(filter(None, last_days)) if self.is_cshapes else date(9999, 1, 1)
        ends = [day + timedelta(1) if day and day < open_from else None for day in last_days]
        name = options.name or next((name for name in NAME_COLUMNS if name in self.names), None)
        return {
            "area_id": [hashed_key("area", layer, *pair) for pair in zip(codes, starts, strict=True)],
            "code": pa.array(codes, pa.string()),
            "name": pa.array(self._text(name), pa.string()),
            "gw_code": pa.array(self._gw_codes(crosswalk), pa.int16()),
            "valid_from": pa.array(starts, pa.date32()),
            "valid_to": pa.array(ends, pa.date32()),
        }

    def require_distinct(self, areas: pa.Table) -> None:
        """A code may name only one area at a time."""
        advice = "Give --code a column that tells them apart, or leave it out to number them."
        if n_empty := areas["code"].null_count:
            raise UsageError(
                f"In {self.path.name}, {self.options.code} is empty for {n_empty} features. {advice}"
            )
        spells = sorted(
            (row["code"], row["valid_from"] or date.min, row["valid_to"] or date.max)
            for row in areas.select(["code", "valid_from", "valid_to"]).to_pylist()
        )
        for code, start, end in spells:
            if end <= start:
                raise UsageError(f'In {self.path.name}, area "{code}" ends before it begins. Mend its dates.')
        for (code, _, end), (next_code, next_start, _) in pairwise(spells):
            if code == next_code and next_start < end:
                count = sum(spell[0] == code for spell in spells)
                raise UsageError(
                    f'In {self.path.name}, {self.options.code} is "{code}" for {count} features. {advice}'
                )

    def _text(self, name: str | None) -> list[str | None]:
        if name is None:
            return [None] * self.n_features
        return column_text(self.path, self.table, name)

    def _dates(self, name: str | None) -> list[date | None]:
        texts = self._text(name)
        reader = DateReader(self.path.name, "dmy" if self.is_cshapes else None)
        advice = f"{name} in {self.path.name} must hold dates like 2011-07-09"
        try:
            reader.learn(list(filter(None, texts)))
        except UsageError:
            raise UsageError(
                f"{advice}: it does not show whether the day or the month comes first."
            ) from None
        days = []
        for text in texts:
            if (day := reader.read(text) if text else None) is None and text:
                raise UsageError(f'{advice}, not "{text}".')
            # The website's file has midnight in Zurich as the evening before in UTC.
            is_shifted = self.is_cshapes and re.search(r"[T ]2[23]:\d\d", text or "")
            days.append(day + timedelta(1) if day and is_shifted else day)
        return days

    def _gw_codes(self, crosswalk: Crosswalk) -> list[int | None]:
        columns = {name: self._text(name) for name in COUNTRY_COLUMNS if name in self.names}
        usual = crosswalk.require(self.options.in_country) if self.options.in_country else None
        rows = [tuple(values[n] for values in columns.values()) for n in range(self.n_features)]
        found = {row: country_in(dict(zip(columns, row, strict=True)), crosswalk) for row in set(rows)}
        return [found[row] or usual for row in rows]


def column_text(path: Path, table: pa.Table, name: str) -> list[str | None]:
    """A column, named in any case, with whole numbers as such."""
    names = {column.lower(): column for column in table.column_names}
    match = name if name in table.column_names else names.get(name.lower())
    if match is None:
        raise UsageError(f'{path.name} has no column "{name}". Its columns are: {", ".join(names.values())}.')
    return [
        None
        if value in (None, "")
        else str(int(value) if isinstance(value, float) and value.is_integer() else value)
        for value in table[match].to_pylist()
    ]


def properties_of(table: pa.Table, n_features: int) -> list[str]:
    """Each feature's attributes as JSON, which has no NaN."""
    rows = (
        {name: None if value != value else value for name, value in row.items()} for row in table.to_pylist()
    )
    return [json.dumps(row, default=str) for row in rows] or ["{}"] * n_features


def country_in(attributes: Mapping[str, Any], crosswalk: Crosswalk) -> int | None:
    """The attributes' names are in lower case."""
    for name, system in COUNTRY_COLUMNS.items():
        # Older GADM files have numbers of their own where later ones have ISO letters.
        text = str(attributes.get(name) or "")
        if (system == "gw" or text[:1].isalpha()) and (gw_code := crosswalk.gw_code_of_place(system, text)):
            return gw_code
    return None

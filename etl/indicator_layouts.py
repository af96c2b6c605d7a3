"""Tables of variables as publishers lay them out, turned into one row per unit, year and variable."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pandas as pd

from conflictgis.db.countries import SYSTEM_OF_COLUMN, System
from conflictgis.errors import UsageError
from conflictgis.reading.batch import Hints, name_key
from conflictgis.text import MISSING_WORDS

# These are matched without their punctuation. The World Bank's "Country Code" has ISO letters.
COUNTRY_COLUMNS = (*SYSTEM_OF_COLUMN, "countrycode")
CELL_COLUMNS = ("gid", "priogridgid", "priogrid", "pgid")
YEAR_COLUMNS = ("year", "measurementdate")
SERIES_COLUMNS = ("indicatorcode", "seriescode", "indicatorname", "seriesname", "indicator", "series")
NAME_COLUMNS = ("countryname", "country", "name")
CONFLICT_COLUMNS = ("conflictid", "typeofconflict", "intensitylevel")
# As the World Bank, R and Stata name a year's column.
YEAR_NAME = re.compile(r"(?:x|y|yr)?((?:1[89]|2[01])\d\d)(?:\.0| \[yr\d{4}\])?")
INTRASTATE_TYPES = ("3", "4", "intrastate", "ii")
WORLD_BANK_GROUPS = {"region": "wb_region", "incomegroup": "wb_income_group"}
LONG = ["unit", "year", "variable", "text"]


@dataclass(frozen=True)
class IndicatorOptions:
    layer: str = "country"
    code: str | None = None
    system: System | None = None
    year: str | None = None
    variables: Sequence[str] = ()
    prefix: str = ""
    replace: bool | None = None
    encoding: str | None = None
    sheet: str | None = None
    decimal_mark: Literal[".", ","] | None = None


def reading_hints(options: IndicatorOptions) -> Hints:
    """So that the header is found under a title, and the World Bank's sheet of data beside its metadata."""
    given = map(name_key, filter(None, [options.code, options.year, *options.variables]))
    usual = (*COUNTRY_COLUMNS, *CELL_COLUMNS, *YEAR_COLUMNS, *SERIES_COLUMNS, "countryname")
    return Hints(dict.fromkeys([*usual, *given], "code"), options.sheet)


def unit_columns(path: Path, table: pd.DataFrame, options: IndicatorOptions) -> list[str]:
    """The column that names the units, after any that would have gone before it but have gaps."""
    if options.code:
        return [_require(path, list(table.columns), options.code)]
    usual = {"country": COUNTRY_COLUMNS, "priogrid": CELL_COLUMNS}.get(options.layer, ("code",))
    if not (found := _found(table, usual)):
        raise UsageError(
            f"No column of {path.name} is known to name units of the {options.layer} layer. Give --code."
        )
    has_code = pd.DataFrame({name: ~table[name].str.strip().isin(MISSING_WORDS) for name in found})
    is_full = has_code[has_code.any(axis=1)].all().tolist()
    return found[: is_full.index(True) + 1] if True in is_full else found[:1]


def country_system(column: str, codes: pd.Series[str], options: IndicatorOptions) -> System:
    if system := options.system or SYSTEM_OF_COLUMN.get(name_key(column)):
        return system
    if name_key(column) == "countrycode" and not codes.str.match(r"\d").any():
        return "iso"
    raise UsageError(f'Say how column "{column}" names countries: --system gw, cow, iso or name.')


def to_long(path: Path, table: pd.DataFrame, unit: str, options: IndicatorOptions) -> pd.DataFrame:
    """The columns in LONG, all text, under the index of the rows that they come from."""
    columns = list(table.columns)
    year = (
        _require(path, columns, options.year)
        if options.year
        else next(iter(_found(table, YEAR_COLUMNS)), None)
    )
    years = {name: match[1] for name in columns if (match := YEAR_NAME.fullmatch(name))}
    if years and not year:
        long = _from_wide(path, table, unit, years)
    else:
        if year and len(conflict_columns := _found(table, CONFLICT_COLUMNS)) == len(CONFLICT_COLUMNS):
            table = _intrastate_conflicts(table, [unit, year], *conflict_columns)
        elif {"region", "incomegroup", "tablename"} <= set(columns):
            table = table[[unit, "region", "incomegroup"]].rename(columns=WORLD_BANK_GROUPS)
        elif "value" in columns:
            table = table[[unit, *filter(None, [year]), "value"]].rename(columns={"value": _stem(path)})
        long = _melted(table, unit, year)
    if options.variables:
        long = long[long["variable"].isin([name.lower() for name in options.variables])]
    return long.rename(columns={unit: "unit"}).assign(variable=options.prefix.lower() + long["variable"])[
        LONG
    ]


def _melted(table: pd.DataFrame, unit: str, year: str | None) -> pd.DataFrame:
    names = [name for name in table.columns if name not in (unit, year)]
    long = table[names].melt(var_name="variable", value_name="text", ignore_index=False)
    return long.join(pd.DataFrame({unit: table[unit], "year": table[year] if year else None}))


def _from_wide(path: Path, table: pd.DataFrame, unit: str, years: dict[str, str]) -> pd.DataFrame:
    """A column per year. A column names each row's variable, or else the file holds one and is its name."""
    series = _found(table, SERIES_COLUMNS)
    by_year = table[[unit, *years]].assign(variable=table[series[0]].str.lower() if series else _stem(path))
    long = by_year.melt([unit, "variable"], list(years), "year", "text", ignore_index=False)
    long = long.assign(year=long["year"].map(years))
    static = table.drop(columns=[*years, *set(_found(table, NAME_COLUMNS)) - {unit}])
    return long if series or len(static.columns) == 1 else pd.concat([long, _melted(static, unit, None)])


def _intrastate_conflicts(
    table: pd.DataFrame, keys: list[str], conflict: str, kind: str, intensity: str
) -> pd.DataFrame:
    """UCDP/PRIO has a row per conflict and year. Each government's civil conflicts make a country-year."""
    civil = table[table[kind].str.lower().isin(INTRASTATE_TYPES)]
    by_year = civil.groupby(keys, as_index=False)
    return by_year.agg(
        intrastate_conflicts=(conflict, "nunique"), intrastate_intensity=(intensity, "max")
    ).astype(str)


def _found(table: pd.DataFrame, keys: Sequence[str]) -> list[str]:
    return [name for key in keys for name in table.columns if name_key(name) == key]


def _stem(path: Path) -> str:
    return path.name.partition(".")[0].lower()


def _require(path: Path, columns: Sequence[str], name: str) -> str:
    if name.lower() not in columns:
        raise UsageError(f'{path.name} has no column "{name}". Its columns are: {", ".join(columns[:40])}.')
    return name.lower()

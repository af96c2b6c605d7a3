"""Tables of variables as publishers lay them out, turned into one row per unit, year and variable."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from conflictgis.db.countries import System
from conflictgis.errors import UsageError

COUNTRY_COLUMNS: dict[str, System] = {
    **dict.fromkeys(("gw_code", "gwcode", "gwno", "gwno_a", "gwnoa"), "gw"),
    **dict.fromkeys(("cow_code", "cowcode", "ccode", "cown"), "cow"),
    **dict.fromkeys(("iso3", "iso3c", "country code", "iso2", "iso2c", "iso"), "iso"),
}
CELL_COLUMNS = ("gid", "priogrid_gid", "priogrid", "pg_id")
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


def unit_column(path: Path, columns: Sequence[str], options: IndicatorOptions) -> str:
    if options.code:
        return _require(path, columns, options.code)
    usual = {"country": [*COUNTRY_COLUMNS], "priogrid": CELL_COLUMNS}.get(options.layer, ["code"])
    if found := [name for name in usual if name in columns]:
        return found[0]
    raise UsageError(
        f"No column of {path.name} is known to name units of the {options.layer} layer. Give --code."
    )


def country_system(column: str, options: IndicatorOptions) -> System:
    if system := options.system or COUNTRY_COLUMNS.get(column):
        return system
    raise UsageError(f'Say how column "{column}" names countries: --system gw, cow, iso or name.')


def to_long(path: Path, table: pd.DataFrame, unit: str, options: IndicatorOptions) -> pd.DataFrame:
    """The columns in LONG, all text."""
    columns = list(table.columns)
    years = [name for name in columns if re.fullmatch(r"\d{4}( \[yr\d{4}\])?", name)]
    if series := next(
        (name for name in ("indicator code", "series code") if name in columns and years), None
    ):
        long = table.melt([unit, series], years, "year", "text").rename(columns={series: "variable"})
        long = long.assign(year=long["year"].str[:4], variable=long["variable"].str.lower())
    else:
        year = (
            _require(path, columns, options.year) if options.year else "year" if "year" in columns else None
        )
        if {"conflict_id", "type_of_conflict", "intensity_level"} <= set(columns):
            table = _intrastate_conflicts(table, unit)
        elif {"region", "incomegroup", "tablename"} <= set(columns):
            table = table[[unit, "region", "incomegroup"]].rename(columns=WORLD_BANK_GROUPS)
        elif "value" in columns:
            table = table[[unit, *filter(None, [year]), "value"]].rename(columns={"value": _stem(path)})
        names = [name for name in table.columns if name not in (unit, year, "")]
        long = table[names].melt(var_name="variable", value_name="text", ignore_index=False)
        long = long.join(pd.DataFrame({unit: table[unit], "year": table[year] if year else None}))
    if options.variables:
        long = long[long["variable"].isin([name.lower() for name in options.variables])]
    return long.rename(columns={unit: "unit"}).assign(variable=options.prefix.lower() + long["variable"])[
        LONG
    ]


def _intrastate_conflicts(table: pd.DataFrame, unit: str) -> pd.DataFrame:
    """UCDP/PRIO has a row per conflict and year. Each government's civil conflicts make a country-year."""
    civil = table[table["type_of_conflict"].str.lower().isin(INTRASTATE_TYPES)]
    by_year = civil.groupby([unit, "year"], as_index=False)
    return by_year.agg(
        intrastate_conflicts=("conflict_id", "nunique"), intrastate_intensity=("intensity_level", "max")
    ).astype(str)


def _stem(path: Path) -> str:
    return path.name.partition(".")[0].lower()


def _require(path: Path, columns: Sequence[str], name: str) -> str:
    if name.lower() not in columns:
        raise UsageError(f'{path.name} has no column "{name}". Its columns are: {", ".join(columns[:40])}.')
    return name.lower()

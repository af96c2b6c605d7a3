"""Loading variables of countries, PRIO-GRID cells or the areas of a layer."""

import re
from collections import Counter
from dataclasses import asdict, dataclass
from datetime import date
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from conflictgis.db.bulk import write_rows
from conflictgis.db.connection import Connection
from conflictgis.db.countries import Crosswalk, System
from conflictgis.db.jobs import job
from conflictgis.db.query import scalar
from conflictgis.earth import N_CELLS
from conflictgis.errors import UsageError
from conflictgis.etl.indicator_layouts import (
    IndicatorOptions,
    country_system,
    reading_hints,
    to_long,
    unit_columns,
)
from conflictgis.etl.indicator_store import store_values
from conflictgis.reading import read_batches
from conflictgis.reading.batch import as_array
from conflictgis.reading.values import Spelling, keep_where
from conflictgis.text import MISSING_WORDS

# A date, as PRIO-GRID 3 has it, stands for its year.
YEAR = r"([12]\d{3})(\.0*|-\d\d-\d\d([ T].*)?)?"
NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?$"


@dataclass(frozen=True)
class IndicatorReport:
    layer: str
    variables: list[str]
    n_values: int
    unmatched: list[str]

    def lines(self) -> list[str]:
        more = f" and {len(self.variables) - 8} more" if len(self.variables) > 8 else ""
        lines = [f"Layer {self.layer}: {self.n_values:,} values of {', '.join(self.variables[:8])}{more}."]
        if self.unmatched:
            lines.append(f"  {len(self.unmatched):,} codes match no unit: {', '.join(self.unmatched[:100])}")
        return lines


def load_indicators(connection: Connection, path: Path, options: IndicatorOptions) -> IndicatorReport:
    """Each variable in the file replaces its earlier values. Unmatched units are kept, and listed."""
    with job(connection, "load indicators", {"file": path.name, **asdict(options)}):
        connection.execute("CREATE TEMP TABLE staged_value (LIKE conflict.indicator) ON COMMIT DROP")
        known = _known_codes(connection, options.layer)
        crosswalk = Crosswalk(connection)
        unmatched: set[str] = set()
        spelling = Spelling(path.name, decimal_mark=options.decimal_mark)
        code_columns: list[str] = []
        for batch in read_batches(path, lambda columns: options.encoding or "utf-8", reading_hints(options)):
            if batch.ragged:
                raise UsageError(f"Record {min(batch.ragged)} of {path.name} has too few or too many fields.")
            if repeated := [name for name, count in Counter(batch.table.column_names).items() if count > 1]:
                raise UsageError(f"{path.name} has more than one column {repeated[0]}. Keep one of them.")
            spelling.learn_from_numbers(map(as_array, batch.table.columns), batch.separator)
            table = batch.table.to_pandas().set_index(batch.record_numbers)
            *with_gaps, column = code_columns = code_columns or unit_columns(path, table, options)
            long = _with_years(path, column, to_long(path, table.drop(columns=with_gaps), column, options))
            units = long[["unit", "year"]].drop_duplicates()
            if options.layer == "country":
                units = _match_countries(units, crosswalk, country_system(column, units["unit"], options))
                unmatched.update(map(_whole, units["unit"][units["gw_code"].isna()]))
            else:
                units["code"] = units["unit"].map(lambda unit: unit if unit in known else _whole(unit))
                unmatched.update(set(units["code"]) - known)
            _stage(connection, spelling, long.merge(units).drop(columns="unit").assign(layer=options.layer))
        variables = _check_staged(connection, path, options)
        if unmatched and not _any_matched(connection, options.layer, unmatched):
            raise UsageError(
                f'No code in {path.name}, such as "{min(unmatched)}", is in the {options.layer} layer.'
            )
        for variable in variables if options.layer != "country" else []:
            connection.execute(
                "CALL conflict_store.keep_pinned_population(%s, %s, NULL)", [variable, options.layer]
            )
        connection.execute(
            """INSERT INTO conflict.indicator_variable SELECT %s, unnest(%s::text[]), %s
               ON CONFLICT (layer, variable) DO UPDATE SET file_name = excluded.file_name, loaded_at = now(),
                   stat = NULL""",
            [options.layer, variables, path.name],
        )
        return IndicatorReport(
            options.layer, variables, store_values(connection, options, variables), sorted(unmatched)
        )


def _known_codes(connection: Connection, layer: str) -> set[str]:
    if layer in ("country", "priogrid"):
        return set(map(str, range(1, N_CELLS + 1))) if layer == "priogrid" else set()
    connection.execute("SELECT conflict_store.require_layer(%s)", [layer])
    return {
        code for (code,) in connection.execute("SELECT code FROM conflict.area WHERE layer = %s", [layer])
    }


def _any_matched(connection: Connection, layer: str, unmatched: set[str]) -> bool:
    matched = "gw_code IS NOT NULL" if layer == "country" else "code <> ALL (%(unmatched)s)"
    query = f"SELECT EXISTS (SELECT FROM pg_temp.staged_value WHERE {matched})"
    return bool(scalar(connection, query.encode(), {"unmatched": list(unmatched)}))


def _whole(code: str) -> str:
    return re.sub(r"^(\d+)\.0*$", r"\1", code)


def _with_years(path: Path, column: str, long: pd.DataFrame) -> pd.DataFrame:
    long = long.assign(text=long["text"].str.strip(), unit=long["unit"].fillna("").str.strip())
    long = long[long["text"].notna() & ~long["text"].isin([*MISSING_WORDS, ".."])]
    if len(uncoded := long.index[long["unit"] == ""]):
        raise UsageError(
            f'Record {min(uncoded)} of {path.name} has values, but "{column}" is empty. Fill it in, remove the row, '
            "or name another column with --code."
        )
    years = {text: re.fullmatch(YEAR, text.strip()) for text in long["year"].dropna().unique()}
    if faulty := [text for text, match in years.items() if not match]:
        raise UsageError(
            f'"{faulty[0]}" in {path.name} is not a year. Mend it, or name the column with --year.'
        )
    numbers = {text: float(match[1]) for text, match in years.items() if match}
    return long.assign(year=long["year"].map(numbers).astype("Int64"))


def _match_countries(units: pd.DataFrame, crosswalk: Crosswalk, system: System) -> pd.DataFrame:
    pairs = [(unit, None if pd.isna(year) else date(year, 12, 31)) for unit, year in units.to_numpy()]
    spells = [crosswalk.spell(system, unit, day) for unit, day in pairs]
    # In the year that a state's code changed, a file may have it under both. The later code stands for it.
    taken = {
        (s.gw_code, day) for s, (_, day) in zip(spells, pairs, strict=True) if s and day and day < s.valid_to
    }
    gw_codes = [
        None if not s or (day and day >= s.valid_to and (s.gw_code, day) in taken) else s.gw_code
        for s, (_, day) in zip(spells, pairs, strict=True)
    ]
    codes = [str(gw or f"{system}:{_whole(unit)}") for gw, (unit, _) in zip(gw_codes, pairs, strict=True)]
    return units.assign(gw_code=pd.array(gw_codes, "Int64"), code=codes)


def _stage(connection: Connection, spelling: Spelling, long: pd.DataFrame) -> None:
    rows = pa.Table.from_pandas(long, preserve_index=False)
    text = as_array(rows["text"].cast(pa.string()))
    # Most values are plain, and need no Python.
    is_plain = pc.match_substring_regex(text, NUMBER if spelling.decimal_mark == "." else r"^-?\d{1,15}$")
    values = keep_where(is_plain, text).cast(pa.float64())
    if is_plain.false_count:
        values = pc.coalesce(values, spelling.parse(keep_where(pc.invert(is_plain), text), "float")[0])
    rows = rows.drop_columns("text").append_column("value", values)
    write_rows(
        connection, "pg_temp.staged_value", rows.append_column("label", keep_where(values.is_null(), text))
    )


def _check_staged(connection: Connection, path: Path, options: IndicatorOptions) -> list[str]:
    summary = connection.execute(
        r"""SELECT variable, count(value), count(label),
                   min(label) FILTER (WHERE label ~ '^[-+]?([\d.]+(,\d+)+|\d+\.\d+)$'), min(label)
            FROM pg_temp.staged_value GROUP BY 1 ORDER BY 1"""
    ).fetchall()
    for variable, n_numbers, n_labels, ambiguous, label in summary:
        if ambiguous or 0 < n_labels <= n_numbers:
            raise UsageError(
                f'{variable} in {path.name} has "{ambiguous or label}" among its numbers. '
                f"{'Give --decimal-mark, mend' if ambiguous else 'Mend'} it, or pick other columns with --variable."
            )
    variables = [row[0] for row in summary]
    wanted = [options.prefix.lower() + name.lower() for name in options.variables]
    if missing := [name for name in wanted if name not in variables] or (
        [] if variables else ["any variable"]
    ):
        raise UsageError(f"{path.name} has no values of {missing[0]}.")
    return variables

"""What the columns of a user's own table stand for, and the values that could be read in two ways."""

import re
from calendar import monthrange
from collections.abc import Iterable
from datetime import date
from functools import cache, partial
from typing import NamedTuple, cast, get_args

import pyarrow as pa
import pyarrow.compute as pc

from conflictgis.db.countries import SYSTEM_OF_COLUMN, Crosswalk, System
from conflictgis.db.layouts import Kind
from conflictgis.errors import UsageError
from conflictgis.etl import precision
from conflictgis.etl.places import gw_codes
from conflictgis.etl.rows import Rows
from conflictgis.reading.batch import name_key
from conflictgis.reading.dates import MONTH_NUMBERS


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
    "area": Role(
        "code",
        "pcode adm2_pcode admin2_pcode adm1_pcode admin1_pcode",
        "P-codes or names of areas, which place the rows that have no point.",
    ),
    "deaths": Role(
        "integer", "deaths fatalities", "Deaths: a number, a range like 2-3, or a word for unknown."
    ),
    "precision": Role(
        "integer",
        "geo_precision where_prec specificity",
        "How exact the point is. Without it, it counts as exact.",
    ),
    "country": Role(
        "text",
        "gw_code iso3 country_iso country_txt country_name country gwno ccode iso",
        "Names, ISO letters or numbers.",
    ),
    "type": Role("text", "event_type type", "The kind of event."),
    "actor_1": Role("text", "actor_1 actor", "The first side, or the actor."),
    "actor_2": Role("text", "actor_2 target", "The second side, or the target."),
    "dyad": Role("text", "dyad", "Names of the pairs of actors, or of other groups."),
    "year": Role("integer", "year iyear", "With --month and --day, in place of --date."),
    "month": Role(
        "code", "month imonth", "Numbers or English names. Empty or 0 means some time in the year."
    ),
    "day": Role("integer", "day iday", "Empty or 0 means some time in the month."),
    "event_count": Role(
        "float",
        """events n_events num_events event_count number_of_events total_events count
           incidents n_incidents num_incidents incident_count number_of_incidents total_incidents""",
        'How many events a row sums. Sums are refused; give "" if the column means something else.',
    ),
}
LABELLED = "precision as written"
TOLLS = "deaths as written"
DATE_PARTS = ("year", "month", "day")


def check_choice(option: str, value: str | None, choices: Iterable[str]) -> str | None:
    if value is not None and value.lower() not in choices:
        raise UsageError(f'--{option} takes one of {", ".join(choices)}, not "{value}".')
    return value and value.lower()


class CountryColumn:
    """Names and letters speak for themselves. Numbers do not: 200 is the UK to some, and Syria to GTD."""

    def __init__(self, system: str | None) -> None:
        self.system = cast(System | None, check_choice("country-system", system, get_args(System)))

    def gw_codes(self, crosswalk: Crosswalk, column: str, countries: pa.Array, dates: pa.Array) -> pa.Array:
        return gw_codes(partial(self._gw_code, crosswalk, column), countries, dates)

    def _gw_code(self, crosswalk: Crosswalk, column: str, text: str, day: date | None) -> int | None:
        if not re.fullmatch(r"\d+(\.0*)?", text):
            return crosswalk.find(text, day)
        if system := self.system or SYSTEM_OF_COLUMN.get(name_key(column)):
            return crosswalk.gw_code_of_place(system, text, day)
        raise UsageError(
            f'The column "{column}" has numbers such as {text[:20]}, which stand for other countries in other '
            "systems. Give --country-system gw, cow or iso, or name a column of names with --country."
        )


class PrecisionColumn:
    """A 3 is a district to GED and a province to ACLED, so the file or its user must say whose scale it is."""

    def __init__(self, scale: str | None) -> None:
        self.scale = check_choice("precision-scale", scale, precision.SCALES)
        self._has_acled_columns = False

    def note_header(self, column: str, header: list[str]) -> None:
        key, keys = name_key(column), set(map(name_key, header))
        is_from_here = key == "geoprecision" and bool({"datestart", "sourceeventid"} & keys)
        self._has_acled_columns = key == "geoprecision" and {"eventdate", "fatalities"} <= keys
        named = {"whereprec": "ged", "specificity": "gtd"}.get(key)
        self.scale = self.scale or named or ("ged" if is_from_here else None)

    def on_ged_scale(self, column: str, rows: Rows) -> pa.Array:
        codes = rows["precision"]
        seen = set(pc.unique(codes).drop_null().to_pylist())
        if self.scale is None and self._has_acled_columns and seen.isdisjoint(range(4, 8)):
            self.scale = "acled"
        if self.scale is None and seen - {1}:
            beyond_others = 4 if name_key(column) == "geoprecision" else 6
            says_25_km = pc.any(pc.match_substring_regex(rows.text[LABELLED], r"^\D*2\D+25 ?km")).as_py()
            if not (says_25_km or seen & set(range(beyond_others, 8))):
                raise UsageError(
                    f'The column "{column}" could be on several scales: 3 is a district to GED and a province to '
                    'ACLED. Give --precision-scale ged, acled or gtd, or --precision "" if all points are exact.'
                )
            self.scale = "ged"
        on_scale = precision.on_ged_scale(codes, self.scale or "ged")
        rows.reject(on_scale.is_null(), f"precision {{}} is not on the {self.scale} scale", codes)
        return on_scale


def dates_from_parts(rows: Rows) -> tuple[pa.Array, pa.Array]:
    """The first and the last day that each row's year, month and day allow."""
    parts = zip(*(rows[name].to_pylist() for name in DATE_PARTS), strict=True)
    spans = [_span(*part) for part in parts]
    starts, ends = (pa.array([span and span[side] for span in spans], pa.date32()) for side in (0, 1))
    rows.reject(starts.is_null(), "the year, month and day are not a date")
    return starts, ends


@cache
def _span(year: int | None, month: str | None, day: int | None) -> tuple[date, date] | None:
    month = (month or "").strip().lower().rstrip(".") or "0"
    number = int(month) if re.fullmatch(r"\d\d?", month) else MONTH_NUMBERS.get(month, -1)
    try:
        if not year or (day and not number):
            return None
        last_day = day or monthrange(year, number or 12)[1]
        return date(year, number or 1, day or 1), date(year, number or 12, last_day)
    except ValueError:
        return None


def refuse_sums(file_name: str, column: str, rows: Rows) -> None:
    counts = rows["event_count"]
    if len(others := counts.filter(pc.not_equal(counts, 1))):
        raise UsageError(
            f'The rows of {file_name} are sums and not events: "{column}" has counts such as {others[0].as_py():g}. '
            "Load a file with one row per event, or load the sums with `conflictgis load indicators`. If the column "
            'means something else, give --event-count "".'
        )

"""The Social Conflict Analysis Database. A row is an event-location pair."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from conflictgis.db.layouts import Column, Derived
from conflictgis.etl.coverage import Coverage
from conflictgis.etl.editions import Contents, Edition
from conflictgis.etl.keys import BLOCK, hashed_key
from conflictgis.etl.precision import UNKNOWN
from conflictgis.etl.rows import Rows
from conflictgis.etl.source import Source
from conflictgis.reading.values import keep_where, map_distinct

FIRST_YEAR = 1990
LAST_YEARS = {"3.2": 2015, "3.3": 2017}
# The fewest countries and rows that a published file has.
WHOLE_AFRICA = (48, 14_600)
WHOLE_LATIN_AMERICA = (12, 5_600)
EVENT_TYPES = {
    1: "organised demonstration",
    2: "spontaneous demonstration",
    3: "organised violent riot",
    4: "spontaneous violent riot",
    5: "general strike",
    6: "limited strike",
    7: "pro-government violence",
    8: "anti-government violence",
    9: "extra-government violence",
    10: "intra-government violence",
}
CITATION = (
    "Salehyan, Idean, Cullen S. Hendrix, Jesse Hamner, Christina Case, Christopher Linebarger, Emily Stull, "
    "and Jennifer Williams (2012). Social Conflict in Africa: A New Database. International Interactions "
    "38(4): 503-511."
)
NO_PLACE = re.compile(r"(?i)nation.?wide|country.?wide|unknown|unspecified|^\s*$")
PROVINCE = re.compile(r"(?i)\b(province|state|region|department|governorate)s?\b")
COLUMNS = (
    Derived("event_id", "l.event_id"),
    Derived("release_id", "l.release_id"),
    Column("eventid", "float", "SCAD's id of the event."),
    Column("id", "float", "The event's number within its country."),
    Column("ccode", "integer", "Correlates of War code of the country."),
    Column("countryname", "text", "Name of the country."),
    Derived("region", "l.region"),
    Column("startdate", "text", "First day, from stday, stmo and styr.", shown="l.date_start"),
    Column(
        "enddate",
        "text",
        "Last day, from eday, emo and eyr; from duration where those fall before the start.",
        shown="l.date_end",
    ),
    Column("duration", "integer", "Length of the event in days."),
    Column("stday", "integer", "Day of the start."),
    Column("stmo", "integer", "Month of the start."),
    Column("styr", "integer", "Year of the start."),
    Column("eday", "integer", "Day of the end."),
    Column("emo", "integer", "Month of the end."),
    Column("eyr", "integer", "Year of the end."),
    Column("etype", "integer", "1-2 demonstrations, 3-4 riots, 5-6 strikes, 7-10 violence; see event_type."),
    Column("escalation", "integer", "The type that the event turned into, or 0."),
    Column("actor1", "text", "First actor."),
    Column("actor2", "text", "Second actor."),
    Column("actor3", "text", "Third actor."),
    Column("target1", "text", "First target."),
    Column("target2", "text", "Second target."),
    Column("cgovtarget", "integer", "1 if the central government was the target."),
    Column("rgovtarget", "integer", "1 if a regional or local government was the target."),
    Column(
        "npart",
        "integer",
        "Class of participants, from 1 (under 10) to 7 (over a million). Not a count.",
        shown="CASE WHEN r.npart >= 0 THEN r.npart END",
    ),
    Derived(
        "npart_code", "CASE WHEN r.npart < 0 THEN r.npart END", "SCAD's negative code where npart is NULL."
    ),
    Derived("deaths_share", "l.deaths_share"),
    Derived(
        "event_deaths", "l.event_deaths", "The whole event's deaths, on each of its rows. Do not sum it."
    ),
    Derived(
        "ndeath_code",
        "CASE WHEN r.ndeath < 0 THEN r.ndeath END",
        "-99 unknown, -88 probably under 10, -77 probably 10 or more; NULL where the row has a count.",
    ),
    Derived(
        "is_deaths_disputed",
        "CASE WHEN r.ndeath >= 0 THEN r.ndeath END IS DISTINCT FROM l.event_deaths",
        "Whether this row's deaths differ from the event's, which is the largest of its rows.",
    ),
    Column("repress", "integer", "0 none, 1 non-lethal, 2 lethal repression."),
    Column("elocal", "text", "All places of the event."),
    Column("ilocal", "text", "The place of this row."),
    Column("sublocal", "integer", "Number of this place within the event. Not unique."),
    Column(
        "locnum",
        "integer",
        "1 capital, 2 city, 3 rural, 4 several cities, 5 several rural places, 6 province, 7 nationwide, -99 unknown.",
    ),
    Column(
        "gislocnum",
        "integer",
        "locnum for this row's place. Africa and Latin America use 7 and 8 in opposite senses.",
    ),
    Column("issue1", "integer", "First issue, as a code."),
    Column("issue2", "integer", "Second issue."),
    Column("issue3", "integer", "Third issue."),
    Column("issuenote", "text", "The event in a sentence."),
    Column("nsource", "text", "The news source."),
    Column("notes", "text", "The coder's notes."),
    Column("female_event", "integer", "1 if women or women's issues were central."),
    Column("lgbtq_issue", "integer", "1 if LGBTQ issues were central."),
    Column("coder", "text", "The coder's initials."),
    Column("acd_questionable", "integer", "1 if the event may belong to an armed conflict."),
    Column("latitude", "float"),
    Column("longitude", "float"),
    Column("geo_comments", "text", "Notes on the place."),
    Column("location_precision", "text", '"no" where the point is estimated.'),
    Derived("is_centroid", "l.is_centroid"),
    Column("ndeath", "integer", shown=None),
)


class Scad(Source):
    name = "scad"
    title = "SCAD"
    help = "Load SCAD event-location pairs."
    summary = (
        "Current SCAD event-location pairs in the publisher's columns. ndeath is left out, because it repeats on "
        "each location of an event: sum deaths_share instead."
    )
    columns = COLUMNS
    required = (
        *("eventid", "ccode", "etype", "ndeath", "locnum", "latitude", "longitude"),
        *("styr", "stmo", "stday", "eyr", "emo", "eday"),
    )
    id_column = "eventid"
    aliases: Mapping[str, str] = {"lgtbq_issue": "lgbtq_issue"}

    def __init__(self) -> None:
        self._places_seen: Counter[tuple[Any, ...]] = Counter()

    def encoding(self, columns: list[str]) -> str:
        return "latin-1" if "female_event" in self.column_names("", columns) else "utf-8"

    def locations(self, rows: Rows) -> dict[str, pa.Array]:
        ids = rows["eventid"]
        rows.reject(pc.equal(rows["etype"], -9), "a placeholder for a war (etype -9), not an event")
        starts = [_date(*parts) for parts in _zip(rows, "styr stmo stday")]
        ends = [
            _end(start, *parts)
            for start, parts in zip(starts, _zip(rows, "eyr emo eday duration"), strict=True)
        ]
        places = _zip(rows, "locnum gislocnum ilocal countryname location_precision")
        return {
            "location_id": self._keys(rows),
            "event_id": map_distinct(ids, _event_key, pa.int64()),
            "source_event_id": map_distinct(ids, "{:.15g}".format, pa.string()),
            "longitude": rows["longitude"],
            "latitude": rows["latitude"],
            "geo_precision": pa.array([_geo_precision(*place) for place in places], pa.int64()),
            "is_centroid": pc.is_in(rows["locnum"], pa.array([7, -99])),
            "date_start": pa.array(starts, pa.date32()),
            "date_end": pa.array(ends, pa.date32()),
            "date_precision": pa.repeat(1, len(rows)),
            "deaths": keep_where(
                pc.invert(pc.is_in(rows["ndeath"], pa.array([-99, -88, -77]))), rows["ndeath"]
            ),
            "region": pc.if_else(pc.less(rows["ccode"], 200), "Latin America", "Africa"),
            "country": rows["countryname"],
            # Correlates of War and Gleditsch-Ward agree on every country that SCAD covers.
            "gw_code": rows["ccode"],
            "event_type": map_distinct(rows["etype"], EVENT_TYPES.get, pa.string()),
            "actor_1": rows["actor1"],
            "actor_2": rows["target1"],
            "partners_1": pc.binary_join_element_wise(
                rows["actor2"], rows["actor3"], ";", null_handling="replace"
            ),
            "partners_2": rows["target2"],
        }

    def edition(self, contents: Contents, version: str | None) -> Edition:
        version = version or (
            "3.3" if "female_event" in contents.columns else _version_in(contents.file_name)
        )
        last_year = LAST_YEARS.get(version or "")
        # Events that were under way when coding began or ended reach outside the years covered.
        first_covered = max(contents.first_date.year, FIRST_YEAR)
        last_covered = max(min(contents.last_date.year, last_year or date.max.year), first_covered)
        is_whole = (first_covered, last_covered) == (FIRST_YEAR, last_year) and _is_whole(contents)
        years = Coverage(contents.gw_codes, date(first_covered, 1, 1), date(last_covered, 12, 31))
        evident = [
            Coverage(gw_codes, max(first, years.first_day), min(last, years.last_day))
            for gw_codes, first, last in contents.shared_coverage(FIRST_YEAR)
            if first <= years.last_day and last >= years.first_day
        ]
        return Edition(
            evident if evident and not is_whole else [years],
            version,
            as_of=date(last_year, 12, 31) if last_year else None,
            is_complete=is_whole,
            citation=f"SCAD{f' version {version}' if version else ''}. {CITATION}",
        )

    def _keys(self, rows: Rows) -> pa.Array:
        # (eventid, sublocal) repeats in the published files. Repeats are numbered from west to east, so that
        # neither the order of the rows nor the digits kept of a coordinate change a key.
        places = list(_zip(rows, "eventid sublocal"))
        keys = [0] * len(places)
        points = pa.table({name: rows[name] for name in ("longitude", "latitude", "ndeath")})
        for index in pc.sort_indices(
            points, [(name, "ascending") for name in points.column_names]
        ).to_pylist():
            eventid, sublocal = place = places[index]
            self._places_seen[place] += 1
            keys[index] = hashed_key(self.name, f"{eventid or 0:.15g}", sublocal, self._places_seen[place])
        return pa.array(keys, pa.int64())


def _is_whole(contents: Contents) -> bool:
    in_africa = any(code >= 200 for code in contents.gw_codes)
    n_countries, n_locations = WHOLE_AFRICA if in_africa else WHOLE_LATIN_AMERICA
    return len(contents.gw_codes) >= n_countries and contents.n_locations >= n_locations


def _event_key(eventid: float) -> int:
    hundredths = round(eventid * 100)
    is_usual = 0 <= hundredths < BLOCK and hundredths / 100 == eventid
    return BLOCK + hundredths if is_usual else hashed_key("scad", f"{eventid:.15g}")


def _zip(rows: Rows, names: str) -> Iterator[tuple[Any, ...]]:
    return zip(*(rows[name].to_pylist() for name in names.split()), strict=True)


def _version_in(file_name: str) -> str | None:
    match = re.search(r"_3\.?(\d)(?!\d)", file_name)
    return f"3.{match[1]}" if match else None


def _date(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except TypeError, ValueError:
        return None


def _end(start: date | None, year: int, month: int, day: int, duration: int | None) -> date | None:
    end = _date(year, month, day)
    if start and end and end < start and duration and 0 < duration < 36500:
        return start + timedelta(duration - 1)
    return end


def _geo_precision(
    locnum: int | None, gislocnum: int | None, place: str | None, country: str | None, exactness: str | None
) -> int:
    """The precision of the row's own point, on GED's scale."""
    if locnum is None:
        return UNKNOWN
    kind = gislocnum or locnum
    # gislocnum 7 and 8 mean opposite things in Africa and Latin America, so the place's name decides.
    is_nationwide = kind in (7, 8)
    if kind == -99 or (is_nationwide and (NO_PLACE.search(place or "") or place == country)):
        return 6
    if kind == 6 or (is_nationwide and PROVINCE.search(place or "")):
        return 4
    return 2 if (exactness or "").lower() == "no" else 1

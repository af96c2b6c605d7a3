"""The UCDP Georeferenced Event Dataset, final and candidate."""

import re
from collections.abc import Mapping
from datetime import date
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from conflictgis.db.layouts import Column, Derived
from conflictgis.errors import UsageError
from conflictgis.etl.coverage import DAY, NO_COUNTRY, Coverage
from conflictgis.etl.editions import Contents, Edition
from conflictgis.etl.keys import BLOCK
from conflictgis.etl.places import REGIONS, gw_codes, region
from conflictgis.etl.precision import UNKNOWN
from conflictgis.etl.rows import Rows
from conflictgis.etl.source import Source
from conflictgis.reading.values import keep_where, map_distinct

FIRST_YEAR = 1989
# The releases that end before this year leave Syria out.
SYRIA, FIRST_YEAR_WITH_SYRIA = 652, 2019
EVENT_TYPES = {1: "state-based conflict", 2: "non-state conflict", 3: "one-sided violence"}
FINAL_CITATION = (
    "Sundberg, Ralph, and Erik Melander (2013). Introducing the UCDP Georeferenced Event Dataset. "
    "Journal of Peace Research 50(4): 523-532."
)
CANDIDATE_CITATION = (
    "Hegre, Håvard, Mihai Croicu, Kristine Eck, and Stina Högbladh (2020). Introducing the UCDP Candidate "
    "Events Dataset. Research & Politics 7(3)."
)
_WHERE_PREC = f"""
    CASE WHEN l.geo_precision <> {UNKNOWN} THEN l.geo_precision ELSE (
        SELECT where_prec FROM conflict_store.ged_record AS own
        WHERE (own.release_id, own.record_number) = (l.release_id, l.record_number)) END"""
# What a map draws is shown from the location, so that it need not read the records.
COLUMNS = (
    Column("id", "bigint", "UCDP's id of the event, which persists across versions."),
    Column("relid", "text", "UCDP's legacy id, which does not persist."),
    Column("year", "integer", "Year of the event."),
    Column("active_year", "boolean", "Whether the dyad or actor reached 25 deaths in that year."),
    Column("code_status", "text", "Clear, or what is still to be checked in a candidate event."),
    Column("type_of_violence", "integer", shown="l.type_of_violence::integer"),
    Column("conflict_dset_id", "code", "The conflict's id in its UCDP data set."),
    Column("conflict_new_id", "bigint", "UCDP's id of the conflict."),
    Column("conflict_name", "text", "Name of the conflict."),
    Column("dyad_dset_id", "code", "The dyad's id in its UCDP data set."),
    Column("dyad_new_id", "bigint", "UCDP's id of the dyad."),
    Column("dyad_name", "text", "Name of the dyad."),
    Column("side_a_dset_id", "code", "Side A's id in its UCDP data set."),
    Column("side_a_new_id", "integer", "UCDP's id of side A."),
    Column("side_a", "text", "Name of side A."),
    Column("side_b_dset_id", "code", "Side B's id in its UCDP data set."),
    Column("side_b_new_id", "integer", "UCDP's id of side B."),
    Column("side_b", "text", "Name of side B."),
    Column(
        "number_of_sources",
        "integer",
        "Number of reports used. NULL where UCDP has -1, not recorded.",
        shown="nullif(r.number_of_sources, -1)",
    ),
    Column("source_article", "text", "The reports used."),
    Column("source_office", "text", "Their publishers."),
    Column("source_date", "text", "Their dates."),
    Column("source_headline", "text", "Their headlines."),
    Column("source_original", "text", "Who the reports cite."),
    Column("where_prec", "integer", "Precision of the place; the same as geo_precision.", shown=_WHERE_PREC),
    Column("where_coordinates", "text", "Name of the place that the point stands for."),
    Column("where_description", "text", "The place as reported."),
    Column("adm_1", "text", "First-level administrative unit."),
    Column("adm_2", "text", "Second-level administrative unit."),
    Column("latitude", "float"),
    Column("longitude", "float"),
    Derived("geom_wkt", "ST_AsText(l.geom)", "The point as text."),
    Column("priogrid_gid", "integer", shown="coalesce(r.priogrid_gid, l.priogrid_gid)"),
    Column("country", "text"),
    Column("country_id", "integer", "Gleditsch-Ward code of the country."),
    Column("region", "text"),
    Column("event_clarity", "integer", "1 a single incident, 2 an aggregate report."),
    Column("date_prec", "integer", "Precision of the date; the same as date_precision."),
    Column("date_start", "date", shown="l.date_start"),
    Column("date_end", "date", shown="l.date_end"),
    Column("deaths_a", "integer", "Deaths on side A."),
    Column("deaths_b", "integer", "Deaths on side B."),
    Column("deaths_civilians", "integer", "Civilian deaths."),
    Column("deaths_unknown", "integer", "Deaths of unknown status."),
    Column("best", "integer", "Best estimate of deaths.", shown="l.event_deaths"),
    Column("high", "integer", "High estimate of deaths."),
    Column("low", "integer", "Low estimate of deaths."),
    Column(
        "gwnoa", "code", "Gleditsch-Ward codes of side A, if it is a state; several are joined by semicolons."
    ),
    Column("gwnob", "code", "The same for side B."),
    Derived(
        "is_bounds_disordered",
        "NOT (r.low <= r.best AND r.best <= r.high)",
        "Whether low <= best <= high fails, as it does in about 1% of GED.",
    ),
)


class Ged(Source):
    name = "ged"
    title = "UCDP GED"
    help = "Load UCDP GED: final, candidate or an extract."
    summary = "Current GED events in UCDP's columns, for every version. Columns that a file lacked are NULL."
    columns = COLUMNS
    required = ("id", "date_start", "date_end", "latitude", "longitude", "where_prec", "best")
    id_column = "id"
    aliases: Mapping[str, str] = {
        "best_est": "best",
        "high_est": "high",
        "low_est": "low",
        "gwno": "country_id",
    }
    headless_order = tuple(column.name for column in COLUMNS[:49])

    def usual_date_order(self, header: list[str]) -> str | None:
        return "mdy" if "best_est" in header else None

    def locations(self, rows: Rows) -> dict[str, pa.Array]:
        ids = rows["id"]
        statuses = pc.unique(rows["code_status"]).drop_null().to_pylist()
        self.is_provisional |= any("check" in status.lower() for status in statuses)
        rows.reject(pc.or_(pc.less(ids, 0), pc.greater_equal(ids, BLOCK)), "id {} is out of range", ids)
        return {
            "event_id": ids,
            "source_event_id": ids.cast(pa.string()),
            "longitude": rows["longitude"],
            "latitude": rows["latitude"],
            "geo_precision": rows["where_prec"].fill_null(UNKNOWN),
            "date_start": rows["date_start"],
            "date_end": rows["date_end"],
            "date_precision": rows["date_prec"],
            "deaths": rows["best"],
            "deaths_low": rows["low"],
            "deaths_high": rows["high"],
            "deaths_civilians": rows["deaths_civilians"],
            "region": rows["region"],
            "country": rows["country"],
            "gw_code": self._gw_codes(rows),
            "event_type": map_distinct(rows["type_of_violence"], EVENT_TYPES.get, pa.string()),
            "type_of_violence": rows["type_of_violence"],
            "actor_1": rows["side_a"],
            "actor_2": rows["side_b"],
            "actor_1_id": rows["side_a_new_id"],
            "actor_2_id": rows["side_b_new_id"],
            "dyad_id": rows["dyad_new_id"],
            "dyad_name": rows["dyad_name"],
            "conflict_id": rows["conflict_new_id"],
            "conflict_name": rows["conflict_name"],
            "is_placeholder": pc.match_substring(rows["dyad_name"], "XXX").fill_null(False),
        }

    def _gw_codes(self, rows: Rows) -> pa.Array:
        if not rows["country_id"].null_count:
            return rows["country_id"]
        names = keep_where(rows["country_id"].is_null(), rows["country"])
        by_name = gw_codes(partial(self.crosswalk.gw_code_of_place, "name"), names, rows["date_start"])
        return pc.coalesce(rows["country_id"], by_name)

    def edition(self, contents: Contents, version: str | None) -> Edition:
        version = version or _version_in(contents.file_name)
        named = f" version {version}" if version else ""
        final = re.fullmatch(r"(\d\d)\.[1-9]", version or "")
        if final or not (version or contents.is_provisional):
            last_day = date(1999 + int(final[1]) if final else contents.last_date.year, 12, 31)
            evident = contents.shared_coverage(FIRST_YEAR)
            is_uncut = len(evident) == 1 and evident[0].last_day >= last_day
            is_whole = is_uncut and _is_whole(contents, last_day)
            return Edition(
                self._whole_coverage(contents, last_day) if is_whole else evident,
                version,
                as_of=last_day if final else None,
                is_complete=is_whole,
                citation=f"UCDP GED{named}. {FINAL_CITATION}",
            )
        _, first_day, last_day = _candidate_months(version) if version else contents.busy_months()
        # A month's file with nothing from two of the five regions has been filtered.
        is_filtered = len(set(map(region, contents.gw_codes))) < len(REGIONS) - 1
        return Edition(
            [Coverage(contents.gw_codes if is_filtered else None, first_day, last_day)],
            version,
            as_of=last_day if version else None,
            is_candidate=True,
            # A quarter's file is all of the year so far, so what it lacks has been dropped.
            is_complete=(version or "").count(".") == 3 and not is_filtered,
            citation=f"UCDP Candidate Events{named}. {CANDIDATE_CITATION}",
        )

    def _whole_coverage(self, contents: Contents, last_day: date) -> list[Coverage]:
        gw_codes = None
        if last_day.year < FIRST_YEAR_WITH_SYRIA:
            states = self.crosswalk.states(FIRST_YEAR, last_day.year)
            gw_codes = sorted({NO_COUNTRY, *states, *contents.gw_codes} - {SYRIA})
        return [Coverage(gw_codes, date(FIRST_YEAR, 1, 1), last_day)]


def _version_in(file_name: str) -> str | None:
    match = re.search(r"(?i)GEDEvent_v(\d\d(?:_\d\d?){1,3})(?!\d)|ged(\d\d)(\d)(?!\d)", file_name)
    if match is None:
        return None
    return match[1].replace("_", ".") if match[1] else f"{match[2]}.{match[3]}"


def _is_whole(contents: Contents, last_day: date) -> bool:
    """Extracts often keep the publisher's file name, so only the rows can tell."""
    return (
        len(contents.gw_codes) >= 100
        and contents.first_date.year <= FIRST_YEAR
        and contents.last_date >= last_day.replace(day=1)
        and contents.geo_precisions >= {1, 2, 3, 4, 5, 6}
        and contents.types_of_violence >= EVENT_TYPES.keys()
    )


def _candidate_months(version: str) -> Coverage:
    month = r"(0?[1-9]|1[0-2])"
    if single := re.fullmatch(rf"(\d\d)\.0\.{month}", version):
        first_year, first_month, last_year, last_month = map(int, single.groups() * 2)
    elif several := re.fullmatch(rf"(\d\d)\.{month}\.(\d\d)\.{month}", version):
        first_year, first_month, last_year, last_month = map(int, several.groups())
    else:
        raise UsageError(
            f'"{version}" is not a GED version. Give --version like 24.1, 26.0.1 or 25.01.25.12.'
        )
    end = date(2000 + last_year + last_month // 12, last_month % 12 + 1, 1)
    return Coverage(None, date(2000 + first_year, first_month, 1), end - DAY)

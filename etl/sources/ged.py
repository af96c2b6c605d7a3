"""The UCDP Georeferenced Event Dataset, final and candidate."""

import re
from collections.abc import Mapping
from datetime import date
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from conflictgis.db.layouts import LAYOUTS
from conflictgis.errors import UsageError
from conflictgis.etl.editions import DAY, Contents, Coverage, Edition
from conflictgis.etl.keys import BLOCK
from conflictgis.etl.places import REGIONS, gw_codes, region
from conflictgis.etl.rows import Rows
from conflictgis.etl.source import Source
from conflictgis.reading.values import map_distinct

FIRST_YEAR = 1989
EVENT_TYPES = {1: "state-based conflict", 2: "non-state conflict", 3: "one-sided violence"}
FINAL_CITATION = (
    "Sundberg, Ralph, and Erik Melander (2013). Introducing the UCDP Georeferenced Event Dataset. "
    "Journal of Peace Research 50(4): 523-532."
)
CANDIDATE_CITATION = (
    "Hegre, Håvard, Mihai Croicu, Kristine Eck, and Stina Högbladh (2020). Introducing the UCDP Candidate "
    "Events Dataset. Research & Politics 7(3)."
)


class Ged(Source):
    name = "ged"
    title = "UCDP GED"
    layout = LAYOUTS["ged"]
    required = ("id", "date_start", "date_end", "latitude", "longitude", "where_prec", "best")
    id_column = "id"
    aliases: Mapping[str, str] = {"best_est": "best", "high_est": "high", "low_est": "low"}

    def usual_date_order(self, header: list[str]) -> str | None:
        return "mdy" if "best_est" in header else None

    def locations(self, rows: Rows) -> dict[str, pa.Array]:
        ids = rows["id"]
        statuses = pc.unique(rows["code_status"]).drop_null().to_pylist()
        self.is_provisional |= any("check" in status.lower() for status in statuses)
        rows.reject(pc.or_(pc.less(ids, 0), pc.greater_equal(ids, BLOCK)), "id {} is out of range", ids)
        return {
            "location_id": ids,
            "event_id": ids,
            "source_event_id": ids.cast(pa.string()),
            "longitude": rows["longitude"],
            "latitude": rows["latitude"],
            "geo_precision": rows["where_prec"],
            "is_centroid": pc.greater_equal(rows["where_prec"], 6),
            "date_start": rows["date_start"],
            "date_end": rows["date_end"],
            "date_precision": rows["date_prec"],
            "deaths": rows["best"],
            "deaths_low": rows["low"],
            "deaths_high": rows["high"],
            "deaths_civilians": rows["deaths_civilians"],
            "region": rows["region"],
            "country": rows["country"],
            "gw_code": rows["country_id"] if rows.has("country_id") else self._codes_by_name(rows),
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

    def _codes_by_name(self, rows: Rows) -> pa.Array:
        return gw_codes(partial(self.crosswalk.gw_code, "name"), rows["country"], rows["date_start"])

    def edition(self, contents: Contents, version: str | None) -> Edition:
        version = version or _version_in(contents.file_name)
        named = f" version {version}" if version else ""
        final = re.fullmatch(r"(\d\d)\.[1-9]", version or "")
        if final or not (version or contents.is_provisional):
            last_day = date(1999 + int(final[1]) if final else contents.last_date.year, 12, 31)
            is_whole = _is_whole(contents, last_day)
            return Edition(
                Coverage(None, date(FIRST_YEAR, 1, 1), last_day) if is_whole else contents.years(),
                version,
                as_of=last_day if final else None,
                is_complete=is_whole,
                citation=f"UCDP GED{named}. {FINAL_CITATION}",
            )
        _, first_day, last_day = _candidate_months(version) if version else contents.busy_months()
        # A month's file with nothing from two of the five regions has been filtered.
        is_filtered = len(set(map(region, contents.gw_codes))) < len(REGIONS) - 1
        return Edition(
            Coverage(contents.countries if is_filtered else None, first_day, last_day),
            version,
            as_of=last_day if version else None,
            is_candidate=True,
            citation=f"UCDP Candidate Events{named}. {CANDIDATE_CITATION}",
        )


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

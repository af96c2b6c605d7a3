"""The UCDP Georeferenced Event Dataset, final and candidate."""

import re
from collections.abc import Mapping
from datetime import date, timedelta

import pyarrow as pa
import pyarrow.compute as pc

from conflictgis.db.layouts import LAYOUTS
from conflictgis.errors import UsageError
from conflictgis.etl.keys import BLOCK
from conflictgis.etl.rows import Rows
from conflictgis.etl.source import Contents, Edition, Source, Span
from conflictgis.etl.values import map_distinct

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

    def locations(self, rows: Rows) -> dict[str, pa.Array]:
        ids = rows["id"]
        rows.reject(pc.or_(pc.less(ids, 0), pc.greater_equal(ids, BLOCK)), "id {} is out of range", ids)
        return {
            "location_id": ids,
            "event_id": ids,
            "source_event_id": ids,
            "longitude": rows["longitude"],
            "latitude": rows["latitude"],
            "geo_precision": rows["where_prec"],
            "is_centroid": pc.greater_equal(rows["where_prec"], 6),
            "date_start": rows["date_start"],
            "date_end": rows["date_end"],
            "date_precision": rows["date_prec"],
            "deaths": rows["best"],
            "region": rows["region"],
            "country": rows["country"],
            "gw_code": rows["country_id"],
            "event_type": map_distinct(rows["type_of_violence"], EVENT_TYPES.get, pa.string()),
            "type_of_violence": rows["type_of_violence"],
            "actor_1": rows["side_a"],
            "actor_2": rows["side_b"],
            "dyad_id": rows["dyad_new_id"],
            "dyad_name": rows["dyad_name"],
            "conflict_id": rows["conflict_new_id"],
            "conflict_name": rows["conflict_name"],
            "is_placeholder": pc.match_substring(rows["dyad_name"], "XXX").fill_null(False),
        }

    def edition(self, contents: Contents, version: str | None) -> Edition:
        version = version or _version_in(contents.file_name)
        extract = contents.countries_over(contents.first_date.year, contents.last_date.year)
        if version is None:
            return Edition(extract, citation=f"UCDP GED. {FINAL_CITATION}")
        if final := re.fullmatch(r"(\d\d)\.[1-9]", version):
            last_year = 1999 + int(final[1])
            is_whole = _is_whole(contents)
            return Edition(
                [Span(None, date(FIRST_YEAR, 1, 1), date(last_year + 1, 1, 1))] if is_whole else extract,
                version,
                as_of=date(last_year, 12, 31),
                is_complete=is_whole,
                citation=f"UCDP GED version {version}. {FINAL_CITATION}",
            )
        months = _candidate_months(version)
        return Edition(
            [months],
            version,
            as_of=months.valid_to - timedelta(1),
            is_candidate=True,
            citation=f"UCDP Candidate Events version {version}. {CANDIDATE_CITATION}",
        )


def _version_in(file_name: str) -> str | None:
    match = re.search(r"(?i)GEDEvent_v(\d\d(?:_\d\d?){1,3})(?!\d)|ged(\d\d)(\d)(?!\d)", file_name)
    if match is None:
        return None
    return match[1].replace("_", ".") if match[1] else f"{match[2]}.{match[3]}"


def _is_whole(contents: Contents) -> bool:
    """Extracts often keep the publisher's file name, so only the rows can tell."""
    return (
        len(contents.gw_codes) >= 100
        and contents.first_date.year <= FIRST_YEAR
        and set(contents.geo_precisions) >= {1, 2, 3, 4, 5, 6}
    )


def _candidate_months(version: str) -> Span:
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
    return Span(None, date(2000 + first_year, first_month, 1), end)

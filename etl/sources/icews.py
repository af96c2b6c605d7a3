"""ICEWS coded events. They have no deaths, and most are not violent."""

import re
from collections.abc import Sequence
from datetime import date
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from conflictgis.db.layouts import Column, Derived
from conflictgis.errors import UsageError
from conflictgis.etl.editions import Contents, Edition
from conflictgis.etl.keys import FIRST_HASHED
from conflictgis.etl.places import gw_codes
from conflictgis.etl.rows import Rows
from conflictgis.etl.source import Option, Source
from conflictgis.reading.batch import as_array, name_key
from conflictgis.reading.values import keep_where, map_distinct

VIOLENT_ROOTS = ("18", "19", "20")
# CAMEO's words for violence, as Event Text has them.
CODES_IN_WORDS = """
    180 Use unconventional violence; 181 Abduct, hijack, or take hostage;
    182 Physically assault; 1821 Sexually assault; 1822 Torture; 1823 Kill by physical assault;
    183 Conduct suicide, car, or other non-military bombing; 1831 Carry out suicide bombing;
    1832 Carry out car bombing; 1832 Carry out vehicular bombing; 1833 Carry out roadside bombing;
    1834 Carry out location bombing; 184 Use as human shield; 185 Attempt to assassinate; 186 Assassinate;
    190 Use conventional military force; 191 Impose blockade, restrict movement; 192 Occupy territory;
    193 Fight with small arms and light weapons; 194 Fight with artillery and tanks; 195 Employ aerial weapons;
    1951 Employ precision-guided aerial munitions; 1952 Employ remotely piloted aerial munitions;
    196 Violate ceasefire; 200 Use unconventional mass violence; 201 Engage in mass expulsion;
    202 Engage in mass killings; 203 Engage in ethnic cleansing; 204 Use weapons of mass destruction;
    2041 Use chemical, biological, or radiological weapons; 2042 Detonate nuclear weapons
"""
CODES = {name_key(words): code for code, words in re.findall(r"(\d+) ([^;]+)", CODES_IN_WORDS)}
CITATION = (
    "Boschee, Elizabeth, Jennifer Lautenschlager, Sean O'Brien, Steve Shellman, James Starz, and Michael Ward "
    "(2015). ICEWS Coded Event Data. Harvard Dataverse, doi:10.7910/DVN/28075."
)
COLUMNS = (
    Column("event_id", "bigint", shown="l.event_id"),
    Derived("icews_event_id", "r.event_id", "The publisher's Event ID."),
    Column("event_date", "date", "The day."),
    Column("source_name", "text", "Who acted."),
    Column("source_sectors", "text", "The actor's sectors, joined by commas."),
    Column("source_country", "text", "The actor's country."),
    Column("event_text", "text", "The CAMEO code in words."),
    Column(
        "cameo_code", "code", "The kind of event, with its leading zero. The first two digits are the root."
    ),
    Column("intensity", "float", "From -10, most hostile, to 10, most cooperative."),
    Column("target_name", "text", "Who was acted on."),
    Column("target_sectors", "text", "The target's sectors."),
    Column("target_country", "text", "The target's country."),
    Column("story_id", "bigint", "The news story."),
    Column("sentence_number", "integer", "The sentence that the event was coded from."),
    Column("publisher", "text", "The story's publisher."),
    Column("city", "text", "The city, where known."),
    Column("district", "text", "The district, where known."),
    Column("province", "text", "The province, where known."),
    Column("country", "text"),
    Column("latitude", "float"),
    Column("longitude", "float"),
)


class Icews(Source):
    name = "icews"
    title = "ICEWS"
    help = "Load ICEWS events: the violent types, unless --cameo names others."
    summary = "Current ICEWS events in the publisher's columns."
    columns = COLUMNS
    options = (Option("cameo", 'CAMEO codes like 14,18, or "all".', "LIST", is_list=True),)
    required = ("event_id", "event_date", "city", "province", "latitude", "longitude")
    id_column = "event_id"
    has_bare_quotes = True

    def __init__(self, cameo: Sequence[str] = VIOLENT_ROOTS) -> None:
        """`cameo` has the beginnings of the codes to load, or "all"."""
        if faulty := [code for code in cameo if not re.fullmatch(r"all|(0[1-9]|1\d|20)\d{0,2}", code)]:
            raise UsageError(
                f'"{faulty[0]}" is not a CAMEO code. Give --cameo like 14,18,19,20 or 04 or all.'
            )
        self.cameo = ("",) if "all" in cameo else tuple(sorted(set(cameo)))

    def settings(self) -> dict[str, Any]:
        return {"cameo": [code or "all" for code in self.cameo]}

    def usual_date_order(self, header: list[str]) -> str | None:
        return None if "cameo_code" in self.column_names("", header) else "mdy"

    def prepared(self, text: pa.Table) -> pa.Table:
        """The file for 2017 has no codes, only their words."""
        if "cameo_code" in text.column_names:
            return text
        if "event_text" not in text.column_names:
            raise UsageError("The file has neither a CAMEO Code nor an Event Text column. Check its header.")
        if unknown := [code for code in self.cameo if code and code[:2] not in VIOLENT_ROOTS]:
            raise UsageError(
                f"The file has no CAMEO Code column, and Event Text tells only the roots {', '.join(VIOLENT_ROOTS)}, "
                f"not {unknown[0]}. Give --cameo with those, or all."
            )
        words = as_array(text["event_text"])
        codes = map_distinct(words, lambda said: CODES.get(name_key(said), ""), pa.string())
        return text.append_column("cameo_code", codes)

    def wanted(self, text: pa.Table) -> pa.Array:
        codes = text["cameo_code"].combine_chunks()
        return map_distinct(codes, lambda code: _cameo_code(code).startswith(self.cameo), pa.bool_())

    def locations(self, rows: Rows) -> dict[str, pa.Array]:
        ids = rows["event_id"]
        keys = _keys(ids, rows["event_date"])
        rows.columns["cameo_code"] = map_distinct(rows["cameo_code"], _cameo_code, pa.string())
        rows.columns["country"] = keep_where(pc.not_equal(rows["country"], "NA"), rows["country"])
        is_named = pc.make_struct(*(rows[name].is_valid() for name in ("city", "district", "province")))
        precisions = pc.case_when(is_named, 1, 3, 4, 6)
        codes = gw_codes(
            partial(self.crosswalk.gw_code_of_place, "name"), rows["country"], rows["event_date"]
        )
        return {
            "event_id": keys,
            "source_event_id": ids.cast(pa.string()),
            "longitude": rows["longitude"],
            "latitude": rows["latitude"],
            "geo_precision": precisions,
            "date_start": rows["event_date"],
            "country": rows["country"],
            "gw_code": codes,
            "event_type": rows["event_text"],
            "actor_1": rows["source_name"],
            "actor_2": rows["target_name"],
        }

    def edition(self, contents: Contents, version: str | None) -> Edition:
        return Edition(contents.shared_coverage(), version, citation=CITATION)


def _keys(ids: pa.Array, dates: pa.Array) -> pa.Array:
    """The publisher has used many ids twice, but never on one day. A key has five digits for the day."""
    days = pc.days_between(pa.scalar(date(1800, 1, 1)), dates)
    is_in_range = pc.and_(pc.greater_equal(ids, 0), pc.less(ids, 9 * 10**9))
    return pc.add(pc.add(pc.multiply(keep_where(is_in_range, ids), 10**5), days), FIRST_HASHED)


def _cameo_code(text: str) -> str:
    """With the leading zero that a spreadsheet drops. Codes have 3 or 4 digits, and roots end at 20."""
    code = text.strip().removesuffix(".0")
    return f"0{code}" if code.isdigit() and (len(code) == 2 or code[:2] > "20") else code

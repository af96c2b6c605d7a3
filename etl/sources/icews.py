"""ICEWS coded events. They have no deaths, and most are not violent."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from conflictgis.db.layouts import LAYOUTS
from conflictgis.errors import UsageError
from conflictgis.etl.editions import Contents, Edition
from conflictgis.etl.keys import BLOCK
from conflictgis.etl.places import gw_codes, regions
from conflictgis.etl.rows import Rows
from conflictgis.etl.source import Source
from conflictgis.reading.values import keep_where, map_distinct

VIOLENT_ROOTS = ("18", "19", "20")
CITATION = (
    "Boschee, Elizabeth, Jennifer Lautenschlager, Sean O'Brien, Steve Shellman, James Starz, and Michael Ward "
    "(2015). ICEWS Coded Event Data. Harvard Dataverse, doi:10.7910/DVN/28075."
)


class Icews(Source):
    name = "icews"
    title = "ICEWS"
    layout = LAYOUTS["icews"]
    required = ("event_id", "event_date", "cameo_code", "city", "province", "latitude", "longitude")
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

    def wanted(self, text: pa.Table) -> pa.Array:
        codes = text["cameo_code"].combine_chunks()
        return map_distinct(codes, lambda code: _cameo_code(code).startswith(self.cameo), pa.bool_())

    def locations(self, rows: Rows) -> dict[str, pa.Array]:
        ids = rows["event_id"]
        is_in_range = pc.and_(pc.greater_equal(ids, 0), pc.less(ids, BLOCK))
        keys = pc.add(keep_where(is_in_range, ids), 2 * BLOCK)
        rows.columns["cameo_code"] = map_distinct(rows["cameo_code"], _cameo_code, pa.string())
        rows.columns["country"] = keep_where(pc.not_equal(rows["country"], "NA"), rows["country"])
        is_named = pc.make_struct(*(rows[name].is_valid() for name in ("city", "district", "province")))
        precisions = pc.case_when(is_named, 1, 3, 4, 6)
        codes = gw_codes(partial(self.crosswalk.gw_code, "name"), rows["country"], rows["event_date"])
        return {
            "location_id": keys,
            "event_id": keys,
            "source_event_id": ids.cast(pa.string()),
            "longitude": rows["longitude"],
            "latitude": rows["latitude"],
            "geo_precision": precisions,
            "is_centroid": pc.equal(precisions, 6),
            "date_start": rows["event_date"],
            "date_end": rows["event_date"],
            "date_precision": pa.repeat(1, len(rows)),
            "region": regions(codes),
            "country": rows["country"],
            "gw_code": codes,
            "event_type": rows["event_text"],
            "actor_1": rows["source_name"],
            "actor_2": rows["target_name"],
        }

    def edition(self, contents: Contents, version: str | None) -> Edition:
        return Edition(contents.years_or_days(), version, citation=CITATION)


def _cameo_code(text: str) -> str:
    """With the leading zero that a spreadsheet drops. Codes have 3 or 4 digits, and roots end at 20."""
    code = text.strip().removesuffix(".0")
    return f"0{code}" if code.isdigit() and (len(code) == 2 or code[:2] > "20") else code

"""ACLED, in its layouts before and after 2023."""

import pyarrow as pa

from conflictgis.db.layouts import LAYOUTS
from conflictgis.etl.editions import Contents, Edition
from conflictgis.etl.keys import hashed_key
from conflictgis.etl.places import gw_codes
from conflictgis.etl.rows import Rows
from conflictgis.etl.source import Source
from conflictgis.reading.values import as_label, map_distinct

# The named place; a town that stands for a small area; the capital or a landmark of a larger one.
GEO_PRECISIONS = {1: 1, 2: 3, 3: 4}
# The day, the week, the month.
DATE_PRECISIONS = {1: 1, 2: 3, 3: 4}
CITATION = (
    "Raleigh, Clionadh, Roudabeh Kishi, and Andrew Linke (2023). Political instability patterns are obscured "
    "by conflict dataset scope conditions, sources, and coding choices. Humanities and Social Sciences "
    "Communications 10: 74."
)


class Acled(Source):
    name = "acled"
    title = "ACLED"
    layout = LAYOUTS["acled"]
    required = ("event_id_cnty", "event_date", "latitude", "longitude", "geo_precision", "fatalities")
    id_column = "event_id_cnty"

    def locations(self, rows: Rows) -> dict[str, pa.Array]:
        ids = as_label(rows["event_id_cnty"])
        keys = map_distinct(ids, lambda text: hashed_key(self.name, text), pa.int64())
        system, countries = ("iso", rows["iso"]) if rows.has("iso") else ("name", rows["country"])
        codes = gw_codes(
            # Kosovo has no ISO number, and ACLED gives it 0.
            lambda country, day: self.crosswalk.gw_code(system, country or "XKX", day),  # type: ignore[arg-type]
            countries,
            rows["event_date"],
        )
        return {
            "location_id": keys,
            "event_id": keys,
            "source_event_id": ids,
            "longitude": rows["longitude"],
            "latitude": rows["latitude"],
            "geo_precision": map_distinct(rows["geo_precision"], GEO_PRECISIONS.get, pa.int64()),
            "is_centroid": pa.repeat(False, len(rows)),
            "date_start": rows["event_date"],
            "date_end": rows["event_date"],
            "date_precision": map_distinct(rows["time_precision"], DATE_PRECISIONS.get, pa.int64()),
            "deaths": rows["fatalities"],
            "region": rows["region"],
            "country": rows["country"],
            "gw_code": codes,
            "event_type": rows["event_type"],
            "actor_1": rows["actor1"],
            "actor_2": rows["actor2"],
            "partners_1": rows["assoc_actor_1"],
            "partners_2": rows["assoc_actor_2"],
        }

    def edition(self, contents: Contents, version: str | None) -> Edition:
        return Edition(contents.years_or_days(), version, citation=f"ACLED, acleddata.com. {CITATION}")

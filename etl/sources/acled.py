"""ACLED, in its layouts before and after 2023."""

from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from conflictgis.db.layouts import Column
from conflictgis.etl.places import gw_codes
from conflictgis.etl.precision import on_ged_scale
from conflictgis.etl.rows import Rows
from conflictgis.etl.source import Source
from conflictgis.reading.values import keep_where, map_distinct

# The day, the week, the month.
DATE_PRECISIONS = {1: 1, 2: 3, 3: 4}
CITATION = (
    "Raleigh, Clionadh, Roudabeh Kishi, and Andrew Linke (2023). Political instability patterns are obscured "
    "by conflict dataset scope conditions, sources, and coding choices. Humanities and Social Sciences "
    "Communications 10: 74."
)
COLUMNS = (
    Column("event_id_cnty", "text", "ACLED's id of the event."),
    Column("event_date", "date", "The day."),
    Column("year", "integer", "Year of the event."),
    Column("time_precision", "integer", "1 the day, 2 the week, 3 the month."),
    Column("disorder_type", "text", "Political violence, demonstrations or strategic developments."),
    Column("event_type", "text"),
    Column("sub_event_type", "text", "The finer kind of event."),
    Column("actor1", "text", "First actor."),
    Column("assoc_actor_1", "text", "Those with the first actor."),
    Column("inter1", "code", "Type of the first actor, as a number or in words."),
    Column("actor2", "text", "Second actor."),
    Column("assoc_actor_2", "text", "Those with the second actor."),
    Column("inter2", "code", "Type of the second actor."),
    Column("interaction", "code", "The two types together."),
    Column("civilian_targeting", "text", "Filled where civilians were the target."),
    Column("iso", "integer", "ISO 3166 number of the country."),
    Column("iso3", "text", "Its ISO 3166 letters."),
    Column("region", "text"),
    Column("country", "text"),
    Column("admin1", "text", "First-level administrative unit."),
    Column("admin2", "text", "Second-level administrative unit."),
    Column("admin3", "text", "Third-level administrative unit."),
    Column("location", "text", "Name of the place."),
    Column("latitude", "float"),
    Column("longitude", "float"),
    Column(
        "geo_precision", "integer", "ACLED's own scale of 1 to 3, which event_location has as 1, 3 and 4."
    ),
    Column("source", "text", "The reports used."),
    Column("source_scale", "text", "Whether they are local, national or international."),
    Column("notes", "text", "The event in a few sentences."),
    Column("fatalities", "integer", "Reported deaths. ACLED has 0 where none are reported."),
    Column("tags", "text", "Further attributes."),
    Column("timestamp", "bigint", "When ACLED last changed the row, in seconds since 1970."),
    Column("data_id", "bigint", "A row number of the older layout, which does not persist."),
)


class Acled(Source):
    name = "acled"
    title = "ACLED"
    help = "Load an ACLED export."
    summary = "Current ACLED events in the publisher's columns, for both layouts. Columns that a file lacked are NULL."
    columns = COLUMNS
    citation = f"ACLED, acleddata.com. {CITATION}"
    required = ("event_id_cnty", "event_date", "latitude", "longitude", "geo_precision", "fatalities")
    id_column = "event_id_cnty"
    revision_column = "timestamp"

    def locations(self, rows: Rows) -> dict[str, pa.Array]:
        # Kosovo has no ISO number, and ACLED gives it 0, as it does some other territories.
        numbers = pc.coalesce(
            keep_where(pc.greater(rows["iso"], 0), rows["iso"]).cast(pa.string()), rows["iso3"]
        )
        codes = pc.coalesce(
            gw_codes(partial(self.crosswalk.gw_code_of_place, "iso"), numbers, rows["event_date"]),
            gw_codes(
                partial(self.crosswalk.gw_code_of_place, "name"),
                keep_where(numbers.is_null(), rows["country"]),
                rows["event_date"],
            ),
        )
        return {
            "source_event_id": rows["event_id_cnty"],
            "longitude": rows["longitude"],
            "latitude": rows["latitude"],
            "geo_precision": on_ged_scale(rows["geo_precision"], "acled"),
            "is_centroid": pa.repeat(False, len(rows)),
            "date_start": rows["event_date"],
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

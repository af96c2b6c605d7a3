"""One module per source: its columns, and how they map to events and locations."""

from conflictgis.etl.source import Source
from conflictgis.etl.sources.acled import Acled
from conflictgis.etl.sources.ged import Ged
from conflictgis.etl.sources.icews import Icews
from conflictgis.etl.sources.scad import Scad

PUBLISHERS: dict[str, type[Source]] = {"ged": Ged, "scad": Scad, "acled": Acled, "icews": Icews}

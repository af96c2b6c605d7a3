"""Print the rows of migrations/outlines.csv, which is frozen with the revision that loads it.

Usage: python scripts/outlines.py countries-50m.json

That file is Natural Earth's 1:50m countries (public domain), as packaged in world-atlas 2.
"""

import csv
import sys
from pathlib import Path

import shapely

from conflictgis.db.connection import connect
from conflictgis.db.countries import Crosswalk
from conflictgis.etl.layer_file import clean_polygons, read_features

TOLERANCE_DEGREES = 0.03
# They have no ISO number.
PART_OF = {"Somaliland": "Somalia", "N. Cyprus": "Cyprus"}


def main(path: Path) -> None:
    table, wkb, _ = read_features(path, "countries", None)
    rows = [
        (row, shape) for row, shape in zip(table.to_pylist(), wkb, strict=True) if row["name"] != "Antarctica"
    ]
    shapes, _ = clean_polygons(path, shapely.from_wkb([shape for _, shape in rows]), None)
    with connect() as connection:
        crosswalk = Crosswalk(connection)
    out = csv.writer(sys.stdout, lineterminator="\n")
    out.writerow(["name", "gw_code", "wkt"])
    for (row, _), shape in zip(rows, shapes, strict=True):
        name = row["name"]
        gw_code = crosswalk.gw_code_of_place("iso", row["id"]) or crosswalk.find(PART_OF.get(name, name))
        if not (outline := shapely.set_precision(shape.simplify(TOLERANCE_DEGREES), 0.01)).is_empty:
            out.writerow([name, gw_code, shapely.to_wkt(outline, 2).replace(", ", ",")])


if __name__ == "__main__":
    main(Path(sys.argv[1]))

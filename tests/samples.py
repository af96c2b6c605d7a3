"""Tiny files in the publishers' formats. A row is a dict of what differs from a plain one."""

import csv
import json
import tempfile
from datetime import date
from pathlib import Path

import shapely

from conflictgis.etl.areas import LayerOptions, load_areas
from conflictgis.etl.loader import LoadOptions, load_events
from conflictgis.etl.sources.ged import Ged
from conflictgis.etl.sources.scad import Scad
from conflictgis.loading import loader


def ged_row(id, **changes):
    day = changes.get("date_start", "2020-06-15")
    dyad = changes.get("dyad_new_id", 1)
    return {
        "id": id,
        "type_of_violence": 1,
        "conflict_new_id": 1,
        "conflict_name": "Conflict 1",
        "dyad_new_id": dyad,
        "dyad_name": f"Side A - Side B{dyad}",
        "side_a": "Side A",
        "side_b": f"Side B{dyad}",
        "where_prec": 1,
        "latitude": 5.2,
        "longitude": 45.2,
        "country": "Somalia",
        "country_id": 520,
        "region": "Africa",
        "date_prec": 1,
        "date_start": day,
        "date_end": day,
        "best": 1,
        **changes,
    }


def whole_ged(last_year, somalia):
    """Just enough to look like the publisher's whole product."""
    world = [
        ged_row(
            1000 + n,
            country_id=600 + n,
            where_prec=n % 6 + 1,
            type_of_violence=n % 3 + 1,
            date_start="1989-02-01" if n else f"{last_year}-12-30",
        )
        for n in range(100)
    ]
    return world + somalia


def acled_row(id, **changes):
    place = {"iso": 706, "country": "Somalia", "latitude": 5.2, "longitude": 45.2, "geo_precision": 1}
    return {"event_id_cnty": id, "event_date": "2020-06-15", **place, "fatalities": 1, **changes}


def scad_row(eventid, start="2010-06-15", end=None, **changes):
    first, last = date.fromisoformat(str(start)), date.fromisoformat(str(end or start))
    return {
        "eventid": eventid,
        "ccode": 475,
        "countryname": "Nigeria",
        "duration": (last - first).days + 1,
        **dict(zip(("styr", "stmo", "stday"), first.timetuple(), strict=False)),
        **dict(zip(("eyr", "emo", "eday"), last.timetuple(), strict=False)),
        "etype": 1,
        "npart": 3,
        "ndeath": 0,
        "sublocal": 1,
        "locnum": 1,
        "latitude": 9.1,
        "longitude": 7.4,
        **changes,
    }


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list({name: None for row in rows for name in row}))
        writer.writeheader()
        writer.writerows(rows)
    return path


def write_geojson(path, polygons):
    """`polygons` maps each code to WKT or a Shapely geometry."""
    shapes = {code: shapely.from_wkt(g) if isinstance(g, str) else g for code, g in polygons.items()}
    features = [
        {"type": "Feature", "properties": {"code": code}, "geometry": shape.__geo_interface__}
        for code, shape in shapes.items()
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def load_rows(db, source, rows, file_name="events.csv", **options):
    with tempfile.TemporaryDirectory() as folder:
        return load_events(db, source, write_csv(Path(folder, file_name), rows), LoadOptions(**options))


def load_ged(db, rows, **options):
    return load_rows(db, Ged(), rows, **options)


def load_scad(db, rows, **options):
    return load_rows(db, Scad(), rows, **options)


def load_layer(db, layer, polygons, **options):
    with tempfile.TemporaryDirectory() as folder:
        path = write_geojson(Path(folder, "areas.geojson"), polygons)
        return load_areas(db, path, layer, LayerOptions(code="code", name="code", **options))


def load_file(db, kind, path, **options):
    """As `conflictgis load KIND` does."""
    return loader(kind, options)(db, path, lambda rows: None)


def rows_of(db, query, *parameters):
    return db.execute(query, parameters or None).fetchall()

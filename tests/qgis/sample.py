"""A small database with something in each core layer."""

from psycopg.conninfo import conninfo_to_dict

from conflictgis.refresh import refresh
from tests.samples import ged_row, load_ged, load_layer, load_scad, scad_row

# Around a lone event of 1 March 2020, in both sources.
HERE = [49, 9, 51, 11]


def load_sample(db):
    cluster = [
        ged_row(10 + n, longitude=45 + n % 4 / 5, latitude=5 + n // 4 / 5, date_start=f"2019-{n + 1:02}-10")
        for n in range(12)
    ]
    load_ged(db, [ged_row(1, date_start="2020-03-01", longitude=50, latitude=10, dyad_new_id=2), *cluster])
    load_scad(db, [scad_row(1, "2020-03-01", longitude=50, latitude=10)])
    load_layer(db, "countries", {"Somalia": "POLYGON((40 0, 48 0, 48 8, 40 8, 40 0))"}, level=0)
    refresh(db)


def qgis_uri(url):
    return " ".join(f"{key}='{value}'" for key, value in conninfo_to_dict(url).items())

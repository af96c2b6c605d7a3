import pytest

from conflictgis.analytics.zones.job import fit_zones
from conflictgis.analytics.zones.settings import ZoneSettings
from conflictgis.db.connection import connect
from tests.maps.sample import DISTRICTS, NAME, NOTE
from tests.samples import ged_row, load_ged, load_layer, load_scad, scad_row


@pytest.fixture(scope="module")
def database_url(new_database):
    """Maps only read, so a module's tests share one database."""
    cluster = [
        ged_row(
            10 + n,
            longitude=45 + n % 5 / 5,
            latitude=5 + n // 5 / 5,
            date_start=f"{2018 + n // 12}-{n % 12 + 1:02}-10",
            best=2,
            where_prec=2,
            dyad_name=NAME,
            where_coordinates=f"Place {n} town",
        )
        for n in range(24)
    ]
    others = [
        ged_row(
            1,
            dyad_new_id=2,
            longitude=42,
            latitude=2,
            best=500,
            high=900,
            deaths_civilians=40,
            side_b=NAME,
            source_headline=NOTE,
        ),
        ged_row(2, dyad_new_id=2, longitude=48, latitude=8, best=7, high=7, deaths_civilians=0, where_prec=6),
        ged_row(3, dyad_new_id=3, longitude=179.5, latitude=-17, country="Fiji", country_id=950),
        ged_row(4, dyad_new_id=3, longitude=-179.5, latitude=-17, country="Fiji", country_id=950),
    ]
    riots = [
        scad_row(1, ndeath=45, longitude=7),
        scad_row(1, ndeath=45, longitude=8, sublocal=2),
        scad_row(2, ndeath=-99),
    ]
    countries = {
        "Somalia": "POLYGON((41 1, 49 1, 49 9, 41 9, 41 1))",
        "Kenya": "POLYGON((36 1, 41 1, 41 9, 36 9, 36 1))",
        "West": "POLYGON((179 -18, 180 -18, 180 -16, 179 -16, 179 -18))",
        "East": "POLYGON((-180 -18, -179 -18, -179 -16, -180 -16, -180 -18))",
    }
    with new_database() as url:
        with connect(url) as db:
            load_ged(db, [*cluster, *others])
            load_scad(db, riots)
            load_layer(db, "countries", countries, level=0)
            db.execute("UPDATE conflict.area SET gw_code = 520 WHERE code = 'Somalia'")
            load_layer(db, "districts", DISTRICTS, level=2)
            fit_zones(db, ZoneSettings(replicates=20), None, workers=1)
            fit_zones(db, ZoneSettings(step="none", method="hull"), None, workers=1)
        yield url

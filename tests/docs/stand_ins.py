"""Invented files under the names that the manual uses, and a database that holds most of them."""

import shutil

import geopandas
import numpy as np
import pandas as pd
import shapely

from conflictgis.demo.sample import write_sample
from conflictgis.etl.areas import LayerOptions, load_areas
from conflictgis.etl.loader import LoadOptions, load_events
from conflictgis.etl.sources.ged import Ged
from conflictgis.etl.sources.icews import Icews
from conflictgis.etl.sources.own import OwnEvents
from conflictgis.etl.sources.scad import Scad
from conflictgis.refresh import refresh
from tests.db.panels.maps import gid_of, load_borders
from tests.db.people.rasters import write_raster
from tests.samples import ged_row

WORLD, SCAD = "ged211_world_subset.csv.gz", "SCAD2018LatinAmerica_Final.csv"
ZIP = {"method": "zip", "archive_name": "scad.csv"}
WARS = {623: ("Kenya", 501, 41, 2), 750: ("Somalia", 520, 44, 3), 640: ("Nigeria", 475, 12, 11)}
BORDERS = {501: (36, -3, 42.5, 7), 520: (42.5, -3, 49, 7), 475: (7, 6, 17, 16)}
SQUARES = [shapely.box(x / 2, y / 2, x / 2 + 0.5, y / 2 + 0.5) for x in range(78, 92) for y in range(1, 10)]


def write_files(folder):
    random = np.random.default_rng(0)
    events = _events(random)
    events[events["date_start"] < "2021"].to_csv(folder / WORLD, index=False)
    events[events["date_start"] < "2023"].to_csv(folder / "ged231_mexico.csv.gz", index=False)
    events[1:].to_csv(folder / "ged241_mexico.csv.gz", index=False)
    _write_other_sources(folder, events)
    _write_places(folder, random)
    _write_countries(folder, random)
    events[["longitude", "latitude"]].assign(born=events["date_end"])[:50].to_csv(
        folder / "births.csv", index=False
    )
    (folder / "query.sql").write_text("SELECT * FROM conflict.dyad")


def fill(db, folder):
    load_borders(db, folder, [(code, shapely.box(*bounds), None) for code, bounds in BORDERS.items()])
    load_events(db, Ged(), folder / WORLD)
    load_events(db, Scad(), folder / SCAD)
    load_events(db, Icews(), folder / "icews.csv", LoadOptions(covers_countries=["all"]))
    load_events(db, OwnEvents("cinep"), folder / "cinep.csv")
    load_areas(db, folder / "municipalities.geojson", "municipalities", LayerOptions(code="unit", level=2))
    load_areas(db, folder / "municipalities.geojson", "admin1", LayerOptions(code="unit", level=1))
    refresh(db)
    db.execute("""
        CREATE TABLE my_survey AS SELECT 1 AS id, 44.0 AS lon, 3.0 AS lat, DATE '2015-06-01' AS interview_date;
        CREATE TABLE survey AS SELECT 1 AS cluster, ST_Point(44, 3, 4326) AS geom, DATE '2015-06-01' AS interviewed
    """)


def _events(random):
    days = pd.date_range("2002-01-01", "2023-12-31").strftime("%Y-%m-%d")
    rows = []
    for dyad, (country, code, *centre) in WARS.items():
        sides = {"dyad_new_id": dyad, "side_b": "FARC (synthetic)", "country": country, "country_id": code}
        for x, y in random.normal(centre, 0.6, (500, 2)).round(3):
            place = {"longitude": x, "latitude": y, "best": random.geometric(0.3)}
            rows.append(ged_row(len(rows) + 1, date_start=random.choice(days), **place, **sides))
    return pd.DataFrame(rows).assign(high=lambda events: events["best"] + 1)


def _write_other_sources(folder, events):
    scad = pd.read_csv(write_sample(folder / "sample").scad, encoding="latin-1")
    scad.to_csv(folder / SCAD, index=False)
    scad[:50].drop(columns="female_event").to_csv(folder / "SCAD_Africa_32.zip", index=False, compression=ZIP)
    points = events[["id", "longitude", "latitude", "country"]]
    points.assign(day=events["date_start"], killed=1).to_csv(folder / "attacks.csv", index=False)
    points.assign(date=events["date_start"], actor="FARC")[::2].to_csv(folder / "cinep.csv", index=False)
    raids = points.assign(date=events["date_start"], kind=np.where(events["best"] > 2, "air", "ground"))
    raids.assign(troops=events["id"] % 3)[::2].to_csv(folder / "raids.csv", index=False)
    log = {"Ref": events["id"], "Date": events["date_start"], "Killed": "2-3", "Victim type": "civilians"}
    points[["longitude", "latitude"]].assign(**log)[:50].to_excel(folder / "log.xlsx", index=False)
    icews = points.assign(event_date=events["date_start"], cameo_code=190, city="A", province="B")
    icews = icews.assign(source_name="FARC").rename(columns={"id": "event_id"})
    icews[::3].to_csv(folder / "icews.csv", index=False)


def _write_places(folder, random):
    units = pd.DataFrame({"unit": range(len(SQUARES))})
    layer = geopandas.GeoDataFrame(units, geometry=SQUARES, crs=4326)
    layer.assign(gwcode=520).to_file(folder / "municipalities.geojson")
    layer.assign(adm1_code=layer["unit"], name="A").to_file(folder / "ne_10m_admin_1.shp.zip")
    units.assign(population=random.integers(1000, 9000, len(units))).to_csv(folder / "towns.csv", index=False)
    shutil.copy(folder / "towns.csv", folder / "municipality_years.csv")
    cells = pd.DataFrame({"gid": [gid_of(*square.centroid.coords[0]) for square in SQUARES]})
    cells.to_csv(folder / "africa.csv", index=False)
    cells.assign(year=2010, pop_gpw_sum=5000).to_csv(folder / "priogrid_yearly.csv", index=False)
    write_raster(folder / "som_ppp_2020_1km.tif", random.uniform(0, 9, (300, 420)), 39, 5.5, 1 / 60)
    write_raster(folder / "lights.tif", random.uniform(0, 9, (50, 70)), 39, 5.5, 0.1)
    villages = pd.DataFrame(random.uniform(0, 1, (60, 2)), columns=["longitude", "latitude"])
    villages["status"] = np.where(villages["longitude"] < 0.5, "destroyed", "intact")
    clinics = pd.DataFrame({"id": [1, 2], "name": ["A", "B"], "lon": [44.1, 45.3], "lat": [3.1, 2.0]})
    clinics.to_csv(folder / "clinics.csv", index=False)
    towns = geopandas.GeoDataFrame(
        {"featurecla": ["Admin-0 capital"]}, geometry=[shapely.Point(45.3, 2)], crs=4326
    )
    (unzipped := folder / "ne_10m_populated_places_simple").mkdir()
    towns.to_file(unzipped / "towns.shp")
    shutil.make_archive(unzipped, "zip", folder, unzipped.name)
    villages.to_csv(folder / "villages.csv", index=False)


def _write_countries(folder, random):
    states = {"KEN": 501, "SOM": 520, "NGA": 475, "TCD": 483, "MLI": 432, "NER": 436, "UGA": 500, "GHA": 452}
    years = range(1960, 2021)
    wars = [
        {"conflict_id": code, "gwno_a": code, "year": year, "type_of_conflict": 3, "intensity_level": 1}
        for code in states.values()
        for year in years
        if random.random() < 0.2
    ]
    pd.DataFrame(wars).to_csv(folder / "ucdp_acd.csv", index=False)
    growth = pd.DataFrame(random.normal(2, 4, (len(states), len(years))), pd.Index(states), years)
    growth = (
        growth.rename_axis("Country Code").reset_index().assign(**{"Indicator Code": "NY.GDP.MKTP.KD.ZG"})
    )
    growth.to_csv(folder / "API_NY.GDP.MKTP.KD.ZG_DS2_en_csv_v2.csv", index=False)
    people = pd.DataFrame({"Country Code": list(states), "Year": 2000, "Value": 10**7})
    people.to_csv(folder / "population.csv", index=False)

"""An export cites what it used: no more, and never less."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from conflictgis.analytics.zones.job import fit_zones
from conflictgis.analytics.zones.settings import ZoneSettings
from conflictgis.db.connection import connect
from conflictgis.errors import UsageError
from conflictgis.export import citation_path, export
from tests.db.people.rasters import load_cells
from tests.samples import ged_row, load_file, load_ged, load_layer, load_scad, scad_row, write_csv

SQUARE = "POLYGON((44 4, 47 4, 47 7, 44 7, 44 4))"
KENYA = {"country": "Kenya", "country_id": 501, "longitude": 37, "latitude": 0.2, "dyad_new_id": 2}
EVERY_RELEASE = "somalia.csv kenya.csv riots.csv"


@pytest.fixture(scope="module")
def database_url(new_database):
    with new_database() as url:
        with connect(url) as db:
            somalia = [ged_row(n, longitude=45 + n % 4 / 5, latitude=5 + n // 4 / 5) for n in range(1, 13)]
            load_ged(db, somalia, file_name="somalia.csv")
            load_ged(db, [ged_row(50, **KENYA)], file_name="kenya.csv")
            load_scad(db, [scad_row(1)], file_name="riots.csv")
            fit_zones(db, ZoneSettings(step="none"), None, workers=1)
            settings = ZoneSettings(source='{"source": "ged", "country": "SOM"}', step="none")
            fit_zones(db, settings, "somali", workers=1)
            for layer in ("towns", "parks"):
                load_layer(db, layer, {"A": SQUARE})
            db.execute("""
                CREATE VIEW public.kenyan AS SELECT * FROM conflict.event WHERE country = 'Kenya';
                CREATE TABLE public.survey AS SELECT 520 AS gw_code;
                CREATE FUNCTION public.toll() RETURNS bigint LANGUAGE plpgsql
                AS 'BEGIN RETURN (SELECT sum(deaths) FROM conflict.event); END';
            """)
        yield url


def citation(db, folder, query, **options):
    export(db, query, folder / "out.csv", overwrite=True, **options)
    return citation_path(folder / "out.csv").read_text().partition("\n")[2]


def cited(text):
    found = re.findall(r"file (\S+), SHA|The layer (\w+) came|(PRIO-GRID): A|your table (\S+)\. ", text)
    return {"".join(parts) for parts in found}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("event", EVERY_RELEASE),
        ("scad", "riots.csv"),
        ("SELECT sum(deaths) FROM conflict.event WHERE country = 'Kenya'", "kenya.csv"),
        ("SELECT count(*) FROM public.kenyan", "kenya.csv"),
        (
            "SELECT (SELECT count(*) FROM conflict.scad), id FROM conflict.ged WHERE id = 50",
            "riots.csv kenya.csv",
        ),
        ("SELECT * FROM conflict.event WHERE random() < 0.01", EVERY_RELEASE),
        (
            "SELECT * FROM conflict.event WHERE deaths > (SELECT min(deaths) FROM conflict.event)",
            EVERY_RELEASE,
        ),
        (
            """SELECT * FROM conflict.event WHERE country = 'Kenya' AND actor_1 <> ') AND ('
               AND deaths >= (SELECT min(deaths_share) FROM conflict.scad)""",
            "kenya.csv riots.csv",
        ),
        (
            "SELECT * FROM conflict.event WHERE (country = 'Kenya' AND deaths > 0) OR random() < 0",
            EVERY_RELEASE,
        ),
        ("SELECT public.toll()", EVERY_RELEASE),
        ("""SELECT * FROM conflict.panel('{"source": "ged", "country": "KEN"}', 'country')""", "kenya.csv"),
        ("SELECT * FROM conflict.panel('scad')", "riots.csv PRIO-GRID"),
        (
            "SELECT * FROM conflict.panel('scad', 'country') JOIN survey USING (gw_code)",
            "riots.csv public.survey",
        ),
        (
            "SELECT deaths, geom FROM conflict.panel('ged', 'towns') JOIN conflict.area ON area_id = unit_id",
            "somalia.csv kenya.csv towns",
        ),
        ("area", "towns parks"),
        ("SELECT * FROM conflict.area WHERE layer = 'parks'", "parks"),
        ("SELECT gid FROM conflict.priogrid WHERE gid < 3", "PRIO-GRID"),
        ("zone", "somalia.csv kenya.csv"),
        ("SELECT * FROM conflict.fitted_zone WHERE fit = 'somali'", "somalia.csv"),
        ("SELECT * FROM conflict.area_exposure('parks', fit => 'somali')", "somalia.csv parks"),
        ("SELECT * FROM conflict.priogrid_exposure(fit => 'somali')", "somalia.csv PRIO-GRID"),
        ("SELECT conflict.in_zone(1, ST_Point(45.2, 5.2, 4326), fit => 'somali')", "somalia.csv"),
        ("SELECT * FROM conflict.overlay_priogrid(ST_MakeEnvelope(1, 1, 2, 2, 4326))", "PRIO-GRID"),
        ("SELECT * FROM conflict.event_as_of(1)", "somalia.csv"),
        ("SELECT * FROM conflict.spillover WHERE source = 'scad'", "riots.csv"),
        ("SELECT * FROM conflict.location_area WHERE layer = 'parks'", f"parks {EVERY_RELEASE}"),
        ("SELECT 1", ""),
    ],
)
def test_just_what_was_used_is_cited(db, tmp_path, query, expected):
    assert cited(citation(db, tmp_path, query)) == set(expected.split())


def test_a_selection_narrows_the_rows_and_the_citation(cli, db, tmp_path):
    cli("export", "event_location", tmp_path / "a.csv", "--country", "Kenya")
    assert pd.read_csv(tmp_path / "a.csv").event_id.tolist() == [50]
    assert cited(citation_path(tmp_path / "a.csv").read_text()) == {"kenya.csv"}
    with pytest.raises(UsageError, match="narrows only event"):
        export(db, "zone", tmp_path / "b.csv", source=json.dumps({"country": "Kenya"}))


def test_the_citation_of_a_pin_never_changes(new_database, tmp_path):
    queries = ["selection_paper", "SELECT * FROM conflict.panel('paper', 'country', 'year')"]
    with new_database() as url, connect(url) as db:
        load_ged(db, [ged_row(1)], version="21.1")
        db.execute("CALL conflict.save_selection('paper', 'ged', true)")
        before = [citation(db, tmp_path, query) for query in queries]
        load_ged(db, [ged_row(1, best=9), ged_row(2, date_start="2021-03-01")], version="22.1")
        db.execute("UPDATE conflict.release SET citation = 'Amended' WHERE version = '21.1'")
        assert [citation(db, tmp_path, query) for query in queries] == before
        assert all("version 21.1" in text for text in before)
        assert "21.1" not in citation(db, tmp_path, "ged")


def test_the_files_of_variables_are_cited(new_database, tmp_path):
    with new_database() as url, connect(url) as db:
        load_ged(db, [ged_row(1)])
        load_layer(db, "towns", {"A": SQUARE})
        for name in ("wealth", "rain"):
            rows = [{"gwno": 520, "year": 2019, name: 1}]
            load_file(db, "indicators", write_csv(tmp_path / f"{name}.csv", rows))
        load_cells(db, tmp_path / "a.tif", np.ones((30, 30)), 44, 7, 0.1, variable="lights", stat="mean")
        for query, expected in {
            "SELECT * FROM conflict.indicator WHERE variable = 'rain'": ["rain.csv"],
            "SELECT * FROM conflict.indicator WHERE layer = 'towns'": ["a.tif"],
            "SELECT * FROM conflict.indicator_years('wealth', 'country', 2019, 2020)": ["wealth.csv"],
            "SELECT * FROM conflict.country_year(variables => '{rain}')": ["rain.csv"],
            "SELECT * FROM conflict.transfer('lights', 'priogrid', 'towns', 'mean')": ["a.tif"],
            "SELECT * FROM conflict.panel('ged', 'towns')": [],
        }.items():
            assert (
                re.findall(r"The values of \w+ came from (\S+)\.", citation(db, tmp_path, query)) == expected
            )

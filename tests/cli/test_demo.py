import geopandas
import pandas as pd
import pytest

from conflictgis.cli.demo import RESULTS
from conflictgis.demo.sample import write_sample
from conflictgis.etl.loader import load_events
from conflictgis.etl.sources.scad import Scad
from tests.db.selections.asking import save
from tests.samples import load_file, rows_of


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return write_sample(tmp_path_factory.mktemp("sample"))


def test_every_row_says_that_it_is_synthetic(sample):
    ged, scad = pd.read_csv(sample.ged), pd.read_csv(sample.scad)
    for column in (ged["source_article"], ged["side_a"], scad["notes"], scad["actor1"]):
        assert column.str.contains("synthetic", case=False).all()
    assert ged["best"].equals(ged.filter(like="deaths_").sum(axis=1))


def test_columns_are_the_publishers(sample, real_data):
    for ours, theirs in (
        (sample.ged, "ged/GEDEvent_v26_0_1.csv"),
        (sample.scad, "scad/SCAD2018LatinAmerica_Final.csv"),
    ):
        assert list(pd.read_csv(ours, nrows=0)) == list(
            pd.read_csv(real_data / theirs, nrows=0, encoding="latin-1")
        )


def test_protests_in_several_cities_count_their_deaths_once(sample, db):
    load_events(db, Scad(), sample.scad)
    rows = pd.read_csv(sample.scad)
    deaths = rows.groupby("eventid")["ndeath"].max().clip(lower=0)
    assert len(deaths) < len(rows)
    totals = "SELECT count(*), sum(n_locations), sum(deaths) FROM conflict.event"
    assert rows_of(db, totals) == [(len(deaths), len(rows), deaths.sum())]


def test_the_printed_figures_are_those_of_the_file(sample, db):
    load_file(db, "areas", sample.provinces, layer="admin1", code="code", name="name", level=1)
    load_file(db, "ged", sample.ged)
    save(db, "civilians", {"source": "ged", "deaths": "civilians", "min_deaths": 1})
    totals, selected, provinces, _ = RESULTS.values()
    ged = pd.read_csv(sample.ged)
    assert rows_of(db, totals)[0][:3] == ("ged", len(ged), ged["best"].sum())
    ged = ged.query("deaths_civilians > 0")
    assert rows_of(db, selected) == [(len(ged), ged["deaths_civilians"].sum())]
    points = geopandas.GeoDataFrame(ged, geometry=geopandas.GeoSeries.from_wkt(ged["geom_wkt"]), crs=4326)
    placed = points.query("where_prec <= 4").sjoin(geopandas.read_file(sample.provinces))
    assert rows_of(db, provinces) == list(
        placed.groupby("name")["deaths_civilians"].sum().nlargest(3).items()
    )

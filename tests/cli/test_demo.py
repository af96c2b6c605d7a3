import pandas as pd
import pytest

from conflictgis.demo.sample import write_sample
from conflictgis.etl.loader import load_events
from conflictgis.etl.sources.scad import Scad
from tests.samples import rows_of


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

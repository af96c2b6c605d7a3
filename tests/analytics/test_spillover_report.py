import psycopg
import pytest

from conflictgis.analytics.spillover.job import report_spillover
from conflictgis.analytics.spillover.study import SpilloverOptions, by_region
from conflictgis.errors import UsageError
from conflictgis.etl.loader import load_events
from conflictgis.etl.sources.scad import Scad
from tests.samples import ged_row, load_ged, load_scad, rows_of, scad_row


def test_the_command_reports_on_the_only_source(cli, db, tmp_path):
    days = ["2020-01-01", "2020-02-01", "2020-02-02", "2020-12-01"]
    load_ged(db, [ged_row(id, date_start=day, region="<b>East</b>") for id, day in enumerate(days, 1)])
    path = tmp_path / "report.html"
    printed = cli("spillover", "report", "--report", path, "--grid-days", "10,400", "--shuffles", 2).stdout
    assert printed.startswith("50.0% of 4 locations of ged") and printed.count("<b>East</b>") == 2
    html = path.read_text()
    assert "&lt;b&gt;East" in html and "<b>" not in html and html.count("<img") == 2
    scores = dict(rows_of(db, "SELECT model || ': ' || subset, value FROM conflict.score WHERE n = 4"))
    # All four are at one place, so that shuffling changes nothing.
    assert scores["all: all"] == scores["shuffled: all"] == 0.5
    assert (scores["grid: 50 km, 10 days"], scores["grid: 50 km, 400 days"]) == (0.25, 0.75)


def test_the_preset_drops_incomplete_rows_before_it_looks_for_witnesses(db, tmp_path):
    rows = [
        scad_row(1, "2010-01-01", npart=-99),
        scad_row(2, "2010-01-02", ndeath=-88),
        scad_row(3, "2010-01-03", ndeath=-77),
        scad_row(4, "2010-01-04"),
    ]
    load_scad(db, rows)
    _, study = report_spillover(db, SpilloverOptions(preset="paper", shuffles=1), tmp_path / "report.html")
    assert by_region(study.rates)["all"] == 1 / 2
    assert by_region(study.unfiltered_rates)["all"] == 3 / 4


def test_mistakes_name_their_cause(db):
    def fails(message, **options):
        with pytest.raises(UsageError, match=message):
            report_spillover(db, SpilloverOptions(**options))

    fails("no events to report on")
    load_ged(db, [ged_row(1)])
    fails("Too little data")
    with pytest.raises(psycopg.Error, match="The nearest: ged"):
        report_spillover(db, SpilloverOptions("gde"))
    fails("needs SCAD", source="ged", preset="paper")
    load_scad(db, [scad_row(1, npart=-99)])
    fails("known participants and deaths, and scad has 0", preset="paper")


def test_the_preset_gives_the_published_rates(db, real_data):
    load_events(db, Scad(), real_data / "scad/SCAD2018LatinAmerica_Final.csv")
    _, study = report_spillover(db, SpilloverOptions(preset="paper", shuffles=1))
    assert by_region(study.rates, "n")["Latin America"] == 2208
    shares = [
        by_region(study.rates, sample=sample)["Latin America"] for sample in ("all", "no_centroid_rows")
    ]
    assert [round(100 * share, 1) for share in shares] == [76.5, 78.1]

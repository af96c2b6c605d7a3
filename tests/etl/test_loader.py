import gzip
import threading

import h3
import pandas as pd
import pytest

from conflictgis.db.connection import connect
from conflictgis.errors import UsageError
from conflictgis.etl.loader import load_events
from conflictgis.etl.sources.ged import Ged
from conflictgis.etl.sources.scad import Scad
from conflictgis.reading import delimited
from tests.samples import ged_row, load_ged, load_scad, rows_of, scad_row, write_csv

TOTALS = "SELECT count(*), sum(deaths) FROM conflict.event"


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"latitude": 91}, "latitude 91.0 is outside"),
        ({"longitude": ""}, "longitude is missing"),
        ({"longitude": "inf"}, 'longitude is not a number: "inf"'),
        ({"best": "many"}, 'best is not a whole number: "many"'),
        ({"best": 1.5}, "best is not a whole number"),
        ({"best": -3}, "deaths -3 is outside"),
        ({"date_start": "2021-02-30"}, "date_start is not a date"),
        ({"date_start": "0025-01-03"}, "date_start 0025-01-03 is outside"),
        ({"date_end": "2019-01-01"}, "ends before it starts"),
        ({"where_prec": 9}, "geo_precision 9 is outside"),
        ({"id": 1}, "id repeats"),
    ],
)
def test_a_bad_row_is_kept_with_its_reason_and_the_others_load(db, fault, reason):
    bad = ged_row(2) | fault
    report = load_ged(db, [ged_row(1), bad, ged_row(3, best=5)])
    assert (report.n_events, report.n_rejected) == (2, 1)
    assert rows_of(db, TOTALS) == [(2, 6)]
    [(number, given, as_read)] = rows_of(
        db, "SELECT record_number, reason, row_as_read FROM conflict.rejected_row"
    )
    assert (number, as_read) == (2, {name: str(value) for name, value in bad.items()})
    assert reason in given


def test_record_numbers_and_repeats_carry_across_batches(db, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BATCH_BYTES", 2000)
    path = write_csv(tmp_path / "a.csv", [ged_row(1 if n == 90 else n) for n in range(1, 101)])
    lines = path.read_text().splitlines()
    for number in (7, 55, 100):
        lines[number] = f"{number},cut short"
    path.write_text("\n".join(lines))
    assert load_events(db, Ged(), path).n_events == 96
    assert rows_of(db, "SELECT record_number FROM conflict.rejected_row ORDER BY 1") == [
        (7,),
        (55,),
        (90,),
        (100,),
    ]


def test_text_comes_back_as_written(db):
    text = 'one\nline, "two"\\N \'); DROP TABLE x; -- Bhāndāria'
    load_ged(db, [ged_row(1, source_article=text, country="NA")])
    assert rows_of(db, "SELECT source_article, country FROM conflict.ged") == [(text, "NA")]


def test_the_same_bytes_again_change_nothing(db):
    assert load_ged(db, [ged_row(1)]).is_new
    assert not load_ged(db, [ged_row(1)]).is_new
    assert rows_of(db, "SELECT count(*) FROM conflict.release") == [(1,)]


def test_a_failed_load_leaves_only_its_run(db, tmp_path):
    whole = gzip.compress(write_csv(tmp_path / "a.csv", [ged_row(n) for n in range(3000)]).read_bytes())
    (tmp_path / "a.csv.gz").write_bytes(whole[:-50])
    with pytest.raises(UsageError, match="cut off"):
        load_events(db, Ged(), tmp_path / "a.csv.gz")
    with pytest.raises(UsageError, match="look like SCAD"):
        load_events(db, Scad(), tmp_path / "a.csv")
    with pytest.raises(UsageError, match="Record 1: latitude"):
        load_ged(db, [ged_row(1, latitude=99)])
    left = "SELECT (SELECT count(*) FROM conflict.release), (SELECT count(*) FROM conflict.rejected_row)"
    assert rows_of(db, left) == [(0, 0)]
    assert rows_of(db, "SELECT outcome FROM conflict.run") == [("failed",)] * 3


def test_a_reader_in_an_open_transaction_does_not_hold_up_a_first_load(db, database_url):
    with connect(database_url) as reader, reader.transaction():
        assert rows_of(reader, "SELECT count(*) FROM conflict.event_location WHERE location_id = 1") == [(0,)]
        load = threading.Thread(target=load_ged, args=(db, [ged_row(1)]))
        load.start()
        load.join(60)
        assert not load.is_alive()
        assert rows_of(reader, TOTALS) == [(1, 1)]


def test_h3_cells_are_valid_at_the_antimeridian_and_the_poles(db):
    points = [h3.cell_to_latlng("859b436ffffffff"), (90, 0), (-90, 0), (5.2, 45.2)]
    load_ged(db, [ged_row(n, latitude=lat, longitude=lon) for n, (lat, lon) in enumerate(points)])
    cells = rows_of(
        db,
        """SELECT h3_cell, ST_NumGeometries(c.geom), ST_IsValid(c.geom) AND ST_Intersects(c.geom, l.geom),
                  conflict.area_km2(c.geom) / area_km2
           FROM conflict.event_location AS l JOIN conflict.h3 AS c USING (h3_cell) ORDER BY location_id""",
    )
    assert [cell[0] for cell in cells] == [h3.latlng_to_cell(*point, 5) for point in points]
    assert cells[0][1] == 2 and all(cell[2] for cell in cells)
    assert [cells[0][3], cells[3][3]] == pytest.approx([1, 1], rel=0.01)


def test_scad_deaths_count_once_and_codes_are_not_counts(db):
    repeated = [scad_row(1, ndeath=deaths, sublocal=1) for deaths in (30, 30, 30, 76)]
    load_scad(db, [*repeated, scad_row(2.5, ndeath=-77, npart=-99), scad_row(-3, etype=-9)])
    assert rows_of(db, "SELECT source_event_id, deaths FROM conflict.event ORDER BY 1") == [
        ("1", 76),
        ("2.5", None),
    ]
    assert rows_of(db, "SELECT count(*), sum(deaths_share) FROM conflict.event_location") == [(5, 76)]
    coded = "SELECT event_deaths, ndeath_code, npart, npart_code FROM conflict.scad WHERE eventid = 2.5"
    assert rows_of(db, coded) == [(None, -77, None, -99)]


def test_a_nationwide_scad_row_has_the_precision_of_its_own_point(db):
    places = ["Nationwide", "Lagos", "Natal province"]
    load_scad(db, [scad_row(n, locnum=7, gislocnum=8, ilocal=place) for n, place in enumerate(places)])
    query = "SELECT geo_precision, is_centroid FROM conflict.event_location ORDER BY event_id"
    assert rows_of(db, query) == [(6, True), (1, True), (4, True)]


@pytest.mark.parametrize(
    ("source", "file", "events", "deaths"),
    [
        (Ged, "ged/ged191-csv.zip", 3194, 20936),
        (Ged, "ged/conflict_data_col.csv", 4632, 27617),
        (Ged, "ged/conflict_data_BGD.csv", 601, 1362),
        (Ged, "ged/GEDEvent_v26_0_1.csv", 1727, 33867),
        (Ged, "ged/gedevents-2026-01-17.csv", 693, 1808),
        (Ged, "ged/ged231_mexico.csv.gz", 14336, 94904),
        (Scad, "scad/SCAD2018LatinAmerica_Final.csv", 5257, 11441),
        (Scad, "scad/SCAD_Africa_32.zip", 13075, 126996),
    ],
)
def test_totals_of_real_files(db, real_data, source, file, events, deaths):
    report = load_events(db, source(), real_data / file)
    assert report.n_rejected == (86 if "Africa" in file else 0)
    assert report.is_complete == (source is Scad)
    assert rows_of(db, TOTALS) == [(events, deaths)]
    assert rows_of(db, "SELECT sum(deaths_share) FROM conflict.event_location") == [(pytest.approx(deaths),)]


def test_the_sites_export_is_month_first_even_where_its_dates_do_not_show_it(db):
    row = ged_row(1, date_start="09/04/2015 00:00:00")
    load_ged(db, [{name.replace("best", "best_est"): value for name, value in row.items()}])
    assert rows_of(db, "SELECT date_start::text, best FROM conflict.ged") == [("2015-09-04", 1)]


def test_cells_equal_the_publishers(db, real_data):
    path = real_data / "ged/ged241_mexico.csv.gz"
    load_events(db, Ged(), path)
    published = pd.read_csv(path, usecols=["id", "priogrid_gid"], index_col="id")["priogrid_gid"].to_dict()
    assert dict(rows_of(db, "SELECT event_id, priogrid_gid FROM conflict.event_location")) == published

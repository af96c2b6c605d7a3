"""Publishers' data in the forms that people hold it in."""

import json
from datetime import date

import pandas as pd
import pyogrio
import pytest

from conflictgis.errors import UsageError
from conflictgis.etl.loader import load_events
from conflictgis.etl.sources.acled import Acled
from conflictgis.etl.sources.ged import Ged
from conflictgis.etl.sources.icews import Icews
from conflictgis.etl.sources.own import OwnEvents
from conflictgis.reading import read_batches
from tests.samples import acled_row, ged_row, load_ged, load_rows, rows_of

RECORDS = [{"id": 1, "lat": "2.5", "note": None}, {"id": 2, "lat": -3.25, "tags": ["a"]}]


def read_json(tmp_path, document, name="reply.json"):
    text = json.dumps(document) if name.endswith(".json") else "".join(json.dumps(d) + "\n" for d in document)
    (tmp_path / name).write_text(text)
    return [
        (row["id"], row["lat"])
        for b in read_batches(tmp_path / name, lambda _: "utf-8")
        for row in b.table.to_pylist()
    ]


@pytest.mark.parametrize(
    ("document", "name"),
    [
        (RECORDS, "a.json"),
        (RECORDS, "a.jsonl"),
        ({"source": "ours", "incidents": RECORDS}, "a.json"),
        ({"success": True, "count": None, "messages": [], "data": RECORDS, "next_cursor": None}, "a.json"),
        (
            [
                {"TotalCount": 2, "NextPageUrl": url, "Result": [row]}
                for url, row in zip(["2", ""], RECORDS, strict=True)
            ],
            "a.json",
        ),
    ],
)
def test_json(tmp_path, document, name):
    assert read_json(tmp_path, document, name) == [("1", "2.5"), ("2", "-3.25")]


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"TotalCount": 5000, "Result": RECORDS}, r"part of a longer reply \(2 of 5,000 rows\)"),
        ({"data": RECORDS, "next_cursor": 77}, "part of a longer reply"),
        ({"success": False, "data": []}, "request that failed"),
        ([1, 2], "no list of records"),
    ],
)
def test_json_that_is_not_the_whole_table(tmp_path, document, message):
    with pytest.raises(UsageError, match=message):
        read_json(tmp_path, document)


@pytest.mark.parametrize("ending", ["json", "gpkg"])
def test_a_time_keeps_the_day_of_its_own_zone(db, tmp_path, ending):
    times = ["2022-01-01T00:30:00+03:00", "2022-06-30T23:30:00-05:00"]
    point = {"type": "Point", "coordinates": [45, 2]}
    features = [{"type": "Feature", "properties": {"date": time}, "geometry": point} for time in times]
    (path := tmp_path / "a.json").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    if ending == "gpkg":
        frame = pyogrio.read_dataframe(path, mixed_offsets_as_utc=False)
        pyogrio.write_dataframe(frame, path := tmp_path / "a.gpkg")
    load_events(db, OwnEvents("mine"), path)
    assert rows_of(db, "SELECT date_start::text FROM conflict.event ORDER BY 1") == [
        ("2022-01-01",),
        ("2022-06-30",),
    ]


@pytest.mark.parametrize("orient", ["columns", "records", "table"])
def test_json_as_pandas_saves_it(db, tmp_path, orient):
    frame = pd.DataFrame({"date": [920_505_600_000, 1_609_372_800_000], "lon": 45.5, "lat": 2})
    frame.to_json(tmp_path / "a.json", orient=orient)
    load_events(db, OwnEvents("mine"), tmp_path / "a.json")
    days = rows_of(db, "SELECT date_start::text FROM conflict.event ORDER BY 1")
    assert days == [("1999-03-04",), ("2020-12-31",)]


def test_a_ged_file_without_its_header(db, tmp_path):
    line = (
        "{},X-1,2024,1,Clear,1,337,337,C,750,750,A - B,95,95,A,717,717,B,1,Article,Office,2024-01-09,Headline,"
        "Witness,2,Town,Near it,North,Hills,2.5,45.5,POINT (45.5 2.5),133652,Somalia,520,Africa,1,1,"
        "2024-01-08 00:00:00.000,2024-01-08 00:00:00.000,1,2,3,0,6,9,5,520,\n"
    )
    (path := tmp_path / "GEDEvent_v24_0_1.csv").write_text("\ufeff" + line.format(11) + line.format(12))
    load_events(db, Ged(), path)
    assert rows_of(
        db, "SELECT id, where_prec, deaths_civilians, best, high, low FROM conflict.ged ORDER BY 1"
    ) == [
        (11, 2, 3, 6, 9, 5),
        (12, 2, 3, 6, 9, 5),
    ]


def test_old_ged_has_gwno_and_a_missing_code_comes_from_the_name(db):
    rows = [ged_row(1, country="Nowhere", gwno=360), ged_row(2, country="Macedonia, FYR", gwno="")]
    load_ged(db, [{name: value for name, value in row.items() if name != "country_id"} for row in rows])
    assert rows_of(db, "SELECT gw_code FROM conflict.event ORDER BY event_id") == [(360,), (343,)]


def test_a_point_of_unknown_precision_counts_only_for_its_country(db):
    load_rows(db, Acled(), [acled_row("S1", geo_precision="")])
    load_ged(db, [ged_row(1, where_prec="")])
    assert rows_of(db, "SELECT geo_precision FROM conflict.event_location") == [(6,), (6,)]
    assert rows_of(db, "SELECT geo_precision FROM conflict.acled") == [(None,)]


def test_palestine_is_counted_as_ged_counts_it_and_every_other_territory_is_told(db):
    rows = [acled_row(f"T{n}", iso=900 + n, country=f"Isle {n:02}") for n in range(32)]
    report = load_rows(db, Acled(), [*rows, acled_row("P1", iso=275, country="Palestine")])
    assert "Isle 29 and 2 more" in str(report.lines()) and "Palestine counts under" in str(report.lines())
    assert rows_of(db, "SELECT country FROM conflict.event WHERE gw_code = 666") == [("Palestine",)]


def icews_row(id, day, **changes):
    place = {"City": "Gao", "Province": "Gao", "Country": "Mali", "Latitude": 16.3, "Longitude": 0}
    return {"Event ID": id, "Event Date": day, **place, **changes}


def test_an_icews_id_on_another_day_is_another_event(db):
    fight = {"CAMEO Code": "190"}
    load_rows(db, Icews(), [icews_row(5, "2013-12-31", **fight), icews_row(5, "2013-06-01", **fight)])
    changes = load_rows(
        db, Icews(), [icews_row(5, day, **fight) for day in ("2013-12-31", "2014-01-01")]
    ).changes
    assert (changes.n_added, changes.n_unchanged) == (1, 1)
    assert rows_of(db, "SELECT count(DISTINCT event_id) FROM conflict.event") == [(3,)]


def test_icews_without_codes_goes_by_their_words_and_is_month_first(db):
    words = ["fight with artillery and tanks", "Consult", "Abduct, hijack, or take hostage"]
    rows = [icews_row(n, "3/4/2017", **{"Event Text": text}) for n, text in enumerate(words)]
    load_rows(db, Icews(), rows)
    assert rows_of(db, "SELECT cameo_code, event_date FROM conflict.icews ORDER BY 1") == [
        ("181", date(2017, 3, 4)),
        ("194", date(2017, 3, 4)),
    ]
    with pytest.raises(UsageError, match="no CAMEO Code column"):
        load_rows(db, Icews(["14"]), rows)


@pytest.mark.parametrize("order", [1, -1])
def test_acled_files_rank_by_timestamp(db, order):
    first = [
        acled_row("S1", timestamp=1_650_000_000),
        acled_row("S2", event_date="2021-12-01", timestamp=1_650_000_000),
    ]
    corrected = [acled_row("S1", fatalities=8, timestamp=1_690_000_000)]
    for rows in [first, corrected][::order]:
        load_rows(db, Acled(), rows)
    assert rows_of(db, "SELECT deaths FROM conflict.event ORDER BY source_event_id") == [(8,), (1,)]

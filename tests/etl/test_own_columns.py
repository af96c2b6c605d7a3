"""Columns of a user's own table that could be read in two ways."""

from datetime import date

import pytest

from conflictgis.errors import UsageError
from conflictgis.etl.sources.own import OwnEvents
from tests.samples import load_rows, rows_of


def load(db, columns, **options):
    n_rows = len(next(iter(columns.values())))
    dated = {} if {"event_date", "Year"} & set(columns) else {"date": ["2020-05-01"] * n_rows}
    table = {"id": range(n_rows), "lon": [44] * n_rows, "lat": [33] * n_rows, **dated, **columns}
    rows = [dict(zip(table, values, strict=True)) for values in zip(*table.values(), strict=True)]
    return load_rows(db, OwnEvents("mine", **options), rows)


def stored(db, column):
    return [
        value
        for (value,) in rows_of(db, f"SELECT {column} FROM conflict.event_location ORDER BY source_event_id")
    ]


@pytest.mark.parametrize(
    ("columns", "options", "gw_codes"),
    [
        ({"country": [95, 200], "country_txt": ["Iraq", "Syria"]}, {}, [645, 652]),
        ({"country": [255, 200]}, {"country_system": "cow"}, [260, 200]),
        ({"country": [368, 275]}, {"country_system": "ISO"}, [645, 666]),
        ({"gwno": [645, ""]}, {"in_country": "652"}, [645, 652]),
        ({"Country": ["??", "Gaza Strip"], "Country ISO": ["COD", "PSE"]}, {}, [490, 666]),
    ],
)
def test_countries(db, columns, options, gw_codes):
    load(db, columns, **options)
    assert stored(db, "gw_code") == gw_codes


@pytest.mark.parametrize(
    ("columns", "options", "precisions"),
    [
        ({"geo_precision": [2, 3, ""]}, {"precision_scale": "acled"}, [3, 4, 6]),
        ({"geo_precision": [2, 3], "event_date": ["2020-05-01"] * 2, "fatalities": [0, 0]}, {}, [3, 4]),
        ({"geo_precision": [2, 4], "event_date": ["2020-05-01"] * 2, "fatalities": [0, 0]}, {}, [2, 4]),
        ({"geo_precision": [2, 3, 4]}, {}, [2, 3, 4]),
        ({"where_prec": [2, 3]}, {}, [2, 3]),
        ({"specificity": [1, 5]}, {}, [1, 6]),
        ({"Geo Precision": ["(2) 25 km Precision ", "(3) District, Communicipality"]}, {}, [2, 3]),
        ({"exactness": [1, 1]}, {"precision": "exactness"}, [1, 1]),
    ],
)
def test_precision(db, columns, options, precisions):
    load(db, columns, **options)
    assert stored(db, "geo_precision") == precisions


def test_what_could_be_read_in_two_ways_is_asked_about(db):
    for columns, options, message in [
        ({"country": [95, 200]}, {}, '"country" has numbers such as 95.*--country-system'),
        ({"geo_precision": [1, 3]}, {}, "--precision-scale"),
        ({"exactness": [1, 4]}, {"precision": "exactness"}, "--precision-scale"),
        ({"geo_precision": [1]}, {"precision_scale": "mine"}, "takes one of ged, acled, gtd"),
        ({"Number of events": [1, 12]}, {}, "sums and not events.* 12"),
        ({"id": [7, 7, 7]}, {}, "2 of the 3 rows .* Record 2: id repeats"),
        ({"deaths": [1, "2x", "3y"]}, {}, "2 of the 3 rows .* Record 2: deaths is not"),
        ({"Year": [2020]}, {}, "no column for --date"),
    ]:
        with pytest.raises(UsageError, match=message):
            load(db, columns, **options)
    assert rows_of(db, "SELECT FROM conflict.release") == []
    assert load(db, {"events": [1, 12]}, event_count="").n_events == 2


def test_dates_in_three_columns(db):
    parts = {"Year": [2020, 2020, 2020, 2019, 2020], "Month": [3, "Feb", 4, "", 2], "Day": [9, "", 0, "", 30]}
    assert load(db, parts).n_rejected == 1
    assert list(
        zip(*(stored(db, name) for name in ("date_start", "date_end", "date_precision")), strict=True)
    ) == [
        (date(2020, 3, 9), date(2020, 3, 9), 1),
        (date(2020, 2, 1), date(2020, 2, 29), 4),
        (date(2020, 4, 1), date(2020, 4, 30), 4),
        (date(2019, 1, 1), date(2019, 12, 31), 5),
    ]


def test_a_date_column_leaves_year_and_day_alone(db):
    assert load(db, {"year": ["2019/20"], "day": ["Friday"]}).n_events == 1

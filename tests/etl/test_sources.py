from datetime import date, timedelta

import pandas as pd
import pytest

from conflictgis.errors import UsageError
from conflictgis.etl.loader import LoadOptions, load_events
from conflictgis.etl.sources.acled import Acled
from conflictgis.etl.sources.ged import Ged
from conflictgis.etl.sources.icews import Icews
from conflictgis.etl.sources.own import OwnEvents
from conflictgis.etl.sources.scad import Scad
from tests.samples import ged_row, load_ged, load_rows, load_scad, rows_of, scad_row, write_csv

ACLED = {
    "iso": 706,
    "event_id_cnty": "SOM1",
    "event_date": "2020-03-01",
    "time_precision": 2,
    "event_type": "Battles",
    "actor1": "A",
    "inter1": 1,
    "region": "Eastern Africa",
    "country": "Somalia",
    "latitude": 2.04,
    "longitude": 45.34,
    "geo_precision": 3,
    "fatalities": 4,
}
ICEWS_HEADER = (
    "Event ID\tEvent Date\tSource Name\tCAMEO Code\tCity\tDistrict\tProvince\tCountry\tLatitude\tLongitude"
)


def own_row(**changes):
    return {"date": "2005-04-03", "lon": -74.1, "lat": 4.6, **changes}


def test_both_acled_layouts_describe_the_same_event(db):
    load_rows(db, Acled(), [{"data_id": 9, **ACLED, "iso3": "SOM"}], as_of="2020")
    later = ACLED | {"event_date": "01 March 2020", "inter1": "State forces", "tags": "x", "fatalities": 6}
    kosovo = ACLED | {"event_id_cnty": "XKX1", "iso": 0, "country": "Kosovo", "geo_precision": 1}
    rows = [{name.upper(): value for name, value in row.items()} for row in (later, kosovo | {"tags": ""})]
    changes = load_rows(db, Acled(), rows, as_of="2024").changes
    assert (changes.n_added, changes.n_changed) == (1, 1)
    assert rows_of(
        db,
        """SELECT source_event_id, date_start, gw_code, l.geo_precision, date_precision, deaths_share, inter1
           FROM conflict.event_location AS l JOIN conflict.acled USING (location_id) ORDER BY 1""",
    ) == [
        ("SOM1", date(2020, 3, 1), 520, 4, 3, 6, "State forces"),
        ("XKX1", date(2020, 3, 1), 347, 1, 3, 4, "1"),
    ]


def test_an_acled_date_in_the_year_25_is_rejected(db):
    load_rows(db, Acled(), [ACLED, ACLED | {"event_id_cnty": "YEM104718", "event_date": "0025-01-03"}])
    assert rows_of(db, "SELECT source_event_id FROM conflict.rejected_row") == [("YEM104718",)]
    assert rows_of(db, "SELECT valid_from FROM conflict.coverage") == [(date(2020, 1, 1),)]


def test_icews_loads_violent_types_and_takes_quotes_as_text(db, tmp_path):
    lines = [
        '1\t2018-06-01\t"Big Al\t190\tKano\t\tKano\tNigeria\t12\t8.5',
        '2\t2018-06-01\t"Tom ""T"" Lee"\t1823\tNA\tNA\tKano\tNigeria\t12\t8.5',
        "3\t2018-06-01\tC\t202\t\t\t\tRussian Federation\t60\t100",
        "4\t2018-06-01\tD\t211\tKano\t\t\tNigeria\t12\t8.5",
        "5\t2018-06-01\tE\t19\tKano\t\t\tNigeria\t12\t8.5",
        "6\t2018-06-01\tF\t190\t\t\t\t\t\t",
        "1\t2018-06-01\tG\t190\tKano\t\t\tNigeria\t12\t8.5",
    ]
    (path := tmp_path / "events.tab").write_text("\n".join([ICEWS_HEADER, *lines]))
    assert load_events(db, Icews(), path).n_rejected == 2
    assert rows_of(
        db,
        "SELECT actor_1, geo_precision, gw_code, region, deaths_share FROM conflict.event_location ORDER BY event_id",
    ) == [
        ('"Big Al', 1, 475, "Africa", None),
        ('Tom "T" Lee', 4, 475, "Africa", None),
        ("C", 6, 365, "Europe", None),
    ]
    assert load_events(db, Icews(["all"]), path).changes.disabled == [1]
    codes = rows_of(db, "SELECT cameo_code FROM conflict.icews ORDER BY icews_event_id")
    assert codes == [("190",), ("1823",), ("202",), ("0211",), ("019",)]


def test_the_icews_sample_gives_its_violent_rows(db, real_data):
    path = real_data / "icews/events.2018.sample.tab"
    roots = pd.read_csv(path, sep="\t", dtype=str)["CAMEO Code"].str[:2]
    report = load_events(db, Icews(), path)
    assert (report.n_events, report.n_rejected) == (roots.isin(["18", "19", "20"]).sum(), 0)
    assert (report.valid_from, report.valid_to) == (date(2018, 6, 1), date(2018, 6, 4))


def test_own_columns_are_named_by_options(cli, db, tmp_path):
    rows = [
        {
            "Caso": "a'; --",
            "Fecha": "25/04/2005",
            "X": -74.1,
            "Y": 4.6,
            "Muertos": 3,
            "Grupo": "FARC",
            "type": 1,
        },
        {
            "Caso": "b",
            "Fecha": "03/04/2005",
            "X": -74.2,
            "Y": 4.7,
            "Muertos": "",
            "Grupo": " FARC",
            "type": 2,
        },
    ]
    options = (
        "--id caso --date Fecha --longitude X --latitude Y --deaths Muertos --dyad Grupo --in-country COL"
    )
    path = write_csv(tmp_path / "cinep.csv", rows)
    assert "no column for --date" in cli("load", "events", path, "--source", "cinep", fails=True).stderr
    assert "2 added" in cli("load", "events", path, "--source", "cinep", *options.split()).stdout
    assert rows_of(
        db,
        """SELECT source_event_id, date_start, deaths, gw_code, name
           FROM conflict.event JOIN conflict.dyad USING (dyad_id, source) WHERE source = 'cinep' ORDER BY 1""",
    ) == [("a'; --", date(2005, 4, 25), 3, 100, "FARC"), ("b", date(2005, 4, 3), None, 100, "FARC")]
    flags = rows_of(db, "SELECT is_spillover FROM conflict.find_spillover('cinep') ORDER BY 1")
    assert flags == [(True,), (None,)]


@pytest.mark.parametrize(
    "name", ["", "ged", "CINEP", "a b", 'a"; DROP', "1a", "a" * 25, "a_pkey", "é", "a\n"]
)
def test_a_source_name_must_be_a_plain_new_word(name):
    with pytest.raises(UsageError, match="name"):
        OwnEvents(name)


def test_countries_are_matched_by_date_and_namibia_is_not_missing(db):
    countries = [("NA", "2005"), ("Germany", "1940"), ("DEU", "1995"), ("100", "2005"), ("Atlantis", "2005")]
    rows = [own_row(id=n, country=name, date=f"{year}-01-01") for n, (name, year) in enumerate(countries)]
    report = load_rows(db, OwnEvents("mine", country_system="gw"), rows)
    codes = rows_of(db, "SELECT gw_code FROM conflict.event ORDER BY source_event_id")
    assert codes == [(565,), (255,), (260,), (100,), (None,)]
    assert "Atlantis" in str(report.lines())
    assert rows_of(db, "SELECT gw_code FROM conflict.coverage ORDER BY 1") == [(100,), (255,), (260,), (565,)]


def test_without_ids_equal_rows_count_and_a_corrected_file_is_not_counted_twice(db):
    first = [own_row(deaths=1), own_row(deaths=1), own_row(deaths=2)]
    assert load_rows(db, OwnEvents("mine"), first).n_events == 3
    assert (
        load_rows(db, OwnEvents("mine"), [own_row(date="2005-05-05", deaths=0), *first[::-1]]).changes.n_added
        == 1
    )
    with pytest.raises(UsageError, match="--supersede"):
        load_rows(db, OwnEvents("mine"), [*first[:2], own_row(deaths=5)])
    load_rows(db, OwnEvents("mine"), [*first[:2], own_row(deaths=5)], supersede=True)
    assert rows_of(db, "SELECT count(*), sum(deaths) FROM conflict.event") == [(3, 7)]


def test_the_same_file_with_other_columns_takes_the_place_of_the_first_reading(db):
    rows = [own_row(id=1, low=1, best=4)]
    load_rows(db, OwnEvents("mine", deaths="low"), rows)
    assert load_rows(db, OwnEvents("mine", deaths="best"), rows).changes.n_changed == 1
    assert rows_of(db, "SELECT deaths FROM conflict.event") == [(4,)]


def test_files_that_each_number_their_rows_do_not_overwrite_one_another(db):
    first, second = (
        [own_row(id=n, date=f"{year}-01-01", lat=year - 2000) for n in range(3)] for year in (2005, 2006)
    )
    load_rows(db, OwnEvents("mine"), first)
    with pytest.raises(UsageError, match="3 ids"):
        load_rows(db, OwnEvents("mine"), second)
    assert load_rows(db, OwnEvents("mine", id=""), second).changes.n_added == 3


def test_ids_and_dyads_outlast_other_spellings(db):
    load_rows(db, OwnEvents("mine"), [own_row(id=100000, dyad="People's Army - State")], as_of="2010")
    again = [own_row(id="1e+05", dyad="people\u2019s army \u2013 State")]
    assert load_rows(db, OwnEvents("mine"), again, as_of="2011").changes.n_unchanged == 1


def test_daily_data_covers_only_its_days(db):
    rows = [own_row(date=date(2020, 1, 3) + timedelta(n)) for n in range(150)]
    report = load_rows(db, OwnEvents("daily"), rows)
    assert (report.valid_from, report.valid_to) == (date(2020, 1, 1), date(2020, 6, 1))
    assert load_rows(db, OwnEvents("sparse"), rows[::10]).valid_to == date(2020, 5, 23)


def test_a_file_of_another_source_is_refused_by_name(db):
    with pytest.raises(UsageError, match=r"like ACLED. Use `conflictgis load acled`"):
        load_rows(db, Ged(), [ACLED], "conflict_data_som.csv")
    with pytest.raises(UsageError, match="no column where_prec"):
        load_ged(db, [{name: value for name, value in ged_row(1).items() if name != "where_prec"}])


def test_ged_loads_disordered_bounds_and_codes_that_it_does_not_document(db):
    load_ged(
        db, [ged_row(236880, low=3, best=2, high=3, date_prec=0, type_of_violence=4, number_of_sources=-1)]
    )
    query = "SELECT low, best, is_bounds_disordered, number_of_sources FROM conflict.ged"
    assert rows_of(db, query) == [(3, 2, True, None)]


def test_ged_keeps_lists_of_states_and_mends_pandas_floats(db):
    load_ged(db, [ged_row(n, gwnoa=text) for n, text in enumerate(["2;200;900", "700.0", "NA"])])
    assert rows_of(db, "SELECT gwnoa FROM conflict.ged ORDER BY id") == [("2;200;900",), ("700",), (None,)]


def test_scad_3_3_is_latin_1_and_a_utf_8_copy_is_not_garbled(db, tmp_path):
    text = write_csv(
        tmp_path / "utf8.csv", [scad_row(1, female_event=0, lgtbq_issue=1, actor1="Côte")]
    ).read_text()
    (tmp_path / "original.csv").write_bytes(text.replace("\n", "\r\r\n").encode("latin-1"))
    with pytest.raises(UsageError, match="--encoding utf-8"):
        load_events(db, Scad(), tmp_path / "utf8.csv")
    load_events(db, Scad(), tmp_path / "original.csv")
    load_events(db, Scad(), tmp_path / "utf8.csv", LoadOptions(encoding="utf-8"))
    for release_id in (1, 2):
        query = "SELECT actor1, lgbtq_issue FROM conflict.scad_as_of(%s::integer, alone => true)"
        stored = rows_of(db, "SELECT release_id FROM conflict.release ORDER BY 1")[release_id - 1][0]
        assert rows_of(db, query, stored) == [("Côte", 1)]


def test_scad_keys_outlast_sorting_and_rounding(db):
    rows = [scad_row(1, longitude=7.123456789, ilocal="a"), scad_row(1, longitude=8.1, ilocal="b")]
    query = "SELECT ilocal, location_id FROM conflict.scad ORDER BY 1"
    load_scad(db, rows, as_of="2015")
    keys = rows_of(db, query)
    assert load_scad(db, [rows[1], rows[0] | {"longitude": 7.12346}], as_of="2016").changes.n_unchanged == 1
    assert rows_of(db, query) == keys
    assert load_scad(db, rows[:1], as_of="2017").changes.n_changed == 1
    assert rows_of(db, query) == keys[:1]

from datetime import date

import pandas as pd
import pytest

from conflictgis.db.countries import Crosswalk
from tests.samples import ged_row, load_ged, rows_of


def test_codes_depend_on_the_date_and_na_is_namibia(db):
    gw_code = Crosswalk(db).gw_code
    for system, code in [("iso", "DEU"), ("cow", 255), ("name", "Germany"), ("iso", "276")]:
        assert [gw_code(system, code, date(year, 1, 1)) for year in (1940, 1995)] == [255, 260]
    assert [gw_code("cow", 345, date(year, 1, 1)) for year in (1999, 2010)] == [345, 340]
    assert (gw_code("cow", "679.0"), gw_code("iso", "NA"), gw_code("iso", "004")) == (678, 565, 700)
    assert (gw_code("cow", 970), gw_code("gw", 970), gw_code("iso", "VNM")) == (971, 970, 816)
    assert gw_code("iso", "WLD") is gw_code("cow", 347, date(1995, 1, 1)) is None
    names = [
        "Côte d'Ivoire",
        "DR Congo (Zaire)",
        "Republic of Congo",
        "Democratic Republic of Congo",
        "Kosovo",
    ]
    assert [gw_code("name", name) for name in names] == [437, 490, 484, 490, 347]


def test_names_keep_what_tells_two_states_apart(db):
    crosswalk = Crosswalk(db)
    names = {
        "Congo (Kinshasa)": 490,
        "Congo (Brazzaville)": 484,
        "Congo, Dem. Rep.": 490,
        "Korea, South": 732,
        "Korea (North)": 731,
        "Yemen (South Yemen)": 680,
        "Yemen (South)": 680,
        "Burma/Myanmar": 775,
        "Republic of Vietnam": 817,
        "Democratic Republic of Vietnam": 816,
        "German Democratic Republic": 265,
        "Zimbabwe (Rhodesia)": 552,
        "St. Lucia": 56,
    }
    assert {name: crosswalk.gw_code("name", name) for name in names} == names
    assert [crosswalk.find("Serbia (Yugoslavia)", date(year, 1, 1)) for year in (1999, 2010)] == [345, 340]
    assert (crosswalk.find("PSE"), crosswalk.gw_code("iso", "PSE")) == (666, None)


@pytest.mark.parametrize(("file", "column"), [("gwstates.csv", "gw_code"), ("cowstates.csv", "cow_code")])
def test_every_state_since_1950_is_listed(db, real_data, file, column):
    spells = pd.read_csv(real_data / "codes" / file)
    ours = {code for (code,) in rows_of(db, f"SELECT {column} FROM conflict.country")}
    assert set(spells[spells["end"] > "1950"].iloc[:, 0]) <= ours


def test_years_of_statehood_agree_with_gleditsch_and_ward(db, real_data):
    latest = pd.read_csv(real_data / "codes/gwstates.csv").sort_values("start").groupby("gwcode").last()
    for code, first, last in rows_of(db, "SELECT gw_code, first_year, last_year FROM conflict.country"):
        start, end = (int(latest.loc[code, column][:4]) for column in ("start", "end"))
        assert (first, last) == (start if start > 1945 else None, end if end < 9999 else None), code


def test_worldwide_coverage_lists_peaceful_countries_too(db):
    load_ged(db, [ged_row(1, date_start="2026-01-05")], version="26.0.1")
    db.execute("UPDATE conflict_store.coverage SET gw_code = NULL")
    codes = [code for (code,) in rows_of(db, "SELECT gw_code FROM conflict.coverage")]
    assert 380 in codes and 265 not in codes and len(codes) == len(set(codes))

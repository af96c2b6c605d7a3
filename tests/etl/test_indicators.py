import zipfile

import pandas as pd
import pytest
from shapely import box

from conflictgis.errors import UsageError
from conflictgis.etl.indicator_layouts import IndicatorOptions
from conflictgis.etl.indicators import load_indicators
from tests.samples import load_layer, rows_of

VALUES = "SELECT code, year, variable, coalesce(value::text, label) FROM conflict.indicator ORDER BY 1, 2, 3"


@pytest.fixture
def load(db, tmp_path):
    def load_text(text, **options):
        (tmp_path / "table.csv").write_text(text)
        return load_indicators(db, tmp_path / "table.csv", IndicatorOptions(**options))

    return load_text


def test_countries_join_through_the_crosswalk_and_the_rest_are_listed(db, load):
    report = load("iso2,Year,GDP,group\nNA,1995,2.5,upper\nDE,1995,..,high\nEU,1995,7,\n")
    assert report.unmatched == ["EU"]
    assert rows_of(db, VALUES) == [
        ("260", 1995, "group", "high"),
        ("565", 1995, "gdp", "2.5"),
        ("565", 1995, "group", "upper"),
        ("iso:EU", 1995, "gdp", "7"),
    ]


def test_a_state_under_two_codes_in_one_year_takes_the_later(db, load):
    load("ccode,year,x\n678,1989,1\n678,1990,2\n679,1990,3\n")
    assert rows_of(db, VALUES) == [
        ("678", 1989, "x", "1"),
        ("678", 1990, "x", "3"),
        ("cow:678", 1990, "x", "2"),
    ]


def test_static_variables_of_cells_and_areas(db, load):
    load_layer(db, "units", {"07": box(0, 0, 1, 1)})
    assert load("gid,forest\n180437.0,12\n999999,1\n", layer="priogrid").unmatched == ["999999"]
    load("pcode,people\n07,30\n", layer="units", code="PCODE")
    assert rows_of(db, VALUES)[:2] == [("07", None, "people", "30"), ("180437", None, "forest", "12")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gwno,year,x\n2,1990,1\n2,1990,2\n", "several values of x for 2 in 1990"),
        ("gwno,year,x\n2,1990,1\n20,1990,lots\n", '"lots" among its numbers'),
        ('gwno,year,x\n2,1990,"1,500"\n', '"1,500" among its numbers. Give --decimal-mark'),
        ("gwno;x\n2;1.500\n", '"1.500" among its numbers. Give --decimal-mark'),
        ("Country Code,x\n200,1\n", "--system"),
        ("gwno,ccode,x\n2,,1\n,20,2\n", 'Record 2 .* "gwno" is empty.* --code'),
        ("gwno,x,X\n2,1,2\n", "more than one column x"),
        ("gwno,year,x\n2,90,1\n", "not a year"),
        ("state,year,x\n2,1990,1\n", "Give --code"),
        ("gwno,year,x\n1,1990,1\n", "No code"),
    ],
)
def test_what_could_be_misread_is_refused(db, load, text, message):
    with pytest.raises(UsageError, match=message):
        load(text)
    assert rows_of(db, VALUES) == []


@pytest.mark.parametrize(
    ("text", "options", "values"),
    [
        ('gwno,x\n2,"1,250.5"\n20,"7,000"\n', {}, [("2", None, "x", "1250.5"), ("20", None, "x", "7000")]),
        ("gwno;x\n2;1.250,5\n20;7,125\n", {}, [("2", None, "x", "1250.5"), ("20", None, "x", "7.125")]),
        ("gwno;x\n2;7,125\n", {"decimal_mark": "."}, [("2", None, "x", "7125")]),
        ("Country Name,Country Code,2001,2002\nChad,TCD,,4\n", {}, [("483", 2002, "table", "4")]),
        ("iso3,X2001,area\nTCD,4,9\n", {}, [("483", 2001, "table", "4"), ("483", None, "area", "9")]),
        ("iso3,Series Name,2001 [YR2001]\nTCD,Rain,4\n", {}, [("483", 2001, "rain", "4")]),
        ("gwcode,ccode,x\n,255,1\n2,2,3\n", {}, [("2", None, "x", "3"), ("260", None, "x", "1")]),
        ("pgid,measurement_date,x\n7,2015-12-31,1.5\n", {"layer": "priogrid"}, [("7", 2015, "x", "1.5")]),
        (
            "ConflictId,Year,IntensityLevel,TypeOfConflict,GWNoA\n1-1,1999,2,3,520\n"
            '1-2,1999,1,4,520\n1-3,1999,2,2,"2, 20"\n',
            {},
            [("520", 1999, "intrastate_conflicts", "2"), ("520", 1999, "intrastate_intensity", "2")],
        ),
    ],
)
def test_tables_as_people_hold_them(db, load, text, options, values):
    load(text, **options)
    assert rows_of(db, VALUES) == values


def test_the_sheet_of_data_is_found_beside_the_metadata_or_named(db, tmp_path):
    data = {"Country Name": ["Chad"], "Country Code": ["TCD"], "Indicator Code": ["SP.POP"], "2001": [8.5]}
    with pd.ExcelWriter(path := tmp_path / "bank.xlsx") as book:
        pd.DataFrame({"Country Code": ["TCD"], "Group": ["low"]}).to_excel(
            book, sheet_name="Meta", index=False
        )
        pd.DataFrame(data).to_excel(book, sheet_name="Data", index=False, startrow=3)
    load_indicators(db, path, IndicatorOptions())
    load_indicators(db, path, IndicatorOptions(sheet="Meta"))
    assert rows_of(db, VALUES) == [("483", 2001, "sp.pop", "8.5"), ("483", None, "group", "low")]


def test_a_smaller_file_drops_values_only_when_told(db, load):
    load("gwno,year,x\n2,1990,1\n2,1991,2\n")
    with pytest.raises(UsageError, match="--add"):
        load("gwno,year,x\n2,1991,5\n")
    load("gwno,year,x\n2,1991,5\n", replace=False)
    assert [row[3] for row in rows_of(db, VALUES)] == ["1", "5"]
    load("gwno,year,x\n2,1991,6\n", replace=True)
    assert [row[3] for row in rows_of(db, VALUES)] == ["6"]


def test_real_grid_population(db, real_data):
    path = real_data / "priogrid/priogrid_pop_col_nga.csv"
    load_indicators(db, path, IndicatorOptions("priogrid"))
    total = "SELECT sum(value) FROM conflict.indicator WHERE variable = 'pop_gpw_sum'"
    assert rows_of(db, total) == [(pytest.approx(pd.read_csv(path)["pop_gpw_sum"].sum()),)]


def test_a_world_bank_download_loads_as_it_comes(db, tmp_path):
    table = (
        '\ufeff"Data Source","World Development Indicators",\n\n"Last Updated Date","2024-06-28",\n\n'
        '"Country Name","Country Code","Indicator Name","Indicator Code","1960","1961",\n'
        '"Kenya","KEN","Growth","NY.GDP","","-7.75",\n"Chad","TCD","Growth","NY.GDP","1.5","2",\n'
        '"World","WLD","Growth","NY.GDP","","3.8",\n'
    )
    with zipfile.ZipFile(tmp_path / "API_NY.GDP.zip", "w") as archive:
        archive.writestr("API_NY.GDP.csv", table)
        archive.writestr("Metadata_Country_API_NY.GDP.csv", "Country Code,Region\nKEN,Africa\n")
    assert load_indicators(db, tmp_path / "API_NY.GDP.zip", IndicatorOptions()).unmatched == ["WLD"]
    assert rows_of(db, VALUES)[:3] == [
        ("483", 1960, "ny.gdp", "1.5"),
        ("483", 1961, "ny.gdp", "2"),
        ("501", 1961, "ny.gdp", "-7.75"),
    ]

"""Excel, R and Stata files, read back by other programs."""

import shutil
import subprocess
from datetime import date, datetime

import openpyxl
import pyreadstat
import pytest
from python_calamine import CalamineWorkbook

from conflictgis.db.connection import connect
from conflictgis.errors import UsageError
from conflictgis.export import export

QUERY = """
    SELECT * FROM (VALUES
        ('=1+1', 7, 123456789012345, 599686042433355775, 1.5::float8, true, DATE '2020-02-29',
         TIMESTAMPTZ '2020-02-29 10:00+02', ST_Point(1, 2, 4326)),
        (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
        ('Béled 007', 0, 0, 0, 0, false, DATE '1816-01-01', NULL, NULL)
    ) AS t ("=note", small, key, huge, share, flag, day, moment, geom)
"""


@pytest.fixture(scope="module")
def db(new_database):
    with new_database() as url, connect(url) as db:
        yield db


def test_a_workbook_keeps_text_as_text_and_unknown_as_empty(db, tmp_path):
    export(db, QUERY, tmp_path / "a.xlsx")
    header, *rows = (
        CalamineWorkbook.from_path(tmp_path / "a.xlsx")
        .get_sheet_by_name("Data", load_merged_cells=False)
        .to_python()
    )
    assert header[0] == "=note"
    moments = [date(2020, 2, 29), datetime(2020, 2, 29, 8)]
    assert rows == [
        ["=1+1", 7, 123456789012345, "599686042433355775", 1.5, True, *moments, "POINT (1 2)"],
        [""] * 9,
        ["Béled 007", 0, 0, 0, 0, False, "1816-01-01", "", ""],
    ]
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    assert not [cell for sheet in book for row in sheet.rows for cell in row if cell.data_type == "f"]
    export(db, r"SELECT E'a\001b _x0041_' AS text", tmp_path / "b.xlsx")
    assert CalamineWorkbook.from_path(tmp_path / "b.xlsx").get_sheet_by_index(
        0, load_merged_cells=False
    ).to_python()[1] == ["a\1b _x0041_"]


@pytest.mark.parametrize(
    ("query", "message"),
    [("SELECT repeat('x', 40000) AS wide", "too long"), ("SELECT generate_series(1, 1048576)", "holds")],
)
def test_what_a_sheet_cannot_hold_is_refused(db, tmp_path, query, message):
    with pytest.raises(UsageError, match=message):
        export(db, query, tmp_path / "a.xlsx")
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_r_reads_its_own_types(db, tmp_path):
    export(db, QUERY, tmp_path / "a.rds")
    export(db, "SELECT * FROM conflict.event", tmp_path / "empty.rds")
    script = """
        a <- readRDS("a.rds"); empty <- readRDS("empty.rds")
        stopifnot(is.data.frame(a), nrow(a) == 3, all(is.na(a[2, ])), !is.nan(a$share[2]),
                  identical(a$small, c(7L, NA, 0L)),
                  a$key[1] == 123456789012345, a$huge[1] == "599686042433355775", identical(a$flag, c(TRUE, NA, FALSE)),
                  identical(a$day, as.Date(c("2020-02-29", NA, "1816-01-01"))), a[3, 1] == "B\\u00e9led 007",
                  format(a$moment[1]) == "2020-02-29 08:00:00", nrow(empty) == 0,
                  nchar(attr(empty$deaths, "label")) > 0)
    """
    subprocess.run(["Rscript", "-"], input=script, text=True, cwd=tmp_path, check=True)


def test_stata_labels_only_what_comes_unchanged(db, tmp_path):
    query = "SELECT gid, 2 * area_km2 AS area_km2, DATE '1960-03-01' AS month FROM conflict.priogrid LIMIT 1"
    export(db, query, tmp_path / "a.dta")
    rows, meta = pyreadstat.read_dta(tmp_path / "a.dta", disable_datetime_conversion=True)
    assert meta.column_names_to_labels["gid"].startswith("PRIO-GRID cell")
    assert (meta.column_names_to_labels["area_km2"], rows["ym"][0]) == (None, 2)

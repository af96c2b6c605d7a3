import csv
import shutil
import subprocess

import geopandas
import pandas as pd
import pyarrow.parquet
import pyogrio
import pytest

from conflictgis.db.connection import connect
from conflictgis.errors import UsageError
from conflictgis.export import export
from tests.samples import ged_row, load_ged

TEXTS = ["=1+1", 'São Tomé, "x"\nnext', "NA", "-5", "é" * 3000]
QUERY = """
    SELECT location_id + 900000000000000 AS id, translate(actor_1, '|~', chr(10)) AS actor_1, date_start,
           -deaths_share / 8 AS loss, 7 AS fid,
           nullif(location_id > 1, false) AS flag, nullif(date_end, date_end) AS never, geom
    FROM conflict.event_location ORDER BY 1
"""
READERS = {
    "csv": lambda path: pd.read_csv(path, keep_default_na=False, na_values=[""]),
    "parquet": geopandas.read_parquet,
    "gpkg": geopandas.read_file,
    "dta": pd.read_stata,
}


@pytest.fixture(scope="module")
def database_url(new_database):
    with new_database() as url:
        with connect(url) as db:
            # The marks carry a line break and "NA" past the loader, which reads the latter as missing.
            rows = [
                ged_row(id, side_a="~" + text.replace("\n", "|"), longitude=45.123456789)
                for id, text in enumerate(TEXTS, 1)
            ]
            load_ged(db, rows, version="21.1")
        yield url


@pytest.mark.parametrize("kind", READERS)
def test_values_survive_each_format(db, tmp_path, kind):
    path = tmp_path / f"out.{kind}"
    assert export(db, QUERY, path) == 5
    frame = READERS[kind](path)
    assert frame.id.tolist() == [900000000000001 + n for n in range(5)]
    assert frame.actor_1.tolist() == ["'=1+1" if kind == "csv" else "=1+1", *TEXTS[1:]]
    assert set(pd.to_datetime(frame.date_start)) == {pd.Timestamp("2020-06-15")}
    assert (set(frame.loss), set(frame.fid)) == ({-1 / 8}, {7})
    assert frame.flag.isna().tolist() == [True, *[False] * 4] and frame.never.isna().all()
    if kind in ("parquet", "gpkg"):
        assert frame.crs == "EPSG:4326" and set(frame.geometry.x) == {45.123456789}
    else:
        assert set(frame.geom) == {"POINT (45.123456789 5.2)"}
    assert "UCDP GED version 21.1. Sundberg" in (tmp_path / f"out.{kind}.citation.txt").read_text()
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("kind", READERS)
@pytest.mark.parametrize(
    ("query", "n_rows"),
    [
        ("ged", 5),
        ("conflict.release", 1),
        ("run", 1),
        ("area", 0),
        ("SELECT NULL::geometry AS g, NULL::text AS t", 1),
    ],
)
def test_whole_tables_and_empty_ones(db, tmp_path, kind, query, n_rows):
    path = tmp_path / f"out.{kind}"
    export(db, query, path)
    assert len((pd.read_parquet if kind == "parquet" else READERS[kind])(path)) == n_rows


def test_parquet_and_geopackage_carry_the_citation_inside(db, tmp_path):
    export(db, "ged", tmp_path / "a.parquet")
    export(db, "ged", tmp_path / "a.gpkg")
    assert b"Sundberg" in pyarrow.parquet.read_schema(tmp_path / "a.parquet").metadata[b"citation"]
    layer = pyogrio.read_info(tmp_path / "a.gpkg")
    assert "Sundberg" in layer["layer_metadata"]["citation"] and layer["geometry_type"] == "Point"


def test_a_header_stays_text_and_stata_keeps_a_huge_integer(db, tmp_path):
    query = """SELECT 599686042433355775 AS "=cell", '@x' AS note"""
    export(db, query, tmp_path / "a.csv")
    with (tmp_path / "a.csv").open() as file:
        assert list(csv.reader(file)) == [["'=cell", "note"], ["599686042433355775", "'@x"]]
    export(db, query, tmp_path / "a.dta")
    assert pd.read_stata(tmp_path / "a.dta").values.tolist() == [["599686042433355775", "@x"]]


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_r_reads_the_csv(db, tmp_path):
    export(db, "SELECT * FROM conflict.priogrid_month('ged')", tmp_path / "a.csv")
    script = 'p <- read.csv("a.csv"); cat(sum(p$deaths[as.logical(p$is_covered)]), format(as.Date(p$month)))'
    assert subprocess.check_output(["Rscript", "-e", script], cwd=tmp_path, text=True) == "5 2020-06-01"


@pytest.mark.parametrize(
    ("query", "name", "message"),
    [
        ("event", "a.docx", "known format"),
        ("events", "a.csv", "no table or view"),
        ("event", "missing/a.csv", "does not exist"),
        ("SELECT 1 AS a, 2 AS a", "a.csv", "two columns named a"),
        ("SELECT ST_Point(1, 1, n) AS g FROM unnest('{4326,3857}'::int[]) AS n", "a.gpkg", "mixes SRIDs"),
        ("SELECT 'infinity'::date AS day", "a.csv", r"Use nullif\(day, 'infinity'\)"),
        ("SELECT 1, '-infinity'::timestamptz AS at", "a.parquet", "column at has the value '-infinity'"),
        ("SELECT DATE '0044-03-15 BC' AS ides", "a.gpkg", "column ides"),
        ("SELECT 'CIRCULARSTRING(0 0, 1 1, 2 0)'::geometry AS arc", "a.gpkg", r"ST_ForceSFS\(arc\)"),
        ("SELECT 'TIN(((0 0, 0 1, 1 1, 0 0)))'::geometry AS tin", "a.csv", "curves or surfaces"),
        ("SELECT 'infinity'::float8 AS x", "a.dta", "for Stata"),
    ],
)
def test_a_mistake_writes_nothing(db, tmp_path, query, name, message):
    with pytest.raises(UsageError, match=message):
        export(db, query, tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_a_field_of_70_megabytes(db, tmp_path):
    export(
        db,
        "SELECT n, repeat('x', n * 70000000) AS text FROM unnest('{0,1,0}'::int[]) AS n",
        tmp_path / "a.parquet",
    )
    assert pd.read_parquet(tmp_path / "a.parquet").text.str.len().tolist() == [0, 70_000_000, 0]


def test_the_command_keeps_an_existing_file_unless_it_has_a_whole_new_one(cli, tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("mine")
    assert "--overwrite" in cli("export", "event", path, fails=True).stderr
    cli("export", "SELECT 1 / (3 - event_id) FROM conflict.event", path, "--overwrite", fails=True)
    assert path.read_text() == "mine"
    assert "5 rows" in cli("export", "event", path, "--overwrite").stderr
    assert len(pd.read_csv(path)) == 5

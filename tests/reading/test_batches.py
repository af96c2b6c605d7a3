"""Files as users keep them, checked without a database."""

import csv
import gzip
import io
import zipfile
from datetime import date

import geopandas
import pandas as pd
import pyarrow as pa
import pytest
import rdata

from conflictgis.errors import UsageError
from conflictgis.etl.rows import Rows
from conflictgis.etl.sources.ged import Ged
from conflictgis.reading import Hints, packing, read_batches
from conflictgis.reading.dates import DateReader
from conflictgis.reading.values import Spelling
from tests.samples import ged_row

ROWS = [
    ged_row(
        1, date_start="2020-01-31", latitude=-2.125, best=1000, adm_1='Bāy, "upper"\nside', active_year=True
    ),
    ged_row(100000, date_start="2020-02-03", longitude=45.338396, adm_1=None, active_year=False),
    ged_row(3, date_start="1999-12-01", best=0, adm_1="Gedo; south", active_year=True),
]
FRAME = pd.DataFrame(ROWS)
DATES = ["date_start", "date_end"]
EXPECTED = [row | {name: date.fromisoformat(row[name]) for name in DATES} for row in ROWS]
CLEAN = FRAME.to_csv(index=False)


def read(path, encoding="utf-8", sheet=None, **spelling):
    """The typed rows of a GED file, which must have no faulty one."""
    source, spelling = Ged(), Spelling(path.name, **spelling)
    kinds = {key: source.layout[name] for key, name in source.known_names().items()}
    found = []
    for batch in read_batches(path, lambda columns: encoding, Hints(kinds, sheet)):
        names = source.column_names(path.name, batch.table.column_names)
        rows = Rows(batch.table.rename_columns(names), source.layout, spelling)
        assert not rows.reasons and not batch.ragged
        found += pa.table({name: rows[name] for name in FRAME}).to_pylist()
    return found


def dated(frame=FRAME):
    return frame.astype(dict.fromkeys(DATES, "datetime64[s]"))


def points():
    return geopandas.GeoDataFrame(
        dated().drop(columns=["longitude", "latitude"]),
        geometry=geopandas.points_from_xy(FRAME.longitude, FRAME.latitude, crs=4326),
    )


def for_r():
    frame = FRAME.astype({name: object for name in FRAME if FRAME[name].dtype.kind == "O"})
    frame.columns = frame.columns.astype(object)
    frame.loc[1, "adm_1"] = None
    return frame


def with_spaces():
    quoted = (
        [f'"{cell.replace(chr(34), 2 * chr(34))}"' for cell in row] for row in csv.reader(io.StringIO(CLEAN))
    )
    return "\n".join(map(", ".join, quoted))


def under_header(line):
    return CLEAN.replace("\n", f"\n{line}\n", 1)


TEXTS = {
    "BOM": "\ufeff" + CLEAN,
    "CR": FRAME.to_csv(index=False, lineterminator="\r"),
    "CR CR LF": FRAME.to_csv(index=False, lineterminator="\r\r\n"),
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "decimal comma": FRAME.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal comma": FRAME.to_csv(index=False, decimal=","),
    "thousands points": FRAME.to_csv(index=False, sep=";", decimal=",").replace(";1000;", ";1.000;"),
    "thousands commas": CLEAN.replace(",1000,", ',"1,000",'),
    "pandas": FRAME.astype({"id": float, "best": float}).to_csv(),
    "R write.csv": FRAME.to_csv(na_rep="NA").replace("100000", "1e+05").replace("True", "TRUE"),
    "R write.table": FRAME.set_axis([1, 2, 3]).to_csv(sep="\t", index_label=False),
    "words in the header": FRAME.rename(columns=lambda n: n.replace("_", " ").title() + " ").to_csv(
        index=False
    ),
    "other order": FRAME.iloc[:, ::-1].to_csv(index=False),
    "title": "sep=,\nEvents; Somalia, 2020\n\n" + CLEAN,
    "empty rows": under_header(" \n" + "," * (FRAME.shape[1] - 1)) + ",,,\n\n",
    "HXL": under_header(",#date+year" + "," * (FRAME.shape[1] - 2)),
    "trailing comma": FRAME.assign(end="").to_csv(index=False).replace(",end\n", "\n"),
    "spaces": with_spaces(),
    "NUL": CLEAN.replace("Gedo; south", "Gedo; south\0"),
    "brackets": CLEAN.replace("-2.125", "(2.125)"),
    "minus sign": CLEAN.replace("-2.125", "\u22122.125"),
    **{
        spelling: dated().to_csv(index=False, date_format=spelling)
        for spelling in (
            "%d/%m/%Y",
            "%m/%d/%y 0:00",
            "%d.%m.%Y",
            "%Y/%m/%d",
            "%d-%b-%y",
            "%B %d, %Y",
            "%d%b%Y",
        )
    },
    "serial dates": CLEAN.replace("2020-01-31", "43861")
    .replace("2020-02-03", "43864")
    .replace("1999-12-01", "36495"),
}


@pytest.mark.parametrize("name", TEXTS)
def test_a_text_file_gives_the_clean_result(tmp_path, name):
    (tmp_path / "a.CSV").write_bytes(TEXTS[name].encode())
    assert read(tmp_path / "a.CSV") == EXPECTED


def write_zip(path):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in {
            "x/ged.csv": CLEAN,
            "__MACOSX/x/._ged.csv": "",
            "README.txt": "Read me",
        }.items():
            archive.writestr(name, content)


def write_workbook(path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["notes"]}).to_excel(book, sheet_name="About")
        dated().to_excel(book, sheet_name="Events", startrow=2, startcol=1)


def write_stata(path):
    labels = {"type_of_violence": {1: "state-based"}}
    frame = dated().astype({"country": "category", "latitude": "float32"})
    frame.to_stata(path, version=118, convert_dates=dict.fromkeys(DATES, "td"), value_labels=labels)


WRITERS = {
    "a.csv.gz": lambda path: path.write_bytes(gzip.compress(CLEAN.encode())),
    "a.zip": write_zip,
    "a.xlsx": write_workbook,
    "a.parquet": lambda path: dated().astype({"country": "category"}).to_parquet(path),
    "a.parquet.gz": lambda path: path.write_bytes(gzip.compress(FRAME.to_parquet())),
    "geo.parquet": lambda path: points().to_parquet(path),
    "a.dta": write_stata,
    "a.rds": lambda path: rdata.write_rds(path, for_r()),
    "a.RData": lambda path: rdata.write_rda(path, {"ged": for_r(), "other": for_r()[["id"]]}),
    "a.geojson": lambda path: points().to_file(path),
    "a.gpkg": lambda path: points().to_crs(3857).to_file(path, FID="id"),
}


@pytest.mark.parametrize("name", WRITERS)
def test_another_format_gives_the_clean_result(tmp_path, name):
    WRITERS[name](tmp_path / name)
    by_id = sorted(read(tmp_path / name), key=lambda row: row["id"])
    assert by_id == sorted(EXPECTED, key=lambda row: row["id"])


def test_dates_as_r_stores_them(tmp_path):
    # 2020-01-31 as a Date, and as midnight in Stockholm with and without its zone.
    def vector(value, *attributes):
        pairs = "".join(
            f"1026\n1\n262153\n{len(name)}\n{name}\n16\n1\n262153\n{len(text)}\n{text}\n"
            for name, text in attributes
        )
        return f"782\n1\n{value}\n{pairs}254\n"

    def strings(name, *texts):
        values = "".join(f"262153\n{len(text)}\n{text}\n" for text in texts)
        return f"1026\n1\n262153\n{len(name)}\n{name}\n16\n{len(texts)}\n{values}"

    (tmp_path / "a.rds").write_text(
        "A\n2\n262656\n131840\n787\n3\n"
        + vector(18292, ("class", "Date"))
        + vector(1580425200, ("class", "POSIXct"), ("tzone", "Europe/Stockholm"))
        + vector(1580425200, ("class", "POSIXct"))
        + strings("names", "a", "b", "c")
        + strings("class", "data.frame")
        + strings("row.names", "1")
        + "254\n"
    )
    [batch] = read_batches(tmp_path / "a.rds", lambda columns: "utf-8")
    assert [text[:10] for text in batch.table.to_pylist()[0].values()] == ["2020-01-31"] * 3


@pytest.mark.parametrize("name", [name for name in WRITERS if name.count(".") == 1])
def test_a_cut_off_file_is_refused(tmp_path, name):
    WRITERS[name](path := tmp_path / name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(UsageError, match="damaged"):
        read(path)


@pytest.mark.parametrize(("encoding", "text"), [("cp1252", "Béy"), ("utf-16", "Bāy")])
def test_another_encoding_needs_the_option(tmp_path, encoding, text):
    (path := tmp_path / "a.csv").write_bytes(CLEAN.replace("Bāy", text).encode(encoding))
    with pytest.raises(UsageError, match=r"not utf-8 text.*--encoding"):
        read(path)
    assert read(path, encoding)[0]["adm_1"].startswith(text)


@pytest.mark.parametrize(
    ("texts", "fault"),
    [
        (["01/02/2020", "03/03/2020"], "could be 2020-01-02 or 2020-02-01"),
        (["13/01/2020", "01/13/2020"], "mixes day-first and month-first"),
        (["20-06-15"], "could be 2015-06-20 or 2020-06-15"),
        (["2020-02-01", "25/01/2020"], "swapped"),
    ],
)
def test_ambiguous_dates_name_the_option(texts, fault):
    with pytest.raises(UsageError, match=f"{fault}.*--date-order"):
        DateReader("a.csv").learn(texts)


def test_the_option_settles_the_order_and_other_day_counts_are_not_dates():
    reader, texts = DateReader("a.csv", "dmy"), ["01/02/2020", "01/13/2020", "18292", "2020", "2020-06"]
    reader.learn(texts)
    assert list(map(reader.read, texts)) == [date(2020, 2, 1), None, None, None, None]


@pytest.mark.parametrize(
    ("mark", "values"), [(".", [1, 1000, None]), (",", [1000, 1, None]), (None, [None] * 3)]
)
def test_a_thousands_mark_is_never_guessed(mark, values):
    parsed, _ = Spelling("a.csv", decimal_mark=mark).parse(pa.array(["1.000", "1,000", "1,5"]), "integer")
    assert parsed.to_pylist() == values
    assert Spelling("a.csv", decimal_mark=mark).parse(pa.array(["0x10"]), "integer")[0].null_count == 1


@pytest.mark.parametrize("column", ["side_a", "note"])
@pytest.mark.parametrize("later", ["plain", '"second', 'closing"', '"a, b"'])
def test_a_stray_quote_does_not_swallow_rows(tmp_path, column, later):
    rows = [ged_row(n, note="x") for n in range(1, 7)]
    rows[1][column], rows[4][column] = '"stray', later
    lines = [",".join(map(str, row)) for row in (rows[0], *(row.values() for row in rows))]
    (tmp_path / "a.csv").write_text("\n".join(lines) + "\n")
    with pytest.raises(UsageError, match=r"Record 2 .* quote"):
        read(tmp_path / "a.csv")


def test_sizes_over_the_limits_are_refused(tmp_path, monkeypatch):
    for megabytes in (3, 20):
        FRAME.assign(adm_1=["x" * (megabytes << 20), "", ""]).to_csv(tmp_path / "long.csv")
        with pytest.raises(UsageError, match="field of over 2 MB"):
            read(tmp_path / "long.csv")
    monkeypatch.setattr(packing, "EXPANSION_GRACE_BYTES", 1 << 20)
    swollen = (CLEAN + "\n" * (4 << 20)).encode()
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(swollen))
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", swollen)
    for name in ("a.csv.gz", "a.zip"):
        with pytest.raises(UsageError, match="100 times its size"):
            read(tmp_path / name)
    with (tmp_path / "huge.csv").open("wb") as sparse:
        sparse.truncate(9 << 30)
    with pytest.raises(UsageError, match="over 8 GB"):
        read(tmp_path / "huge.csv")


def test_a_table_of_unknown_columns_is_found_under_its_title(tmp_path):
    text = '\ufeff"From","WB",\n\n"Year","2024",\n\n"Code","Name","1960","1961",\n"NA","N","1","",\n"B","b","","",\n'
    (tmp_path / "a.csv").write_text(text)
    [batch] = read_batches(tmp_path / "a.csv", lambda columns: "utf-8")
    assert batch.table.to_pylist()[0] == {"code": "NA", "name": "N", "1960": "1", "1961": ""}

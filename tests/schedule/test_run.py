import re
import zipfile

import geopandas
import pytest
import shapely

import conflictgis
from conflictgis.db import status
from conflictgis.errors import UsageError
from conflictgis.schedule.config import default_text, read_config
from tests.publisher import TOKEN
from tests.samples import ged_row, rows_of, scad_row, write_csv, write_geojson

EVENTS = "SELECT source, count(*), count(is_window_complete) FROM conflict.spillover GROUP BY 1 ORDER BY 1"
JOBS = "SELECT job, outcome FROM conflict.run ORDER BY run_id"


def zipped(*paths):
    archive = paths[0].with_name("archive.zip")
    with zipfile.ZipFile(archive, "w") as file:
        for path in paths:
            file.write(path, path.name)
    return archive.read_bytes()


def test_default_sources_with_their_hosts_replaced(cli, db, publisher, tmp_path):
    config = tmp_path / "sources.toml"
    config.write_text(re.sub(r"https://[^/]+", publisher.url, default_text()))
    paths = re.findall(rf'"{publisher.url}(.*)"', config.read_text())
    paths[2] += "ged/ged261-csv.zip"
    columns = {"ADM0_A3": ["SOM"], "ADMIN": ["Somalia"], "adm1_code": ["SOM-1"], "name": ["Galguduud"]}
    geopandas.GeoDataFrame(columns, geometry=[shapely.box(45, 5, 46, 6)], crs=4326).to_file(
        tmp_path / "ne.shp"
    )
    contents = [
        *[zipped(*tmp_path.glob("ne.*"))] * 2,
        zipped(write_csv(tmp_path / "GEDEvent_v26_1.csv", [ged_row(1), ged_row(2)])),
        zipped(write_csv(tmp_path / "africa.csv", [scad_row(4750001)])),
        zipped(write_csv(tmp_path / "america.csv", [scad_row(700001, ccode=70, countryname="Mexico")])),
    ]
    publisher.files = dict(zip(paths, contents, strict=True))

    cli("run", config)
    assert rows_of(db, EVENTS) == [("ged", 2, 2), ("scad", 2, 2)]
    assert rows_of(db, "SELECT version FROM conflict.release WHERE source = 'ged'") == [("26.1",)]
    assert rows_of(db, "SELECT count(*) FROM conflict.location_area") == [(4,)]
    first = rows_of(db, JOBS)
    assert first[-2:] == [("refresh", "succeeded"), ("run", "succeeded")]

    assert cli("run", config).stdout == "Nothing new.\n"
    assert [status for status in publisher.statuses if status != 404] == [200] * 5 + [304] * 5
    assert rows_of(db, JOBS) == [*first, ("run", "succeeded")]


def test_failed_source_holds_nothing_else_back_and_is_tried_again(cli, db, publisher, tmp_path, monkeypatch):
    monkeypatch.setenv("UCDP_API_TOKEN", TOKEN)
    publisher.api["20.0.6"] = [ged_row(n) for n in range(10, 15)]
    (tmp_path / "incoming").mkdir()
    (tmp_path / "incoming/a.csv").write_text("not,events\n1,2\n")
    write_csv(tmp_path / "incoming/b.csv", [ged_row(1, date_start="2019-01-01")])
    config = tmp_path / "sources.toml"
    config.write_text(f"""
        [[source]]
        kind = "scad"
        file = "{publisher.url.replace("//", "//me:hunter2@")}/scad.csv"
        [[source]]
        kind = "ged"
        file = "incoming/*.csv"
        api = "20.0.6"
        api_url = "{publisher.url}/api"
    """)
    result = cli("run", config, fails=True)
    assert "HTTP 404" in result.stderr and "Failed: a.csv" in result.stderr
    assert rows_of(db, EVENTS) == [("ged", 6, 6)]
    assert rows_of(db, "SELECT count(*) FROM conflict.event WHERE is_candidate") == [(5,)]
    assert status.last_job(db)[0] == "failed"
    everything = result.stdout + result.stderr + str(rows_of(db, "SELECT * FROM conflict.run"))
    assert not any(secret in everything for secret in ("hunter2", TOKEN, db.info.password))

    publisher.files["/scad.csv"] = write_csv(tmp_path / "scad.csv", [scad_row(4750001)]).read_bytes()
    write_csv(tmp_path / "incoming/a.csv", [ged_row(2, date_start="2019-01-01")])
    cli("run", config)
    assert rows_of(db, EVENTS) == [("ged", 7, 7), ("scad", 1, 1)]


def test_layer_replaced_by_hand_is_put_back(cli, db, publisher, tmp_path):
    write_geojson(tmp_path / "parks.geojson", {"mine": shapely.box(0, 0, 1, 1)})
    publisher.files["/x.geojson"] = write_geojson(
        tmp_path / "x", {"other": shapely.box(0, 0, 1, 1)}
    ).read_bytes()
    config = tmp_path / "sources.toml"
    config.write_text('[[source]]\nkind = "areas"\nfile = "parks.geojson"\nlayer = "parks"\ncode = "code"')
    cli("run", config)
    cli("load", "areas", f"{publisher.url}/x.geojson", "--layer=parks", "--code=code")
    assert rows_of(db, "SELECT code FROM conflict.area") == [("other",)]
    cli("run", config)
    assert rows_of(db, "SELECT code FROM conflict.area") == [("mine",)]


def test_a_folder_that_looks_like_a_home_and_a_fault_of_any_kind(database_url, tmp_path):
    (tmp_path / "~data").mkdir()
    write_csv(tmp_path / "~data/x.csv", [ged_row(1)])
    (tmp_path / "~data/~$x.csv").write_text("locked")
    source = '[[source]]\nkind = "ged"\nfile = "{}"\n'
    (tmp_path / "a.toml").write_text("".join(map(source.format, ["~nobody/x.csv", "\\u0000", "~data/*.csv"])))
    with conflictgis.connect(database_url) as api:
        with pytest.raises(UsageError, match="2 of the run's steps failed"):
            api.run(tmp_path / "a.toml")
        assert len(api.query("event")) == 1


def test_mistyped_option_is_found_before_any_download(cli, publisher, tmp_path):
    source = f'[[source]]\nkind = "ged"\nfile = "{publisher.url}/a.csv"\n'
    (tmp_path / "sources.toml").write_text(f'{source}{source}verison = "1"')
    assert re.search(
        "Source 2 of .*verison.*version", cli("run", tmp_path / "sources.toml", fails=True).stderr
    )
    assert publisher.statuses == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[source]\n", "not valid TOML"),
        ('[source]\nkind = "ged"', r"\[\[output\]\] tables only"),
        ("", r"\[\[output\]\] tables only"),
        ('[[source]]\nfile = "a"', "needs a kind"),
        ('[[source]]\nkind = "ged"', "needs file"),
        ('[[source]]\nkind = "ged"\nfile = "a"\nreplace = false', "ambiguous"),
        ("a = " + "[" * 5000, "not valid TOML"),
        ('[[source]]\nkind = "ged"\nfile = "a"\n[source' + ".a" * 900 + "]", "is nested"),
        ("[source" + ".a" * 2000 + "]", "not valid TOML"),
        ('[[source]]\nkind = "areas"\nfile = "a"\nlayer = "x"\nlevel = "top"', "takes a whole number"),
        ('[[source]]\nkind = "ged"\napi_since = "January"', "not a date"),
    ],
)
def test_bad_config(tmp_path, text, message):
    (tmp_path / "sources.toml").write_text(text)
    with pytest.raises(UsageError, match=message):
        read_config(tmp_path / "sources.toml")

"""The API's methods that do what the commands do."""

from datetime import date

import pytest
import typer.main
from typer.testing import CliRunner

import conflictgis
from conflictgis import UsageError
from conflictgis.cli import build_app
from tests.samples import ged_row, write_csv


@pytest.fixture(scope="module")
def api(new_database, tmp_path_factory):
    rows = [
        ged_row(n, longitude=45 + n % 5 / 10, latitude=5 + n % 3 / 10, date_start=f"2020-06-{n:02}", best=n)
        for n in range(1, 21)
    ]
    with new_database() as url, conflictgis.connect(url) as api:
        path = write_csv(tmp_path_factory.mktemp("files") / "a.csv", rows)
        report = api.load("ged", str(path), version=21.1, covers_countries="Somalia,KEN")
        assert (report.n_events, report.version, report.gw_codes) == (20, "21.1", [501, 520])
        yield api


def test_refresh_and_fit(api, tmp_path):
    assert api.refresh()
    assert dict(api.status())["Stale"] == "nothing"
    assert api.fit_zones(by="country", method="hull", name="hulls").n_fitted == 1
    api.drop_zones("hulls")
    assert list(api.query("zone_fit")["name"]) == ["default"]
    result = api.spillover("ged", grid_km=[50], grid_days="30,90", shuffles=1, report=tmp_path / "a.html")
    assert result.files == list(tmp_path.iterdir())
    assert len(api.query("SELECT * FROM conflict.score WHERE run_id = %s", [result.run_id]))


def test_releases(api, tmp_path):
    new = api.load("ged", write_csv(tmp_path / "b.csv", [ged_row(1, best=9)]), version="22.1").release_id
    assert list(api.releases("ged")["n_current"]) == [1, 19]
    assert api.diff_releases(1, new, events=True).set_index("event_id").loc[1, "new_deaths"] == 9
    assert "ged 23.1" in api.amend_release(new, version="23.1")[0]
    api.disable_release(new)
    assert api.query("event")["deaths"].sum() == 210


def test_selections(api):
    assert api.events("ged", from_="2020-06-11", min_deaths=15)["deaths"].sum() == sum(range(15, 21))
    assert len(api.locations({"source": "ged", "event_ids": api.events("ged")["event_id"][:3]})) == 3
    assert api.events("ged", event_ids=[]).empty
    assert (
        api.call("panel", {"source": "ged", "to": date(2020, 6, 4)}, "country", "year")["deaths"].sum() == 10
    )


def test_the_selection_commands(api):
    def run(words):
        return (
            CliRunner().invoke(build_app(), ["--db", api._url, *words.split()], catch_exceptions=False).stdout
        )

    assert run("selection save late --from 2020-06-18 --country SOM --pin") == "Pinned late, with 3 events.\n"
    assert run("selection save worst --source late --min-deaths 20") == "Saved worst, with 1 event.\n"
    assert [line.split(",")[0] for line in run("selection list").splitlines()] == ["name", "late", "worst"]
    assert list(api.query("selection_worst")["deaths_share"]) == [20]
    run("selection drop worst")
    assert list(api.selections()["is_pinned"]) == [True]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda api: api.load("gde", "a.csv"), 'no kind "gde"'),
        (lambda api: api.load("ged", "a.csv", verison=1), "Did you mean version"),
        (lambda api: api.load("ged", "a.csv", replace="no"), "takes true or false"),
        (lambda api: api.load("ged", "a.csv", date_order="dym"), "takes 'dmy' or"),
        (lambda api: api.load("areas", "a.gpkg"), "name of their layer"),
        (lambda api: api.load("ged", "a.csv"), "no file a.csv"),
        (lambda api: api.fit_zones(min_events="many"), "takes a whole number"),
        (lambda api: api.forecast(country="Somalia", box="1,2,3,4"), "in one way"),
        (lambda api: api.validate("ged", "icews", layer="x", code="id"), "with --counts"),
    ],
)
def test_a_mistake_is_named(api, call, message):
    with pytest.raises(UsageError, match=message):
        call(api)


@pytest.mark.parametrize(
    "name",
    [
        "selection save",
        "zones fit",
        "zones compare",
        "spillover report",
        "severity",
        "onset",
        "forecast",
        "validate",
    ],
)
def test_every_analysis_takes_the_selection_options(name):
    command = typer.main.get_command(build_app())
    for word in name.split():
        command = command.commands[word]
    flags = [flag for parameter in command.params for flag in parameter.opts]
    assert len(flags) == len(set(flags))
    assert {"--source", "--actor", "--violence", "--country", "--from", "--release", "--deaths"} <= set(flags)

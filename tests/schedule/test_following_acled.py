from datetime import date

import pytest

from conflictgis import UsageError
from tests.acled_server import PASSWORD, USERNAME, acled_row
from tests.publisher import answer
from tests.samples import rows_of, write_csv

WEEK = 7 * 86400
T0 = 1_750_000_000
COVERAGE = "SELECT gw_code, days::text FROM conflict.selected_coverage('acled')"


@pytest.fixture
def acled(publisher, monkeypatch):
    monkeypatch.setenv("ACLED_USERNAME", USERNAME)
    monkeypatch.setenv("ACLED_PASSWORD", PASSWORD)
    publisher.acled.put(*(acled_row(f"SOM{n}", f"2024-03-{n:02}", T0 - n) for n in range(1, 10)))
    return publisher.acled


@pytest.fixture
def run(api, publisher, tmp_path):
    def run(countries="Somalia"):
        config = f'[[source]]\nkind = "acled"\napi_url = "{publisher.url}"\napi_since = 2020\n'
        (tmp_path / "a.toml").write_text(f'{config}api_countries = "{countries}"')
        publisher.acled.n_sent = 0
        api.run(tmp_path / "a.toml")
        return dict(rows_of(api.connection, "SELECT source_event_id, deaths FROM conflict.event"))

    return run


def mirror(acled, *isos):
    return {name: row["fatalities"] for name, row in acled.rows.items() if row["iso"] in (isos or [706])}


def test_weekly_updates_fetch_and_store_only_what_changed(acled, api, run):
    acled.put(acled_row("NIR1", "2022-05-01", T0, iso=562), acled_row("NIG1", "2021-05-01", T0, iso=566))
    acled.token_life = 3
    assert run() == mirror(acled)
    assert run() == mirror(acled) and len(api.releases()) == 1

    acled.put(
        acled_row("SOM2", "2024-03-02", T0 + WEEK, fatalities=9), acled_row("SOM10", "2024-03-16", T0 + WEEK)
    )
    acled.delete("SOM3", T0 + WEEK)
    acled.delete("SOM4", T0 + WEEK)
    acled.put(acled_row("SOM4", "2024-03-04", T0 + WEEK, fatalities=4))
    assert run() == mirror(acled) and acled.n_sent == 6
    assert list(api.releases()["n_events"]) == [3, 9]
    assert rows_of(api.connection, "SELECT count(*), sum(deaths) FROM conflict.event_as_of(1)") == [(9, 9)]

    assert api.diff_releases(1, 2, events=True).set_index("source_event_id")["change"]["SOM3"] == "withdrawn"

    acled.delete("SOM5", T0 + 2 * WEEK)
    assert run() == mirror(acled)
    assert run("SOM,Niger") == mirror(acled, 706, 562)
    assert list(api.releases()["n_events"]) == [1, 0, 3, 9]
    assert dict(rows_of(api.connection, COVERAGE)) == {
        520: "{[2024-01-01,2024-03-17)}",
        436: "{[2022-01-01,2024-03-17)}",
    }

    api.purge_release(2)
    assert run("SOM,Niger") == mirror(acled, 706, 562)


def test_coverage_ends_with_the_embargo_and_moves_with_it(acled, api, run):
    acled.restrictions = {
        "countries": [],
        "date_recency": {"date": "2024-03-05", "quantity": 12, "unit": "Months"},
    }
    assert len(run("all")) == 5
    assert rows_of(api.connection, COVERAGE) == [(520, "{[2024-01-01,2024-03-06)}")]
    for last_day in (date(2024, 4, 1), date(2024, 5, 1)):
        acled.restrictions["date_recency"]["date"] = str(last_day)
        assert run("all") == mirror(acled)
    assert rows_of(api.connection, COVERAGE) == [(520, "{[2024-01-01,2024-05-02)}")]


def test_it_takes_over_from_a_file_loaded_by_hand(acled, api, run, tmp_path):
    api.load("acled", write_csv(tmp_path / "old.csv", list(acled.rows.values())))
    acled.delete("SOM1", T0 + 1)
    acled.put(acled_row("SOM2", "2024-03-02", T0 + 1, fatalities=5))
    assert run() == mirror(acled)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda page: page | {"next_cursor": None}, "after 2 of 9"),
        (lambda page: page | {"next_cursor": "2"}, "same page twice"),
        (lambda page: {"success": False, "messages": ["Try later"]}, "It says: Try later"),
        (lambda page: page | {"data": [{"id": 1}]}, "not a page of events"),
    ],
)
def test_a_faulty_pull_stores_nothing(acled, api, run, capsys, edit, message):
    acled.edit_page = edit
    with pytest.raises(UsageError):
        run()
    assert message in capsys.readouterr().err and api.releases().empty


def test_no_credential_is_shown_or_stored(acled, api, run, publisher, monkeypatch, capsys, home):
    publisher.faults = [None, None, answer(429), answer(503)]
    assert run() == mirror(acled)
    publisher.faults = [
        answer(403, f'{{"message": "{USERNAME} ({acled.token[:-1]}2) must consent"}}'.encode())
    ]
    for password in (PASSWORD, "mistyped"):
        monkeypatch.setenv("ACLED_PASSWORD", password)
        with pytest.raises(UsageError):
            run()
    everything = "".join(capsys.readouterr())
    assert "must consent" in everything and "Check ACLED_USERNAME" in everything
    everything += str([rows_of(api.connection, f"TABLE conflict.{name}") for name in ("run", "release")])
    assert not [secret for secret in (USERNAME, PASSWORD, "mistyped", "secret-token") if secret in everything]
    assert not list(home.glob("downloads/*/acled*"))

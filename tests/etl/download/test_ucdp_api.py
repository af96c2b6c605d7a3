import csv
from datetime import date

import pytest

from conflictgis.errors import UsageError
from conflictgis.etl.download import ucdp_api
from tests.publisher import TOKEN, answer

EVENTS = [{"id": n, "side_a": 'Côte, "A"\nB', "gwnob": None} for n in range(5)]


def fetch(publisher, version="26.0.1"):
    return ucdp_api.fetch(version, f"{publisher.url}/api")


def test_pages_become_one_file_that_is_fetched_once(publisher):
    publisher.api["26.0.1"] = EVENTS
    publisher.faults = [None, answer(502), answer(200, b"{cut")]
    path = fetch(publisher)
    with path.open(newline="", encoding="utf-8") as file:
        assert list(csv.DictReader(file)) == [{**e, "id": str(e["id"]), "gwnob": ""} for e in EVENTS]
    assert (path.name, fetch(publisher)) == ("GEDEvent_v26_0_1.csv", path)
    assert len(publisher.statuses) == 5


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda page: page | {"NextPageUrl": ""}, "sent 2 of 5"),
        (lambda page: page | {"Result": page["Result"][:1]}, "sent 3 of 5"),
        (lambda page: page | {"TotalCount": 3}, "sent 4 of 3"),
        (lambda page: page | {"Result": EVENTS[:2]}, "twice"),
        (lambda page: {"Message": "oops"}, "not a page of events"),
    ],
)
def test_wrong_total_leaves_no_file(publisher, tmp_path, edit, message):
    publisher.api["26.0.1"], publisher.edit_page = EVENTS, edit
    with pytest.raises(UsageError, match=message):
        fetch(publisher)
    assert {path.name for path in tmp_path.glob("downloads/**/*.*")} <= {".lock"}


@pytest.mark.parametrize(("token", "message"), [("", "needs a token"), ("mistyped", "401.*UCDP_API_TOKEN")])
def test_token_problems_are_named(publisher, monkeypatch, token, message):
    monkeypatch.setenv("UCDP_API_TOKEN", token)
    with pytest.raises(UsageError, match=message):
        fetch(publisher)


def test_token_does_not_follow_a_redirect(publisher):
    publisher.faults = [answer(302, headers={"Location": "/elsewhere"})]
    with pytest.raises(UsageError, match="302") as failure:
        fetch(publisher)
    assert publisher.statuses == [302]
    assert TOKEN not in str(failure.value)


def test_only_the_latest_months_may_be_missing(publisher):
    publisher.api = {"25.0.12": EVENTS, "26.0.1": EVENTS}

    def versions(today):
        return [v for v, _ in ucdp_api.candidates_since(date(2025, 12, 1), today, f"{publisher.url}/api")]

    assert versions(date(2026, 1, 31)) == ["25.0.12"]
    assert versions(date(2026, 4, 1)) == ["25.0.12", "26.0.1"]
    with pytest.raises(UsageError, match=r"26\.0\.2 \(HTTP 400"):
        versions(date(2026, 5, 1))


def test_a_400_after_the_first_page_means_slow_down(publisher):
    publisher.api["26.0.1"] = EVENTS
    publisher.faults = [None, *[answer(400)] * 4]
    assert len(fetch(publisher).read_text("utf-8").split("Côte")) == 6
    assert publisher.statuses == [200, 400, 400, 400, 400, 200, 200]


def test_a_pull_that_was_stopped_keeps_its_pages(publisher):
    publisher.api["26.0.1"] = EVENTS
    publisher.faults = [None, None, *[answer(400)] * 6]
    with pytest.raises(UsageError, match="HTTP 400"):
        fetch(publisher)
    publisher.statuses.clear()
    assert len(fetch(publisher).read_text("utf-8").split("Côte")) == 6
    assert publisher.statuses == [200]

import gzip
import io
import zipfile

import pytest

from conflictgis.errors import UsageError
from conflictgis.etl.download import bodies, files, local_file, transport
from tests.publisher import answer, stall

CUT_SHORT = answer(200, b"id\n1", {"Content-Length": 100})
LOGIN = b"\xef\xbb\xbf\n<!-- portal -->\n<!DOCTYPE html>\n<title>Log in</title>\n"
TABLE = "".join(f"{n}\n" for n in range(1000)).encode()
PACKED = gzip.compress(TABLE)


def test_downloads_again_only_when_the_file_changed(publisher):
    url = f"{publisher.url}/ged/ged261.csv"
    publisher.files["/ged/ged261.csv"] = b"id\nold"
    assert local_file(url).name == "ged261.csv"
    assert local_file(url).read_bytes() == b"id\nold"
    publisher.files["/ged/ged261.csv"] = b"id\nnew"
    assert local_file(url).read_bytes() == b"id\nnew"
    local_file(url).unlink()
    assert local_file(url).read_bytes() == b"id\nnew"
    assert publisher.statuses == [200, 304, 200, 304, 200]


def test_asks_by_date_when_there_is_no_etag(publisher):
    stamp = "Wed, 21 Oct 2015 07:28:00 GMT"
    publisher.faults = [
        answer(200, b"id\ndata", {"Last-Modified": stamp}),
        lambda handler: handler.reply(304 if handler.headers["If-Modified-Since"] == stamp else 404),
    ]
    assert [local_file(f"{publisher.url}/a.csv").read_bytes() for _ in range(2)] == [b"id\ndata", b"id\ndata"]


@pytest.mark.parametrize(
    "fault",
    [
        CUT_SHORT,
        answer(200, b"4\r\nid\n1\r\n", {"Content-Length": None, "Transfer-Encoding": "chunked"}),
        answer(200),
        answer(503),
        answer(429, headers={"Retry-After": "0"}),
        lambda handler: None,
        stall,
    ],
    ids=["cut short", "last chunk missing", "empty", "busy", "throttled", "hangs up", "stalls"],
)
def test_passing_failure_is_retried(publisher, monkeypatch, fault):
    if fault is stall:
        monkeypatch.setattr(transport, "TIMEOUT_S", 0.4)
    publisher.files["/a.csv"], publisher.faults = b"id\nwhole", [fault]
    assert local_file(f"{publisher.url}/a.csv").read_bytes() == b"id\nwhole"


@pytest.mark.parametrize(
    ("fault", "message", "requests"),
    [
        (CUT_SHORT, "Could not download", 3),
        (answer(500), "HTTP 500", 3),
        (answer(429, headers={"Retry-After": "86400"}), "HTTP 429", 1),
        (answer(404), "HTTP 404", 1),
        (answer(200, b"<html>", {"Content-Type": "text/html; charset=utf-8"}), "web page", 1),
        (answer(200, LOGIN, {"Content-Type": "application/octet-stream", "ETag": "x"}), "web page", 1),
        (answer(200, LOGIN.decode().encode("utf-16"), {"Content-Type": "text/csv"}), "web page", 1),
        (answer(200, gzip.compress(LOGIN), {"Content-Encoding": "gzip"}), "web page", 1),
        (answer(200, b'{\n"error": "log in"}'), "a message", 1),
        (answer(200, b"Please log in.\n"), "a message", 1),
        (answer(200, b"id\n1\n", {"Content-Length": None, "ETag": "x"}), "without its length", 1),
        (answer(200, PACKED[:-20], {"Content-Encoding": "gzip"}), "cut short", 3),
        (answer(200, PACKED[:-20], {"Content-Encoding": "gzip", "Content-Length": None}), "cut short", 3),
        (answer(200, b"", {"Content-Length": 2**50}), "over the limit", 1),
        (answer(302, headers={"Location": "/a.csv"}), "loop", 21),
    ],
)
def test_lasting_failure_keeps_the_old_copy_and_shows_no_secret(publisher, capsys, fault, message, requests):
    url = publisher.url.replace("//", "//me:hunter2@") + "/a.csv?key=hunter2"
    publisher.files["/a.csv"] = b"id\nold"
    copy = local_file(url)
    publisher.faults = [fault] * 30
    with pytest.raises(UsageError, match=message) as failure:
        local_file(url)
    assert len(publisher.statuses) == 1 + requests
    assert copy.read_bytes() == b"id\nold"
    kept = "".join(path.read_text() for path in copy.parent.iterdir())
    assert "hunter2" not in str(failure.value) + capsys.readouterr().err + kept
    publisher.faults = []
    assert (local_file(url), publisher.statuses[-1]) == (copy, 304)


@pytest.mark.parametrize(("limit", "message"), [("MAX_BYTES", "over the limit"), ("MAX_DURATION_S", "slow")])
def test_body_of_unstated_length_is_bounded(publisher, monkeypatch, limit, message):
    monkeypatch.setattr(bodies if limit == "MAX_BYTES" else files, limit, 0)
    publisher.faults = [answer(200, b"id\nx" * 100, {"Content-Length": None})]
    with pytest.raises(UsageError, match=message):
        local_file(f"{publisher.url}/a.csv")


@pytest.mark.parametrize(
    ("fault", "name"),
    [
        (answer(302, headers={"Location": "/events%202018.tab"}), "events 2018.tab"),
        (answer(200, b"id\nx", {"Content-Disposition": 'attachment; filename="a b.dta"'}), "a b.dta"),
        (answer(200, b"id\nx", {"Content-Disposition": 'attachment; filename="../../.record"'}), "record"),
    ],
)
def test_takes_the_publishers_file_name(publisher, tmp_path, fault, name):
    publisher.files["/events%202018.tab"], publisher.faults = b"id\nx", [fault]
    path = local_file(f"{publisher.url}/datafile/123")
    assert (path.name, path.parent.parent) == (name, tmp_path / "downloads")


def test_gzip_file_stays_packed_when_the_server_calls_that_an_encoding(publisher):
    publisher.faults = [answer(200, gzip.compress(b"id\n"), {"Content-Encoding": "gzip"})]
    assert gzip.decompress(local_file(f"{publisher.url}/a.csv.gz").read_bytes()) == b"id\n"


def test_malformed_url_is_named_without_its_password(publisher):
    with pytest.raises(UsageError, match=rf"^{publisher.url}/a.csv is malformed"):
        local_file(publisher.url.replace("//", "//me:hunter2/x@") + "/a.csv")


def test_an_archive_or_gzip_body_vouches_for_its_own_length(publisher):
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as file:
        file.writestr("a.csv", TABLE)
    for name, body, encoding, saved in [
        ("a.zip", archive.getvalue(), None, archive.getvalue()),
        ("a.csv.gz", PACKED, None, PACKED),
        ("a.csv", PACKED, "gzip", TABLE),
    ]:
        headers = {"Content-Length": None, "Content-Encoding": encoding}
        publisher.faults = [answer(200, body[:-30], headers), answer(200, body, headers)]
        assert local_file(f"{publisher.url}/{name}").read_bytes() == saved


def test_an_etag_goes_back_byte_for_byte(publisher):
    tag = '"caf\xe9"'
    publisher.faults = [
        answer(200, TABLE, {"ETag": tag}),
        lambda handler: handler.reply(304 if handler.headers["If-None-Match"] == tag else 404),
    ]
    assert [local_file(f"{publisher.url}/a.csv").read_bytes() for _ in range(2)] == [TABLE, TABLE]

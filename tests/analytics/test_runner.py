"""What the runner promises to every method."""

import pytest

from conflictgis.analytics.report import Report
from conflictgis.analytics.results import write_scores
from conflictgis.analytics.runner import Method, run_method
from conflictgis.db import status
from conflictgis.db.connection import connect
from tests.samples import ged_row, load_ged, load_scad, rows_of, scad_row

COUNT = "SELECT count(*) FROM conflict.event WHERE source = 'ged'"


def write_count(connection, run_id, count):
    write_scores(connection, run_id, [{"model": "count", "metric": "events", "value": count}])


def test_loads_go_on_during_a_run_and_do_not_reach_it(db, database_url, tmp_path):
    load_ged(db, [ged_row(1)], file_name="first.csv")
    load_scad(db, [scad_row(4750001)])
    other = connect(database_url)
    other.execute("SET lock_timeout = '2s'")

    def read(snapshot):
        snapshot.use("ged")
        load_ged(other, [ged_row(2)], file_name="second.csv")
        return rows_of(db, COUNT)[0][0]

    def fit(count):
        state = "SELECT state, backend_xmin FROM pg_stat_activity WHERE pid = %s"
        assert rows_of(other, state, db.info.backend_pid) == [("idle", None)]
        load_ged(other, [ged_row(3)], file_name="third.csv")
        assert status.last_job(other, "count")[0] == "running"
        return count

    method = Method("count", read, fit, write_count, lambda count: Report(f"{count} event"))
    with other:
        run_id, count = run_method(db, method, {}, tmp_path / "count.html")
    assert count == 1 and rows_of(db, COUNT) == [(3,)]
    files = """SELECT file_name, outcome FROM conflict.run JOIN conflict.release ON release_id = ANY (release_ids)
               WHERE run.run_id = %s"""
    assert rows_of(db, files, run_id) == [("first.csv", "succeeded")]
    page = (tmp_path / "count.html").read_text()
    assert "first.csv" in page and "second.csv" not in page and "scad" not in page


@pytest.mark.parametrize("step", ["read", "fit", "write"])
def test_a_failure_is_recorded_and_leaves_no_results(db, step):
    def fail(*arguments):
        if step == "write":
            write_count(*arguments)
        raise ValueError("no luck")

    steps = {"read": lambda snapshot: 1, "fit": lambda count: count, "write": write_count} | {step: fail}
    with pytest.raises(ValueError):
        run_method(db, Method("count", **steps), {})
    assert rows_of(db, "SELECT outcome, message FROM conflict.run WHERE job = 'count'") == [
        ("failed", "no luck")
    ]
    assert rows_of(db, "SELECT FROM conflict.score") == []
    assert rows_of(db, "SELECT FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()") == []

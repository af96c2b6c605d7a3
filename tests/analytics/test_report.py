import numpy as np
import pandas as pd
import pytest

from conflictgis.analytics.report import Report, check_writable, text_table
from conflictgis.analytics.results import write_estimates, write_scores
from conflictgis.db.jobs import job
from conflictgis.errors import UsageError
from tests.samples import rows_of

MARKUP = "<script>alert('$a_b_c$')</script>"


def test_text_stays_text_everywhere_on_the_page(db):
    with job(db, "trial", {"name": MARKUP}) as run_id:
        report = Report(MARKUP, MARKUP)
        for add in (report.heading, report.paragraph, report.warning, report.cite):
            add(MARKUP)
        report.bullets([MARKUP])
        report.table(pd.DataFrame({MARKUP: [MARKUP]}), MARKUP)
        with report.figure(MARKUP) as axes:
            axes.set_title(MARKUP)
        report.describe_run(db, run_id, [])
    html = report.html()
    assert "<script" not in html
    assert html.count("&lt;script&gt;") == 15
    assert 'src="data:image/png' in html


def test_a_terminal_table_is_aligned_and_printable():
    frame = pd.DataFrame({"n": [1200, 3], "rate": [0.5, np.nan], "p": [1e-9, 0.25]}, index=["a\x1b", "Côte"])
    assert text_table(frame.rename_axis("name"), {"rate": ".1%", "p": "p"}).splitlines() == [
        "name      n   rate       p",
        "----- ------ ------ ------",
        "a     1,200  50.0%  <0.001",
        "Côte      3          0.250",
    ]


def test_a_bad_report_path_is_named(tmp_path):
    check_writable(tmp_path / "report.html")
    for path in (tmp_path, tmp_path / "missing" / "report.html"):
        with pytest.raises(UsageError, match=str(path)):
            check_writable(path)


def test_results_are_tied_to_their_run(db):
    with job(db, "trial", {"preset": "paper"}) as run_id:
        write_estimates(
            db, run_id, [{"term": "a", "value": 1, "n": 7}, {"term": "b", "value": None}], model="m"
        )
        write_scores(db, run_id, pd.DataFrame({"model": "m", "metric": "auc", "step": [1, 2], "value": 0.5}))
    with job(db, "trial"):
        pass
    latest = """run_id = conflict.latest_run('trial', '{"preset": "paper"}')"""
    assert rows_of(db, f"SELECT term, subset, value, n FROM conflict.estimate WHERE {latest} ORDER BY 1") == [
        ("a", "all", 1, 7),
        ("b", "all", None, None),
    ]
    assert rows_of(db, f"SELECT step FROM conflict.score WHERE {latest} ORDER BY 1") == [(1,), (2,)]

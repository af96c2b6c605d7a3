"""The [[output]] entries of a config."""

import pytest

import conflictgis
from conflictgis.errors import UsageError
from conflictgis.files import whole_file
from conflictgis.schedule.config import read_config
from tests.report.sample import YEARS, event, load_places
from tests.samples import load_ged

CONFIG = """
[[output]]
kind = "report"
file = "report-{month}.xlsx"
country = "Somalia"

[[output]]
kind = "map"
file = ["map.html"]
country = "Somalia"
to = 2019

[[output]]
kind = "export"
file = "mine.csv"
query = "SELECT * FROM mine WHERE note LIKE '%a%';"
"""


def test_outputs_are_written_when_their_own_data_changed(database_url, tmp_path):
    config = tmp_path / "config.toml"
    config.write_text(CONFIG)

    def written_by_a_run():
        before = {path: path.stat().st_ino for path in tmp_path.iterdir()}
        database.run(config)
        return {path.name for path in tmp_path.iterdir() if before.get(path) != path.stat().st_ino}

    with conflictgis.connect(database_url) as database:
        db = database.connection
        load_places(db)
        # Too few of a dyad for a zone, which the map would show.
        rows = [event("Steady", f"{month}-10", dyad_new_id=n + 1) for n, month in enumerate(YEARS)]
        load_ged(db, rows, covers_to="2020-12-31")
        db.execute("CREATE TABLE mine AS SELECT 'a' AS note")
        export = {"mine.csv", "mine.csv.citation.txt"}
        assert written_by_a_run() == {"report-2020-12.xlsx", "map.html", *export}
        assert written_by_a_run() == set()

        db.execute("UPDATE mine SET note = 'aa'")
        (tmp_path / "map.html").unlink()
        assert written_by_a_run() == {"map.html", *export}

        load_ged(db, [event("Rising", "2021-01-15")], covers_from="2021-01-01", covers_to="2021-01-31")
        assert written_by_a_run() == {"report-2021-01.xlsx"}

        db.execute("DROP TABLE mine")
        config.write_text(CONFIG.replace("to = 2019", "to = 2020"))
        with pytest.raises(UsageError, match="1 of the run's steps failed"):
            database.run(config)
        assert "aa" in (tmp_path / "mine.csv").read_text()
        assert "2020" in (tmp_path / "map.html").read_text("utf-8").partition("<title>")[2]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ('kind = "chart"\nfile = "a.html"', "needs a kind"),
        ('kind = "report"', "needs a file"),
        ('kind = "report"\nfile = "a.html"\nlayr = "x"', "Did you mean layer"),
        ('kind = "map"\nfile = "a.xlsx"', "does not end in"),
        ('kind = "export"\nfile = "a.csv"', "needs a table or a SELECT"),
        ('kind = "report"\nfile = ["a.html", "a.html"]', "twice"),
    ],
)
def test_entries_are_checked_before_any_work(tmp_path, entry, message):
    (tmp_path / "config.toml").write_text(f"[[output]]\n{entry}")
    with pytest.raises(UsageError, match=message):
        read_config(tmp_path / "config.toml")


def test_a_reader_never_sees_half_a_file(tmp_path):
    path = tmp_path / "report.html"
    path.write_text("old")
    with pytest.raises(OSError), whole_file(path) as draft:
        draft.write_text("half")
        assert path.read_text() == "old"
        raise OSError("The disk is full")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("report.html", "old")]

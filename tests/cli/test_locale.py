from tests.samples import ged_row, rows_of, write_csv


def test_an_ascii_locale_and_another_date_style(db, cli, tmp_path, monkeypatch):
    path = write_csv(tmp_path / "sömé.csv", [ged_row(1, side_a="Côte 中")])
    settings = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PGDATESTYLE": "SQL, DMY"}
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    cli("load", "ged", path)
    assert rows_of(db, "SELECT file_name FROM conflict.release") == [("sömé.csv",)]
    query = "SELECT actor_1, date_start FROM conflict.event WHERE actor_1 = 'Côte 中'"
    assert cli("sql", query).stdout.splitlines()[1] == "Côte 中,2020-06-15"


def test_text_in_another_encoding_gives_the_result_or_one_line(db, cli, tmp_path):
    cli("load", "ged", write_csv(tmp_path / "caf\udce9.csv", [ged_row(1)]))
    assert rows_of(db, "SELECT file_name FROM conflict.release") == [("caf\ufffd.csv",)]
    assert "is not UTF-8" in cli("sql", "SELECT 'caf\udce9'", fails=True).stderr

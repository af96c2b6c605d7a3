from tests.samples import ged_row, write_csv


def test_load_refresh_and_query(cli, tmp_path):
    path = write_csv(
        tmp_path / "a.csv", [ged_row(1), ged_row(2, date_start="2020-07-01"), ged_row(3, best="x")]
    )
    assert "1 rows rejected" in cli("load", "ged", path).stdout
    cli("refresh")
    result = cli("sql", "select location_id, is_spillover from conflict.spillover order by 1")
    assert result.stdout == "location_id,is_spillover\n1,f\n2,t\n"


def test_text_that_looks_like_a_formula_stays_text_and_numbers_stay_numbers(cli):
    result = cli("sql", "select '=1+1' as a, -5 as b, '-99' as c, null as d, '50%, \"x\"' as e")
    assert result.stdout.splitlines()[1] == '\'=1+1,-5,-99,,"50%, ""x"""'


def test_a_mistake_is_one_line(cli):
    assert (
        cli("sql", "select * from nowhere", fails=True).stderr == 'Error: relation "nowhere" does not exist\n'
    )
    assert "Write conflict.zone." in cli("sql", "select * from zone", fails=True).stderr
    assert "Write conflict.panel." in cli("sql", "select * from panel('ged')", fails=True).stderr
    assert "conflict.panel(integer) does not" in cli("sql", "select conflict.panel(1)", fails=True).stderr
    assert "no file missing.csv" in cli("load", "ged", "missing.csv", fails=True).stderr

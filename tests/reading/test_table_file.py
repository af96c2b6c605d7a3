import pandas as pd
import pytest

from conflictgis.errors import UsageError
from conflictgis.reading.table_file import TableFile

FRAME = pd.DataFrame({"Code": ["007", "b"], "Lon": [45.25, -3.125], "Lat": [2.5, 10.0], "N": [1200.5, None]})
SAVED = {
    "commas": FRAME.to_csv(index=False),
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "semicolons and decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "a title": "Counts by town,,,\n\n" + FRAME.to_csv(index=False),
    "thousands": FRAME.to_csv(index=False).replace("1200.5", '"1,200.5"'),
    "row numbers and NA": FRAME.to_csv(na_rep="NA"),
}


def table(tmp_path, text, **options):
    (path := tmp_path / "small.csv").write_text(text)
    return TableFile(path, **options)


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_every_way_of_saving_gives_the_same_values(tmp_path, text):
    file = table(tmp_path, text)
    assert list(file.text("code")) == ["007", "b"]
    assert file.points(["x", "lon"], ["lat"]).to_numpy().tolist() == [[45.25, 2.5], [-3.125, 10]]
    assert list(file.numbers("n").fillna(-1)) == [1200.5, -1]


def test_a_workbook(tmp_path):
    FRAME.to_excel(tmp_path / "small.xlsx", index=False, startrow=2)
    assert list(TableFile(tmp_path / "small.xlsx").numbers("lon")) == [45.25, -3.125]


def test_one_column_under_a_title(tmp_path):
    assert list(table(tmp_path, "My cells\ngid\n5\n6\n", expected=["gid"]).numbers("gid")) == [5, 6]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a;n\nx;1,234\ny;2\n", "Record 1 of small.csv: n is not a number: '1,234'"),
        ("a,n\nx,1\ny,few\n", "Record 2 of small.csv: n is not a number: 'few'"),
        ("a,n\nx,1\nx,1\ny,2,3\n", "Record 3 of small.csv has too few or too many"),
        ("n,n\n1,2\n", "needs one column named n"),
        ("a,n\n", "has no rows"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(UsageError, match=message):
        table(tmp_path, text).numbers("n")

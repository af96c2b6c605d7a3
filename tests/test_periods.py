import pytest

from conflictgis import UsageError
from conflictgis.periods import span


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        (2005, "2005-01-01", "2005-12-31"),
        ("2024-02", "2024-02-01", "2024-02-29"),
        ("2002-2009", "2002-01-01", "2009-12-31"),
        ("2017-07:2019-06", "2017-07-01", "2019-06-30"),
        ("2017-07-2019-06", "2017-07-01", "2019-06-30"),
        ("2002-01-05..2002-06-30", "2002-01-05", "2002-06-30"),
    ],
)
def test_spans(text, first, last):
    assert tuple(map(str, span(text))) == (first, last)


@pytest.mark.parametrize(
    ("text", "message"), [("2009-2002", "ends before"), ("2020-13", "not a date"), ("May", "not a period")]
)
def test_mistakes(text, message):
    with pytest.raises(UsageError, match=message):
        span(text)

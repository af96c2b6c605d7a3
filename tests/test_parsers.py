"""Whatever is typed, our parsers give the right value or a message. HYPOTHESIS_EXAMPLES makes this a longer fuzz."""

import json
import math
import os
from contextlib import suppress
from datetime import date

import psycopg
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conflictgis import periods
from conflictgis.db.connection import connect
from conflictgis.errors import UsageError
from conflictgis.reading.values import Spelling
from conflictgis.schedule.config import read_config
from tests.samples import ged_row, load_ged, rows_of

many = settings(max_examples=int(os.environ.get("HYPOTHESIS_EXAMPLES", 100)))
PIECES = [
    *"0123456789-/.,:e+() T",
    "00",
    "12",
    "31",
    "2020",
    "9999",
    "..",
    "jan",
    "1st",
    "0x",
    "9" * 20,
    "nan",
    "inf",
]
PIECES += [
    "\u0663",
    "\u00b2",
    "\u2212",
    "\u00bd",
    "\u00a0",
    "\0",
    "\n",
    "~",
    "*",
    "\\",
    "%",
    "[",
    "http://",
    "'",
]
typed = st.lists(st.sampled_from(PIECES), max_size=9).map("".join) | st.text(max_size=8)
days = st.dates(date(1000, 1, 1), date(2999, 12, 31))


@many
@given(typed)
def test_a_period_is_ordered_or_refused(text):
    with suppress(UsageError):
        first, last = periods.span(text)
        assert first <= last


@many
@given(days, st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%d.%m.%Y 09:30", "%d %B %Y", "%b %d, %Y", "%Y%m%d"]))
def test_a_date_is_read_as_it_was_written(day, layout):
    spelling, text = Spelling("f", date_order="dmy"), day.strftime(layout)
    spelling.dates.learn([text])
    assert spelling.dates.read(text) == day
    assert periods.span(day.isoformat()) == (day, day)


@many
@given(st.lists(typed, min_size=1, max_size=3), st.sampled_from([None, "dmy", "mdy", "ymd"]))
def test_any_text_is_a_date_or_none_or_refused(texts, order):
    reader = Spelling("f", order).dates
    with suppress(UsageError):
        reader.learn(texts)
        assert all(isinstance(reader.read(text), date | None) for text in texts)


@many
@given(st.integers(-(10**12), 10**12), st.sampled_from([",.", ".,", " ,", "'."]))
def test_a_number_is_read_as_it_was_written(cents, marks):
    text = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert Spelling("f", decimal_mark=marks[1]).parse(pa.array([text]), "float")[0].to_pylist() == [
        cents / 100
    ]


@many
@given(typed, st.sampled_from(["float", "integer", "bigint"]), st.sampled_from([None, ".", ","]))
def test_any_text_is_a_finite_number_or_none_whatever_its_neighbours(text, kind, mark):
    alone, beside_a_word = (
        Spelling("f", decimal_mark=mark).parse(pa.array(cells), kind)[0][0].as_py()
        for cells in ([text], [text, "word"])
    )
    assert alone is None or math.isfinite(alone)
    assert alone == beside_a_word


scalars = (
    typed
    | st.integers(-3, 2030)
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.booleans()
)
CONFIG_KEYS = (
    "kind file api api_since api_url layer level version as_of replace add source encoding covers_from crs"
)


@many
@given(
    st.sampled_from(["ged", "events", "areas", "indicators", "acled"]),
    st.dictionaries(
        st.sampled_from(CONFIG_KEYS.split()), scalars | st.lists(scalars, max_size=2), max_size=3
    ),
)
def test_any_config_is_read_or_refused(tmp_path, kind, table):
    lines = [
        f"{key} = {json.dumps(value)}" for key, value in ({"kind": kind, "file": "a.csv"} | table).items()
    ]
    (tmp_path / "sources.toml").write_text("\n".join(["[[source]]", *lines]))
    with suppress(UsageError):
        assert len(read_config(tmp_path / "sources.toml").sources) == 1


SELECTION_KEYS = """source releases actor dyad conflict violence event_type country from to max_precision
                    max_date_precision min_deaths event_ids columns deaths link km days best"""
keys = st.sampled_from(SELECTION_KEYS.split())
words = st.sampled_from(["ged", "Somalia", "Side A", "low", "2020", "state-based"])
values = st.recursive(
    scalars | words | st.none(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys, inner, max_size=2),
    max_leaves=3,
)


@pytest.fixture(scope="module")
def loaded(new_database):
    with new_database() as url, connect(url) as db:
        load_ged(db, [ged_row(n, low=1, high=2) for n in (1, 2)])
        yield db


@many
@given(st.dictionaries(keys, values, min_size=1, max_size=2))
def test_any_selection_narrows_or_is_refused_in_our_words(loaded, limits):
    selection = json.dumps({"source": "ged"} | limits).replace("\\u0000", "")
    try:
        events = rows_of(loaded, "SELECT event_id FROM conflict.selected_events(%s) ORDER BY 1", selection)
    except psycopg.errors.InvalidParameterValue as error:
        assert error.diag.source_function == "exec_stmt_raise", (selection, str(error))
    else:
        assert events in ([], [(1,)], [(2,)], [(1,), (2,)])

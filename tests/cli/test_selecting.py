import json
import os
from datetime import date
from typing import Annotated

import numpy as np
import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

from conflictgis import UsageError
from conflictgis.cli import build_app
from conflictgis.cli._selecting import selects
from conflictgis.selection import selection_text, with_default_source

app = typer.Typer()


@app.command()
@selects
def plain(source: str = "ged") -> None:
    print(source)


@app.command()
@selects
def own(cells: Annotated[str, typer.Option("--country")] = "", source: str | None = None) -> None:
    print(json.dumps([cells, source]))


def printed(*words):
    return CliRunner().invoke(app, words, catch_exceptions=False).stdout.strip()


def test_a_bare_source_stays_a_name():
    assert printed("plain") == "ged"
    assert printed("plain", "--source", "scad") == "scad"


def test_options_become_keys():
    words = "--actor FARC --actor ELN --from 2002 --min-deaths 0 --column a=1=2 --column a=3 --deaths low"
    assert json.loads(printed("plain", *words.split())) == {
        "source": "ged",
        "actor": ["FARC", "ELN"],
        "from": "2002",
        "min_deaths": 0,
        "columns": {"a": ["1=2", "3"]},
        "deaths": "low",
    }


def test_several_sources_are_a_union():
    text = printed("plain", "--source", "log", "--source", '{"source": "ged"}', "--link-km", "5")
    assert json.loads(text) == {"source": ["log", {"source": "ged"}], "link": {"km": 5}}


def test_a_command_keeps_a_flag_that_it_declares():
    assert json.loads(printed("own", "--country", "KEN")) == ["KEN", None]
    _, limits = json.loads(printed("own", "--to", "2020"))
    assert json.loads(with_default_source(limits, "scad")) == {"source": "scad", "to": "2020"}


def test_a_null_limit_reaches_the_server_which_refuses_it():
    assert json.loads(printed("plain", "--source", '{"actor": null}')) == {"source": "ged", "actor": None}


def test_python_values_become_json():
    keys = {"from_": pd.Timestamp("2020-01-02"), "to": date(2021, 3, 4), "dyad": np.int64(623), "actor": None}
    text = selection_text({"source": "ged", "event_ids": pd.Series([1.0, 2.0])}, country=[], **keys)
    assert text == (
        '{"source": {"source": "ged", "event_ids": [1, 2]}, '
        '"country": [], "from": "2020-01-02", "to": "2021-03-04", "dyad": 623}'
    )
    with pytest.raises(UsageError, match="not JSON"):
        selection_text("{source: ged}", actor="FARC")


def test_db_works_on_either_side_of_the_command_and_sets_no_variable(database_url):
    for words in (["--db", database_url, "db", "url"], ["db", "url", "--db", database_url]):
        assert CliRunner().invoke(build_app(), words).stdout.strip() == database_url
    assert "CONFLICTGIS_DB" not in os.environ

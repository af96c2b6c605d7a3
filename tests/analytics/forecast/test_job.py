from datetime import date

import numpy as np
import pandas as pd
import pytest
from shapely import box

from conflictgis.analytics.forecast.cells import choose_cells
from conflictgis.analytics.forecast.inputs import last_complete_month, read_panel
from conflictgis.analytics.forecast.job import run_forecast
from conflictgis.analytics.forecast.options import CellChoice, ForecastOptions
from conflictgis.db.bulk import read_frame
from conflictgis.errors import UsageError
from tests.analytics.forecast.synthetic import BOX, GIDS, JANUARY_2010, ged_rows, world
from tests.db.panels.maps import gid_of, load_borders
from tests.samples import ged_row, load_ged, load_layer, rows_of

PANEL = world()  # 2010 to 2017
IN_BOX = CellChoice(box=BOX)


@pytest.fixture
def mapped(db, tmp_path):
    load_borders(db, tmp_path, [(520, box(40, 0, 51, 11), None)])
    return db


@pytest.fixture
def loaded(mapped):
    load_ged(mapped, ged_rows(PANEL))
    return mapped


def test_an_extract_without_borders_is_refused(db):
    load_ged(db, ged_rows(PANEL))
    with pytest.raises(UsageError, match="no borders are loaded"):
        run_forecast(db, ForecastOptions(cells=IN_BOX, steps="1", track_record=False))


def test_the_command_forecasts_from_the_last_complete_month(loaded, cli, tmp_path):
    report, views = tmp_path / "report.html", tmp_path / "views"
    output = cli(
        "forecast", "--box", BOX, "--steps", "1-2", "--draws", 20, "--report", report, "--views", views
    )
    assert "Forecast from 2017-12" in output.stdout and "Scores on 2017-01 to 2017-12" in output.stdout
    assert report.read_text().count("<img") == 3

    layer = read_frame(loaded, "SELECT * FROM conflict.forecast ORDER BY valid_from, gid")
    assert layer["forecast_id"].is_unique and layer["gid"].tolist() == [*GIDS, *GIDS]
    assert rows_of(
        loaded, "SELECT DISTINCT origin, valid_from, valid_to FROM conflict.forecast ORDER BY 2"
    ) == [
        (date(2017, 12, 1), date(2018, 1, 1), date(2018, 2, 1)),
        (date(2017, 12, 1), date(2018, 2, 1), date(2018, 3, 1)),
    ]
    assert layer["observed_deaths"].isna().all()
    change = layer["log_deaths"] - np.tile(PANEL.log_deaths[-1], 2)
    assert layer["log_change"].tolist() == pytest.approx(change.tolist(), abs=1e-5)
    models = {model for (model,) in rows_of(loaded, "SELECT model FROM conflict.score WHERE metric = 'mse'")}
    assert models == {
        "trees",
        "decayed_mean",
        "conflictology36",
        "no_change",
        "all_stops",
        "mean12",
        "conflictology",
        "views_forest",
    }

    draws = pd.read_parquet(views / "pgm/window=Y2018/conflictgis.parquet")
    assert list(draws) == ["month_id", "priogrid_gid", "draw", "outcome"] and set(draws.dtypes) == {
        np.dtype("int32")
    }
    assert len(draws) == 2 * 64 * 20 and set(draws["month_id"]) == {457, 458}
    medians = draws.groupby(["month_id", "priogrid_gid"])["outcome"].median()
    assert medians.tolist() == pytest.approx(layer["deaths_median"].tolist()) and medians.max() > 1
    assert draws["outcome"].sum() / 20 == pytest.approx(layer["deaths_mean"].sum(), rel=0.1)
    assert (views / "submission_details.yml").exists()


def test_a_selection_is_forecast_on_its_own_toll(db, mapped):
    load_ged(db, [row | {"high": 2 * row["best"]} for row in ged_rows(PANEL)])
    source = '{"source": "ged", "deaths": "high"}'
    result = run_forecast(db, ForecastOptions(source, cells=IN_BOX, steps="1", track_record=False))
    assert np.array_equal(result.forecasts.panel.deaths, 2 * PANEL.deaths)
    assert rows_of(db, "SELECT source, violence FROM conflict.forecast_run") == [(source, "state-based")]


def test_sql_on_a_stored_backtest_gives_its_scores(loaded):
    run_forecast(loaded, ForecastOptions(cells=IN_BOX, backtest="2016-2017", steps="2-3", forest=False))
    recomputed = """SELECT step, avg((log_deaths - ln(1 + observed_deaths)) ^ 2), count(*)
                    FROM conflict.forecast_cell GROUP BY 1 ORDER BY 1"""
    stored = """SELECT step, value, n FROM conflict.score
                WHERE (model, metric, subset) = ('trees', 'mse', 'all') AND step IS NOT NULL ORDER BY 1"""
    assert np.array(rows_of(loaded, recomputed)) == pytest.approx(np.array(rows_of(loaded, stored)), rel=1e-5)
    assert rows_of(loaded, "SELECT step, count(*) FROM conflict.forecast GROUP BY 1") == [(2, 24 * 64)]
    assert rows_of(loaded, "SELECT trained_to FROM conflict.forecast_run") == [(date(2015, 10, 1),)]
    loaded.execute("DELETE FROM conflict.run WHERE job = 'forecast'")
    assert rows_of(loaded, "SELECT * FROM conflict.forecast_cell") == []


@pytest.mark.parametrize(
    "asked",
    [
        {"origin": "2016-06", "track_record": False},
        {"backtest": "2016-08:2017-12"},
        {"origin": "2016-06", "track_record": False, "model": "convlstm", "updates": 1},
    ],
    ids=["origin", "backtest", "convlstm"],
)
def test_changing_data_after_the_origin_changes_no_forecast(loaded, asked, monkeypatch):
    if "model" in asked:
        pytest.importorskip("torch")
        monkeypatch.setattr("conflictgis.analytics.forecast.convlstm.training.VALIDATION_BATCHES", 1)

    def forecasts():
        result = run_forecast(loaded, ForecastOptions(steps="1-2", forest=False, **asked))
        query = """SELECT gid, month, log_deaths, probability, deaths_mean FROM conflict.forecast_cell
                   WHERE run_id = %s AND origin = '2016-06-01' ORDER BY 1, 2"""
        return rows_of(loaded, query, result.run_id)

    def add_population(year, value):
        query = """INSERT INTO conflict.indicator (layer, code, year, variable, value)
                   SELECT 'priogrid', gid, %s, 'pop_gpw_sum', gid %% 7 * %s FROM unnest(%s::integer[]) AS gid"""
        loaded.execute(query, [year, value, GIDS.tolist()])

    add_population(2005, 1)
    before = forecasts()
    add_population(2016, 50)
    later = [
        ged_row(900_001, date_start="2016-07-01", best=500),
        ged_row(900_002, date_start="2016-05-01", date_end="2016-07-01", best=500),
        ged_row(900_003, date_start="2016-09-01", longitude=49.9, latitude=9.9),
    ]
    load_ged(loaded, later, file_name="later.csv")
    assert forecasts() == before and len(before) > 50


def test_the_panel_is_the_one_that_was_loaded(loaded):
    load_ged(
        loaded, [ged_row(900_001, date_start="2015-01-01", where_prec=6, best=99)], file_name="vague.csv"
    )
    loaded.execute(
        """INSERT INTO conflict.indicator (layer, code, year, variable, value) VALUES
           ('priogrid', %(gid)s, 2010, 'gcp_mer', 5), ('priogrid', %(gid)s, 2012, 'gcp_mer', 7),
           ('priogrid', %(gid)s, NULL, 'diamsec_s', 1), ('priogrid', %(gid)s, NULL, 'unasked', 1)""",
        {"gid": str(GIDS[0])},
    )
    panel = read_panel(loaded, ForecastOptions(cells=IN_BOX).settled(), PANEL.last_month, PANEL.last_month)
    assert panel.first_month == JANUARY_2010
    assert np.array_equal(panel.deaths, PANEL.deaths) and np.array_equal(panel.events, PANEL.events)
    assert list(panel.variables) == ["diamsec_s", "gcp_mer"]
    assert np.array_equal(panel.variables["gcp_mer"][:48:12, 0], [np.nan, 5, 5, 7], equal_nan=True)
    assert panel.variables["diamsec_s"][0, [0, 3 * 8 + 4]].tolist() == [0, 5]


def test_months_that_a_country_lacks_are_never_taken_for_peace(loaded):
    kenya = {"country": "Kenya", "country_id": 501, "longitude": 38.2, "latitude": 1.2}
    rows = [ged_row(900_000 + year, date_start=f"{year}-03-01", **kenya) for year in range(2010, 2020)]
    load_ged(loaded, rows, file_name="kenya.csv")
    assert last_complete_month(loaded, ForecastOptions()) == PANEL.last_month
    assert last_complete_month(loaded, ForecastOptions(cells=CellChoice(countries=["KEN"]))) == 471
    with pytest.raises(UsageError, match="covers 2010-01 to 2017-12"):
        run_forecast(loaded, ForecastOptions(backtest="2018"))


def test_ways_to_choose_cells(db, tmp_path):
    def chosen(**choice):
        return choose_cells(db, "ged", CellChoice(**choice), date(2020, 12, 31)).tolist()

    load_ged(db, [ged_row(1, longitude=45.2, latitude=5.2)])
    block = GIDS.reshape(8, 8)[:5, :5].ravel().tolist()
    assert chosen() == chosen(countries=["somalia"]) == block
    assert chosen(box="44,4,44.6,4.5") == block[:2]
    load_layer(
        db,
        "parks",
        {"A": "POLYGON((44 4, 45 4, 45 4.5, 44 4.5, 44 4))", "B": "POLYGON((0 0, 1 0, 0 1, 0 0))"},
    )
    assert chosen(layer="parks", areas=["A"]) == block[:2] and len(chosen(layer="parks")) == 5
    path = tmp_path / "cells.csv"
    path.write_bytes(b"\xef\xbb\xbfGID,name\r\n7,a\r\n5.0,b\r\n7,c\r\n,\r\n")
    assert chosen(file=path) == [5, 7]
    for content, message in (
        (b"gid\n0\n", "not a gid from 1 to 259200: '0'"),
        (b"cell;x\n1;2\n", "It has: cell, x"),
    ):
        path.write_bytes(content)
        with pytest.raises(UsageError, match=message):
            chosen(file=path)


def test_cells_of_a_country_that_an_extract_lacks_are_not_forecast_as_peaceful(db, tmp_path):
    load_ged(db, [ged_row(1, longitude=44.2, latitude=4.2)])
    load_borders(db, tmp_path, [(520, box(44.4, 4, 45, 4.5), None), (501, box(43, 4, 44.4, 4.5), None)])
    chosen = choose_cells(db, "ged", CellChoice(box="43,4,45,4.5"), date(2020, 12, 31))
    assert chosen.tolist() == [gid_of(44.2, 4.2), gid_of(44.7, 4.2)]


def test_mistakes_name_their_cause_and_store_nothing(loaded):
    for asked, message in [
        ({"steps": "0-3"}, "--steps takes"),
        ({"backtest": "2017-2015"}, "ends before it begins"),
        ({"origin": "2017-13"}, "not a date"),
        ({"origin": "2011-06"}, "--no-track-record skips"),
        ({"origin": "2011-06", "track_record": False}, "Training needs 31 unbroken months"),
        ({"origin": "2001-06"}, "No cell is chosen"),
        ({"variant": "single"}, "belong to --model convlstm"),
        ({"violence": "one-sided"}, "0 have one-sided deaths"),
        ({"variables": ["rain"]}, "No value of 'rain'"),
        ({"cells": CellChoice(box="0,0,1,1")}, "has no event"),
        ({"cells": CellChoice(countries=["Atlantis"])}, "is not a country"),
    ]:
        with pytest.raises(UsageError, match=message):
            run_forecast(loaded, ForecastOptions(**asked))
    assert rows_of(loaded, "SELECT * FROM conflict.forecast_run") == []

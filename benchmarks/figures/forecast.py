"""The default model and its baselines on the world file: three spans of years, at steps 2 to 7.

Keys without a span are of 2017-19 in the African cells. With FORECAST_CONVLSTM=1 it also trains the ConvLSTM.
"""

import os
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.figures.zones import load_countries
from benchmarks.harness import Bench, command, timed
from conflictgis.analytics.forecast.cells import choose_cells
from conflictgis.analytics.forecast.options import CellChoice
from conflictgis.db.bulk import read_frame
from conflictgis.db.connection import connect

CELLS = "forecast/africa_10677.csv"
SPANS = ("2011-2013", "2014-2016", "2017-2019")
LAYERS = {"somalia_regions": 1, "somalia_districts": 2}
SCORES = """SELECT metric, subset, model, value, n FROM conflict.score
            WHERE run_id = conflict.latest_run('forecast') AND step IS NULL"""


def figures(bench: Bench) -> dict[str, Any]:
    url, cells = bench.world_database(), ("--cells", bench.data / CELLS)
    # The file is cut from the whole of GED, so an African country without an event in it was quiet.
    command(url, "release", "amend", 1, "--covers-countries", "all")
    seconds, latest = timed(lambda: backtest(bench, url, SPANS[-1], *cells))
    found = {
        metric if model == "trees" else f"{metric}_{model}": value
        for metric, subset, model, value, _ in latest.to_numpy()
        if subset == "all"
    }
    found["seconds"] = round(seconds, 1)
    found["mse_share_under_mean12"] = 1 - found["mse"] / found["mse_mean12"]
    found["crps_share_under_conflictology"] = 1 - found["crps"] / found["crps_conflictology"]
    found |= over_spans([*(backtest(bench, url, span, *cells, "--no-forest") for span in SPANS[:-1]), latest])
    by_country = bench.world_database()
    for layer, level in LAYERS.items():
        path = bench.data / f"boundaries/SOM_adm{level}.geojson"
        command(by_country, "load", "areas", path, "--layer", layer, "--level", level, "--in-country", "SOM")
    for unit in ("country", *LAYERS):
        totals = over_spans([backtest(bench, by_country, span, "--unit", unit) for span in SPANS])
        found |= {f"{unit}_{name}": value for name, value in totals.items()}
    found |= _fresh(bench, url)
    if os.environ.get("FORECAST_CONVLSTM"):
        seconds, scores = timed(
            lambda: backtest(bench, url, SPANS[-1], *cells, "--model=convlstm", "--no-forest")
        )
        found |= {"mse_convlstm": _by_model(scores, "mse")["convlstm"], "seconds_convlstm": round(seconds, 1)}
    return found


def _fresh(bench: Bench, world: str) -> dict[str, float]:
    """Panels that had no part in the design or the settings."""
    with connect(world) as db:
        near_events = choose_cells(db, "ged", CellChoice(), date(2016, 6, 30))
    elsewhere = bench.scratch / "elsewhere.csv"
    gids = np.setdiff1d(near_events, pd.read_csv(bench.data / CELLS)["gid"])
    pd.DataFrame({"gid": gids}).to_csv(elsewhere, index=False)
    mexico, states = bench.mexico_database(), bench.data / "boundaries/ne_10m_admin_1.shp.zip"
    load_countries(bench, mexico)
    command(mexico, "load", "areas", states, "--layer", "admin1", "--code", "adm1_code", "--level", 1)
    in_mexico = "2021-2023", "--violence=all", "--country=Mexico", "--no-forest"
    panels = {
        "outside_africa": backtest(bench, world, SPANS[-1], "--cells", elsewhere, "--no-forest"),
        "mexico_cells": backtest(bench, mexico, *in_mexico),
        "mexico_states": backtest(bench, mexico, *in_mexico, "--unit=admin1"),
        "scad_countries": backtest(
            bench, bench.scad_database(), "2013-2015", "--source=scad", "--unit=country"
        ),
    }
    return {
        f"{name}_{key}": value for name, scores in panels.items() for key, value in _skill(scores).items()
    }


def backtest(bench: Bench, url: str, span: str, *options: object) -> pd.DataFrame:
    command(
        url,
        "forecast",
        "--backtest",
        span,
        "--steps",
        "2-7",
        "--report",
        bench.scratch / "report.html",
        *options,
    )
    with connect(url) as connection:
        return read_frame(connection, SCORES)


def over_spans(spans: list[pd.DataFrame]) -> dict[str, float]:
    found = _skill(pd.concat(spans))
    for span, scores in zip(SPANS, spans, strict=True):
        found |= {f"{key}_{span.replace('-', '_')}": value for key, value in _skill(scores).items()}
    return found


def _skill(scores: pd.DataFrame) -> dict[str, float]:
    """Gains over the best baseline, expected over observed deaths, and the 90% intervals' coverage."""
    found = {}
    for metric in ("mse", "crps"):
        by_model = _by_model(scores, metric)
        found[f"{metric}_share_under_best_baseline"] = 1 - by_model["trees"] / by_model.drop("trees").min()
    expected, observed = (_by_model(scores, f"{kind}_deaths")["trees"] for kind in ("expected", "observed"))
    found["expected_over_observed_deaths"] = expected / observed
    for subset in ("all", "recent_violence", "violent"):
        found[f"coverage_{subset}"] = _by_model(scores, "coverage", subset)["trees"]
    return found


def _by_model(scores: pd.DataFrame, metric: str, subset: str = "all") -> pd.Series[float]:
    rows = scores[(scores["metric"] == metric) & (scores["subset"] == subset)]
    return (rows["value"] * rows["n"]).groupby(rows["model"]).sum() / rows.groupby("model")["n"].sum()

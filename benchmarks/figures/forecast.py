"""The default model and its baselines on the world file: three spans of years, at steps 2 to 7.

Keys without a span are of 2017-19 in the African cells. With FORECAST_CONVLSTM=1 it also trains the ConvLSTM, which
takes some 8 minutes on 2 cores.
"""

import os
from typing import Any

import pandas as pd

from benchmarks.harness import Bench, command, timed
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
    if os.environ.get("FORECAST_CONVLSTM"):
        seconds, scores = timed(
            lambda: backtest(bench, url, SPANS[-1], *cells, "--model=convlstm", "--no-forest")
        )
        found |= {"mse_convlstm": _by_model(scores, "mse")["convlstm"], "seconds_convlstm": round(seconds, 1)}
    return found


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
    """Gains over the best baseline, expected over observed deaths, and the 90% intervals' coverage."""
    found = {}
    suffixes = [f"_{span.replace('-', '_')}" for span in SPANS]
    for suffix, scores in (*zip(suffixes, spans, strict=True), ("", pd.concat(spans))):
        for metric in ("mse", "crps"):
            by_model = _by_model(scores, metric)
            found[f"{metric}_share_under_best_baseline{suffix}"] = (
                1 - by_model["trees"] / by_model.drop("trees").min()
            )
        expected, observed = (
            _by_model(scores, f"{kind}_deaths")["trees"] for kind in ("expected", "observed")
        )
        found[f"expected_over_observed_deaths{suffix}"] = expected / observed
    for subset in ("all", "recent_violence", "violent"):
        found[f"coverage_{subset}"] = _by_model(pd.concat(spans), "coverage", subset)["trees"]
    return found


def _by_model(scores: pd.DataFrame, metric: str, subset: str = "all") -> "pd.Series[float]":
    rows = scores[(scores["metric"] == metric) & (scores["subset"] == subset)]
    return (rows["value"] * rows["n"]).groupby(rows["model"]).sum() / rows.groupby("model")["n"].sum()

"""The default model and its baselines on the world file's Africa panel: 2017-19, steps 2 to 7.

With FORECAST_CONVLSTM=1 it also trains the ConvLSTM, which takes some 8 minutes on 2 cores.
"""

import os
from typing import Any

from benchmarks.harness import Bench, command, timed
from conflictgis.db.connection import connect

CELLS = "forecast/africa_10677.csv"


def figures(bench: Bench) -> dict[str, Any]:
    url = bench.world_database()
    seconds, found = _backtest(bench, url, "trees")
    found["seconds"] = round(seconds, 1)
    found["mse_share_under_mean12"] = 1 - found["mse"] / found["mse_mean12"]
    found["crps_share_under_conflictology"] = 1 - found["crps"] / found["crps_conflictology"]
    if os.environ.get("FORECAST_CONVLSTM"):
        seconds, network = _backtest(bench, url, "convlstm", "--no-forest")
        found |= {"mse_convlstm": network["mse"], "seconds_convlstm": round(seconds, 1)}
    return found


def _backtest(bench: Bench, url: str, model: str, *extra: str) -> tuple[float, dict[str, Any]]:
    """The model's scores by metric, and each baseline's as metric_baseline."""
    arguments = ["--backtest", "2017-2019", "--steps", "2-7", "--cells", bench.data / CELLS, "--model", model]
    seconds, _ = timed(
        lambda: command(url, "forecast", *arguments, "--report", bench.scratch / "report.html", *extra)
    )
    with connect(url) as connection:
        rows = connection.execute(
            """SELECT metric, model, value FROM conflict.score
               WHERE run_id = conflict.latest_run('forecast') AND subset = 'all' AND step IS NULL ORDER BY 1, 2"""
        ).fetchall()
    return seconds, {metric if name == model else f"{metric}_{name}": value for metric, name, value in rows}

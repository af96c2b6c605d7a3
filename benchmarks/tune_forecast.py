"""How the forecast's settings were chosen: each beside its neighbours, on years that the manual does not report.

    python benchmarks/tune_forecast.py DATA_FOLDER [SETTING ...]

The spans are 2002-04, 2005-07, 2008-10 and 2020, on the African cells and on all countries.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).parent.parent))

from benchmarks.harness import open_bench
from conflictgis.analytics.forecast import coupling, metrics
from conflictgis.analytics.forecast.baselines import simple_baselines
from conflictgis.analytics.forecast.experiment import origins_for
from conflictgis.analytics.forecast.inputs import read_panel
from conflictgis.analytics.forecast.options import CellChoice, ForecastOptions
from conflictgis.analytics.forecast.panel import Panel
from conflictgis.analytics.forecast.prediction import Prediction
from conflictgis.analytics.forecast.scoring import score
from conflictgis.analytics.forecast.totals import Totals
from conflictgis.analytics.forecast.trees import Settings, TreeModel
from conflictgis.db.connection import connect

SPANS = (range(265, 301), range(301, 337), range(337, 373), range(481, 493))
STEPS = range(2, 8)
ALTERNATIVES = {
    "ridge_penalty": (3, 300),
    "share_of_ridge": (0.4, 1),
    "share_of_history": (0,),
    "size_penalty": (300, 1000),
    "training_half_life": (30, 120),
    "residual_half_life": (60,),
    "rescaling_half_life": (24,),
}


def forecast(panel: Panel, months: range, settings: Settings) -> Prediction:
    origins, model = origins_for(months, STEPS), TreeModel(ForecastOptions.draws, 0, settings)
    model.fit(panel.until(origins[0]), STEPS)
    return model.predict(panel.until(months[-1]), origins)


def means(prediction: Prediction, panel: Panel, months: range) -> "pd.Series[float]":
    scores = score(prediction, panel, origins_for(months, STEPS), STEPS, months)
    return scores[scores["step"].isna() & (scores["subset"] == "all")].set_index("metric")["value"]


def compare(panel: Panel, candidates: dict[str, Settings]) -> pd.DataFrame:
    """Per cent under the baselines, and expected over observed deaths."""
    rows = {}
    for months in SPANS:
        baselines = simple_baselines(panel, origins_for(months, STEPS), len(STEPS))
        mse = means(baselines["decayed_mean"], panel, months)["mse"]
        crps = means(baselines["conflictology36"], panel, months)["crps"]
        for name, settings in candidates.items():
            found = means(forecast(panel, months, settings), panel, months)
            rows[name, 1980 + months[0] // 12] = {
                "mse": 100 * (1 - found["mse"] / mse),
                "crps": 100 * (1 - found["crps"] / crps),
                "total": found["expected_deaths"] / found["observed_deaths"],
            }
    return pd.DataFrame(rows).T.unstack().round(2)


def regional_coverage(panel: Panel, shares: tuple[float, ...] = (0, 0.1, 0.2, 0.4)) -> dict[float, float]:
    """How often the 90% interval of summed draws holds a recently violent region's total of six months."""
    member = np.eye(coupling.regions(panel).max() + 1, dtype=np.float32)[coupling.regions(panel)].T
    held: dict[float, list[bool]] = {share: [] for share in shares}
    for months in SPANS:
        prediction, origins = forecast(panel, months, Settings()), origins_for(months, STEPS)
        assert prediction.draws is not None
        for origin in range(months[0] - STEPS[0], months[-1] - STEPS[-1] + 1, len(STEPS)):
            now = origin - panel.first_month
            was_violent = member @ panel.deaths[now - 11 : now + 1].sum(axis=0) > 0
            observed = member @ panel.deaths[np.add(now, STEPS)].sum(axis=0)
            for share in shares:
                draws = sum(
                    coupling.coupled(
                        prediction.draws(origins.index(origin), at), panel, origin + step, 0, share
                    )
                    for at, step in enumerate(STEPS)
                )
                held[share] += list(metrics.is_in_interval(observed, member @ draws)[was_violent])
    return {share: float(np.mean(found)) for share, found in held.items()}


def main() -> None:
    candidates = {"chosen": Settings()} | {
        f"{name}={value}": replace(Settings(), **{name: value})
        for name in sys.argv[2:] or ALTERNATIVES
        for value in ALTERNATIVES[name]
    }
    with open_bench(Path(sys.argv[1])) as bench, connect(bench.world_database()) as connection:
        africa = CellChoice(file=bench.data / "forecast/africa_10677.csv")
        first_origin, last_month = SPANS[0][0] - STEPS[-1], SPANS[-1][-1]
        cells = read_panel(connection, ForecastOptions(cells=africa).settled(), first_origin, last_month)
        countries = Totals(connection, ForecastOptions(unit="country").settled()).read(
            first_origin, last_month
        )[0]
    for panel in (cells, countries):
        print(panel.unit, compare(panel, candidates).to_string(), sep="\n")
    print("Coverage of regional sums, by the region's share:", regional_coverage(cells))


if __name__ == "__main__":
    main()

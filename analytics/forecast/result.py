"""What a forecast run gives back."""

from dataclasses import dataclass

import pandas as pd

from conflictgis.analytics.forecast.experiment import Forecasts
from conflictgis.analytics.forecast.options import ForecastOptions


@dataclass(frozen=True)
class ForecastResult:
    run_id: int
    options: ForecastOptions
    forecasts: Forecasts  # those stored
    tested: Forecasts | None  # those scored: the same in a back-test, else the last year's
    scores: pd.DataFrame
    explanations: pd.DataFrame
    notes: list[str]

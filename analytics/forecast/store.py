"""Writing forecasts to the database."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conflictgis.analytics.forecast.experiment import Forecasts
from conflictgis.analytics.forecast.months import first_day
from conflictgis.analytics.forecast.options import ForecastOptions
from conflictgis.analytics.forecast.panel import Array
from conflictgis.analytics.forecast.prediction import Draws
from conflictgis.db.bulk import write_rows
from conflictgis.db.connection import Connection


def write_forecasts(
    connection: Connection, run_id: int, forecasts: Forecasts, options: ForecastOptions
) -> None:
    panel, prediction = forecasts.panel, forecasts.prediction
    connection.execute(
        """INSERT INTO conflict_store.forecast_fit
               (run_id, model, source, violence, is_backtest, trained_to, unit, unit_ids, codes, names)
           VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s)""",
        [
            *(run_id, options.model, options.source, options.violence, options.backtest is not None),
            *(first_day(forecasts.trained_to), panel.unit, panel.unit_ids.tolist()),
            *((None, None) if panel.labels is None else panel.labels.T.tolist()),
        ],
    )
    for month, step, *position in forecasts.each():
        origin, at_step = position
        columns = {
            "log_deaths": prediction.log_deaths[origin, at_step],
            "origin_deaths": panel.deaths[month - step - panel.first_month],
        }
        if month <= panel.last_month:
            columns["observed_deaths"] = panel.deaths[month - panel.first_month]
        if prediction.probability is not None:
            columns["probability"] = prediction.probability[origin, at_step]
        if prediction.deaths is not None:
            columns["deaths_mean"] = prediction.deaths[origin, at_step]
        if prediction.draws is not None:
            columns |= summarise(prediction.draws(origin, at_step), len(panel.unit_ids))
        row = {"run_id": run_id, "month_id": month, "step": step}
        texts = {name: _array_literal(values) for name, values in columns.items()}
        write_rows(connection, "conflict_store.forecast_month", pa.Table.from_pylist([row | texts]))
    connection.execute(
        "ANALYZE conflict_store.forecast_fit (run_id), conflict_store.forecast_month (run_id, month_id, step)"
    )


def summarise(draws: Draws, n_cells: int) -> dict[str, Array]:
    summaries = np.zeros((3, n_cells), np.float32)
    if len(draws.cells):
        summaries[:, draws.cells] = np.quantile(draws.deaths, [0.05, 0.5, 0.95], axis=1)
    return dict(zip(("deaths_low", "deaths_median", "deaths_high"), summaries, strict=True))


def _array_literal(values: Array) -> str:
    texts = pa.array(values, pa.float32()).cast(pa.string())
    return f"{{{pc.binary_join(pa.ListArray.from_arrays([0, len(texts)], texts), ',')[0]}}}"

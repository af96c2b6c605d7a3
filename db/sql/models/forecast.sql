-- What `conflictgis forecast` writes.

CREATE OR REPLACE VIEW conflict.forecast_run AS
SELECT run_id, model, source, violence, is_backtest, trained_to, cardinality(gids) AS n_cells
FROM conflict_store.forecast_fit;

CALL conflict_store.describe('conflict.forecast_run', 'One row per forecast or back-test.', $$
    model: trees or convlstm.
    violence: Whose deaths are forecast: state-based, non-state, one-sided or all.
    is_backtest: Whether the run forecasts past months from many origins, and not the future from one.
    trained_to: First day of the last month that the model learnt from.
    n_cells: Number of cells forecast.
$$);

CREATE OR REPLACE VIEW conflict.forecast_cell AS
SELECT m.run_id, cell.gid, m.month_id,
       (date '1979-12-01' + make_interval(months => m.month_id))::date AS month,
       (date '1979-12-01' + make_interval(months => m.month_id - m.step))::date AS origin,
       m.step, cell.log_deaths, (cell.log_deaths - ln(1 + cell.origin_deaths))::real AS log_change,
       cell.probability, cell.deaths_mean, cell.deaths_low, cell.deaths_median, cell.deaths_high,
       cell.origin_deaths, cell.observed_deaths
FROM conflict_store.forecast_month AS m
JOIN conflict_store.forecast_fit AS fit USING (run_id)
CROSS JOIN unnest(fit.gids, m.log_deaths, m.probability, m.deaths_mean, m.deaths_low, m.deaths_median,
                  m.deaths_high, m.origin_deaths, m.observed_deaths)
    AS cell (gid, log_deaths, probability, deaths_mean, deaths_low, deaths_median,
             deaths_high, origin_deaths, observed_deaths);

CREATE OR REPLACE VIEW conflict.forecast AS
SELECT f.month_id * 1000000::bigint + f.gid AS forecast_id, f.run_id, f.gid, f.origin, f.step,
       f.month AS valid_from, (f.month + interval '1 month')::date AS valid_to,
       f.log_deaths, f.log_change, f.probability, f.deaths_mean, f.deaths_low, f.deaths_median, f.deaths_high,
       f.origin_deaths, f.observed_deaths, cell.geom
FROM conflict.forecast_cell AS f
JOIN conflict.priogrid AS cell USING (gid)
WHERE (f.run_id, f.month_id, f.step) IN (
    SELECT run_id, month_id, min(step) FROM conflict_store.forecast_month
    WHERE run_id = (SELECT max(run_id) FROM conflict_store.forecast_fit HAVING conflict_store.require_current(max(run_id)))
    GROUP BY run_id, month_id);

DO $$
DECLARE
    shared text := $columns$
        origin: First day of the last month that the forecast knew of.
        step: Months from the origin to the month forecast.
        log_deaths: The forecast of ln(1 + deaths). Every model gives it.
        log_change: The forecast change in ln(1 + deaths) since the origin.
        probability: Probability of at least one death. NULL for the ConvLSTM, as are the summaries of draws.
        deaths_mean: Mean of the draws of deaths.
        deaths_low: 5% quantile of the draws.
        deaths_median: Median of the draws.
        deaths_high: 95% quantile of the draws.
        origin_deaths: Deaths in the origin's month.
        observed_deaths: Deaths in the month forecast, where they were loaded at the time of the run.
    $columns$;
BEGIN
    CALL conflict_store.describe('conflict.forecast_cell',
        'Every stored forecast: one row per run, cell, month and step. Filter on run_id.', shared || '
        month_id: The month forecast, as VIEWS numbers it: January 1980 is 1.
        month: First day of the month forecast.');
    CALL conflict_store.describe('conflict.forecast',
        'The latest forecast run as a map: one row per cell and month. A back-test shows its shortest step.',
        shared || '
        forecast_id: The VIEWS month_id times a million, plus gid.
        valid_from: First day of the month forecast.
        valid_to: First day of the month after it.');
END $$;

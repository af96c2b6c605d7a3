-- What `conflictgis forecast` writes.

CREATE OR REPLACE VIEW conflict.forecast_run AS
SELECT run_id, model, source, violence, is_backtest, trained_to, cardinality(unit_ids) AS n_cells, unit
FROM conflict_store.forecast_fit;

CALL conflict_store.describe('conflict.forecast_run', 'One row per forecast or back-test.', $$
    model: trees or convlstm.
    violence: Whose deaths are forecast: state-based, non-state, one-sided or all.
    is_backtest: Whether the run forecasts past months from many origins, and not the future from one.
    trained_to: First day of the last month that the model learnt from.
    n_cells: Number of cells, areas or countries forecast.
    unit: priogrid, country or a layer.
$$);

CREATE OR REPLACE VIEW conflict.forecast_unit AS
SELECT m.run_id, fit.unit, u.unit_id, coalesce(u.code, u.unit_id::text) AS code, u.name, m.month_id,
       (date '1979-12-01' + make_interval(months => m.month_id))::date AS month,
       (date '1979-12-01' + make_interval(months => m.month_id - m.step))::date AS origin,
       m.step, u.log_deaths, (u.log_deaths - ln(1 + u.origin_deaths))::real AS log_change,
       u.probability, u.deaths_mean, u.deaths_low, u.deaths_median, u.deaths_high, u.origin_deaths, u.observed_deaths
FROM conflict_store.forecast_month AS m
JOIN conflict_store.forecast_fit AS fit USING (run_id)
CROSS JOIN unnest(fit.unit_ids, fit.codes, fit.names, m.log_deaths, m.probability, m.deaths_mean, m.deaths_low,
                  m.deaths_median, m.deaths_high, m.origin_deaths, m.observed_deaths)
    AS u (unit_id, code, name, log_deaths, probability, deaths_mean, deaths_low,
          deaths_median, deaths_high, origin_deaths, observed_deaths);

CREATE OR REPLACE VIEW conflict.forecast_cell AS
SELECT run_id, unit_id::integer AS gid, month_id, month, origin, step, log_deaths, log_change, probability,
       deaths_mean, deaths_low, deaths_median, deaths_high, origin_deaths, observed_deaths
FROM conflict.forecast_unit WHERE unit = 'priogrid';

-- What the maps show of a run: each month at its shortest step.
CREATE OR REPLACE VIEW conflict_store.mapped_forecast AS
SELECT run_id, month_id, min(step) AS step FROM conflict_store.forecast_month GROUP BY run_id, month_id;

CREATE OR REPLACE VIEW conflict.forecast AS
SELECT f.month_id * 1000000::bigint + f.gid AS forecast_id, f.run_id, f.gid, f.origin, f.step,
       f.month AS valid_from, (f.month + interval '1 month')::date AS valid_to,
       f.log_deaths, f.log_change, f.probability, f.deaths_mean, f.deaths_low, f.deaths_median, f.deaths_high,
       f.origin_deaths, f.observed_deaths, cell.geom
FROM conflict.forecast_cell AS f
JOIN conflict_store.mapped_forecast USING (run_id, month_id, step)
JOIN conflict.priogrid AS cell USING (gid)
WHERE run_id = (SELECT max(run_id) FROM conflict_store.forecast_fit WHERE unit = 'priogrid'
                HAVING conflict_store.require_current(max(run_id)));

-- A country is drawn with its area in the borders.
CREATE OR REPLACE VIEW conflict.forecast_area AS
SELECT (f.run_id * 10000::bigint + f.month_id) * 1000000 + array_position(fit.unit_ids, f.unit_id) AS forecast_id,
       f.run_id, f.unit AS layer, f.unit_id, f.code, f.name, f.origin, f.step,
       f.month AS valid_from, (f.month + interval '1 month')::date AS valid_to,
       f.log_deaths, f.log_change, f.probability, f.deaths_mean, f.deaths_low, f.deaths_median, f.deaths_high,
       f.origin_deaths, f.observed_deaths, shape.geom
FROM conflict.forecast_unit AS f
JOIN conflict_store.mapped_forecast USING (run_id, month_id, step)
JOIN (SELECT unit, max(run_id) AS run_id FROM conflict_store.forecast_fit WHERE unit <> 'priogrid'
      GROUP BY unit HAVING conflict_store.require_current(max(run_id))) AS latest USING (unit, run_id)
JOIN conflict_store.forecast_fit AS fit USING (run_id)
CROSS JOIN LATERAL (
    SELECT a.geom FROM conflict.area AS a WHERE a.layer = f.unit AND a.area_id = f.unit_id
    UNION ALL
    (SELECT a.geom FROM conflict.area AS a
     WHERE f.unit = 'country' AND a.layer = (SELECT conflict_store.border_layer()) AND a.gw_code = f.unit_id
     ORDER BY a.valid_from > f.month IS TRUE, a.valid_from DESC NULLS LAST, a.area_km2 DESC LIMIT 1)
) AS shape;

DO $$
DECLARE
    shared text := $columns$
        origin: First day of the last month that the forecast knew of.
        step: Months from the origin to the month forecast.
        log_deaths: The forecast of ln(1 + deaths). Every model gives it.
        log_change: The forecast change in ln(1 + deaths) since the origin.
        probability: Probability of at least one death. NULL for the ConvLSTM, as are the quantiles.
        deaths_mean: Expected deaths. These add up over units and months; the quantiles do not.
        deaths_low: 5% quantile of the draws.
        deaths_median: Median of the draws.
        deaths_high: 95% quantile of the draws.
        origin_deaths: Deaths in the origin's month.
        observed_deaths: Deaths in the month forecast, where they were loaded at the time of the run.
    $columns$;
BEGIN
    CALL conflict_store.describe('conflict.forecast_cell',
        'Every stored forecast of cells: one row per run, cell, month and step. Filter on run_id.', shared || '
        month_id: The month forecast, as VIEWS numbers it: January 1980 is 1.
        month: First day of the month forecast.');
    CALL conflict_store.describe('conflict.forecast',
        'The latest forecast of cells as a map: one row per cell and month. A back-test shows its shortest step.',
        shared || '
        forecast_id: The VIEWS month_id times a million, plus gid.
        valid_from: First day of the month forecast.
        valid_to: First day of the month after it.');
    CALL conflict_store.describe('conflict.forecast_unit',
        'Every stored forecast: one row per run, unit (a cell, country or area), month and step. Filter on run_id.',
        shared || '
        unit: priogrid, country or a layer.
        unit_id: Key of the unit: gid, gw_code or area_id.
        code: The gid, the Gleditsch-Ward code or the area''s code.
        name: Name of the country or area.
        month_id: The month forecast, as VIEWS numbers it: January 1980 is 1.
        month: First day of the month forecast.');
    CALL conflict_store.describe('conflict.forecast_area',
        'The latest forecast of each layer, and of countries, as a map. Filter on layer. Countries need borders.', shared || '
        forecast_id: Key of the row.
        layer: The layer forecast, or country.
        unit_id: Key of the unit: area_id or gw_code.
        code: The area''s code, or the Gleditsch-Ward code.
        name: Name of the area or country.
        valid_from: First day of the month forecast.
        valid_to: First day of the month after it.');
END $$;

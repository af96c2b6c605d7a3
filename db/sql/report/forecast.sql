-- The forecast that goes with a month's report.

-- Whether a forecast is of a selection's events, or of one kind of violence among them, in whatever countries and
-- years.
CREATE OR REPLACE FUNCTION conflict_store.is_forecast_of(run conflict.forecast_run, selection conflict_store.selection)
RETURNS boolean LANGUAGE sql STABLE AS $$
    SELECT to_jsonb(own) - free_limits = to_jsonb(selection) - free_limits
           AND CASE WHEN run.violence = 'all' THEN own.violence IS NOT DISTINCT FROM selection.violence
                    ELSE selection.violence IS NULL
                         OR array_position('{state-based, non-state, one-sided}',
                             run.violence) = ANY (selection.violence) END
    FROM conflict_store.selection(run.source) AS own,
         CAST('{gw_codes, uncoded_countries, first_day, last_day, violence, trimmed}' AS text[]) AS free_limits
$$;

CALL conflict_store.declare_type('conflict.month_forecast_row', 'A row of month_forecast.', $$
    code text: The area's code, the Gleditsch-Ward code or the gid.
    name text: Name of the area or country. For a cell, those of the layer's areas that it overlaps, the largest part first.
    unit text: priogrid, country or the layer.
    run_id integer
    violence text: Whose deaths are forecast: state-based, non-state, one-sided or all.
    month date: First day of the month forecast.
    origin_deaths real: Deaths in the month before it, as the forecast counts them.
    deaths_mean real: Expected deaths.
    deaths_low real: 5% quantile of deaths.
    deaths_high real: 95% quantile of deaths.
    probability real: Probability of at least one death.
$$);

CREATE OR REPLACE FUNCTION conflict.month_forecast(source text, layer text DEFAULT NULL, month date DEFAULT NULL)
RETURNS SETOF conflict.month_forecast_row LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET jit = off AS $$
#variable_conflict use_column
DECLARE
    selection CONSTANT conflict_store.selection := conflict_store.selection(source);
    this_month CONSTANT date := conflict_store.report_month(source, month);
    units CONSTANT text[] := CASE WHEN layer IS NULL THEN '{country, priogrid}'
        ELSE ARRAY[layer, 'priogrid', 'country'] END;
    run conflict.forecast_run;
BEGIN
    PERFORM conflict_store.require_layer(layer) WHERE layer IS NOT NULL;
    FOR run IN SELECT * FROM conflict.forecast_run AS r
               WHERE NOT r.is_backtest AND r.unit = ANY (units) AND NOT conflict.is_stale(r.run_id)
               ORDER BY array_position(units, r.unit), r.run_id DESC LOOP
        CONTINUE WHEN NOT conflict_store.is_forecast_of(run, selection);
        RETURN QUERY
        WITH ahead AS MATERIALIZED (
            SELECT * FROM conflict.forecast_unit AS f
            WHERE f.run_id = run.run_id AND f.origin = this_month AND f.step = 1 AND f.deaths_mean IS NOT NULL
        )
        SELECT f.code, CASE WHEN run.unit <> 'priogrid' THEN f.name ELSE (
                   SELECT string_agg(coalesce(a.name, a.code), ', '
                       ORDER BY ST_Area(ST_Intersection(a.geom, cell.geom)) DESC)
                   FROM conflict.priogrid AS cell JOIN conflict.area AS a ON ST_Intersects(a.geom, cell.geom)
                   WHERE cell.gid = f.unit_id AND a.layer = month_forecast.layer AND NOT ST_Touches(a.geom, cell.geom)
                     AND daterange(a.valid_from, a.valid_to) @> this_month) END,
               f.unit, f.run_id, run.violence, f.month, f.origin_deaths, f.deaths_mean, f.deaths_low, f.deaths_high,
               f.probability
        FROM ahead AS f
        WHERE f.unit_id IN (
            SELECT c.unit_id FROM conflict_store.unit_coverage(
                selection, run.unit, ARRAY(SELECT unit_id FROM ahead), conflict_store.month_days(this_month)) AS c
            WHERE c.covered @> conflict_store.month_days(this_month))
        ORDER BY f.deaths_mean DESC, f.code;
        EXIT WHEN FOUND;
    END LOOP;
END $$;
COMMENT ON FUNCTION conflict.month_forecast IS
    'The stored forecast for the month after one, in a selection''s countries: from the newest run of the same events '
    'that starts from that month and is not stale. One of the layer''s areas goes before one of cells or countries.';

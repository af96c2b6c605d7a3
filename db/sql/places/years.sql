-- Filling the years between a variable's values.

CALL conflict_store.declare_type('conflict.indicator_year', 'A row of indicator_years.', $$
    code text: The unit as text: a Gleditsch-Ward code, a gid or an area's code.
    year integer: The year.
    value float8: The value of a numeric variable. NULL where it cannot be filled.
    label text: The value of a text variable.
    is_filled boolean: Whether the value comes from other years, or from a static variable.
$$);

CREATE OR REPLACE FUNCTION conflict.indicator_years(
    variable text, layer text, from_year integer, to_year integer, fill text DEFAULT 'carry',
        max_years integer DEFAULT NULL)
RETURNS SETOF conflict.indicator_year LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 10000 SET jit = off AS $$
#variable_conflict use_column
BEGIN
    PERFORM conflict_store.require(fill IN ('carry', 'interpolate'), 'fill must be ''carry'' or ''interpolate'''),
            conflict_store.require(from_year <= to_year AND from_year >= 1000 AND to_year < 3000,
                                   'Give from_year and to_year, the earlier first'),
            conflict_store.require(coalesce(max_years >= 0, true), 'max_years must be 0 or more');
    IF NOT EXISTS (SELECT FROM conflict.indicator
        WHERE (layer, variable) = (indicator_years.layer, indicator_years.variable)) THEN
        PERFORM conflict_store.refuse_unknown(format('variable of the layer %L', indicator_years.layer),
            indicator_years.variable,
            ARRAY(SELECT variable FROM conflict.indicator_variable WHERE layer = indicator_years.layer));
    END IF;
    PERFORM conflict_store.trace_variable(indicator_years.layer, indicator_years.variable);
    RETURN QUERY
    WITH given AS (
        SELECT code, year AS given_year, value, label, lead(year) OVER years AS next_year,
               lead(value) OVER years AS next_value,
               row_number() OVER years = 1 AS is_first
        FROM conflict.indicator
        WHERE (layer, variable) = (indicator_years.layer, indicator_years.variable)
          AND (value IS NOT NULL OR label IS NOT NULL)
        WINDOW years AS (PARTITION BY code ORDER BY year NULLS FIRST)
    ), filled AS (
        SELECT code, year, label, value, next_value - value AS rise, next_year - given_year AS run,
               year - given_year AS age,
               given_year IS NULL OR year = given_year AS is_given
        FROM given, generate_series(CASE WHEN is_first THEN from_year ELSE greatest(given_year, from_year) END,
                                    least(next_year - 1, to_year)) AS year
    ), judged AS (
        SELECT *, is_given OR (age > 0 AND (CASE fill WHEN 'carry' THEN age ELSE run END > max_years) IS NOT TRUE
                               AND (fill = 'carry' OR rise IS NOT NULL)) AS is_known
        FROM filled
    )
    SELECT code, year, CASE WHEN is_known THEN value + CASE WHEN is_given OR fill = 'carry' THEN 0
        ELSE rise * age / run END END,
           CASE WHEN is_known THEN label END, is_known AND age IS DISTINCT FROM 0
    FROM judged ORDER BY code, year;
END $$;
COMMENT ON FUNCTION conflict.indicator_years IS
    'A variable of conflict.indicator for every year of a span. fill => ''carry'' repeats the last value, for at most '
    'max_years. ''interpolate'' draws a line between two values at most max_years apart, and so uses a later year.';

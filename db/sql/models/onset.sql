-- The country-year panel of wars and their onsets.

CALL conflict_store.declare_type('conflict.country_year_row', 'A row of country_year.', $$
    gw_code smallint
    year integer: The year.
    name text: Name of the country.
    cow_code smallint: Correlates of War code at the end of the year.
    iso3 text: ISO 3166 letters at the end of the year.
    intensity float8: Deaths, or the value of the war variable. NULL where unknown.
    is_at_war boolean: Whether intensity reaches the threshold.
    is_at_risk boolean: Whether the years of peace before this one are all known and peaceful.
    is_onset boolean: Whether a war began. NULL where the country is not at risk or the year is unknown.
    years_of_peace integer: Years since the last war, or since the state or the data began, before this year.
    past_war_years integer: Years at war before this one.
    variables jsonb: The chosen variables, by name, as they were `lag` years earlier.
$$);

-- Intensity in every year of the data and the one after it, whether or not the state existed yet.
CREATE OR REPLACE FUNCTION conflict_store.war_intensity(wars text)
RETURNS TABLE (gw_code smallint, year integer, intensity float8)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_column
DECLARE
    selection conflict_store.selection;
BEGIN
    IF conflict_store.is_selection(wars) THEN
        selection := conflict_store.selection(wars);
        RETURN QUERY
        WITH government AS (
            SELECT 'Government of ' || name AS actor_1, min(gw_code) AS own_code
            FROM (SELECT country, gw_code FROM conflict_store.locations(selection)
                  UNION SELECT name, gw_code FROM conflict.country) AS state (name, gw_code)
            GROUP BY 1
        ), toll AS (
            -- A government's civil war is its own, on whichever side of a border it is fought.
            SELECT coalesce(CASE WHEN source = 'ged' AND type_of_violence = 1 THEN own_code END, gw_code) AS gw_code,
                   extract(year FROM event_date_end)::integer AS year, sum(event_deaths)::float8 AS deaths
            FROM conflict_store.locations(selection) LEFT JOIN government USING (actor_1)
            -- A civil war is not between two governments, and is state-based unless the selection says otherwise.
            WHERE is_first AND (source <> 'ged' OR CASE type_of_violence
                WHEN 1 THEN coalesce(actor_2, '') NOT LIKE 'Government of %' ELSE selection.violence IS NOT NULL END)
            GROUP BY 1, 2
        )
        SELECT c.gw_code, y, CASE WHEN c.days @> daterange(make_date(y, 1, 1), make_date(y + 1, 1, 1))
                                  THEN CASE WHEN toll.year IS NULL THEN 0 ELSE toll.deaths END END
        FROM conflict_store.coverage_of(selection) AS c
        CROSS JOIN generate_series(extract(year FROM lower(c.days))::integer,
                                   extract(year FROM upper(c.days))::integer) AS y
        LEFT JOIN toll ON (toll.gw_code, toll.year) = (c.gw_code, y);
    ELSE
        PERFORM conflict_store.require_country_variable(wars);
        RETURN QUERY
        WITH given AS MATERIALIZED (
            SELECT gw_code, year, value FROM conflict.indicator WHERE layer = 'country' AND variable = wars
        ), span AS (
            -- A variable without a single zero lists wars only, so a missing year was a peaceful one.
            SELECT min(year)::integer AS first, max(year)::integer AS last, bool_and(value <> 0) AS is_list FROM given
        )
        SELECT state.gw_code, y, coalesce(given.value, CASE WHEN span.is_list AND y <= span.last THEN 0 END)
        FROM span CROSS JOIN generate_series(span.first, span.last + 1) AS y
        CROSS JOIN (SELECT DISTINCT gw_code FROM conflict.country) AS state
        LEFT JOIN given ON (given.gw_code, given.year) = (state.gw_code, y);
    END IF;
END $$;

CREATE OR REPLACE FUNCTION conflict_store.require_country_variable(variable text) RETURNS void
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT conflict_store.trace_variable('country', variable);
    SELECT conflict_store.require(
        EXISTS (SELECT FROM conflict.indicator_variable AS v
                WHERE v.layer = 'country' AND v.variable = require_country_variable.variable),
        format('Nothing named %L is loaded. Load it with `conflictgis load`; conflict.indicator_variable lists '
               'the variables', variable))
$$;

CREATE OR REPLACE FUNCTION conflict.country_year(
    wars text DEFAULT 'ged', threshold float8 DEFAULT NULL, peace_years integer DEFAULT 2, onsets text DEFAULT NULL,
    variables text[] DEFAULT '{}', lag integer DEFAULT 1)
RETURNS SETOF conflict.country_year_row LANGUAGE plpgsql STABLE SET enable_nestloop = off SET jit = off AS $$
#variable_conflict use_column
DECLARE
    cut float8 := coalesce(threshold,
        CASE WHEN conflict_store.is_selection(wars) THEN 25 ELSE 1 END);
BEGIN
    PERFORM conflict_store.require(peace_years >= 1, 'peace_years must be 1 or more'),
            conflict_store.require(cut > 0, 'threshold must be above 0'),
            conflict_store.require(lag >= 0, 'lag must be 0 or more');
    PERFORM conflict_store.require_country_variable(name)
    FROM unnest(array_remove(country_year.variables || onsets, NULL)) AS name;
    RETURN QUERY
    WITH history AS (
        SELECT w.*, intensity >= cut AS is_at_war,
               count(*) FILTER (WHERE intensity < cut) OVER recent = peace_years AS is_at_risk,
               -- A year that the source does not cover is not known to be peaceful.
               coalesce(max(year) FILTER (WHERE intensity < cut IS NOT TRUE) OVER past + 1, min(year) OVER past, year)
                   AS peace_from,
               count(*) FILTER (WHERE intensity >= cut) OVER past AS past_war_years
        FROM conflict_store.war_intensity(wars) AS w
        WINDOW recent AS (PARTITION BY gw_code ORDER BY year ROWS BETWEEN peace_years PRECEDING AND 1 PRECEDING),
               past AS (PARTITION BY gw_code ORDER BY year ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
    ), lagged AS (
        SELECT gw_code, year + lag AS year, jsonb_object_agg(variable, value) AS variables FROM conflict.indicator
        WHERE layer = 'country' AND variable = ANY (country_year.variables) GROUP BY 1, 2
    )
    SELECT h.gw_code, h.year, c.name, c.cow_code, c.iso3, h.intensity, h.is_at_war, h.is_at_risk,
           CASE WHEN h.is_at_risk THEN CASE WHEN onsets IS NULL THEN h.is_at_war ELSE given.value > 0 END END,
           h.year - greatest(h.peace_from, c.first_year), h.past_war_years::integer,
           coalesce(static.variables, '{}') || coalesce(lagged.variables, '{}')
    FROM history AS h
    -- Yugoslavia's last year ends after its codes do.
    JOIN conflict.country AS c ON c.gw_code = h.gw_code AND int4range(c.first_year, c.last_year, '[]') @> h.year
     AND (daterange(c.valid_from, c.valid_to) @> make_date(h.year, 12, 31) OR c.last_year = h.year)
    LEFT JOIN conflict.indicator AS given
      ON given.layer = 'country' AND given.variable = onsets AND (given.gw_code, given.year) = (h.gw_code, h.year)
    LEFT JOIN lagged ON (lagged.gw_code, lagged.year) = (h.gw_code, h.year)
    LEFT JOIN lagged AS static ON static.gw_code = h.gw_code AND static.year IS NULL
    WHERE h.intensity IS NOT NULL OR h.is_at_risk
    ORDER BY 1, 2;
END $$;
COMMENT ON FUNCTION conflict.country_year IS
    'One row per state and year, with war, risk and onset. wars is a source or selection (a year at war has threshold '
    'deaths, by default 25; for GED, state-based and not between governments) or a country variable (by default 1 '
    'or more). onsets names a variable that marks onsets instead. The year after the data ends is included for '
    'the countries at risk.';

CALL conflict_store.describe('conflict.onset_prediction',
    'Every model''s risks of onset from every run, each from a model that was not trained on that row.', $$
    model: The model, with its set of variables in the paper preset.
    code: The country as in indicator.
    year: The year.
    risk: Probability that a war begins in that year.
    is_onset: Whether one did. NULL for the year after the data ends.
$$);

CREATE OR REPLACE VIEW conflict.onset_risk AS
SELECT gw_code, year, risk, is_onset, run_id FROM conflict.onset_prediction
WHERE model = 'logit' AND run_id = (SELECT max(run_id) FROM conflict.onset_prediction WHERE model = 'logit'
                                    HAVING conflict_store.require_current(max(run_id)));

CALL conflict_store.describe('conflict.onset_risk',
    'One risk per country at risk and year, from the latest default run of `conflictgis onset`.', $$
    year: The year.
    risk: Probability that a war begins in that year, from earlier years only.
    is_onset: Whether one did. NULL for the year after the data ends.
$$);

-- Panels for event studies: a variable at any lags and leads, in a unit and around it.

-- Pairs of units whose centres are within the last of some rising distances, with the first that holds them.
CREATE OR REPLACE FUNCTION conflict_store.distance_bands(unit text, unit_ids bigint[], km float8[])
RETURNS TABLE (unit_id bigint, neighbour_id bigint, band integer, in_force daterange)
LANGUAGE plpgsql STABLE ROWS 100000 SET plan_cache_mode = force_generic_plan SET work_mem = '256MB' SET jit = off AS $$
DECLARE
    furthest CONSTANT float8 := km[cardinality(km)];
    limits CONSTANT float8[] := conflict_store.ring_limits(km);
    ids bigint[];
    spans daterange[];
    among conflict_store.near_index;
    indexed record;
BEGIN
    IF km = '{}' THEN
        RETURN;
    END IF;
    SELECT array_agg(c.unit_id) AS ids, array_agg(c.in_force) AS spans,
           conflict_store.near_index(array_agg(c.longitude), array_agg(c.latitude), array_agg(0), 2 * furthest) AS built
    INTO indexed
    FROM (SELECT min(latitude) AS south, max(latitude) AS north
        FROM conflict_store.unit_centres(unit, unit_ids)) AS own,
         conflict_store.radius_degrees(furthest) AS radius,
             conflict_store.unit_centres(unit, NULL, south - radius, north + radius) AS c;
    ids := indexed.ids;
    spans := indexed.spans;
    among := indexed.built;
    RETURN QUERY
    SELECT own.unit_id, ids[item], least(1 + width_bucket(-closeness, limits), cardinality(km)), spans[item]
    FROM conflict_store.unit_centres(unit, unit_ids) AS own,
        conflict_store.near(among, own.longitude, own.latitude, furthest, 0, 0)
    WHERE ids[item] <> own.unit_id AND (own.in_force = '(,)' OR spans[item] && own.in_force);
END $$;

-- For each unit, the variable's sum over each group of its members in each of some periods, as series[group][period].
-- Unknown is NaN, since an array with NULLs is slow to index. Group 1 is the unit itself.
CREATE OR REPLACE FUNCTION conflict_store.unit_series(
    selection conflict_store.selection, unit text, period text, span int4range, variable text, places text,
    max_precision integer, unit_ids bigint[], km float8[])
RETURNS TABLE (unit_id bigint, series float8[]) LANGUAGE plpgsql STABLE ROWS 10000
SET enable_nestloop = off SET enable_mergejoin = off SET work_mem = '256MB' SET jit = off
SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_column
DECLARE
    borders CONSTANT text := CASE unit WHEN 'country' THEN conflict_store.borders_of(selection) END;
    days CONSTANT daterange := daterange(
        conflict_store.period_start(period, lower(span)), conflict_store.period_start(period, upper(span)));
BEGIN
    RETURN QUERY
    WITH member AS MATERIALIZED (
        SELECT unit_id, neighbour_id, band,
               conflict_store.periods_ending_in(period, lower(in_force), upper(in_force)) AS counted
        FROM (SELECT id AS unit_id, id AS neighbour_id, 1 AS band, daterange(NULL, NULL) AS in_force
            FROM unnest(unit_ids) AS id
              UNION ALL
              SELECT unit_id, neighbour_id, 2, in_force FROM conflict_store.rings(unit, unit_ids, days, borders)
              WHERE ring = 1
              UNION ALL
              SELECT unit_id, neighbour_id, 2 + band, in_force
              FROM conflict_store.distance_bands(unit, unit_ids, km)) AS pair
    ), run AS MATERIALIZED (
        SELECT unit_id AS neighbour_id, periods, value, is_in_a_country FROM conflict_store.variable_runs(
            selection, unit, period, lower(days), upper(days) - 1, variable, places, max_precision,
            ARRAY(SELECT DISTINCT neighbour_id FROM member), NULL)
    ), summed AS (
        SELECT unit_id, band, lower(periods) AS number, sum(value) AS value
        FROM member JOIN run USING (neighbour_id) WHERE value > 0 AND counted @> periods GROUP BY 1, 2, 3
    ), known AS MATERIALIZED (
        -- As in panel_features, a neighbour with no country, such as the sea, adds only its recorded events.
        SELECT unit_id, band, coalesce(own.periods, '{}') - coalesce(blind.periods, '{}') AS periods
        FROM (SELECT id AS unit_id, generate_series(1, 2 + cardinality(km)) AS band
            FROM unnest(unit_ids) AS id) AS every
        LEFT JOIN (SELECT neighbour_id AS unit_id, range_agg(periods) AS periods FROM run WHERE value IS NOT NULL
            GROUP BY 1) AS own
             USING (unit_id)
        LEFT JOIN (SELECT unit_id, band, range_agg(periods * counted) AS periods FROM member
            JOIN run USING (neighbour_id)
                   WHERE value IS NULL AND is_in_a_country GROUP BY 1, 2) AS blind USING (unit_id, band)
    ), sparse AS MATERIALIZED (
        SELECT unit_id, band, array_agg(number) AS numbers, array_agg(value) AS sums FROM summed GROUP BY 1, 2
    )
    SELECT unit_id, array_agg(ARRAY(
        SELECT CASE WHEN NOT periods @> number OR (band = 2 AND unit = 'country' AND borders IS NULL) THEN 'NaN'
                    ELSE coalesce(sums[array_position(numbers, number)], 0) END
        FROM generate_series(lower(span), upper(span) - 1) AS number) ORDER BY band)
    FROM known LEFT JOIN sparse USING (unit_id, band) GROUP BY unit_id;
END $$;

CALL conflict_store.declare_type('conflict.lag_row', 'A row of panel_lags.', $$
    unit_id bigint: Key of the unit: gid, h3_id, gw_code or area_id.
    code text: The unit as text.
    period_start date: First day of the period.
    year integer: Year of the period; for a week, that of its Thursday.
    month_id integer: The VIEWS month. NULL unless the periods are months.
    outcome float8: The variable in the period itself. Not a predictor.
    lagged float8[]: The variable at each of lags, in their order.
    outcome_leads float8[]: The variable at each of leads, in their order. Not predictors.
    outcome_ring float8: Its sum in the same period over the units that touch this one. Not a predictor.
    outcome_bands float8[]: Its sum in the same period over the other units in each band of km. Not predictors.
    ring_lagged float8: outcome_ring, spatial_lag periods earlier.
    bands_lagged float8[]: outcome_bands, spatial_lag periods earlier.
$$);

CREATE OR REPLACE FUNCTION conflict.panel_lags(
    source text, unit text DEFAULT 'priogrid', period text DEFAULT 'month', from_date date DEFAULT NULL,
    to_date date DEFAULT NULL, variable text DEFAULT 'deaths', lags integer[] DEFAULT '{1}',
        leads integer[] DEFAULT '{}',
    km float8[] DEFAULT '{}', spatial_lag integer DEFAULT 1, places text DEFAULT 'precise',
    max_precision integer DEFAULT NULL, codes text[] DEFAULT '{*}', gw_codes integer[] DEFAULT '{-1}')
RETURNS SETOF conflict.lag_row LANGUAGE plpgsql STABLE ROWS 100000
SET work_mem = '256MB' SET jit = off SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_column
DECLARE
    selection CONSTANT conflict_store.selection := conflict_store.selection(source);
    bands CONSTANT integer[] := ARRAY(SELECT generate_series(3, 2 + cardinality(km)));
    shown record;
    span int4range;
BEGIN
    PERFORM conflict_store.checked_precisions(selection, unit, period, from_date, to_date, 'end', places,
        max_precision),
            conflict_store.require_variable(variable),
            conflict_store.require(1 <= ALL (lags || leads || spatial_lag)
              AND 1000 >= ALL (lags || leads || spatial_lag)
                                   AND lags IS NOT NULL AND leads IS NOT NULL AND cardinality(lags || leads) <= 200,
                                   'lags, leads and spatial_lag must be from 1 to 1000, and at most 200 in all'),
            conflict_store.require(km = '{}'
              OR unit <> 'country', 'Countries have no centre here. Name a layer of borders instead');
    PERFORM conflict_store.require_ascending('km', km, 1, 1000) WHERE km <> '{}';
    gw_codes := conflict_store.given('gw_codes', gw_codes);
    PERFORM conflict_store.unit_ids('country', gw_codes::text[]);
    SELECT array_agg(unit_id) AS ids, array_agg(code) AS codes, array_agg(periods) AS periods,
           range_merge(range_agg(periods)) AS span
    INTO shown FROM (
        SELECT unit_id, code, range_agg(periods) AS periods FROM conflict_store.variable_runs(
            selection, unit, period, from_date, to_date, variable, places, max_precision,
            conflict_store.unit_ids(unit, conflict_store.given('codes', codes)), gw_codes) GROUP BY 1, 2) AS place;
    IF shown.ids IS NULL THEN
        RETURN;
    END IF;
    span := int4range(lower(shown.span) - (SELECT max(n) FROM unnest(lags || spatial_lag) AS n),
                      upper(shown.span) + (SELECT max(n) FROM unnest(leads || 0) AS n));
    RETURN QUERY
    SELECT unit_id, code, conflict_store.period_start(period, number), conflict_store.period_year(period, number),
           conflict_store.period_month_id(period, number), nullif(series[1][at], 'NaN'),
           ARRAY(SELECT nullif(series[1][at - unnest(lags)], 'NaN')),
               ARRAY(SELECT nullif(series[1][at + unnest(leads)], 'NaN')),
           nullif(series[2][at], 'NaN'), ARRAY(SELECT nullif(series[unnest(bands)][at], 'NaN')),
           nullif(series[2][at - spatial_lag], 'NaN'),
               ARRAY(SELECT nullif(series[unnest(bands)][at - spatial_lag], 'NaN'))
    FROM (
        SELECT * FROM unnest(shown.ids, shown.codes, shown.periods) AS place (unit_id, code, periods)
        JOIN conflict_store.unit_series(selection, unit, period, span, variable, places, max_precision, shown.ids, km)
            USING (unit_id)
        ORDER BY unit_id OFFSET 0
    ) AS place, LATERAL (SELECT generate_series(lower(run), upper(run) - 1) AS number
        FROM unnest(periods) AS run) AS unfolded,
    LATERAL (SELECT number - lower(span) + 1 AS at) AS slot;
END $$;
COMMENT ON FUNCTION conflict.panel_lags IS
    'A zero-filled panel of one variable at any lags and leads, with its sums over the units that touch each one and over '
    'those in bands of distance. Events count in the period in which they ended. A value is NULL where it needs a period '
    'or neighbour that the source does not cover. The other arguments are those of panel.';

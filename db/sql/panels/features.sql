-- What was known about a unit before each period. An event counts in the period in which it ended, since its
-- deaths are not known until then.

CALL conflict_store.declare_type('conflict.feature_row', 'A row of panel_features.', $$
    unit_id bigint: Key of the unit: gid, h3_id, gw_code or area_id.
    code text: The unit as text.
    period_start date: First day of the period.
    year integer: Year of the period; for a week, that of its Thursday.
    month_id integer: The VIEWS month. NULL unless the periods are months.
    outcome float8: The variable in the period itself. Not a predictor.
    is_onset boolean: Whether the outcome reaches the threshold after a quiet spell. Not a predictor.
    lagged float8: The variable at the origin, which is lag periods earlier.
    moving_sum float8: Its sum over the sum_periods that end with the origin.
    periods_since integer: Periods since it last reached the threshold, by the origin. NULL if it has not.
    periods_observed integer: Periods with a known value, unbroken, up to the origin.
    decay float8: 0.5 to the power of periods_since over half_life; 0 if the threshold has not been reached.
    ring1_lagged float8: Its sum at the origin over the units that touch this one.
    ring2_lagged float8: Its sum at the origin over the units two steps away.
$$);

CREATE OR REPLACE FUNCTION conflict_store.require_variable(variable text) RETURNS void
    LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT conflict_store.require(variable ~ '^(deaths|events)(_sb|_ns|_os)?$',
                                  'variable must be ''deaths'' or ''events'', alone or with _sb, _ns or _os')
$$;

-- The runs of a panel with one variable, which is NULL unless it is known.
CREATE OR REPLACE FUNCTION conflict_store.variable_runs(
    selection conflict_store.selection, unit text, period text, from_date date, to_date date, variable text,
    places text, max_precision integer, unit_ids bigint[], gw_codes integer[])
RETURNS TABLE (unit_id bigint, code text, periods int4range, value float8, is_in_a_country boolean)
LANGUAGE sql STABLE AS $$
    SELECT unit_id, code, int4range(first, last + 1), CASE WHEN is_covered THEN CASE variable
               WHEN 'deaths' THEN deaths WHEN 'deaths_sb' THEN deaths_sb WHEN 'deaths_ns' THEN deaths_ns
               WHEN 'deaths_os' THEN deaths_os WHEN 'events' THEN events WHEN 'events_sb' THEN events_sb
               WHEN 'events_ns' THEN events_ns WHEN 'events_os' THEN events_os END END, gw_code IS NOT NULL
    FROM conflict_store.panel_runs(selection, unit, period, from_date, to_date, true, 'end', places, max_precision,
                                   unit_ids, gw_codes)
    WHERE gw_codes IS NULL OR gw_code = ANY (gw_codes)
$$;

-- Only periods with events add to a sum, so these are spread forwards and outwards and the rest stay folded.
CREATE OR REPLACE FUNCTION conflict.panel_features(
    source text, unit text DEFAULT 'priogrid', period text DEFAULT 'month', from_date date DEFAULT NULL,
    to_date date DEFAULT NULL, variable text DEFAULT 'deaths', lag integer DEFAULT 1, sum_periods integer DEFAULT 12,
    half_life float8 DEFAULT 12, threshold float8 DEFAULT 1, quiet_periods integer DEFAULT 24,
    places text DEFAULT 'precise', max_precision integer DEFAULT NULL, codes text[] DEFAULT '{*}',
    gw_codes integer[] DEFAULT '{-1}', event_types text[] DEFAULT '{*}', event_ids bigint[] DEFAULT '{-1}')
RETURNS SETOF conflict.feature_row LANGUAGE plpgsql STABLE ROWS 100000
SET enable_nestloop = off SET enable_mergejoin = off SET work_mem = '256MB' SET jit = off
SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_column
DECLARE
    selection CONSTANT conflict_store.selection := conflict_store.with_shorthand(source, event_types, event_ids);
    asked int4range;
    first_origin date;
    history_from date := least(from_date, to_date, (
        SELECT min(lower(c.days)) FROM conflict_store.coverage_of(selection) AS c));
    borders CONSTANT text := CASE unit WHEN 'country' THEN conflict_store.borders_of(selection) END;
    -- Without borders, countries have no known neighbours.
    has_rings boolean := unit <> 'country' OR borders IS NOT NULL;
BEGIN
    PERFORM conflict_store.checked_precisions(selection, unit, period, from_date, to_date, 'end', places,
        max_precision),
            conflict_store.require_variable(variable),
            conflict_store.require(lag BETWEEN 1 AND 10000, 'lag must be from 1 to 10000: 0 would look ahead'),
            conflict_store.require(sum_periods BETWEEN 1 AND 10000 AND quiet_periods BETWEEN 1 AND 10000,
                                   'sum_periods and quiet_periods must be from 1 to 10000'),
            conflict_store.require(half_life > 0 AND threshold > 0, 'half_life and threshold must be above 0');
    gw_codes := conflict_store.given('gw_codes', gw_codes);
    PERFORM conflict_store.unit_ids('country', gw_codes::text[]);
    asked := conflict_store.asked_periods(selection, period, from_date, to_date);
    first_origin := conflict_store.period_start(
        period, greatest(lower(asked) - lag, conflict_store.period_number(period, history_from)));

    RETURN QUERY
    WITH run AS MATERIALIZED (
        SELECT * FROM conflict_store.variable_runs(
            selection, unit, period, history_from, to_date, variable, places, max_precision,
            conflict_store.unit_ids(unit, conflict_store.given('codes', codes)), gw_codes)
    ), place AS MATERIALIZED (
        SELECT unit_id, code, range_agg(periods) * multirange(asked) AS shown,
               coalesce(range_agg(periods) FILTER (WHERE value IS NOT NULL), '{}') AS known
        FROM run GROUP BY unit_id, code
    ), history AS MATERIALIZED (
        SELECT unit_id, periods, value, known_from, CASE WHEN active >= known_from THEN active END AS last_active,
               value >= threshold AND CASE
                   WHEN earlier >= greatest(known_from, lower(periods) - quiet_periods) THEN false
                   WHEN lower(periods) - known_from >= quiet_periods THEN true END AS is_onset
        FROM (
            SELECT unit_id, periods, value,
                   (SELECT lower(stretch) FROM unnest(known) AS stretch WHERE stretch @> periods) AS known_from,
                   max(lower(periods)) FILTER (WHERE value >= threshold) OVER past AS active,
                   max(lower(periods)) FILTER (WHERE value >= threshold) OVER (
                       past ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS earlier
            FROM run JOIN place USING (unit_id) WHERE value IS NOT NULL
            WINDOW past AS (PARTITION BY unit_id ORDER BY lower(periods))
        ) AS windowed
    ), ring AS MATERIALIZED (
        SELECT unit_id, neighbour_id, ring,
               conflict_store.periods_ending_in(period, lower(in_force), upper(in_force)) AS periods
        FROM conflict_store.rings(unit, ARRAY(SELECT unit_id FROM place), daterange(first_origin, NULL), borders)
    ), around AS MATERIALIZED (
        SELECT * FROM run
        UNION ALL
        SELECT * FROM conflict_store.variable_runs(
            selection, unit, period, first_origin, to_date, variable, places, max_precision,
            ARRAY(SELECT neighbour_id FROM ring EXCEPT SELECT unit_id FROM place WHERE gw_codes IS NULL), NULL)
    ), neighbour AS MATERIALIZED (
        -- A unit may be in both parts, where gw_codes hid some of its periods from the first.
        SELECT DISTINCT unit_id AS neighbour_id, periods, value FROM around
        WHERE value > 0 OR (value IS NULL AND is_in_a_country)
    ), blind AS MATERIALIZED (
        SELECT unit_id, range_agg(gap.periods * multirange(ring.periods)) FILTER (WHERE ring = 1) AS ring1,
               range_agg(gap.periods * multirange(ring.periods)) FILTER (WHERE ring = 2) AS ring2
        FROM ring JOIN (SELECT neighbour_id, range_agg(periods) AS periods FROM neighbour WHERE value IS NULL
                        GROUP BY neighbour_id) AS gap USING (neighbour_id)
        GROUP BY unit_id
    ), added AS MATERIALIZED (
        SELECT unit_id, number, sum(outcome) AS outcome, bool_or(is_onset) AS is_onset, sum(moving) AS moving,
               sum(ring1) AS ring1, sum(ring2) AS ring2
        FROM (
            SELECT unit_id, lower(periods) AS number, value AS outcome, is_onset, NULL::float8 AS moving,
                   NULL::float8 AS ring1, NULL::float8 AS ring2
            FROM history WHERE value > 0 AND asked @> periods
            UNION ALL
            SELECT unit_id, generate_series(greatest(lower(periods) + lag, lower(asked)),
                                            least(lower(periods) + lag + sum_periods, upper(asked)) - 1),
                   NULL, NULL, value, NULL, NULL
            FROM history WHERE value > 0
            UNION ALL
            SELECT unit_id, lower(n.periods) + lag, NULL, NULL, NULL,
                   CASE ring WHEN 1 THEN value END, CASE ring WHEN 2 THEN value END
            FROM ring JOIN neighbour AS n USING (neighbour_id)
            WHERE value > 0 AND ring.periods @> n.periods AND asked @> lower(n.periods) + lag
        ) AS part GROUP BY unit_id, number
    ), origin AS (
        SELECT unit_id, periods, value, known_from, last_active FROM history
        UNION ALL
        SELECT unit_id, unnest('{(,)}' - known), NULL, NULL, NULL FROM place
    ), target AS MATERIALIZED (
        SELECT unit_id, code, known, value, known_from, last_active, coalesce(ring1, '{}') AS blind1,
               coalesce(ring2, '{}') AS blind2,
               unnest(shown * multirange(int4range(lower(periods) + lag, upper(periods) + lag))) AS periods
        FROM origin JOIN place USING (unit_id) LEFT JOIN blind USING (unit_id)
        ORDER BY unit_id, periods
    )
    SELECT unit_id, code, conflict_store.period_start(period, number), conflict_store.period_year(period, number),
           conflict_store.period_month_id(period, number),
           CASE WHEN known @> number THEN coalesce(outcome, 0) END,
           CASE WHEN outcome IS NOT NULL THEN is_onset WHEN known @> number THEN false END,
           value, CASE WHEN number - lag - known_from + 1 >= sum_periods THEN coalesce(moving, 0) END,
           number - last_active, number - lag - known_from + 1,
           -- PostgreSQL raises an error where a power underflows.
           CASE WHEN (number - last_active) / half_life < 1000 THEN 0.5::float8 ^ ((number - last_active) / half_life)
                WHEN value IS NOT NULL THEN 0 END,
           CASE WHEN has_rings AND value IS NOT NULL AND NOT blind1 @> number - lag THEN coalesce(ring1, 0) END,
           CASE WHEN has_rings AND value IS NOT NULL AND NOT blind2 @> number - lag THEN coalesce(ring2, 0) END
    FROM (SELECT *, generate_series(lower(periods), upper(periods) - 1) AS number FROM target) AS unfolded
    LEFT JOIN added USING (unit_id, number);
END $$;
COMMENT ON FUNCTION conflict.panel_features IS
    'A zero-filled panel of one variable with its time lag, moving sum, time since, decay, onset and neighbour lags. '
    'Predictors use only events that had ended lag periods earlier, and are NULL where they need a period that the '
    'source does not cover. The other arguments are those of panel.';

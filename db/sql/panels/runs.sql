-- The rows of a panel, before its empty periods are unfolded.

DO $$
DECLARE
    counts text := $columns$
        events integer: Events with a location in the unit, each in one period. NULL where the source is silent.
        deaths float8: Their known deaths. NULL where the source is silent, or where no event's toll is known.
        events_sb integer: State-based events (GED's type 1).
        deaths_sb float8: Deaths in state-based events.
        events_ns integer: Non-state events (GED's type 2).
        deaths_ns float8: Deaths in non-state events.
        events_os integer: One-sided events (GED's type 3).
        deaths_os float8: Deaths in one-sided events.
        events_share float8: Events divided among their locations. Sum this over units where events have several.
        has_unknown_deaths boolean: Whether an event's toll is unknown, which makes deaths a lower bound.
        is_covered boolean: Whether the source covers the unit's country for the whole period.
        gw_code smallint: Gleditsch-Ward code of the unit's country on the period's last day.
        cow_code smallint: Correlates of War code of that country.
        iso3 text: ISO 3166 letters of that country.
    $columns$;
    placed_share text := $columns$
        placed_share float8: The share of its country's deaths in the period that the panel placed in any unit.
    $columns$;
BEGIN
    CALL conflict_store.declare_type('conflict.panel_row', 'A row of panel.', $columns$
        unit_id bigint: Key of the unit: gid, h3_id, gw_code or area_id.
        code text: The unit as text: the gid, the H3 index, the Gleditsch-Ward code or the area's code.
        name text: Name of the country or area.
        period_start date: First day of the period.
        year integer: Year of the period; for a week, that of its Thursday.
        month_id integer: The VIEWS month, 1 being January 1980. NULL unless the periods are months.
    $columns$ || counts || placed_share);
    CALL conflict_store.declare_type('conflict.priogrid_month_row', 'A row of priogrid_month.', $columns$
        gid integer
        month date: First day of the month.
        month_id integer: The VIEWS month, 1 being January 1980.
    $columns$ || counts || placed_share);
    CALL conflict_store.declare_type('conflict_store.panel_run', 'Consecutive equal rows of a unit.', $columns$
        unit_id bigint
        code text
        name text
        first integer
        last integer
    $columns$ || counts);
END $$;

-- A sum of tolls, which is zero only if the source looked and some toll, or the lack of any event, says so.
CREATE OR REPLACE FUNCTION conflict_store.known_deaths(deaths float8, has_unknown boolean, zero integer)
RETURNS float8 LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN deaths > 0 THEN conflict_store.steady(deaths) WHEN deaths = 0 OR has_unknown IS NOT TRUE THEN zero END;

-- A panel with its stretches of empty periods folded, so that the work grows with the events and not the zeros.
-- gw_codes says whose empty units to fill.
CREATE OR REPLACE FUNCTION conflict_store.panel_runs(
    selection conflict_store.selection, unit text, period text, from_date date, to_date date, zero_fill boolean,
    dates text, places text, max_precision integer, unit_ids bigint[], gw_codes integer[])
RETURNS SETOF conflict_store.panel_run LANGUAGE plpgsql STABLE ROWS 10000
SET enable_mergejoin = off SET work_mem = '256MB' SET jit = off SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_column
DECLARE
    precisions integer[] := conflict_store.checked_precisions(
        selection, unit, period, from_date, to_date, dates, places, max_precision);
    asked int4range := conflict_store.asked_periods(selection, period, from_date, to_date);
    first_day date := conflict_store.period_start(period, lower(asked));
    last_day date := conflict_store.period_start(period, upper(asked)) - 1;
    covered daterange := (SELECT range_merge(range_agg(c.days)) FROM conflict_store.coverage_of(selection) AS c);
    -- An open end stops where the coverage does.
    filled int4range := conflict_store.periods_touching(
        period, coalesce(first_day, least(lower(covered), last_day)),
        coalesce(last_day + 1, greatest(upper(covered), first_day + 1)));
    chosen bigint[] := unit_ids;
    has_shared_events CONSTANT boolean := conflict_store.has_shared_events(selection);
BEGIN
    PERFORM conflict_store.require(zero_fill IS NOT NULL, 'zero_fill must be true or false'),
            conflict_store.require(NOT (zero_fill AND (lower_inf(filled) OR upper_inf(filled))),
                                   'No active release covers these events. Give from_date and to_date');
    IF zero_fill AND unit_ids IS NULL THEN
        chosen := conflict_store.all_unit_ids(selection, unit, daterange(first_day, last_day, '[]'), gw_codes);
    END IF;

    RETURN QUERY
    WITH placed AS NOT MATERIALIZED (
        SELECT * FROM conflict_store.location_periods(
            selection, unit, period, first_day, last_day, dates, places, precisions)
        -- A bare IS NULL would be taken to leave almost no rows.
        WHERE CASE WHEN reason IS NULL THEN true END AND (unit_ids IS NULL OR unit_id = ANY (unit_ids))
    ), by_event AS (
        SELECT unit_id, number, type_of_violence, is_counted AND NOT is_spread AS is_counted,
               CASE WHEN is_counted THEN weight END AS share, deaths
        FROM placed WHERE n_locations = 1
        UNION ALL
        SELECT unit_id, number, min(type_of_violence), is_counted AND NOT bool_and(is_spread),
               CASE WHEN is_counted THEN sum(weight) / n_locations END, sum(deaths)
        FROM placed WHERE n_locations > 1 AND has_shared_events
        GROUP BY unit_id, number, event_id, is_counted, n_locations
    ), tally AS MATERIALIZED (
        SELECT unit_id, number, count(*) FILTER (WHERE is_counted)::integer AS events, sum(deaths) AS deaths,
               count(*) FILTER (WHERE is_counted AND type_of_violence = 1)::integer AS events_sb,
               sum(deaths) FILTER (WHERE type_of_violence = 1) AS deaths_sb,
               count(*) FILTER (WHERE is_counted AND type_of_violence = 2)::integer AS events_ns,
               sum(deaths) FILTER (WHERE type_of_violence = 2) AS deaths_ns,
               count(*) FILTER (WHERE is_counted AND type_of_violence = 3)::integer AS events_os,
               sum(deaths) FILTER (WHERE type_of_violence = 3) AS deaths_os,
               conflict_store.steady(coalesce(sum(share), 0)) AS events_share,
               array_agg(coalesce(type_of_violence, 0)) FILTER (WHERE deaths IS NULL) AS unknown_types
        FROM by_event WHERE share IS NOT NULL OR deaths IS DISTINCT FROM 0
        GROUP BY unit_id, number
    ), busy AS MATERIALIZED (
        SELECT unit_id, range_agg(int4range(number, number + 1)) FILTER (WHERE zero_fill) AS periods
        FROM tally GROUP BY unit_id
    ), span AS MATERIALIZED (
        SELECT u.unit_id, u.gw_code, state.cow_code, state.iso3,
               conflict_store.unit_code(unit, u.unit_id, a.code) AS code,
               CASE unit WHEN 'country' THEN state.name ELSE a.name END AS name,
               u.periods * multirange(coalesce(state.periods, '(,)')) AS periods,
               CASE WHEN unit = 'country' THEN coalesce(state.in_force, '(,)')
                    ELSE conflict_store.periods_touching(period, a.valid_from, a.valid_to) END AS in_force,
               coalesce(coverage.periods, '{}') AS covered
        FROM conflict_store.unit_countries(selection, unit, period, chosen || ARRAY(SELECT unit_id FROM busy), (
            SELECT int4range(least(min(number), lower(filled)), greatest(max(number) + 1, upper(filled))) FROM tally
        )) AS u
        LEFT JOIN conflict.area AS a ON a.area_id = u.unit_id AND a.layer = unit
        LEFT JOIN conflict_store.country_spells(period) AS state ON state.gw_code = u.gw_code
        LEFT JOIN conflict_store.covered_periods(selection, period) AS coverage
          ON coverage.gw_code = coalesce(u.gw_code, 0)
    ), busy_row AS (
        -- OFFSET 0 has coverage looked up once for a row, and not for each of its columns.
        SELECT *, CASE WHEN is_covered THEN 0 END AS zero FROM (
            SELECT t.*, s.code, s.name, s.gw_code, s.cow_code, s.iso3, s.covered @> t.number AS is_covered
            FROM tally AS t JOIN span AS s USING (unit_id) WHERE s.periods @> t.number OFFSET 0) AS joined
    ), quiet AS (
        SELECT span.*, kind.is_covered, kind.zero, unnest(
                   (span.periods * multirange(filled * span.in_force) - coalesce(busy.periods, '{}'))
                   * kind.periods) AS gap
        FROM span LEFT JOIN busy USING (unit_id),
             LATERAL (VALUES (true, 0, span.covered), (false, NULL, '{(,)}' - span.covered))
                 AS kind (is_covered, zero, periods)
        WHERE zero_fill AND (gw_codes IS NULL OR span.gw_code = ANY (gw_codes))
    )
    -- Where the source did not look, what it reports all the same is a lower bound, and the rest is unknown.
    SELECT unit_id, t.code, t.name, t.number, t.number, coalesce(nullif(t.events, 0), zero),
           CASE WHEN t.deaths > 0 OR is_covered THEN conflict_store.steady(t.deaths) END,
           coalesce(nullif(t.events_sb, 0), zero),
               conflict_store.known_deaths(t.deaths_sb, 1 = ANY (t.unknown_types), zero),
           coalesce(nullif(t.events_ns, 0), zero),
               conflict_store.known_deaths(t.deaths_ns, 2 = ANY (t.unknown_types), zero),
           coalesce(nullif(t.events_os, 0), zero),
               conflict_store.known_deaths(t.deaths_os, 3 = ANY (t.unknown_types), zero),
           coalesce(nullif(t.events_share, 0), zero), t.unknown_types IS NOT NULL, is_covered, t.gw_code, t.cow_code,
               t.iso3
    FROM busy_row AS t
    UNION ALL
    SELECT unit_id, code, name, lower(gap), upper(gap) - 1, zero, zero, zero, zero, zero, zero, zero, zero, zero,
           false, is_covered, gw_code, cow_code, iso3
    FROM quiet
    ORDER BY 1, 4;
END $$;

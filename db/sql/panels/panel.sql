-- Events and deaths by unit and period.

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
BEGIN
    CALL conflict_store.declare_type('conflict.panel_row', 'A row of panel.', $columns$
        unit_id bigint: Key of the unit: gid, h3_id, gw_code or area_id.
        code text: The unit as text: the gid, the H3 index, the Gleditsch-Ward code or the area's code.
        name text: Name of the country or area.
        period_start date: First day of the period.
        year integer: Year of the period; for a week, that of its Thursday.
        month_id integer: The VIEWS month, 1 being January 1980. NULL unless the periods are months.
    $columns$ || counts);
    CALL conflict_store.declare_type('conflict.priogrid_month_row', 'A row of priogrid_month.', $columns$
        gid integer
        month date: First day of the month.
        month_id integer: The VIEWS month, 1 being January 1980.
    $columns$ || counts);
    CALL conflict_store.declare_type('conflict_store.panel_run', 'Consecutive equal rows of a unit.', $columns$
        unit_id bigint
        code text
        name text
        first integer
        last integer
    $columns$ || counts);
END $$;

CALL conflict_store.declare_type('conflict.left_out_row', 'A row of panel_left_out.', $$
    period_start date: First day of the period.
    gw_code smallint: Gleditsch-Ward code of the country that the source codes.
    reason text: imprecise place, outside every unit, or other type of violence.
    geo_precision smallint
    events_share float8: Events left out, each divided among its locations.
    deaths float8: Their known deaths.
$$);

-- Checks the arguments that all panels share, and gives the values of geo_precision that count.
CREATE OR REPLACE FUNCTION conflict_store.checked_precisions(
    selection conflict_store.selection, unit text, period text, from_date date, to_date date, dates text,
    places text, max_precision integer)
RETURNS integer[] LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    PERFORM conflict_store.require(unit IN ('priogrid', 'h3', 'country') OR bool_or(l.layer = unit), format(
                'No unit is named %L. Choose from: %s', unit,
                concat_ws(', ', 'priogrid, h3, country', string_agg(l.layer, ', ' ORDER BY l.layer)))),
            conflict_store.require(period IN ('day', 'week', 'month', 'quarter', 'year'),
                                   'period must be ''day'', ''week'', ''month'', ''quarter'' or ''year'''),
            conflict_store.require(coalesce(isfinite(from_date), true) AND coalesce(isfinite(to_date), true),
                                   'from_date and to_date must be dates, or NULL for no limit'),
            conflict_store.require(coalesce(from_date <= to_date, true), 'from_date is after to_date'),
            conflict_store.require(dates IN ('split', 'end', 'start'), 'dates must be ''split'', ''end'' or ''start'''),
            conflict_store.require(places IN ('precise', 'all', 'views', 'views2020'),
                                   'places must be ''precise'', ''all'', ''views'' or ''views2020'''),
            conflict_store.require(max_precision IS NULL OR (max_precision BETWEEN 1 AND 7 AND places = 'precise'),
                                   'max_precision must be from 1 to 7, and goes only with places => ''precise''')
    FROM conflict.layer AS l;
    IF unit = 'priogrid' THEN
        PERFORM conflict_store.traced('layer', unit);
    ELSIF unit NOT IN ('h3', 'country') THEN
        PERFORM conflict_store.require_layer(unit, selection);
    END IF;
    RETURN ARRAY(
        SELECT n FROM generate_series(1, 7) AS n WHERE CASE
            WHEN max_precision IS NOT NULL THEN n <= max_precision
            WHEN places = 'all' OR unit = 'country' THEN true
            WHEN places = 'views' THEN n NOT IN (4, 6)
            WHEN places = 'views2020' THEN n NOT IN (4, 6, 7)
            ELSE n <= conflict.max_precision((SELECT l.level FROM conflict.layer AS l WHERE l.layer = unit)) END);
END $$;

-- Without dates of its own, a panel keeps to those of its selection, which cut an event that runs past them.
CREATE OR REPLACE FUNCTION conflict_store.asked_periods(
    selection conflict_store.selection, period text, from_date date, to_date date)
RETURNS int4range LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT conflict_store.periods_touching(
        period, coalesce(from_date, CASE WHEN selection.first_day > to_date THEN to_date ELSE selection.first_day END),
        coalesce(to_date, CASE WHEN selection.last_day < from_date THEN from_date ELSE selection.last_day END) + 1)
$$;

-- Each location in each period that gets some of its deaths, with the reason if it is left out.
CREATE OR REPLACE FUNCTION conflict_store.location_periods(
    selection conflict_store.selection, unit text, period text, first_day date, last_day date, dates text,
    places text, precisions integer[])
RETURNS TABLE (
    unit_id bigint, number integer, event_id bigint, n_locations integer, gw_code smallint, geo_precision smallint,
    type_of_violence smallint, reason text, is_counted boolean, deaths float8)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    WITH dated AS NOT MATERIALIZED (
        SELECT l.*, CASE WHEN l.geo_precision <> ALL (precisions) THEN 'imprecise place'
                         WHEN l.unit_id IS NULL THEN 'outside every unit'
                         WHEN places = 'views' AND l.type_of_violence > 3 THEN 'other type of violence' END AS reason,
               CASE dates WHEN 'end' THEN l.date_end ELSE l.date_start END AS since,
               CASE dates WHEN 'start' THEN l.date_start ELSE l.date_end END AS until
        FROM conflict_store.locations_by_unit(selection, unit) AS l
    ), spread AS (
        SELECT *, generate_series(conflict_store.period_number(period, greatest(since, first_day)),
                                  conflict_store.period_number(period, least(until, last_day))) AS number
        FROM dated WHERE (first_day IS NULL OR until >= first_day) AND (last_day IS NULL OR since <= last_day)
    )
    SELECT unit_id, number, event_id, n_locations, gw_code, geo_precision, type_of_violence, reason,
           since = until OR until < conflict_store.period_start(period, number + 1),
           CASE WHEN since = until THEN deaths ELSE
               deaths * (least(until + 1, conflict_store.period_start(period, number + 1))
                         - greatest(since, conflict_store.period_start(period, number))) / (until + 1 - since) END
    FROM spread
$$;

-- A panel with its stretches of empty periods folded, so that the work grows with the events and not the zeros.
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
BEGIN
    PERFORM conflict_store.require(zero_fill IS NOT NULL, 'zero_fill must be true or false'),
            conflict_store.require(NOT (zero_fill AND (lower_inf(filled) OR upper_inf(filled))),
                                   'No active release covers these events. Give from_date and to_date');
    PERFORM conflict_store.unit_ids('country', gw_codes::text[]);
    IF zero_fill AND unit_ids IS NULL THEN
        chosen := conflict_store.all_unit_ids(selection, unit, daterange(first_day, last_day, '[]'), gw_codes);
    END IF;

    RETURN QUERY
    WITH placed AS NOT MATERIALIZED (
        SELECT * FROM conflict_store.location_periods(
            selection, unit, period, first_day, last_day, dates, places, precisions)
        WHERE reason IS NULL AND (unit_ids IS NULL OR unit_id = ANY (unit_ids))
    ), by_event AS (
        SELECT unit_id, number, type_of_violence, is_counted, 1::float8 AS share, deaths
        FROM placed WHERE n_locations = 1
        UNION ALL
        SELECT unit_id, number, min(type_of_violence), is_counted, count(*)::float8 / n_locations, sum(deaths)
        FROM placed WHERE n_locations > 1 GROUP BY unit_id, number, event_id, is_counted, n_locations
    ), tally AS MATERIALIZED (
        SELECT unit_id, number, count(*) FILTER (WHERE is_counted)::integer AS events, sum(deaths) AS deaths,
               count(*) FILTER (WHERE is_counted AND type_of_violence = 1)::integer AS events_sb,
               sum(deaths) FILTER (WHERE type_of_violence = 1) AS deaths_sb,
               count(*) FILTER (WHERE is_counted AND type_of_violence = 2)::integer AS events_ns,
               sum(deaths) FILTER (WHERE type_of_violence = 2) AS deaths_ns,
               count(*) FILTER (WHERE is_counted AND type_of_violence = 3)::integer AS events_os,
               sum(deaths) FILTER (WHERE type_of_violence = 3) AS deaths_os,
               coalesce(sum(share) FILTER (WHERE is_counted), 0) AS events_share,
               bit_or(1 << coalesce(least(type_of_violence, 4), 0)) FILTER (WHERE deaths IS NULL) AS unknown_types
        FROM by_event WHERE is_counted OR deaths IS DISTINCT FROM 0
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
        WHERE gw_codes IS NULL OR u.gw_code = ANY (gw_codes)
    ), quiet AS (
        SELECT span.*, kind.is_covered, kind.zero, unnest(
                   (span.periods * multirange(filled * span.in_force) - coalesce(busy.periods, '{}'))
                   * kind.periods) AS gap
        FROM span LEFT JOIN busy USING (unit_id),
             LATERAL (VALUES (true, 0, span.covered), (false, NULL, '{(,)}' - span.covered))
                 AS kind (is_covered, zero, periods)
        WHERE zero_fill
    )
    SELECT unit_id, s.code, s.name, t.number, t.number, t.events, t.deaths,
           t.events_sb, coalesce(t.deaths_sb, CASE WHEN coalesce(t.unknown_types, 0) & 2 = 0 THEN 0 END),
           t.events_ns, coalesce(t.deaths_ns, CASE WHEN coalesce(t.unknown_types, 0) & 4 = 0 THEN 0 END),
           t.events_os, coalesce(t.deaths_os, CASE WHEN coalesce(t.unknown_types, 0) & 8 = 0 THEN 0 END),
           t.events_share, t.unknown_types IS NOT NULL, s.covered @> t.number, s.gw_code, s.cow_code, s.iso3
    FROM tally AS t JOIN span AS s USING (unit_id) WHERE s.periods @> t.number
    UNION ALL
    SELECT unit_id, code, name, lower(gap), upper(gap) - 1, zero, zero, zero, zero, zero, zero, zero, zero, zero,
           false, is_covered, gw_code, cow_code, iso3
    FROM quiet
    ORDER BY 1, 4;
END $$;

-- Plain SQL without settings, so that PostgreSQL inlines it and streams the rows.
CREATE OR REPLACE FUNCTION conflict.panel(
    source text, unit text DEFAULT 'priogrid', period text DEFAULT 'month', from_date date DEFAULT NULL,
    to_date date DEFAULT NULL, zero_fill boolean DEFAULT false, dates text DEFAULT 'split',
    places text DEFAULT 'precise', max_precision integer DEFAULT NULL, codes text[] DEFAULT '{*}',
    gw_codes integer[] DEFAULT '{-1}', event_types text[] DEFAULT '{*}', event_ids bigint[] DEFAULT '{-1}')
RETURNS SETOF conflict.panel_row LANGUAGE sql STABLE AS $$
    SELECT unit_id, code, name, conflict_store.period_start(period, number), conflict_store.period_year(period, number),
           conflict_store.period_month_id(period, number),
           events, deaths, events_sb, deaths_sb, events_ns, deaths_ns, events_os, deaths_os, events_share,
           has_unknown_deaths, is_covered, gw_code, cow_code, iso3
    FROM (
        SELECT *, generate_series(first, last) AS number
        FROM conflict_store.panel_runs(
            conflict_store.with_shorthand(source, event_types, event_ids), unit, period, from_date, to_date, zero_fill,
            dates, places, max_precision, conflict_store.unit_ids(unit, conflict_store.given('codes', codes)),
            conflict_store.given('gw_codes', gw_codes))
    ) AS unfolded
$$;
COMMENT ON FUNCTION conflict.panel IS
    'Events and deaths by unit (priogrid, h3, country or a layer) and period (day, week, month, quarter or year), '
    'for the whole periods that hold from_date to to_date. zero_fill adds the empty rows: 0 where the source covers '
    'them, else NULL. dates is split (deaths by days), end or start. places is precise, all, views or views2020. '
    'codes and gw_codes choose units; event_types and event_ids choose events.';

CREATE OR REPLACE FUNCTION conflict.priogrid_month(
    source text, from_date date DEFAULT NULL, to_date date DEFAULT NULL, zero_fill boolean DEFAULT false,
    dates text DEFAULT 'split', places text DEFAULT 'precise', max_precision integer DEFAULT NULL,
    gids integer[] DEFAULT '{-1}', gw_codes integer[] DEFAULT '{-1}', event_types text[] DEFAULT '{*}',
    event_ids bigint[] DEFAULT '{-1}')
RETURNS SETOF conflict.priogrid_month_row LANGUAGE sql STABLE AS $$
    SELECT unit_id::integer, period_start, month_id, events, deaths, events_sb, deaths_sb, events_ns, deaths_ns,
           events_os, deaths_os, events_share, has_unknown_deaths, is_covered, gw_code, cow_code, iso3
    FROM conflict.panel(source, 'priogrid', 'month', from_date, to_date, zero_fill, dates, places, max_precision,
                        coalesce(gids, conflict_store.given('gids', gids))::text[], gw_codes, event_types, event_ids)
$$;
COMMENT ON FUNCTION conflict.priogrid_month IS
    'The panel of PRIO-GRID cells by month; see panel. dates => ''end'' with places => ''views'' gives VIEWS''s.';

CREATE OR REPLACE FUNCTION conflict.panel_left_out(
    source text, unit text DEFAULT 'priogrid', period text DEFAULT 'month', from_date date DEFAULT NULL,
    to_date date DEFAULT NULL, dates text DEFAULT 'split', places text DEFAULT 'precise',
    max_precision integer DEFAULT NULL, event_types text[] DEFAULT '{*}', event_ids bigint[] DEFAULT '{-1}')
RETURNS SETOF conflict.left_out_row LANGUAGE plpgsql STABLE
SET jit = off SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_column
DECLARE
    selection CONSTANT conflict_store.selection := conflict_store.with_shorthand(source, event_types, event_ids);
    precisions integer[] := conflict_store.checked_precisions(
        selection, unit, period, from_date, to_date, dates, places, max_precision);
    asked int4range := conflict_store.asked_periods(selection, period, from_date, to_date);
BEGIN
    RETURN QUERY
    SELECT conflict_store.period_start(period, number), gw_code, reason, geo_precision,
           coalesce(sum(1::float8 / n_locations) FILTER (WHERE is_counted), 0), sum(deaths)
    FROM conflict_store.location_periods(
        selection, unit, period, conflict_store.period_start(period, lower(asked)),
        conflict_store.period_start(period, upper(asked)) - 1, dates, places, precisions)
    WHERE reason IS NOT NULL AND (is_counted OR deaths IS DISTINCT FROM 0)
    GROUP BY number, gw_code, reason, geo_precision ORDER BY 1, 2, 3, 4;
END $$;
COMMENT ON FUNCTION conflict.panel_left_out IS
    'What panel, with the same arguments, puts in no unit. The two add up to the source''s total.';

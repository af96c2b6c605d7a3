-- Which unit and period each event's deaths go to, and why some go to none.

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
            conflict_store.require(places IN ('precise', 'spread', 'all', 'views', 'views2020'),
                                   'places must be ''precise'', ''spread'', ''all'', ''views'' or ''views2020'''),
            conflict_store.require(max_precision IS NULL
              OR (max_precision BETWEEN 1 AND 7 AND places IN ('precise', 'spread')),
                                   'max_precision must be from 1 to 7, and goes only with places => ''precise'' or ''spread'''),
            conflict_store.require(places <> 'spread' OR bool_or(l.layer = unit AND l.level IS NULL) IS NOT TRUE,
                                   'Deaths can be spread over cells and admin areas, but not over a layer without a --level')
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
    type_of_violence smallint, reason text, is_counted boolean, deaths float8, is_spread boolean, weight float8)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    WITH dated AS NOT MATERIALIZED (
        SELECT CASE WHEN is_spread THEN part.unit_id
            ELSE l.unit_id END AS unit_id, l.event_id, l.n_locations, l.gw_code,
               l.geo_precision, l.type_of_violence, CASE WHEN is_spread THEN l.deaths * part.weight
                   ELSE l.deaths END AS deaths,
               is_spread, CASE WHEN is_spread THEN part.weight ELSE 1 END AS weight,
               CASE WHEN is_spread THEN NULL
                    WHEN l.geo_precision <> ALL (precisions) THEN 'imprecise place'
                    WHEN l.unit_id IS NULL THEN 'outside every unit'
                    WHEN places = 'views' AND l.type_of_violence > 3 THEN 'other type of violence' END AS reason,
               CASE dates WHEN 'end' THEN l.date_end ELSE l.date_start END AS since,
               CASE dates WHEN 'start' THEN l.date_start ELSE l.date_end END AS until
        FROM conflict_store.locations_by_unit(selection, unit) AS l
        LEFT JOIN conflict_store.spread_weights(selection, unit, precisions, first_day, last_day) AS part
          ON places = 'spread' AND unit <> 'country' AND part.location_id = l.location_id,
        LATERAL (SELECT places = 'spread' AND part.location_id IS NOT NULL AS is_spread) AS how
    ), divided AS (
        SELECT *, generate_series(conflict_store.period_number(period, greatest(since, first_day)),
                                  conflict_store.period_number(period, least(until, last_day))) AS number
        FROM dated WHERE (first_day IS NULL OR until >= first_day) AND (last_day IS NULL OR since <= last_day)
    )
    SELECT unit_id, number, event_id, n_locations, gw_code, geo_precision, type_of_violence, reason,
           since = until OR until < conflict_store.period_start(period, number + 1),
           CASE WHEN since = until THEN deaths ELSE
               deaths * (least(until + 1, conflict_store.period_start(period, number + 1))
                         - greatest(since, conflict_store.period_start(period, number))) / (until + 1 - since) END,
           is_spread, weight
    FROM divided
$$;

-- The last digits of a sum of fractions depend on the order of the rows, which another plan changes.
CREATE OR REPLACE FUNCTION conflict_store.steady(total float8) RETURNS float8 LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN round(total * 1e10) / 1e10;

-- What a panel puts in none of its units.
CREATE OR REPLACE FUNCTION conflict_store.left_out(
    selection conflict_store.selection, unit text, period text, from_date date, to_date date, dates text, places text,
    max_precision integer, unit_ids bigint[])
RETURNS TABLE (number integer, gw_code smallint, reason text, geo_precision smallint, events_share float8,
    deaths float8)
LANGUAGE plpgsql STABLE ROWS 10000
SET enable_mergejoin = off SET work_mem = '256MB' SET jit = off SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_column
DECLARE
    precisions CONSTANT integer[] := conflict_store.checked_precisions(
        selection, unit, period, from_date, to_date, dates, places, max_precision);
    asked CONSTANT int4range := conflict_store.asked_periods(selection, period, from_date, to_date);
    first_day CONSTANT date := conflict_store.period_start(period, lower(asked));
    last_day CONSTANT date := conflict_store.period_start(period, upper(asked)) - 1;
BEGIN
    RETURN QUERY
    SELECT number, gw_code, coalesce(reason, CASE WHEN unit_id <> ALL (unit_ids) THEN 'unit not chosen' END),
           geo_precision,
           conflict_store.steady(coalesce(sum(weight / n_locations) FILTER (WHERE is_counted), 0)),
           conflict_store.steady(sum(deaths))
    FROM conflict_store.location_periods(selection, unit, period, first_day, last_day, dates, places, precisions)
    WHERE (reason IS NOT NULL OR (unit_ids IS NOT NULL AND unit_id <> ALL (unit_ids)))
      AND (is_counted OR deaths IS DISTINCT FROM 0)
    GROUP BY 1, 2, 3, 4;
END $$;

-- The share of a country's deaths that a panel placed, for the periods in which it left some out.
CREATE OR REPLACE FUNCTION conflict_store.placed_shares(
    selection conflict_store.selection, unit text, period text, from_date date, to_date date, dates text, places text,
    max_precision integer)
RETURNS TABLE (gw_code smallint, number integer, share float8) LANGUAGE plpgsql STABLE
SET enable_nestloop = off SET work_mem = '256MB' SET jit = off SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    WITH lost AS MATERIALIZED (
        SELECT gw_code, number, sum(deaths) AS deaths
        FROM conflict_store.left_out(selection, unit, period, from_date, to_date, dates, places, max_precision, NULL)
        GROUP BY 1, 2 HAVING sum(deaths) > 0
    )
    SELECT gw_code, number, greatest(conflict_store.steady(1 - lost.deaths / total.deaths), 0)
    FROM lost JOIN (
        SELECT gw_code, number, sum(deaths) AS deaths
        FROM conflict_store.location_periods(selection, 'country', period, NULL, NULL, dates, 'all',
            '{1, 2, 3, 4, 5, 6, 7}')
        GROUP BY 1, 2
    ) AS total USING (gw_code, number);
END $$;

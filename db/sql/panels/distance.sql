-- How far each unit was from the nearest earlier event. All units ask about the same periods, and most lie far from any
-- event, so PostGIS's tree of a period's events is quicker here than near/nearest.sql.

CALL conflict_store.declare_type('conflict.distance_row', 'A row of panel_distance.', $$
    unit_id bigint: Key of the unit: gid, h3_id, gw_code or area_id.
    code text: The unit as text.
    period_start date: First day of the period.
    year integer: Year of the period; for a week, that of its Thursday.
    month_id integer: The VIEWS month. NULL unless the periods are months.
    nearest_km float8: Kilometres from the unit's centre to the nearest earlier event. NULL if none, or if the unit or a nearer country is not covered.
$$);

-- The edges of the countries that are not covered throughout the window of each period, which runs from first_lag
-- periods before it to last_lag. Periods that lack the same countries share a row.
CREATE OR REPLACE FUNCTION conflict_store.uncovered_edges(
    selection conflict_store.selection, period text, numbers int4range, first_lag integer, last_lag integer)
RETURNS TABLE (periods integer[], edges geography) LANGUAGE plpgsql STABLE ROWS 2
SET search_path FROM CURRENT SET jit = off SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    borders CONSTANT text := conflict_store.borders_of(selection);
BEGIN
    RETURN QUERY
    WITH land AS MATERIALIZED (
        SELECT min(piece_id) AS land_id, gw_code, in_force FROM conflict_store.country_pieces(borders) GROUP BY 2, 3
    ), lacking AS (
        SELECT number, array_agg(land_id ORDER BY land_id) AS land_ids
        FROM generate_series(lower(numbers), upper(numbers) - 1) AS number,
             daterange(conflict_store.period_start(period, number - first_lag),
                       conflict_store.period_start(period, number - last_lag + 1)) AS days,
             land LEFT JOIN conflict_store.coverage_of(selection) AS c USING (gw_code)
        WHERE NOT coalesce(c.days, '{}') @> (days.days * in_force)
          AND (SELECT conflict_store.covered_anywhere(selection)) @> days.days
        GROUP BY number
    )
    SELECT array_agg(number), (
        -- Detail under a kilometre would only slow the search.
        SELECT ST_Collect(ST_Segmentize(ST_Simplify(ST_ExteriorRing(ring.geom), 0.005, true), 0.5))::geography
        FROM conflict_store.country_pieces(borders) AS piece JOIN land USING (gw_code, in_force),
             ST_DumpRings(piece.geom) AS ring
        WHERE land_id = ANY (land_ids))
    FROM lacking GROUP BY land_ids;
END $$;

CREATE OR REPLACE FUNCTION conflict.panel_distance(
    source text, unit text DEFAULT 'priogrid', period text DEFAULT 'month', from_date date DEFAULT NULL,
    to_date date DEFAULT NULL, lag integer DEFAULT 1, periods integer DEFAULT 1, max_precision integer DEFAULT 3,
    codes text[] DEFAULT '{*}', gw_codes integer[] DEFAULT '{-1}', event_types text[] DEFAULT '{*}',
    event_ids bigint[] DEFAULT '{-1}')
RETURNS SETOF conflict.distance_row LANGUAGE plpgsql STABLE ROWS 100000
SET search_path FROM CURRENT SET work_mem = '256MB' SET jit = off SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_column
DECLARE
    selection CONSTANT conflict_store.selection := conflict_store.with_shorthand(source, event_types, event_ids);
    asked int4range;
    n_periods integer := periods;
BEGIN
    PERFORM conflict_store.checked_precisions(selection, unit, period, from_date, to_date, 'end', 'precise',
        max_precision),
            conflict_store.require(unit <> 'country', 'Countries have no centre here. Name a layer of borders instead'),
            conflict_store.require(max_precision IS NOT NULL, 'max_precision must be from 1 to 7'),
            conflict_store.require(lag BETWEEN 1 AND 10000 AND n_periods BETWEEN 1 AND 10000,
                                   'lag and periods must be from 1 to 10000');
    gw_codes := conflict_store.given('gw_codes', gw_codes);
    PERFORM conflict_store.unit_ids('country', gw_codes::text[]);
    asked := conflict_store.asked_periods(selection, period, from_date, to_date);
    RETURN QUERY
    WITH place AS MATERIALIZED (
        SELECT r.unit_id, r.code, range_agg(int4range(first, last + 1)) * multirange(asked) AS shown,
               range_agg(int4range(first, last + 1)) FILTER (WHERE is_covered) AS covered
        FROM conflict_store.panel_runs(
            selection, unit, period, conflict_store.period_start(period, lower(asked) - lag - n_periods + 1), to_date,
            true, 'end', 'precise', max_precision, conflict_store.unit_ids(unit, conflict_store.given('codes', codes)),
            gw_codes) AS r
        WHERE gw_codes IS NULL OR r.gw_code = ANY (gw_codes)
        GROUP BY 1, 2
    ), centred AS MATERIALIZED (
        SELECT place.*, CASE unit
            WHEN 'priogrid' THEN (SELECT ST_Point(longitude, latitude, 4326)::geography FROM conflict.priogrid
                                  WHERE gid = unit_id)
            WHEN 'h3' THEN (SELECT ST_Centroid(geom::geography, false) FROM conflict.h3 WHERE h3_id = unit_id)
            ELSE (SELECT ST_Centroid(geom::geography, false) FROM conflict.area WHERE area_id = unit_id) END AS centre
        FROM place
    ), gap AS MATERIALIZED (
        SELECT * FROM conflict_store.uncovered_edges(
            selection, period, (SELECT range_merge(range_agg(shown)) FROM place), lag + n_periods - 1, lag)
            WITH ORDINALITY AS found (periods, edges, gap_number)
    ), bounded AS MATERIALIZED (
        SELECT * FROM centred LEFT JOIN (
            SELECT unit_id, array_agg(km ORDER BY gap_number) AS gap_km
            FROM gap,
                 LATERAL (SELECT unit_id, ST_Distance(edges, centre, false) / 1000 AS km FROM centred OFFSET 0) AS away
            GROUP BY unit_id) AS gaps USING (unit_id)
    ), seen AS (
        SELECT DISTINCT l.longitude, l.latitude, generate_series(
                   greatest(ended + lag, lower(asked)), least(ended + lag + n_periods, upper(asked)) - 1) AS number
        FROM conflict_store.locations(selection) AS l, conflict_store.period_number(period, l.event_date_end) AS ended
        WHERE l.geo_precision <= max_precision
    ), scene AS MATERIALIZED (
        SELECT number, events, gap_number FROM (
            SELECT generate_series(min(lower(shown)), max(upper(shown)) - 1) AS number FROM place) AS every
        LEFT JOIN (SELECT number, ST_Collect(ST_Point(longitude, latitude, 4326))::geography AS events
                   FROM seen GROUP BY number) AS collected USING (number)
        LEFT JOIN (SELECT unnest(gap.periods) AS number, gap_number FROM gap) AS gaps USING (number)
    )
    -- One period at a time, so that PostGIS keeps its index of that period's events.
    SELECT c.unit_id, c.code, conflict_store.period_start(period, number), conflict_store.period_year(period, number),
           conflict_store.period_month_id(period, number),
           CASE WHEN c.km < coalesce(c.gap_km, 'infinity') THEN c.km END
    FROM scene, LATERAL (
        SELECT unit_id, code, CASE WHEN covered @> int4range(number - lag - n_periods + 1, number - lag + 1)
                                   THEN ST_Distance(events, centre, false) / 1000 END AS km,
               gap_km[gap_number]
        FROM bounded WHERE shown @> number OFFSET 0) AS c;
END $$;
COMMENT ON FUNCTION conflict.panel_distance IS
    'For each unit and period, kilometres to the nearest event that ended in the given number of periods up to lag '
    'periods earlier. The other arguments are those of panel.';

-- How many events came shortly before each location and near it, and which was the nearest.

-- Most points have an earlier one at the very same spot, which one sort finds. Only the rest are searched for.
CREATE OR REPLACE FUNCTION conflict_store.nearest_earlier(points conflict_store.points, km float8, days integer)
RETURNS TABLE (id bigint, nearest_id bigint) LANGUAGE plpgsql IMMUTABLE ROWS 100000
SET plan_cache_mode = force_generic_plan SET work_mem = '256MB' SET jit = off AS $$
DECLARE
    seekers conflict_store.points;
    ids bigint[];
    nearest_ids bigint[];
BEGIN
    WITH spot AS MATERIALIZED (
        SELECT *, CASE WHEN event_id <> last_value(event_id) OVER earlier
            THEN last_value(location_id) OVER earlier END AS previous
        FROM (SELECT * FROM conflict_store.each_point(points)
            ORDER BY lon, lat, side, first_day, location_id DESC) AS sorted
        WINDOW earlier AS (PARTITION BY lon, lat, side ORDER BY first_day RANGE BETWEEN days PRECEDING AND 1 PRECEDING)
    )
    SELECT * INTO ids, nearest_ids, seekers.longitudes, seekers.latitudes, seekers.first_days, seekers.last_days,
                  seekers.location_ids, seekers.event_ids, seekers.sides
    FROM (SELECT array_agg(location_id), array_agg(previous) FROM spot WHERE previous IS NOT NULL) AS settled,
         (SELECT array_agg(lon), array_agg(lat), array_agg(first_day - days), array_agg(first_day - 1),
                 array_agg(location_id), array_agg(event_id), array_agg(side) FROM spot WHERE previous IS NULL) AS open;
    RETURN QUERY
    SELECT unnest(ids), unnest(nearest_ids)
    UNION ALL
    SELECT seekers.location_ids[seeker], points.location_ids[target] FROM conflict_store.nearest(seekers, points, km);
END $$;

CREATE OR REPLACE FUNCTION conflict_store.nearest_prior_events(
    selection conflict_store.selection, km float8, days integer, within text, max_precision integer)
RETURNS TABLE (
    location_id bigint, nearest_location_id bigint, nearest_km float8, nearest_days integer, is_across_border boolean)
LANGUAGE plpgsql STABLE ROWS 100000 SET work_mem = '256MB' SET jit = off SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_column
DECLARE
    points CONSTANT conflict_store.points := conflict_store.points_of(selection, max_precision, within);
    ids bigint[];
    nearest_ids bigint[];
BEGIN
    PERFORM conflict_store.require_prior_window(km, days, within, max_precision);
    SELECT array_agg(id), array_agg(nearest_id) INTO ids, nearest_ids
    FROM conflict_store.nearest_earlier(points, km, days);
    RETURN QUERY
    SELECT l.location_id, w.location_id, conflict.haversine_km(l.longitude, l.latitude, w.longitude, w.latitude),
           l.date_start - w.date_start, coalesce(l.gw_code <> w.gw_code, l.country <> w.country)
    FROM unnest(ids, nearest_ids) AS pair (id, nearest)
    JOIN conflict_store.locations(selection) AS l ON l.location_id = pair.id
    JOIN conflict_store.locations(selection) AS w ON w.location_id = pair.nearest;
END $$;

CREATE OR REPLACE FUNCTION conflict_store.prior_windows(
    selection conflict_store.selection, km float8, days integer, within text, max_precision integer)
RETURNS TABLE (location_id bigint, is_window_complete boolean)
LANGUAGE plpgsql STABLE ROWS 100000 SET jit = off SET plan_cache_mode = force_custom_plan AS $$
BEGIN
    PERFORM conflict_store.require_prior_window(km, days, within, max_precision);
    RETURN QUERY
    SELECT l.location_id, conflict_store.is_window_covered(covered.days, l.date_start, prior_windows.days)
    FROM conflict_store.locations(selection) AS l
    LEFT JOIN conflict_store.coverage_of(selection) AS covered ON covered.gw_code = coalesce(l.gw_code, 0)
    WHERE l.geo_precision <= max_precision;
END $$;

CALL conflict_store.declare_type('conflict.prior_events', 'A row of find_prior_events.', $$
    location_id bigint
    n_prior_events integer: Other events that started within the distance, 1 day to the window earlier. NULL in place of 0 unless is_window_complete.
    is_window_complete boolean
    nearest_location_id bigint: The nearest of their locations; of equally near ones, the latest.
    nearest_km float8: Its distance.
    nearest_days integer: How many days earlier it started.
    is_across_border boolean: Whether the source codes it to another country.
$$);

-- DISTINCT ON lets PostgreSQL skip the counts, or the search for the nearest, when a query does not read them.
CREATE OR REPLACE FUNCTION conflict.find_prior_events(
    source text, km float8 DEFAULT 250, days integer DEFAULT 90, within text DEFAULT 'world',
    max_precision integer DEFAULT 7)
RETURNS SETOF conflict.prior_events LANGUAGE sql STABLE AS $$
    SELECT location_id, CASE WHEN n_prior_events > 0 THEN n_prior_events WHEN is_window_complete THEN 0 END,
           is_window_complete, nearest_location_id, nearest_km, nearest_days, is_across_border
    FROM conflict_store.prior_windows(conflict_store.selection(source), km, days, within, max_precision)
    LEFT JOIN (
        SELECT DISTINCT ON (location_id) *
        FROM conflict_store.count_prior_events(conflict_store.selection(source), km, days, within, max_precision)
    ) AS counted USING (location_id)
    LEFT JOIN (
        SELECT DISTINCT ON (location_id) *
        FROM conflict_store.nearest_prior_events(conflict_store.selection(source), km, days, within, max_precision)
    ) AS nearest USING (location_id)
$$;
COMMENT ON FUNCTION conflict.find_prior_events IS
    'For each selected location, the number of events that find_spillover would take as witnesses, and the nearest. '
    'max_precision leaves out coarser locations on both sides.';

-- Pairs of events from two selections that may be one event.

CALL conflict_store.declare_type('conflict.event_link', 'A row of link_events.', $$
    event_id bigint
    other_event_id bigint: The event of the other source.
    km float8: The shortest distance between their locations.
    days integer: Days between their dates; 0 where these overlap.
    is_best boolean: Whether each is the other's closest, by days, then km, then deaths. An event has at most one.
$$);

CREATE OR REPLACE FUNCTION conflict_store.event_links(
    selection conflict_store.selection, other_selection conflict_store.selection, km float8, days integer, types jsonb,
    max_precision integer)
RETURNS SETOF conflict.event_link LANGUAGE plpgsql STABLE PARALLEL SAFE
SET enable_nestloop = off SET enable_mergejoin = off SET work_mem = '256MB' SET jit = off
SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_variable
DECLARE
    span_days integer := 4 * least(days, 100000) + 4;
    -- The smaller side does the searching, which takes 8 rows for each of its own.
    is_swapped boolean := (SELECT count(*) FROM conflict_store.locations(selection))
                          > (SELECT count(*) FROM conflict_store.locations(other_selection));
    seeker conflict_store.selection := CASE WHEN is_swapped THEN other_selection ELSE selection END;
    sought conflict_store.selection := CASE WHEN is_swapped THEN selection ELSE other_selection END;
BEGIN
    PERFORM conflict_store.require_window(km, days, max_precision);
    RETURN QUERY
    WITH own AS MATERIALIZED (
        SELECT p.*, conflict_store.first_cube(x, y, z, km) AS first_cube,
               generate_series((day - days) / span_days, (day + n_days + days) / span_days) AS span
        FROM conflict_store.points(seeker, 'world', max_precision) AS p
    ), other AS MATERIALIZED (
        SELECT p.*, conflict_store.cube_at(x, y, z, km) AS cube,
               generate_series(day / span_days, (day + n_days) / span_days) AS span
        FROM conflict_store.points(sought, 'world', max_precision) AS p
    ), pair AS (
        SELECT CASE WHEN is_swapped THEN b.event_id ELSE a.event_id END AS event_id,
               CASE WHEN is_swapped THEN a.event_id ELSE b.event_id END AS other_id,
               min(conflict.haversine_km(a.longitude, a.latitude, b.longitude, b.latitude)) AS distance,
               min(greatest(a.day - b.day - b.n_days, b.day - a.day - a.n_days, 0)) AS gap
        FROM (SELECT * FROM own, conflict_store.cube_steps WHERE next_span = 0 OFFSET 0) AS a
        JOIN other AS b ON (b.cube, b.span) = (a.first_cube + a.step, a.span)
        WHERE b.day - days <= a.day + a.n_days AND a.day - days <= b.day + b.n_days AND a.event_id <> b.event_id
          AND a.x * b.x + a.y * b.y + a.z * b.z >= conflict_store.min_dot(km)
        GROUP BY 1, 2
    )
    SELECT pair.event_id, pair.other_id, pair.distance, pair.gap,
           row_number() OVER (PARTITION BY a.event_id ORDER BY gap, distance, toll_gap, b.event_id) = 1
           AND row_number() OVER (PARTITION BY b.event_id ORDER BY gap, distance, toll_gap, a.event_id) = 1
    FROM pair
    JOIN conflict_store.locations(selection) AS a ON a.event_id = pair.event_id AND a.is_first
    JOIN conflict_store.locations(other_selection) AS b ON b.event_id = pair.other_id AND b.is_first
    CROSS JOIN LATERAL (SELECT abs(a.event_deaths - b.event_deaths) AS toll_gap) AS tolls
    WHERE types IS NULL OR types -> a.event_type ? b.event_type;
END $$;

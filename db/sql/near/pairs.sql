-- Pairs of events from two selections that may be one event.

CALL conflict_store.declare_type('conflict.event_link', 'A row of link_events.', $$
    event_id bigint
    other_event_id bigint: The event of the other source.
    km float8: The shortest distance between their locations.
    days integer: Days between their dates; 0 where these overlap.
    is_best boolean: Whether each is the other's closest, by days, then km, then deaths. An event has at most one.
$$);

-- Events within km of each other, whose locations' dates are at most so many days apart.
CREATE OR REPLACE FUNCTION conflict_store.close_events(
    seekers conflict_store.points, targets conflict_store.points, km float8, days integer)
RETURNS TABLE (seeker_id bigint, target_id bigint, distance float8, gap integer)
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
SET plan_cache_mode = force_generic_plan SET work_mem = '256MB' SET jit = off AS $$
DECLARE
    -- A long target is indexed once a week, so a search that starts a week early finds it.
    week CONSTANT integer := 7;
    indexed record;
    target_of integer[];
    among conflict_store.near_index;
BEGIN
    SELECT array_agg(item) AS items,
           conflict_store.near_index(array_agg(lon), array_agg(lat), array_agg(day), 4 * km) AS built
    INTO indexed
    FROM (SELECT item, lon, lat, generate_series(first_day, last_day, week) AS day
        FROM conflict_store.each_point(targets)) AS t;
    target_of := indexed.items;
    among := indexed.built;
    RETURN QUERY
    SELECT s.event_id, targets.event_ids[t],
           min(conflict.haversine_km(s.lon, s.lat, targets.longitudes[t], targets.latitudes[t])),
           min(greatest(s.first_day - targets.last_days[t], targets.first_days[t] - s.last_day, 0))
    FROM conflict_store.each_point(seekers) AS s,
         LATERAL (SELECT target_of[item]
                  FROM conflict_store.near(among, s.lon, s.lat, km, s.first_day - days - week,
                      s.last_day + days)) AS found (t)
    WHERE s.first_day - days <= targets.last_days[t] AND s.event_id <> targets.event_ids[t]
    GROUP BY 1, 2;
END $$;

CREATE OR REPLACE FUNCTION conflict_store.event_links(
    selection conflict_store.selection, other_selection conflict_store.selection, km float8, days integer, types jsonb,
    max_precision integer)
RETURNS SETOF conflict.event_link LANGUAGE plpgsql STABLE PARALLEL SAFE
SET work_mem = '256MB' SET jit = off SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_variable
DECLARE
    own CONSTANT conflict_store.points := conflict_store.points_of(selection, max_precision);
    other CONSTANT conflict_store.points := conflict_store.points_of(other_selection, max_precision);
    pairs conflict.event_link[];
BEGIN
    PERFORM conflict_store.require_window(km, days, max_precision);
    -- A search costs more than a place in the index, so the smaller side does the searching.
    IF cardinality(own.event_ids) <= cardinality(other.event_ids) THEN
        pairs := ARRAY(SELECT ROW(seeker_id, target_id, distance, gap, NULL)::conflict.event_link
                       FROM conflict_store.close_events(own, other, km, days));
    ELSE
        pairs := ARRAY(SELECT ROW(target_id, seeker_id, distance, gap, NULL)::conflict.event_link
                       FROM conflict_store.close_events(other, own, km, days));
    END IF;
    RETURN QUERY
    SELECT pair.event_id, pair.other_event_id, pair.km, pair.days,
           row_number() OVER (PARTITION BY a.event_id ORDER BY pair.days, pair.km, toll_gap, b.event_id) = 1
           AND row_number() OVER (PARTITION BY b.event_id ORDER BY pair.days, pair.km, toll_gap, a.event_id) = 1
    FROM unnest(pairs) AS pair
    JOIN conflict_store.locations(selection) AS a ON a.event_id = pair.event_id AND a.is_first
    JOIN conflict_store.locations(other_selection) AS b ON b.event_id = pair.other_event_id AND b.is_first
    CROSS JOIN LATERAL (SELECT abs(a.event_deaths - b.event_deaths) AS toll_gap) AS tolls
    WHERE types IS NULL OR types -> a.event_type ? b.event_type;
END $$;

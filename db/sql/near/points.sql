-- Events near a user's dated points, and near the events of another source.

CALL conflict_store.declare_type('conflict.near_event', 'A row of events_near.', $$
    location_id bigint
    event_id bigint
    date_start date
    date_end date
    km float8: Distance from the point.
    days integer: Days from the point's date to the event's last day; negative if the event came first.
    deaths_share float8
    type_of_violence smallint
    event_type text
$$);

CREATE OR REPLACE FUNCTION conflict.events_near(
    source text, geom geometry, on_date date, km float8 DEFAULT 50, days_before integer DEFAULT 365,
    days_after integer DEFAULT 0, max_precision integer DEFAULT 3)
RETURNS SETOF conflict.near_event LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 20
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    point geometry := conflict_store.in_degrees(geom);
    radius float8 := conflict_store.radius_degrees(km);
    lon float8;
    lat float8;
    reach float8;
BEGIN
    IF (km >= 0 AND max_precision BETWEEN 1 AND 7 AND days_before + days_after >= 0
        AND EXISTS (SELECT FROM conflict_store.source AS s WHERE s.source = events_near.source)) IS NOT TRUE THEN
        PERFORM conflict_store.require_window(source, km, 0, max_precision),
                conflict_store.require(false, 'days_before and days_after leave no day in the window');
    END IF;
    IF point IS NULL OR ST_IsEmpty(point) OR on_date IS NULL THEN
        RETURN;
    END IF;
    lon := ST_XMin(point);
    lat := ST_YMin(point);
    IF (ST_NPoints(point) = 1 AND abs(lon) <= 180 AND abs(lat) <= 90) IS NOT TRUE THEN
        PERFORM conflict_store.require(false, format(
            '%s is not a point on the globe. Give ST_Point(longitude, latitude, 4326)', left(ST_AsText(point), 40)));
    END IF;
    reach := conflict_store.longitude_reach(lat, radius);
    RETURN QUERY
    SELECT l.location_id, l.event_id, l.event_date_start, l.event_date_end,
           conflict.haversine_km(lon, lat, l.longitude, l.latitude), l.event_date_end - on_date, l.deaths_share,
           l.type_of_violence, l.event_type
    FROM conflict_store.location AS l
    WHERE l.source = events_near.source AND l.is_current AND l.geo_precision <= max_precision
      -- Unlike the spatial index, that on cells also narrows the days.
      AND l.priogrid_gid = ANY (ARRAY(
          SELECT generate_series(floor((lat + 90 - radius) * 2)::integer, floor((lat + 90 + radius) * 2)::integer) * 720
                 + grid_col % 720 + 1
          FROM (SELECT generate_series(floor((lon + 540 - reach) * 2)::integer,
                                       floor((lon + 540 + reach) * 2)::integer)) AS in_reach (grid_col)))
      AND l.event_date_end BETWEEN on_date - days_before AND on_date + days_after
      AND conflict.haversine_km(lon, lat, l.longitude, l.latitude) <= km + 1e-9;
END $$;
COMMENT ON FUNCTION conflict.events_near IS
    'The locations within km of a point whose events ended from days_before before on_date to days_after after it. '
    'All limits are inclusive; days_after => -1 leaves out the day itself.';

CALL conflict_store.declare_type('conflict.near_total', 'The row of count_events_near.', $$
    events integer: Events in the circle and window. NULL where there are none and the source is silent.
    deaths float8: The known deaths of their locations in the circle.
    has_unknown_deaths boolean: Whether an event's toll is unknown, which makes deaths a lower bound.
    nearest_km float8: Distance to the nearest of them.
    is_covered boolean: Whether the source covers the point's country for the whole window.
$$);

CREATE OR REPLACE FUNCTION conflict_store.covers(source text, gw_code integer, days daterange)
RETURNS boolean LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM conflict_store.covered_days AS c
                   WHERE c.source = covers.source AND c.gw_code = covers.gw_code AND c.days @> covers.days);
END $$;

CREATE OR REPLACE FUNCTION conflict.count_events_near(
    source text, geom geometry, on_date date, km float8 DEFAULT 50, days_before integer DEFAULT 365,
    days_after integer DEFAULT 0, max_precision integer DEFAULT 3, gw_code integer DEFAULT NULL)
RETURNS conflict.near_total LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    total conflict.near_total;
    point geometry := conflict_store.in_degrees(geom);
    country integer := gw_code;
    window_days daterange;
BEGIN
    SELECT count(DISTINCT e.event_id), sum(e.deaths_share), count(*) > count(e.deaths_share), min(e.km), false
    INTO total FROM conflict.events_near(source, point, on_date, km, days_before, days_after, max_precision) AS e;
    IF point IS NULL OR ST_IsEmpty(point) OR on_date IS NULL THEN
        RETURN NULL;
    END IF;
    window_days := daterange(on_date - days_before, on_date + days_after, '[]');
    total.is_covered := conflict_store.covers(source, 0, window_days);
    IF NOT total.is_covered THEN
        country := coalesce(country, (
            SELECT a.gw_code FROM conflict_store.area_piece AS piece
            JOIN conflict.area AS a USING (area_id) JOIN conflict.layer ON layer.layer = a.layer
            WHERE ST_Intersects(piece.geom, point) AND layer.level IS NOT NULL AND a.gw_code IS NOT NULL
              AND daterange(a.valid_from, a.valid_to) @> on_date
            ORDER BY a.area_km2, a.gw_code LIMIT 1
        ), (
            SELECT nearest.gw_code FROM (
                SELECT l.gw_code, l.longitude, l.latitude FROM conflict.event_location AS l
                WHERE l.source = count_events_near.source ORDER BY l.geom <-> point LIMIT 1) AS nearest
            WHERE conflict.haversine_km(ST_XMin(point), ST_YMin(point), longitude, latitude) <= km));
        total.is_covered := conflict_store.covers(source, country, window_days);
    END IF;
    IF total.events = 0 THEN
        total.events := CASE WHEN total.is_covered THEN 0 END;
        total.deaths := total.events;
    END IF;
    RETURN total;
END $$;
COMMENT ON FUNCTION conflict.count_events_near IS
    'One row that sums up events_near: 0 where the source covers the point and window, else NULL. The point''s '
    'country is gw_code, else that of a loaded admin area, else that of the nearest location within km.';

CALL conflict_store.declare_type('conflict.event_link', 'A row of link_events.', $$
    event_id bigint
    other_event_id bigint: The event of the other source.
    km float8: The shortest distance between their locations.
    days integer: Days between their dates; 0 where these overlap.
    is_best boolean: Whether each is the other's closest, by days, then km, then deaths. An event has at most one.
$$);

CREATE OR REPLACE FUNCTION conflict.link_events(
    source text, other_source text, km float8 DEFAULT 25, days integer DEFAULT 1, types jsonb DEFAULT NULL,
    max_precision integer DEFAULT 3)
RETURNS SETOF conflict.event_link LANGUAGE plpgsql STABLE
SET enable_nestloop = off SET enable_mergejoin = off SET work_mem = '256MB' SET jit = off
SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_variable
DECLARE
    span_days integer := 4 * least(days, 100000) + 4;
    -- The smaller source does the searching, which takes 8 rows for each of its own.
    is_swapped boolean := (SELECT count(*) FROM conflict.event_location AS l WHERE l.source = source)
                          > (SELECT count(*) FROM conflict.event_location AS l WHERE l.source = other_source);
    seeker text := CASE WHEN is_swapped THEN other_source ELSE source END;
    sought text := CASE WHEN is_swapped THEN source ELSE other_source END;
BEGIN
    PERFORM conflict_store.require_window(source, km, days, max_precision), conflict_store.require_source(other_source),
            conflict_store.require(types IS NULL OR (jsonb_typeof(types) = 'object' AND types <> '{}'),
                                   'types must look like ''{"a type": ["a type of the other source"]}''');
    PERFORM conflict_store.require_event_types(source, ARRAY(SELECT jsonb_object_keys(types))),
            conflict_store.require_event_types(
                other_source, ARRAY(SELECT jsonb_path_query(types, '$.*[*]') #>> '{}'));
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
           row_number() OVER (PARTITION BY a.event_id ORDER BY gap, distance, abs(a.deaths - b.deaths), b.event_id) = 1
           AND row_number() OVER (PARTITION BY b.event_id
                                  ORDER BY gap, distance, abs(a.deaths - b.deaths), a.event_id) = 1
    FROM pair
    JOIN conflict.event AS a ON a.event_id = pair.event_id AND a.source = source
    JOIN conflict.event AS b ON b.event_id = pair.other_id AND b.source = other_source
    WHERE types IS NULL OR types -> a.event_type ? b.event_type;
END $$;
COMMENT ON FUNCTION conflict.link_events IS
    'Pairs of events from two sources that may be one: within km and days of each other. types maps each event_type '
    'of the first source to those of the second that it may match.';

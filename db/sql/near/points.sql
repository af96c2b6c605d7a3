-- Events near a user's dated points.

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

CREATE OR REPLACE FUNCTION conflict_store.locations_near(
    selection conflict_store.selection, lon float8, lat float8, km float8, on_date date, days_before integer,
    days_after integer, max_precision integer, gids integer[])
RETURNS SETOF conflict.near_event LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT l.location_id, l.event_id, l.event_date_start, l.event_date_end,
           conflict.haversine_km(lon, lat, l.longitude, l.latitude), l.event_date_end - on_date, l.deaths_share,
           l.type_of_violence, l.event_type
    FROM conflict_store.locations(selection) AS l
    -- Unlike the spatial index, that on cells also narrows the days.
    WHERE l.priogrid_gid = ANY (gids) AND l.event_date_end BETWEEN on_date - days_before AND on_date + days_after
      AND l.geo_precision <= max_precision AND conflict.haversine_km(lon, lat, l.longitude, l.latitude) <= km + 1e-9
$$;

-- This runs once for each of a user's points, so a whole source, the usual case, has a plan that is kept.
CREATE OR REPLACE FUNCTION conflict.events_near(
    source text, geom geometry, on_date date, km float8 DEFAULT 50, days_before integer DEFAULT 365,
    days_after integer DEFAULT 0, max_precision integer DEFAULT 3)
RETURNS SETOF conflict.near_event LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 20
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    selection conflict_store.selection;
    is_whole_source CONSTANT boolean := EXISTS (SELECT FROM conflict_store.source AS s WHERE s.source = events_near.source);
    point geometry := conflict_store.in_degrees(geom);
    radius float8 := conflict_store.radius_degrees(km);
    lon float8;
    lat float8;
    reach float8;
    gids integer[];
BEGIN
    IF NOT is_whole_source OR current_setting('conflictgis.trace', true) = 'on' THEN
        selection := conflict_store.selection(source);
    END IF;
    IF (km >= 0 AND max_precision BETWEEN 1 AND 7 AND days_before + days_after >= 0) IS NOT TRUE THEN
        PERFORM conflict_store.require_window(km, 0, max_precision),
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
    gids := ARRAY(
        SELECT generate_series(floor((lat + 90 - radius) * 2)::integer, floor((lat + 90 + radius) * 2)::integer) * 720
               + grid_col % 720 + 1
        FROM (SELECT generate_series(floor((lon + 540 - reach) * 2)::integer,
                                     floor((lon + 540 + reach) * 2)::integer)) AS in_reach (grid_col));
    IF is_whole_source THEN
        RETURN QUERY SELECT * FROM conflict_store.locations_near(
            conflict_store.unlimited(ARRAY[source]), lon, lat, km, on_date, days_before, days_after, max_precision, gids);
    ELSE
        RETURN QUERY EXECUTE 'SELECT * FROM conflict_store.locations_near($1, $2, $3, $4, $5, $6, $7, $8, $9)'
        USING selection, lon, lat, km, on_date, days_before, days_after, max_precision, gids;
    END IF;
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

CREATE OR REPLACE FUNCTION conflict.count_events_near(
    source text, geom geometry, on_date date, km float8 DEFAULT 50, days_before integer DEFAULT 365,
    days_after integer DEFAULT 0, max_precision integer DEFAULT 3, gw_code integer DEFAULT NULL)
RETURNS conflict.near_total LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    selection conflict_store.selection;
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
    selection := conflict_store.selection(source);
    total.is_covered := conflict_store.is_covered(selection, 0, window_days);
    IF NOT total.is_covered THEN
        country := coalesce(country, conflict_store.country_at(selection, ST_Centroid(point), on_date, km));
        total.is_covered := conflict_store.is_covered(selection, country, window_days);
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

-- Events near one dated point. These run once for each of a user's rows, which leaves no time to build an index as
-- near/search.sql does, so they look the same cells up in the table's own index.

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

CALL conflict_store.declare_type('conflict.near_total', 'The row of count_events_near.', $$
    events integer: Events that ended in the circle and window. NULL where there are none and the source is silent.
    deaths float8: The known deaths in the circle and window. Those of a long event are divided by days.
    has_unknown_deaths boolean: Whether an event's toll is unknown, which makes deaths a lower bound.
    nearest_km float8: Distance to the nearest of the events.
    is_covered boolean: Whether the source covers the circle's countries for the whole window.
$$);

-- Checks the arguments, and tells whether there is a point to search around.
CREATE OR REPLACE FUNCTION conflict_store.is_searchable(point geometry, km float8, n_days integer,
    max_precision integer)
RETURNS boolean LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE
    WHEN (km >= 0 AND max_precision BETWEEN 1 AND 7 AND n_days > 0) IS NOT TRUE THEN
        conflict_store.require_window(km, 0, max_precision) IS NULL
        OR conflict_store.require(n_days > 0, 'days_before and days_after leave no day in the window') IS NULL
    WHEN point IS NULL OR ST_IsEmpty(point) THEN false
    WHEN ST_NPoints(point) = 1 AND abs(ST_XMin(point)) <= 180 AND abs(ST_YMin(point)) <= 90 THEN true
    ELSE conflict_store.require(false, format(
        '%s is not a point on the globe. Give ST_Point(longitude, latitude, 4326)', left(ST_AsText(point), 40))) IS NULL
END;

-- The PRIO-GRID cells of cells_near. These loops end sooner than a query could start.
CREATE OR REPLACE FUNCTION conflict_store.gids_near(lon float8, lat float8, km float8)
RETURNS integer[] LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE
    radius CONSTANT float8 := conflict_store.radius_degrees(km);
    reach CONSTANT float8 := conflict_store.longitude_reach(lat, radius);
    gids integer[];
BEGIN
    FOR grid_row IN floor((lat + 90 - radius) * 2) .. floor((lat + 90 + radius) * 2) LOOP
        FOR grid_col IN floor((lon + 540 - reach) * 2) .. floor((lon + 540 + reach) * 2) LOOP
            gids := array_append(gids, grid_row * 720 + grid_col % 720 + 1);
        END LOOP;
    END LOOP;
    RETURN gids;
END $$;

CREATE OR REPLACE FUNCTION conflict_store.locations_near(
    selection conflict_store.selection, lon float8, lat float8, km float8, on_date date, first_date date,
        last_date date,
    max_precision integer, gids integer[])
RETURNS SETOF conflict.near_event LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT * FROM (
        SELECT l.location_id, l.event_id, l.event_date_start, l.event_date_end,
               conflict.haversine_km(lon, lat, l.longitude, l.latitude) AS distance, l.event_date_end - on_date,
               l.deaths_share, l.type_of_violence, l.event_type
        FROM conflict_store.locations(selection) AS l
        WHERE l.priogrid_gid = ANY (gids) AND l.event_date_end BETWEEN first_date AND last_date
          AND l.geo_precision <= max_precision
        -- Keeps the distance from being worked out twice.
        OFFSET 0) AS in_cells
    WHERE distance <= km + 1e-9
$$;

CREATE OR REPLACE FUNCTION conflict_store.total_near(
    selection conflict_store.selection, lon float8, lat float8, km float8, first_date date, last_date date,
    max_precision integer, gids integer[])
RETURNS SETOF conflict.near_total LANGUAGE sql STABLE PARALLEL SAFE AS $$
    -- count(DISTINCT) would have all the rows sorted.
    SELECT count(*) FILTER (WHERE has_ended AND shared_event_id IS NULL)::integer + cardinality(ARRAY(
               SELECT DISTINCT unnest(array_agg(shared_event_id)
                                      FILTER (WHERE has_ended AND shared_event_id IS NOT NULL)))),
           sum(deaths), count(*) > count(deaths),
           -- Closeness costs half as much as a distance, but tells very short ones only roughly.
           coalesce(min(conflict.haversine_km(lon, lat, longitude, latitude))
                        FILTER (WHERE has_ended AND closeness >= conflict_store.least_closeness(1)),
                    6371.0088 * acos(float8larger(max(closeness) FILTER (WHERE has_ended), -1))),
           EXISTS (SELECT FROM conflict_store.coverage_of(selection) AS c
                   WHERE c.gw_code = 0 AND c.days @> daterange(first_date, last_date + 1))
    FROM (
        -- A subquery is worked out once for the point, and not for each row.
        SELECT (SELECT sin(radians(lat))) * sin(radians(l.latitude))
               + (SELECT cos(radians(lat))) * cos(radians(l.latitude)) * cos(radians(l.longitude - lon)) AS closeness,
               l.longitude, l.latitude, l.event_date_end <= last_date AS has_ended,
               CASE WHEN l.n_locations > 1 THEN l.event_id END AS shared_event_id,
               CASE WHEN l.event_date_start = l.event_date_end THEN l.deaths_share ELSE
                   l.deaths_share * (least(l.event_date_end, last_date) - greatest(l.event_date_start, first_date) + 1)
                   / (l.event_date_end - l.event_date_start + 1) END AS deaths
        FROM conflict_store.locations(selection) AS l
        WHERE l.geo_precision <= max_precision AND (
            (l.priogrid_gid = ANY (gids) AND l.event_date_end BETWEEN first_date AND last_date)
            -- The long events that run on past the window have an index of their own.
            OR (l.priogrid_gid = ANY (gids) AND l.event_date_end > last_date AND l.event_date_start <= last_date
                AND l.event_date_start < l.event_date_end))
        OFFSET 0) AS in_cells
    WHERE closeness >= (SELECT conflict_store.least_closeness(km))
$$;

-- NULL for a whole source, the usual case, whose queries have plans that are kept.
CREATE OR REPLACE FUNCTION conflict_store.selection_unless_whole(source text)
RETURNS conflict_store.selection LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    PERFORM FROM conflict_store.source AS s WHERE s.source = selection_unless_whole.source;
    IF FOUND AND current_setting('conflictgis.trace', true) IS DISTINCT FROM 'on' THEN
        RETURN NULL;
    END IF;
    RETURN conflict_store.selection(source);
END $$;

CREATE OR REPLACE FUNCTION conflict.events_near(
    source text, geom geometry, on_date date, km float8 DEFAULT 50, days_before integer DEFAULT 365,
    days_after integer DEFAULT 0, max_precision integer DEFAULT 3)
RETURNS SETOF conflict.near_event LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 20
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    selection CONSTANT conflict_store.selection := conflict_store.selection_unless_whole(source);
    point CONSTANT geometry := conflict_store.in_degrees(geom);
    lon CONSTANT float8 := ST_XMin(point);
    lat CONSTANT float8 := ST_YMin(point);
    gids integer[];
BEGIN
    IF NOT conflict_store.is_searchable(point, km, days_before + days_after + 1, max_precision) THEN
        RETURN;
    END IF;
    gids := conflict_store.gids_near(lon, lat, km);
    IF selection.sources IS NULL THEN
        RETURN QUERY SELECT * FROM conflict_store.locations_near(
            conflict_store.unlimited(ARRAY[source]), lon, lat, km, on_date, on_date - days_before, on_date + days_after,
            max_precision, gids);
    ELSE
        RETURN QUERY EXECUTE 'SELECT * FROM conflict_store.locations_near($1, $2, $3, $4, $5, $6, $7, $8, $9)'
        USING selection, lon, lat, km, on_date, on_date - days_before, on_date + days_after, max_precision, gids;
    END IF;
END $$;
COMMENT ON FUNCTION conflict.events_near IS
    'The locations within km of a point whose events ended from days_before before on_date to days_after after it. '
    'All limits are inclusive; days_after => -1 leaves out the day itself.';

CREATE OR REPLACE FUNCTION conflict.count_events_near(
    source text, geom geometry, on_date date, km float8 DEFAULT 50, days_before integer DEFAULT 365,
    days_after integer DEFAULT 0, max_precision integer DEFAULT 3, gw_code integer DEFAULT NULL)
RETURNS conflict.near_total LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
DECLARE
    selection conflict_store.selection := conflict_store.selection_unless_whole(source);
    point CONSTANT geometry := conflict_store.in_degrees(geom);
    lon CONSTANT float8 := ST_XMin(point);
    lat CONSTANT float8 := ST_YMin(point);
    first_date CONSTANT date := on_date - days_before;
    last_date CONSTANT date := on_date + days_after;
    gids integer[];
    total conflict.near_total;
    borders text;
    gaps conflict_store.gaps;
BEGIN
    IF NOT conflict_store.is_searchable(point, km, days_before + days_after + 1, max_precision) OR on_date IS NULL THEN
        RETURN NULL;
    END IF;
    gids := conflict_store.gids_near(lon, lat, km);
    IF selection.sources IS NULL THEN
        SELECT * INTO total FROM conflict_store.total_near(
            conflict_store.unlimited(ARRAY[source]), lon, lat, km, first_date, last_date, max_precision, gids);
        selection := conflict_store.unlimited(ARRAY[source]);
    ELSE
        EXECUTE 'SELECT * FROM conflict_store.total_near($1, $2, $3, $4, $5, $6, $7, $8)' INTO total
        USING selection, lon, lat, km, first_date, last_date, max_precision, gids;
    END IF;
    IF NOT total.is_covered THEN
        borders := conflict_store.borders_of(selection);
        gw_code := coalesce(gw_code, conflict_store.country_at(selection, point, on_date, km),
                            conflict_store.coast_country(borders, point, on_date));
        IF conflict_store.is_covered(selection, gw_code, daterange(first_date, last_date + 1)) THEN
            gaps := conflict_store.gaps_abroad(
                selection, borders, point, km, daterange(first_date, last_date + 1), gw_code);
            total.is_covered := km < conflict_store.covered_km(gaps.km, gaps.days, first_date, last_date);
        END IF;
    END IF;
    IF total.events = 0 THEN
        total.events := CASE WHEN total.is_covered THEN 0 END;
        total.deaths := coalesce(nullif(total.deaths, 0), CASE WHEN NOT total.has_unknown_deaths THEN total.events END);
    END IF;
    RETURN total;
END $$;
COMMENT ON FUNCTION conflict.count_events_near IS
    'One row that sums up the events near a point: 0 where the source covers the circle and window, else NULL. The '
    'point''s country is gw_code, else the one that it lies in, else that of the nearest location within km.';

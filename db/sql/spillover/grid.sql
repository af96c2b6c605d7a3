-- Spillover beyond the flags: many distances and windows at once, and shuffled dates.

-- The events of each region deal their start dates out among themselves. No seed, no rows.
CREATE OR REPLACE FUNCTION conflict_store.shuffled_dates(selection conflict_store.selection, seed integer)
RETURNS TABLE (event_id bigint, date_start date) LANGUAGE sql STABLE AS $$
    SELECT unnest(array_agg(e.event_id ORDER BY hashint8extended(e.event_id, seed), e.event_id)),
           unnest(array_agg(e.event_date_start ORDER BY e.event_date_start))
    FROM conflict_store.locations(selection) AS e WHERE seed IS NOT NULL AND e.is_first
    GROUP BY e.region
$$;

CREATE OR REPLACE FUNCTION conflict_store.require_grid(km float8[], days integer[], within text)
RETURNS void LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM conflict_store.require(cardinality(km) > 0 AND 0 <= ALL (km) AND 'infinity' > ALL (km),
                                   'km must list distances of 0 or more'),
            conflict_store.require(cardinality(days) > 0 AND 1 <= ALL (days) AND 100000 >= ALL (days),
                                   'days must list windows from 1 to 100000'),
            conflict_store.require(within IN ('world', 'region', 'country'),
                                   'within must be ''world'', ''region'' or ''country''');
END $$;

-- One sort settles most rows for the whole grid: the latest earlier row in the same small cell is a witness. shortest
-- is the number of the first window that holds its gap.
CREATE OR REPLACE FUNCTION conflict_store.witnessed_points(
    selection conflict_store.selection, within text, shuffle_seed integer, small_per_degree float8,
        least_gaps integer[],
    OUT ids bigint[], OUT events bigint[], OUT lons float8[], OUT lats float8[], OUT starts integer[],
    OUT sides bigint[], OUT shortest integer[])
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_custom_plan AS $$
BEGIN
    SELECT array_agg(location_id), array_agg(event_id), array_agg(longitude), array_agg(latitude), array_agg(day),
           array_agg(side), array_agg(coalesce(width_bucket(gap, least_gaps), cardinality(least_gaps)))
    INTO ids, events, lons, lats, starts, sides, shortest
    FROM (
        SELECT *, CASE WHEN small_per_degree < 1e6 AND event_id <> last_value(event_id) OVER earlier
                       THEN day - last_value(day) OVER earlier END AS gap
        FROM (
            SELECT l.location_id, l.event_id, l.longitude, l.latitude,
                   coalesce(shuffled.date_start, l.date_start) - DATE '0001-01-01' AS day,
                   CASE within WHEN 'world' THEN 0 WHEN 'region' THEN hashtextextended(coalesce(l.region, ''), 0)
                        ELSE coalesce(l.gw_code, hashtextextended(coalesce(l.country, ''), 0)) END AS side
            FROM conflict_store.locations(selection) AS l
            LEFT JOIN conflict_store.shuffled_dates(selection, shuffle_seed) AS shuffled USING (event_id)
        ) AS point
        WINDOW earlier AS (
            PARTITION BY (floor(longitude * small_per_degree)::bigint << 30) + floor(
                latitude * small_per_degree)::bigint,
                         side
            ORDER BY day RANGE BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
    ) AS witnessed;
END $$;

-- As the distance grows, the shortest window that flags a location can only shrink. A row is one such step: the
-- location is flagged in cell (k, d) if a step, and then only one, has from_km <= k and d <@ flagged_days.
CREATE OR REPLACE FUNCTION conflict_store.spillover_steps(
    selection conflict_store.selection, km float8[], days integer[], within text, shuffle_seed integer)
RETURNS TABLE (location_id bigint, from_km float8, flagged_days int4range) LANGUAGE plpgsql STABLE
-- A custom plan would copy the arrays into itself.
SET plan_cache_mode = force_generic_plan SET enable_nestloop = off SET work_mem = '256MB' SET jit = off AS $$
#variable_conflict use_column
DECLARE
    distances float8[] := ARRAY(SELECT DISTINCT d FROM unnest(km) AS d ORDER BY 1);
    windows integer[] := ARRAY(SELECT DISTINCT d FROM unnest(days) AS d ORDER BY 1);
    -- width_bucket(gap, least_gaps) is the shortest window that holds a gap; one past the last where none does.
    least_gaps integer[] := ARRAY(SELECT d + 1 FROM unnest(0 || windows) AS d);
    -- Any two points in a small cell are within the shortest distance.
    small_per_degree float8 := least(1.4143 / degrees((distances[1] + 1e-9) / 6371.0088), 1e6);
    ids bigint[]; events bigint[]; lons float8[]; lats float8[]; starts integer[]; sides bigint[];
    shortest integer[]; open_rows integer[]; keys float8[]; members integer[];
    distance float8; radius float8; surely_near float8; n_columns integer; per_degree float8; step record;
BEGIN
    PERFORM conflict_store.require_grid(km, days, within);
    SELECT * INTO ids, events, lons, lats, starts, sides, shortest
    FROM conflict_store.witnessed_points(selection, within, shuffle_seed, small_per_degree, least_gaps);
    RETURN QUERY SELECT id, distances[1], int4range(windows[w], NULL)
                 FROM (SELECT unnest(ids) AS id, unnest(shortest) AS w) AS point WHERE w <= cardinality(windows);

    -- At each distance, a row searches only the days that would give it a shorter window than it has.
    open_rows := ARRAY(SELECT generate_subscripts(ids, 1));
    FOREACH distance IN ARRAY distances LOOP
        open_rows := ARRAY(SELECT i FROM (SELECT unnest(open_rows)) AS point (i) WHERE shortest[i] > 1);
        EXIT WHEN cardinality(open_rows) = 0;
        radius := conflict_store.radius_degrees(distance);
        -- Flat degrees never understate a distance.
        surely_near := degrees(least(distance / 6371.0088, pi())) ^ 2;
        -- Sorted by cell and day, the candidates of a cell are one slice, whose ends width_bucket finds by bisection.
        -- Cells start three radii wide, and serve until they are much narrower than one.
        IF keys IS NULL OR radius * per_degree > 1.5 THEN
            n_columns := greatest(1, least(floor(120 / radius), 1440));
            per_degree := n_columns / 360.0;
            SELECT array_agg(key::float8), array_agg(i) INTO keys, members FROM (
                SELECT (floor((lat + 90) * per_degree)::bigint * n_columns
                        + floor((lon + 540) * per_degree)::integer % n_columns << 22) + day AS key, i
                FROM (SELECT unnest(lons), unnest(lats), unnest(starts), generate_subscripts(ids, 1))
                     AS point (lon, lat, day, i)
                ORDER BY key
            ) AS sorted;
        END IF;
        FOR step IN
            WITH seeker AS (
                SELECT i, lons[i] AS lon, lats[i] AS lat, starts[i] - 1 AS last_day,
                       starts[i] - windows[shortest[i] - 1] AS first_day,
                       conflict_store.longitude_reach(lats[i], radius) AS reach
                FROM (SELECT unnest(open_rows)) AS point (i) OFFSET 0
            ), in_column AS (
                SELECT *, generate_series(floor((lon + 540 - reach) * per_degree)::integer,
                                          floor((lon + 540 + reach) * per_degree)::integer) % n_columns AS grid_col
                FROM seeker
            ), in_cell AS (
                SELECT *, generate_series(floor((lat + 90 - radius) * per_degree)::bigint,
                                          floor((lat + 90 + radius) * per_degree)::bigint) * n_columns + grid_col << 22
                          AS cell
                FROM in_column
            ), candidate AS (
                SELECT i, lon, lat, reach, unnest(members[width_bucket((cell + first_day - 1)::float8, keys) + 1
                                                          : width_bucket((cell + last_day)::float8, keys)]) AS w
                FROM in_cell
            )
            SELECT i, width_bucket(starts[i] - max(starts[w]), least_gaps) AS shorter FROM candidate
            WHERE CASE WHEN abs(lats[w] - lat) <= radius AND abs(abs(lons[w] - lon) - 180) >= 180 - reach
                            AND events[w] <> events[i] AND sides[w] = sides[i]
                       THEN (lats[w] - lat) * (lats[w] - lat) + (lons[w] - lon) * (lons[w] - lon) < surely_near
                            OR conflict.haversine_km(lons[w], lats[w], lon, lat) <= distance + 1e-9 END
            GROUP BY i
        LOOP
            location_id := ids[step.i];
            from_km := distance;
            flagged_days := int4range(windows[step.shorter], windows[shortest[step.i]]);
            RETURN NEXT;
            shortest[step.i] := step.shorter;
        END LOOP;
    END LOOP;
END $$;

CALL conflict_store.declare_type('conflict.spillover_cell', 'A row of spillover_grid.', $$
    km float8: The distance.
    days integer: The window.
    n_locations bigint: Number of locations.
    n_flagged bigint: How many of them find_spillover flags at this distance and window.
    share float8: n_flagged divided by n_locations.
$$);

CREATE OR REPLACE FUNCTION conflict.spillover_grid(
    source text, km float8[] DEFAULT '{50, 100, 250, 500, 1000}', days integer[] DEFAULT '{30, 60, 90, 180, 365}',
    within text DEFAULT 'world', location_ids bigint[] DEFAULT '{-1}', shuffle_seed integer DEFAULT NULL)
RETURNS SETOF conflict.spillover_cell LANGUAGE plpgsql STABLE
SET jit = off SET work_mem = '256MB' SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    selection CONSTANT conflict_store.selection := conflict_store.with_shorthand(source, location_ids => location_ids);
BEGIN
    PERFORM conflict_store.require_grid(km, days, within);
    RETURN QUERY
    WITH step AS (
        SELECT from_km, flagged_days, count(*) AS n
        FROM conflict_store.spillover_steps(selection, km, days, within, shuffle_seed)
        GROUP BY from_km, flagged_days
    ), cell AS (
        SELECT cell.km, cell.days, coalesce(sum(step.n), 0)::bigint AS n_flagged
        FROM (SELECT DISTINCT * FROM unnest(km) AS distance, unnest(days) AS window_days) AS cell (km, days)
        LEFT JOIN step ON step.from_km <= cell.km AND cell.days <@ step.flagged_days
        GROUP BY cell.km, cell.days
    )
    SELECT cell.km, cell.days, total.n, cell.n_flagged, cell.n_flagged::float8 / nullif(total.n, 0)
    FROM cell, (SELECT count(*) AS n FROM conflict_store.locations(selection)) AS total
    ORDER BY cell.km, cell.days;
END $$;
COMMENT ON FUNCTION conflict.spillover_grid IS
    'The share of locations that find_spillover flags, at each pair of a distance and a window. With a '
    'shuffle_seed, the events of each region first swap their start dates at random and keep their places.';

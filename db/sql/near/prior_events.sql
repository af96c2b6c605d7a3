-- How many events came shortly before each location and near it, and which was the nearest.

-- The squared distance along one axis to the nearest and to the farthest end of an interval.
CREATE OR REPLACE FUNCTION conflict_store.least_gap2(x float8, low float8, high float8)
RETURNS float8 LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN greatest(low - x, x - high, 0) * greatest(low - x, x - high, 0);
CREATE OR REPLACE FUNCTION conflict_store.most_gap2(x float8, low float8, high float8)
RETURNS float8 LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN greatest(x - low, high - x) * greatest(x - low, high - x);

-- Events repeat at the same spots, so distances are measured between spots. The events of one cube and span of days
-- are the bits of a string, in order of date: a spot ORs its neighbours' bits, and a location counts a slice of them.
-- Where all of them are in reach, or none, their bounding box says so.
CREATE OR REPLACE FUNCTION conflict_store.count_prior_events(
    selection conflict_store.selection, km float8, days integer, within text, max_precision integer)
RETURNS TABLE (location_id bigint, n_prior_events integer, is_window_complete boolean)
LANGUAGE plpgsql STABLE ROWS 100000
SET enable_nestloop = off SET enable_mergejoin = off SET work_mem = '256MB' SET jit = off
SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_column
BEGIN
    PERFORM conflict_store.require_window(km, days, max_precision),
            conflict_store.require(days > 0, 'days must be 1 or more'),
            conflict_store.require(within IN ('world', 'region', 'country'),
                                   'within must be ''world'', ''region'' or ''country''');
    RETURN QUERY
    WITH point AS MATERIALIZED (
        SELECT x, y, z, location_id, event_id, conflict_store.cube_at(x, y, z, km) AS cube, day, day / days AS span,
               dense_rank() OVER (ORDER BY x, y, z, day / days, side COLLATE "C") AS spot, is_alone, gw_code, side
        FROM conflict_store.points(selection, within, max_precision)
    ), bucket AS MATERIALIZED (
        SELECT row_number() OVER () AS bucket, cube, span, side, array_agg(day ORDER BY day) AS event_days,
               repeat('0', count(*)::integer)::varbit AS no_bits,
               min(x) AS x0, max(x) AS x1, min(y) AS y0, max(y) AS y1, min(z) AS z0, max(z) AS z1
        FROM point WHERE is_alone GROUP BY cube, span, side
    ), probe AS MATERIALIZED (
        SELECT spot, x, y, z, side, first_cube + step AS cube, span - next_span AS span
        FROM (SELECT DISTINCT spot, x, y, z, span, side, conflict_store.first_cube(x, y, z, km) AS first_cube
              FROM point) AS spots, conflict_store.cube_steps
    ), visit AS MATERIALIZED (
        SELECT x, y, z, bucket, spot,
               conflict_store.most_gap2(x, x0, x1) + conflict_store.most_gap2(y, y0, y1)
               + conflict_store.most_gap2(z, z0, z1) <= conflict_store.chord(km) ^ 2 AS is_whole
        FROM probe JOIN bucket USING (cube, span, side)
        WHERE conflict_store.least_gap2(x, x0, x1) + conflict_store.least_gap2(y, y0, y1)
              + conflict_store.least_gap2(z, z0, z1) <= conflict_store.chord(km) ^ 2 + 4e-15
        ORDER BY bucket
    ), witness AS MATERIALIZED (
        SELECT x, y, z, bucket, bit_or(set_bit(no_bits, place, 1)) AS bits
        FROM (
            SELECT *, row_number() OVER (PARTITION BY cube, span, side COLLATE "C" ORDER BY day)::integer - 1 AS place
            FROM point WHERE is_alone
        ) AS placed JOIN bucket USING (cube, span, side)
        WHERE bucket IN (SELECT bucket FROM visit WHERE NOT is_whole)
        GROUP BY x, y, z, bucket
    ), reach AS MATERIALIZED (
        SELECT v.spot, bucket, bit_or(w.bits) AS bits FROM visit AS v JOIN witness AS w USING (bucket)
        WHERE NOT v.is_whole AND v.x * w.x + v.y * w.y + v.z * w.z >= conflict_store.min_dot(km)
        GROUP BY v.spot, bucket
        UNION ALL
        SELECT spot, bucket, NULL FROM visit WHERE is_whole
    ), counted AS (
        SELECT p.location_id,
               coalesce(bit_count(substring(p.bits, n_before + 1, n_until - n_before)), n_until - n_before) AS n
        -- Buckets are joined last, or each row would get a copy of its bucket's days.
        FROM (SELECT location_id, day, bucket, bits FROM point JOIN reach USING (spot) OFFSET 0) AS p
        JOIN bucket USING (bucket),
             LATERAL (SELECT width_bucket(p.day - days - 1, event_days) AS n_before,
                             width_bucket(p.day - 1, event_days) AS n_until) AS slice
        UNION ALL
        -- An event with several locations may be in reach more than once, so these go pair by pair.
        SELECT p.location_id, count(DISTINCT w.event_id)
        FROM point AS p JOIN probe USING (spot)
        JOIN point AS w ON NOT w.is_alone AND (w.cube, w.span, w.side) = (probe.cube, probe.span, probe.side)
        WHERE w.day BETWEEN p.day - days AND p.day - 1 AND w.event_id <> p.event_id
          AND p.x * w.x + p.y * w.y + p.z * w.z >= conflict_store.min_dot(km)
          AND EXISTS (SELECT FROM point WHERE NOT is_alone)
        GROUP BY p.location_id
    )
    SELECT p.location_id, coalesce(total.n, 0)::integer,
           conflict_store.is_window_covered(covered.days, DATE '0001-01-01' + p.day, count_prior_events.days)
    FROM point AS p
    LEFT JOIN (SELECT location_id, sum(n::integer) AS n FROM counted GROUP BY 1) AS total USING (location_id)
    LEFT JOIN conflict_store.coverage_of(selection) AS covered ON covered.gw_code = coalesce(p.gw_code, 0);
END $$;

-- Most locations have a prior event close by, so the search widens in steps and drops those that it settles.
CREATE OR REPLACE FUNCTION conflict_store.nearest_prior_events(
    selection conflict_store.selection, km float8, days integer, within text, max_precision integer)
RETURNS TABLE (
    location_id bigint, nearest_location_id bigint, nearest_km float8, nearest_days integer, is_across_border boolean)
LANGUAGE plpgsql STABLE ROWS 100000
SET enable_nestloop = off SET enable_mergejoin = off SET work_mem = '256MB' SET jit = off
SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_column
DECLARE
    n_steps integer := 2;
    radius_km float8;
    ids bigint[];
    nearest_ids bigint[];
    open_ids bigint[];
BEGIN
    WITH spot_day AS (
        SELECT array_agg(location_id) AS location_ids, bool_and(is_alone) AS are_alone,
               CASE WHEN day - lag(day) OVER spot <= days THEN lag(min(location_id)) OVER spot END AS previous
        FROM conflict_store.points(selection, within, max_precision)
        GROUP BY longitude, latitude, side COLLATE "C", day
        WINDOW spot AS (PARTITION BY longitude, latitude, side COLLATE "C" ORDER BY day)
    )
    SELECT array_agg(id) FILTER (WHERE is_settled), array_agg(previous) FILTER (WHERE is_settled),
           array_agg(id) FILTER (WHERE NOT is_settled)
    INTO ids, nearest_ids, open_ids
    FROM (SELECT unnest(location_ids) AS id, previous, are_alone AND previous IS NOT NULL AS is_settled
          FROM spot_day) AS at_spot;

    -- In a dense city, start closer: until the typical spot shares its cube with few others.
    WHILE n_steps < 6 AND (
        SELECT sum(n ^ 2) > 15 * sum(n) FROM (
            SELECT count(*) AS n
            FROM (SELECT DISTINCT x, y, z, day / days AS span
                  FROM conflict_store.points(selection, within, max_precision)) AS spot
            GROUP BY conflict_store.cube_at(x, y, z, km / 5 ^ n_steps), span) AS crowd
    ) LOOP
        n_steps := n_steps + 1;
    END LOOP;

    FOR n_left IN REVERSE n_steps .. 0 LOOP
        radius_km := km / 5 ^ n_left;
        WITH point AS MATERIALIZED (
            SELECT *, conflict_store.cube_at(x, y, z, radius_km) AS cube, day / days AS span
            FROM conflict_store.points(selection, within, max_precision)
        ), probe AS MATERIALIZED (
            SELECT *, conflict_store.first_cube(x, y, z, radius_km) AS first_cube
            FROM point WHERE location_id = ANY (open_ids)
        ), found AS (
            SELECT p.location_id, (min(ARRAY[conflict.haversine_km(p.longitude, p.latitude, w.longitude, w.latitude),
                                             -w.day, w.location_id]))[3]::bigint AS nearest
            FROM (SELECT * FROM probe, conflict_store.cube_steps OFFSET 0) AS p
            JOIN point AS w ON (w.cube, w.span, w.side) = (p.first_cube + p.step, p.span - p.next_span, p.side)
            WHERE w.day BETWEEN p.day - days AND p.day - 1 AND w.event_id <> p.event_id
              AND p.x * w.x + p.y * w.y + p.z * w.z >= conflict_store.min_dot(radius_km)
            GROUP BY p.location_id
        )
        SELECT ids || array_agg(location_id) FILTER (WHERE nearest IS NOT NULL),
               nearest_ids || array_agg(nearest) FILTER (WHERE nearest IS NOT NULL),
               array_agg(location_id) FILTER (WHERE nearest IS NULL)
        INTO ids, nearest_ids, open_ids FROM probe LEFT JOIN found USING (location_id);
    END LOOP;

    RETURN QUERY
    SELECT l.location_id, w.location_id, conflict.haversine_km(l.longitude, l.latitude, w.longitude, w.latitude),
           l.date_start - w.date_start, coalesce(l.gw_code <> w.gw_code, l.country <> w.country)
    FROM unnest(ids, nearest_ids) AS pair (id, nearest)
    JOIN conflict_store.locations(selection) AS l ON l.location_id = pair.id
    JOIN conflict_store.locations(selection) AS w ON w.location_id = pair.nearest;
END $$;

CALL conflict_store.declare_type('conflict.prior_events', 'A row of find_prior_events.', $$
    location_id bigint
    n_prior_events integer: Other events that started within the distance, 1 day to the window earlier.
    is_window_complete boolean
    nearest_location_id bigint: The nearest of their locations; of equally near ones, the latest.
    nearest_km float8: Its distance.
    nearest_days integer: How many days earlier it started.
    is_across_border boolean: Whether the source codes it to another country.
$$);

-- DISTINCT ON lets PostgreSQL skip the search for the nearest when a query reads only the counts.
CREATE OR REPLACE FUNCTION conflict.find_prior_events(
    source text, km float8 DEFAULT 250, days integer DEFAULT 90, within text DEFAULT 'world',
    max_precision integer DEFAULT 7)
RETURNS SETOF conflict.prior_events LANGUAGE sql STABLE AS $$
    SELECT * FROM conflict_store.count_prior_events(conflict_store.selection(source), km, days, within, max_precision)
    LEFT JOIN (
        SELECT DISTINCT ON (location_id) *
        FROM conflict_store.nearest_prior_events(conflict_store.selection(source), km, days, within, max_precision)
    ) AS nearest USING (location_id)
$$;
COMMENT ON FUNCTION conflict.find_prior_events IS
    'For each selected location, the number of events that find_spillover would take as witnesses, and the nearest. '
    'max_precision leaves out coarser locations on both sides.';

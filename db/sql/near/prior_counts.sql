-- Counting prior events has a search of its own, since it need not visit each pair: at 250 km and 90 days a world file
-- has over 100 million. Points are unit vectors, and all those in range of one lie in the 8 nearest cubes of a grid.

-- Packs a cube of a 3-D grid into one number. Cubes have no trouble with the poles or the antimeridian.
CREATE OR REPLACE FUNCTION conflict_store.cube_key(x float8, y float8, z float8)
RETURNS bigint LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN floor(x)::bigint * 1099511627776 + floor(y)::bigint * 1048576 + floor(z)::bigint;

CREATE OR REPLACE FUNCTION conflict_store.cubes_per_radius(km float8)
RETURNS float8 LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 1 / greatest(2.000001 * conflict_store.chord(km), 2e-6);

CREATE OR REPLACE FUNCTION conflict_store.cube_at(x float8, y float8, z float8, km float8)
RETURNS bigint LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN conflict_store.cube_key(x * conflict_store.cubes_per_radius(km), y * conflict_store.cubes_per_radius(km),
                               z * conflict_store.cubes_per_radius(km));

-- The first of the 8 cubes around a point. Adding each of cube_steps gives them all.
CREATE OR REPLACE FUNCTION conflict_store.first_cube(x float8, y float8, z float8, km float8)
RETURNS bigint LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN conflict_store.cube_key(x * conflict_store.cubes_per_radius(km) - 0.5,
    y * conflict_store.cubes_per_radius(km) - 0.5, z * conflict_store.cubes_per_radius(km) - 0.5);

CREATE OR REPLACE VIEW conflict_store.cube_steps AS
SELECT conflict_store.cube_key(n / 8 % 2, n / 4 % 2, n / 2 % 2) AS step, n % 2 AS next_span
FROM generate_series(0, 15) AS n;

CREATE OR REPLACE FUNCTION conflict_store.unit_vectors(selection conflict_store.selection, within text,
    max_precision integer)
RETURNS TABLE (
    location_id bigint, event_id bigint, x float8, y float8, z float8, day integer, is_alone boolean, side bigint)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT l.location_id, l.event_id, cos(radians(l.latitude)) * cos(radians(l.longitude)),
           cos(radians(l.latitude)) * sin(radians(l.longitude)), sin(radians(l.latitude)),
           conflict_store.day_number(l.date_start), l.n_locations = 1,
           conflict_store.side(within, l.region, l.gw_code, l.country)
    FROM conflict_store.locations(selection) AS l WHERE l.geo_precision <= max_precision
$$;

-- The squared distance along one axis to the nearest and to the farthest end of an interval.
CREATE OR REPLACE FUNCTION conflict_store.least_gap2(x float8, low float8, high float8)
RETURNS float8 LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN greatest(low - x, x - high, 0) * greatest(low - x, x - high, 0);
CREATE OR REPLACE FUNCTION conflict_store.most_gap2(x float8, low float8, high float8)
RETURNS float8 LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN greatest(x - low, high - x) * greatest(x - low, high - x);

CREATE OR REPLACE FUNCTION conflict_store.require_prior_window(km float8, days integer, within text,
    max_precision integer)
RETURNS void LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT conflict_store.require_window(km, days, max_precision),
           conflict_store.require(days > 0, 'days must be 1 or more'),
           conflict_store.require(within IN ('world', 'region', 'country'),
                                  'within must be ''world'', ''region'' or ''country''')
$$;

-- Events repeat at the same spots, so distances are measured between spots. The events of one cube and span of days
-- are the bits of a string, in order of date: a spot ORs its neighbours' bits, and a location counts a slice of them.
-- Where all of them are in reach, or none, their bounding box says so.
CREATE OR REPLACE FUNCTION conflict_store.count_prior_events(
    selection conflict_store.selection, km float8, days integer, within text, max_precision integer)
RETURNS TABLE (location_id bigint, n_prior_events integer)
LANGUAGE plpgsql STABLE ROWS 100000
SET enable_nestloop = off SET enable_mergejoin = off SET work_mem = '256MB' SET jit = off
SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_column
BEGIN
    PERFORM conflict_store.require_prior_window(km, days, within, max_precision);
    RETURN QUERY
    WITH point AS MATERIALIZED (
        SELECT x, y, z, location_id, event_id, conflict_store.cube_at(x, y, z, km) AS cube, day, day / days AS span,
               dense_rank() OVER (ORDER BY x, y, z, day / days, side) AS spot, is_alone, side
        FROM conflict_store.unit_vectors(selection, within, max_precision)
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
            SELECT *, row_number() OVER (PARTITION BY cube, span, side ORDER BY day)::integer - 1 AS place
            FROM point WHERE is_alone
        ) AS placed JOIN bucket USING (cube, span, side)
        WHERE bucket IN (SELECT bucket FROM visit WHERE NOT is_whole)
        GROUP BY x, y, z, bucket
    ), reach AS MATERIALIZED (
        SELECT v.spot, bucket, bit_or(w.bits) AS bits FROM visit AS v JOIN witness AS w USING (bucket)
        WHERE NOT v.is_whole AND v.x * w.x + v.y * w.y + v.z * w.z >= conflict_store.least_closeness(km)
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
          AND p.x * w.x + p.y * w.y + p.z * w.z >= conflict_store.least_closeness(km)
          AND EXISTS (SELECT FROM point WHERE NOT is_alone)
        GROUP BY p.location_id
    )
    SELECT location_id, sum(n::integer)::integer FROM counted GROUP BY 1;
END $$;

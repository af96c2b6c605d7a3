-- Finding pairs of points by a hash join. Points are unit vectors, and all those in range of one lie in the
-- 8 nearest cubes of a 3-D grid.

-- Packs a cube of a 3-D grid into one number. Cubes have no trouble with the poles or the antimeridian.
CREATE OR REPLACE FUNCTION conflict_store.cube_key(x float8, y float8, z float8)
RETURNS bigint LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN floor(x)::bigint * 1099511627776 + floor(y)::bigint * 1048576 + floor(z)::bigint;

CREATE OR REPLACE FUNCTION conflict_store.chord(km float8)
RETURNS float8 LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 2 * sin(least((km + 1e-9) / 6371.0088, pi()) / 2);

-- Two points are within the distance if their dot product is at least this, give or take its rounding.
CREATE OR REPLACE FUNCTION conflict_store.min_dot(km float8)
RETURNS float8 LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 1 - conflict_store.chord(km) ^ 2 / 2 - 6e-16;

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

CREATE OR REPLACE FUNCTION conflict_store.points(selection conflict_store.selection, within text, max_precision integer)
RETURNS TABLE (
    location_id bigint, event_id bigint, x float8, y float8, z float8, day integer, longitude float8,
    latitude float8, is_alone boolean, gw_code smallint, side text, n_days integer)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT l.location_id, l.event_id, cos(radians(l.latitude)) * cos(radians(l.longitude)),
           cos(radians(l.latitude)) * sin(radians(l.longitude)), sin(radians(l.latitude)),
           l.date_start - DATE '0001-01-01', l.longitude, l.latitude, l.n_locations = 1, l.gw_code,
           CASE within WHEN 'world' THEN '' WHEN 'region' THEN coalesce(l.region, '')
                ELSE coalesce(l.gw_code::text, l.country, '') END, l.date_end - l.date_start
    FROM conflict_store.locations(selection) AS l WHERE l.geo_precision <= max_precision
$$;

CREATE OR REPLACE FUNCTION conflict_store.require_window(km float8, days integer, max_precision integer)
RETURNS void LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    PERFORM conflict_store.require(km >= 0 AND km < 'infinity', 'km must be 0 or more'),
            conflict_store.require(days BETWEEN 0 AND 100000, 'A number of days must be from 0 to 100000'),
            conflict_store.require(max_precision BETWEEN 1 AND 7, 'max_precision must be from 1 to 7');
END $$;

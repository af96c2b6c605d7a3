-- The one search for what is near in space and time.
--
-- An index lays a grid of degrees over some dated points, and sorts them by cell and then by day. The points of one
-- cell in a span of days are then one slice of it, whose ends width_bucket finds by bisection. A search lists the
-- cells that its circle reaches, takes that slice of each, and keeps the points that are close enough. The index is a
-- few arrays, so it needs no table and no right to write, and a search has no join for the planner to get wrong.
--
-- Build an index once into a variable, and join conflict_store.near laterally. Do that under
-- plan_cache_mode = force_generic_plan, since a custom plan would copy the arrays into itself.

CALL conflict_store.declare_type('conflict_store.near_index', 'Dated points, sorted for searching.', $$
    n_columns integer: Cells around the globe.
    first_day integer
    n_days integer
    keys float8[]: cell * n_days + day - first_day, ascending. width_bucket is quickest on floats.
    items integer[]: Each point's position in the arrays that the index was built from.
    x float8[]: With y and z, the point on the unit sphere.
    y float8[]
    z float8[]
$$);

CREATE OR REPLACE FUNCTION conflict_store.day_number(day date)
RETURNS integer LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN day - DATE '0001-01-01';

CREATE OR REPLACE FUNCTION conflict_store.day_of(day_number integer)
RETURNS date LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN DATE '0001-01-01' + day_number;

CREATE OR REPLACE FUNCTION conflict_store.chord(km float8)
RETURNS float8 LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 2 * sin(least((km + 1e-9) / 6371.0088, pi()) / 2);

-- Closeness is the cosine of the arc between two points. They are within a distance if theirs is at least this, give
-- or take its rounding.
CREATE OR REPLACE FUNCTION conflict_store.least_closeness(km float8)
RETURNS float8 LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 1 - conflict_store.chord(km) ^ 2 / 2 - 6e-16;

-- With these limits of ascending distances, 1 + width_bucket(-closeness, limits) is the first that holds a point.
CREATE OR REPLACE FUNCTION conflict_store.ring_limits(km float8[])
RETURNS float8[] LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ARRAY(SELECT 2e-16 - conflict_store.least_closeness(distance) FROM unnest(km) AS distance);

-- The cells that a circle may reach, counted from 0 in the south-west. Its radius is in degrees.
CREATE OR REPLACE FUNCTION conflict_store.cells_near(lon float8, lat float8, radius float8, n_columns integer)
RETURNS TABLE (cell bigint) LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 4 AS $$
    SELECT generate_series(floor((lat + 90 - radius) * n_columns / 360)::bigint,
                           floor((lat + 90 + radius) * n_columns / 360)::bigint) * n_columns + grid_col
    FROM (
        SELECT generate_series(west, least(east, west + n_columns - 1)) % n_columns AS grid_col
        FROM (SELECT floor((lon + 540 - conflict_store.longitude_reach(lat, radius)) * n_columns / 360)::integer,
                     floor((lon + 540 + conflict_store.longitude_reach(lat, radius)) * n_columns / 360)::integer
             ) AS reach (west, east)
    ) AS in_reach
$$;

-- An index serves any distance, and is quickest for those near cell_km.
CREATE OR REPLACE FUNCTION conflict_store.near_index(longitudes float8[], latitudes float8[], days integer[],
    cell_km float8)
RETURNS conflict_store.near_index LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
SET plan_cache_mode = force_generic_plan SET work_mem = '256MB' SET jit = off AS $$
DECLARE
    built conflict_store.near_index;
BEGIN
    SELECT coalesce(min(day), 0), coalesce(max(day) - min(day), 0) + 1 INTO built.first_day, built.n_days
    FROM (SELECT unnest(days)) AS point (day);
    -- A key must stay a whole number that a float holds exactly.
    built.n_columns := greatest(1, floor(least(40030 / greatest(cell_km, 0.1), sqrt(2 ^ 52 / built.n_days))));
    SELECT coalesce(array_agg(key::float8), '{}'), array_agg(item), array_agg(cos(radians(lat)) * cos(radians(lon))),
           array_agg(cos(radians(lat)) * sin(radians(lon))), array_agg(sin(radians(lat)))
    INTO built.keys, built.items, built.x, built.y, built.z
    FROM (
        SELECT (floor((lat + 90) * built.n_columns / 360)::bigint * built.n_columns
                + floor((lon + 540) * built.n_columns / 360)::integer % built.n_columns) * built.n_days
               + day - built.first_day AS key, item, lon, lat
        FROM (SELECT unnest(longitudes), unnest(latitudes), unnest(days), generate_subscripts(days, 1))
             AS point (lon, lat, day, item)
        ORDER BY key
    ) AS sorted;
    RETURN built;
END $$;

-- The indexed points within km of a place, from one day to another. All limits are inclusive.
CREATE OR REPLACE FUNCTION conflict_store.near(
    among conflict_store.near_index, lon float8, lat float8, km float8, first_day integer, last_day integer)
RETURNS TABLE (item integer, closeness float8) LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT among.items[slot], x * among.x[slot] + y * among.y[slot] + z * among.z[slot]
    FROM (
        SELECT x, y, z, least_closeness,
               generate_series(width_bucket((cell * among.n_days + day_before)::float8, among.keys) + 1,
                               width_bucket((cell * among.n_days + day_until)::float8, among.keys)) AS slot
        -- OFFSET 0 has these worked out once for a search, and not for each cell.
        FROM (SELECT cos(radians(lat)) * cos(radians(lon)), cos(radians(lat)) * sin(radians(lon)), sin(radians(lat)),
                     conflict_store.least_closeness(km), conflict_store.radius_degrees(km),
                     greatest(first_day - among.first_day, 0) - 1, least(last_day - among.first_day, among.n_days - 1)
              OFFSET 0) AS seeker (x, y, z, least_closeness, radius, day_before, day_until),
             conflict_store.cells_near(lon, lat, radius, among.n_columns)
    ) AS candidate
    WHERE x * among.x[slot] + y * among.y[slot] + z * among.z[slot] >= least_closeness
$$;

CALL conflict_store.declare_type('conflict_store.points', 'Dated points, as arrays of one length.', $$
    longitudes float8[]
    latitudes float8[]
    first_days integer[]
    last_days integer[]
    location_ids bigint[]
    event_ids bigint[]
    sides bigint[]: Points pair only with those of their own side.
$$);

-- What within makes of a location: one side for the world, or one for each region or country.
CREATE OR REPLACE FUNCTION conflict_store.side(within text, region text, gw_code smallint, country text)
RETURNS bigint LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE within WHEN 'world' THEN 0 WHEN 'region' THEN hashtextextended(coalesce(region, ''), 0)
                   ELSE coalesce(gw_code, hashtextextended(coalesce(country, ''), 0)) END;

CREATE OR REPLACE FUNCTION conflict_store.points_of(
    selection conflict_store.selection, max_precision integer, within text DEFAULT 'world')
RETURNS conflict_store.points LANGUAGE plpgsql STABLE PARALLEL SAFE
SET plan_cache_mode = force_custom_plan SET jit = off AS $$
DECLARE
    points conflict_store.points;
BEGIN
    SELECT array_agg(l.longitude), array_agg(l.latitude), array_agg(conflict_store.day_number(l.date_start)),
           array_agg(conflict_store.day_number(l.date_end)), array_agg(l.location_id), array_agg(l.event_id),
           array_agg(conflict_store.side(within, l.region, l.gw_code, l.country))
    INTO points FROM conflict_store.locations(selection) AS l WHERE l.geo_precision <= points_of.max_precision;
    RETURN points;
END $$;

CREATE OR REPLACE FUNCTION conflict_store.each_point(points conflict_store.points)
RETURNS TABLE (
    item integer, lon float8, lat float8, first_day integer, last_day integer, location_id bigint, event_id bigint,
    side bigint)
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT generate_subscripts(points.longitudes, 1), unnest(points.longitudes), unnest(points.latitudes),
           unnest(points.first_days), unnest(points.last_days), unnest(points.location_ids), unnest(points.event_ids),
           unnest(points.sides)
$$;

-- PostgreSQL gives each branch of a UNION ALL a process of its own, so a costly function that is selected from this
-- view runs three times at once. By default a query may have two workers beside its own process.
CREATE OR REPLACE VIEW conflict_store.thirds (third) AS SELECT 0 UNION ALL SELECT 1 UNION ALL SELECT 2;

-- One of a list's equal parts, counted from 0.
CREATE OR REPLACE FUNCTION conflict_store.part_of(list anyarray, part bigint, n_parts integer)
RETURNS anyarray LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT list[cardinality(list) * part / n_parts + 1 : cardinality(list) * (part + 1) / n_parts]
$$;

CREATE OR REPLACE FUNCTION conflict_store.require_window(km float8, days integer, max_precision integer)
RETURNS void LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    PERFORM conflict_store.require(km >= 0 AND km < 'infinity', 'km must be 0 or more'),
            conflict_store.require(days BETWEEN 0 AND 100000, 'A number of days must be from 0 to 100000'),
            conflict_store.require(max_precision BETWEEN 1 AND 7, 'max_precision must be from 1 to 7');
END $$;

CREATE OR REPLACE FUNCTION conflict_store.require_ascending(argument text, list float8[], low float8, high float8)
RETURNS void LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT conflict_store.require(
        cardinality(list) BETWEEN 1 AND 50 AND low <= ALL (list) AND high >= ALL (list)
        AND list = ARRAY(SELECT DISTINCT value FROM unnest(list) AS value ORDER BY 1),
        format('%s must list 1 to 50 values from %s to %s, in rising order', argument, low, high))
$$;

-- Pairs of events that are near in space, for the Knox test.

CALL conflict_store.declare_type('conflict.near_pair', 'A row of near_pairs.', $$
    event_id bigint: The earlier event or, on one day, that with the lower id.
    other_event_id bigint: The other one.
    km float8: The distance between them.
    days integer: The days between them.
$$);

CREATE OR REPLACE FUNCTION conflict_store.pairs_among(
    among conflict_store.near_index, points conflict_store.points, km float8, days integer)
RETURNS TABLE (a integer, b integer) LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT p.item, n.item
    FROM conflict_store.each_point(points) AS p,
        conflict_store.near(among, p.lon, p.lat, km, p.first_day, p.first_day + days) AS n
    WHERE points.first_days[n.item] > p.first_day OR n.item > p.item
$$;

CREATE OR REPLACE FUNCTION conflict.near_pairs(
    source text, km float8 DEFAULT 50, days integer DEFAULT 14, max_precision integer DEFAULT 2)
RETURNS SETOF conflict.near_pair
LANGUAGE plpgsql STABLE ROWS 100000 SET plan_cache_mode = force_generic_plan SET jit = off AS $$
#variable_conflict use_variable
DECLARE
    most_pairs CONSTANT integer := 20000000;
    points CONSTANT conflict_store.points := conflict_store.exact_points(conflict_store.selection(source),
        max_precision, true);
    among conflict_store.near_index;
BEGIN
    PERFORM conflict_store.require_window(km, days, max_precision);
    among := conflict_store.near_index(points.longitudes, points.latitudes, points.first_days, km);
    IF cardinality(points.event_ids) ^ 2 / 2 > most_pairs THEN
        PERFORM conflict_store.require(count(*) <= most_pairs,
                                       'Over 20 million pairs are that near. Choose fewer years or countries, or fewer km')
        FROM (SELECT FROM conflict_store.pairs_among(among, points, km, days) LIMIT most_pairs + 1) AS pair;
    END IF;
    RETURN QUERY
    SELECT points.event_ids[a], points.event_ids[b],
           conflict.haversine_km(points.longitudes[a], points.latitudes[a], points.longitudes[b], points.latitudes[b]),
           points.first_days[b] - points.first_days[a]
    FROM conflict_store.pairs_among(among, points, km, days);
END $$;
COMMENT ON FUNCTION conflict.near_pairs IS
    'Each pair of events within km and days of each other, once, up to 20 million. Only events of one known day are used, '
    'each at its first location.';

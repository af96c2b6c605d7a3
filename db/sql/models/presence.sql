-- Where a source has events, by the areas of a layer, and what a validation needs to know of those areas.

CALL conflict_store.declare_type('conflict.presence_row', 'A row of presence.', $$
    area_id bigint
    code text
    name text
    events integer: Events with a location in the area that ended in the period. NULL where not covered.
    is_present boolean: Whether there is at least one. NULL where not covered.
    is_covered boolean: Whether the source covers the area's country for the whole period.
$$);

CREATE OR REPLACE FUNCTION conflict.presence(
    source text, layer text, from_date date, to_date date, actors text[] DEFAULT NULL, targets text[] DEFAULT NULL,
    event_types text[] DEFAULT NULL, types_of_violence integer[] DEFAULT NULL, max_precision integer DEFAULT NULL,
    event_ids bigint[] DEFAULT NULL)
RETURNS SETOF conflict.presence_row LANGUAGE plpgsql STABLE
SET jit = off SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_column
DECLARE
    precisions integer[];
BEGIN
    PERFORM conflict_store.require_layer(layer),
            conflict_store.require(from_date IS NOT NULL AND to_date IS NOT NULL, 'Give from_date and to_date');
    precisions := conflict_store.checked_precisions(
        source, layer, 'day', from_date, to_date, 'end', 'precise', max_precision, event_types);
    RETURN QUERY
    WITH unit AS MATERIALIZED (
        SELECT a.area_id, a.code, a.name FROM conflict.area AS a
        WHERE a.layer = presence.layer AND daterange(a.valid_from, a.valid_to) @> to_date
    ), linked AS MATERIALIZED (
        SELECT a.code, l.event_id, l.gw_code,
               l.event_date_end BETWEEN from_date AND to_date AND l.geo_precision = ANY (precisions)
               AND (event_types IS NULL OR l.event_type = ANY (event_types))
               AND (types_of_violence IS NULL OR l.type_of_violence = ANY (types_of_violence))
               AND (event_ids IS NULL OR l.event_id = ANY (event_ids))
               AND (actors IS NULL OR EXISTS (
                   SELECT FROM unnest(actors) AS part
                   WHERE strpos(lower(l.actor_1), lower(part)) > 0
                      -- The sides of a GED clash are not an attacker and a target.
                      OR (l.type_of_violence IN (1, 2) AND strpos(lower(l.actor_2), lower(part)) > 0)))
               AND (targets IS NULL OR EXISTS (
                   SELECT FROM unnest(targets) AS part
                   WHERE strpos(lower(l.actor_2), lower(part)) > 0
                      OR (l.type_of_violence IN (1, 2) AND strpos(lower(l.actor_1), lower(part)) > 0))) AS counts
        FROM conflict_store.location AS l
        JOIN conflict.location_area AS link USING (location_id) JOIN conflict.area AS a USING (area_id)
        WHERE l.source = presence.source AND l.is_current AND link.layer = presence.layer
    ), tally AS MATERIALIZED (
        SELECT code, count(DISTINCT event_id)::integer AS events FROM linked WHERE counts GROUP BY code
    ), country AS MATERIALIZED (
        SELECT c.unit_id AS area_id, c.gw_code
        FROM conflict_store.unit_countries(presence.source, presence.layer, 'day', ARRAY(SELECT area_id FROM unit),
                                           conflict_store.periods_touching('day', to_date, to_date + 1)) AS c
        WHERE c.periods @> conflict_store.period_number('day', to_date)
    ), covered AS MATERIALIZED (
        SELECT c.gw_code FROM conflict_store.covered_days AS c
        WHERE c.source = presence.source AND c.days @> daterange(from_date, to_date, '[]')
    ), judged AS (
        -- An area of unknown country goes with most of the source's events in the layer. Country 0 is that of a
        -- source without countries.
        SELECT unit.*, coalesce(tally.events, 0) AS events,
               coalesce(country.gw_code, usual.gw_code) IN (SELECT gw_code FROM covered)
               OR (usual.gw_code = 0 AND 0 IN (SELECT gw_code FROM covered)) AS is_covered
        FROM unit LEFT JOIN tally USING (code) LEFT JOIN country USING (area_id)
        CROSS JOIN (SELECT coalesce(mode() WITHIN GROUP (ORDER BY gw_code), 0) AS gw_code FROM linked) AS usual
    )
    SELECT area_id, code, name, CASE WHEN is_covered THEN events END, CASE WHEN is_covered THEN events > 0 END,
           is_covered
    FROM judged;
END $$;
COMMENT ON FUNCTION conflict.presence IS
    'Each area of a layer, with the events of a source that ended from from_date to to_date, both included. actors '
    'and targets match any part of actor_1 and actor_2, in any case; in a GED clash either side is both.';

CALL conflict_store.declare_type('conflict.area_distance_row', 'A row of area_distance.', $$
    area_id bigint
    code text
    longitude float8: Longitude of the area's centroid.
    latitude float8: Latitude of that centroid.
    distance_km float8: Great-circle distance from the centroid to the given point.
$$);

CREATE OR REPLACE FUNCTION conflict.area_distance(layer text, lon float8, lat float8)
RETURNS SETOF conflict.area_distance_row LANGUAGE sql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
    SELECT conflict_store.require_layer(layer),
           conflict_store.require(coalesce(abs(lon) <= 180 AND abs(lat) <= 90, true), 'lon and lat must be in degrees');
    WITH centre AS MATERIALIZED (
        -- PostGIS's centroid of a geography is kilometres off in concave polygons.
        SELECT a.area_id, a.code, CASE WHEN ST_XMax(a.geom) - ST_XMin(a.geom) <= 180 THEN ST_Centroid(a.geom)
                                       ELSE ST_ShiftLongitude(ST_Centroid(ST_ShiftLongitude(a.geom))) END AS geom
        FROM conflict.area AS a WHERE a.layer = area_distance.layer
    )
    SELECT area_id, code, ST_X(geom), ST_Y(geom), conflict.haversine_km(ST_X(geom), ST_Y(geom), lon, lat) FROM centre
$$;
COMMENT ON FUNCTION conflict.area_distance IS
    'The centroid of each area of a layer, and its distance to a point such as the capital.';

-- Where a source has events, by the areas of a layer, and what a validation needs to know of those areas.

CALL conflict_store.declare_type('conflict.presence_row', 'A row of presence.', $$
    area_id bigint
    code text
    name text
    events integer: Events with a location in the area that ended in the period. NULL where not covered.
    is_present boolean: Whether there is at least one. NULL where not covered.
    is_covered boolean: Whether the source covers the area's country for the whole period.
    has_country boolean: Whether that country is known, from the layer, the borders or the area's events.
$$);

CREATE OR REPLACE FUNCTION conflict.presence(
    source text, layer text, from_date date, to_date date, actors text[] DEFAULT '{*}', targets text[] DEFAULT '{*}',
    event_types text[] DEFAULT '{*}', types_of_violence integer[] DEFAULT '{-1}', max_precision integer DEFAULT NULL,
    event_ids bigint[] DEFAULT '{-1}')
RETURNS SETOF conflict.presence_row LANGUAGE plpgsql STABLE
SET jit = off SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_column
DECLARE
    selection CONSTANT conflict_store.selection := conflict_store.with_shorthand(
        source, event_types, event_ids, types_of_violence => types_of_violence, actors => actors, targets => targets);
    precisions integer[];
BEGIN
    PERFORM conflict_store.require_layer(layer),
            conflict_store.require(from_date IS NOT NULL AND to_date IS NOT NULL, 'Give from_date and to_date');
    precisions := conflict_store.checked_precisions(
        selection, layer, 'day', from_date, to_date, 'end', 'precise', max_precision);
    RETURN QUERY
    WITH unit AS MATERIALIZED (
        SELECT a.area_id, a.code, a.name FROM conflict.area AS a
        WHERE a.layer = presence.layer AND daterange(a.valid_from, a.valid_to) @> to_date
    ), tally AS MATERIALIZED (
        SELECT a.code, count(DISTINCT l.event_id)::integer AS events
        FROM conflict_store.locations_by_unit(selection, presence.layer) AS l
        JOIN conflict.area AS a ON a.area_id = l.unit_id
        WHERE l.date_end BETWEEN from_date AND to_date AND l.geo_precision = ANY (precisions) GROUP BY a.code
    ), looked AS MATERIALIZED (
        SELECT c.unit_id AS area_id, c.covered @> daterange(from_date, to_date, '[]') AS is_covered,
               isempty(c.stateless) AS has_country
        FROM conflict_store.unit_coverage(selection, presence.layer, ARRAY(SELECT area_id FROM unit),
                                          daterange(from_date, to_date, '[]')) AS c
    )
    SELECT area_id, code, name, CASE WHEN is_covered THEN coalesce(events, 0) END,
           CASE WHEN is_covered THEN events IS NOT NULL END, is_covered, has_country
    FROM unit LEFT JOIN tally USING (code) JOIN looked USING (area_id);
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

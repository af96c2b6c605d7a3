-- Where a unit lies: its centre, and how far that is from its country's border and capital.

-- NULL unit_ids gives every unit whose centre may lie between two latitudes.
CREATE OR REPLACE FUNCTION conflict_store.unit_centres(unit text, unit_ids bigint[], south float8 DEFAULT -90,
    north float8 DEFAULT 90)
RETURNS TABLE (unit_id bigint, code text, longitude float8, latitude float8, in_force daterange)
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 10000
SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan SET jit = off AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT gid::bigint, gid::text, longitude, latitude, daterange(NULL, NULL) FROM conflict.priogrid
    WHERE unit = 'priogrid' AND (unit_ids IS NULL OR gid = ANY (unit_ids))
      AND gid BETWEEN conflict.priogrid_gid(-180, greatest(south, -90)) AND conflict.priogrid_gid(180, least(north, 90))
    UNION ALL
    SELECT id, code, ST_X(centre), ST_Y(centre), in_force FROM (
        SELECT id, code, ST_Centroid(geom::geography, false)::geometry AS centre, in_force FROM (
            SELECT h3_id AS id, h3_cell AS code, geom, daterange(NULL, NULL) AS in_force FROM conflict.h3
            WHERE unit = 'h3'
            UNION ALL
            SELECT area_id, code, geom, daterange(valid_from, valid_to) FROM conflict.area WHERE layer = unit) AS shape
        WHERE (unit_ids IS NULL OR id = ANY (unit_ids)) AND ST_YMax(geom) >= south
          AND ST_YMin(geom) <= north OFFSET 0) AS centred;
END $$;

-- Kilometres to the nearest land that is not a country's own.
CREATE OR REPLACE FUNCTION conflict_store.km_to_abroad(point geometry, borders text, abroad bigint[])
RETURNS float8 LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    reach geometry;
BEGIN
    -- As a function, the test of the area cannot lead the planner away from the spatial index.
    SELECT conflict_store.box_around(point, conflict_store.km_between(point, ST_ClosestPoint(geom, point))) INTO reach
    FROM (SELECT p.geom FROM conflict_store.area_piece AS p
        WHERE p.layer = borders AND array_position(abroad, p.area_id) IS NOT NULL
          ORDER BY p.geom <-> point LIMIT 1) AS nearest;
    RETURN (SELECT min(conflict_store.km_between(point, p.geom)) FROM conflict_store.area_piece AS p
            WHERE p.layer = borders AND p.geom && reach AND array_position(abroad, p.area_id) IS NOT NULL);
END $$;

-- Each country's capitals: the points of a layer that lie in it or just off its coast, else those that CShapes gives.
CREATE OR REPLACE FUNCTION conflict_store.capitals(capitals text, borders text, day date)
RETURNS TABLE (gw_code smallint, longitude float8, latitude float8)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN QUERY
    SELECT country.gw_code, ST_X(f.geom), ST_Y(f.geom) FROM conflict.point_feature AS f, LATERAL (
        SELECT a.gw_code FROM conflict_store.area_piece AS p JOIN conflict.area AS a USING (area_id)
        WHERE p.layer = borders AND ST_DWithin(p.geom, f.geom, 0.2) AND daterange(a.valid_from, a.valid_to) @> day
        ORDER BY ST_Distance(p.geom, f.geom), a.area_km2 LIMIT 1) AS country
    WHERE f.layer = capitals
    UNION ALL
    SELECT a.gw_code, (a.properties ->> 'caplong')::float8, (a.properties ->> 'caplat')::float8 FROM conflict.area AS a
    WHERE capitals IS NULL AND a.layer = borders AND daterange(a.valid_from, a.valid_to) @> day;
END $$;

CALL conflict_store.declare_type('conflict.unit_geography_row', 'A row of unit_geography.', $$
    unit_id bigint: Key of the unit: gid, h3_id or area_id.
    code text: The unit as text.
    gw_code smallint: Its country on the day.
    longitude float8: Longitude of its centre.
    latitude float8: Latitude of its centre.
    border_km float8: Kilometres from the centre to the nearest land of another country, over the sea too.
    capital_km float8: Kilometres from the centre to its own country's capital; to the nearest, if there are several.
$$);

CREATE OR REPLACE FUNCTION conflict.unit_geography(
    unit text, on_date date DEFAULT NULL, capitals text DEFAULT NULL, codes text[] DEFAULT '{*}',
        gw_codes integer[] DEFAULT '{-1}')
RETURNS SETOF conflict.unit_geography_row LANGUAGE plpgsql STABLE ROWS 10000
SET search_path FROM CURRENT SET jit = off SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_column
DECLARE
    borders CONSTANT text := conflict_store.border_layer();
    day CONSTANT date := coalesce(on_date, current_date);
    chosen bigint[];
BEGIN
    PERFORM conflict_store.require(unit <> 'country', 'Countries have no centre here. Name a layer of borders instead'),
            conflict_store.require(borders IS NOT NULL, 'No borders are loaded. Load them with `conflictgis load areas --level 0`');
    PERFORM conflict_store.require_layer(unit) WHERE unit NOT IN ('priogrid', 'h3');
    PERFORM conflict_store.require_features(capitals) WHERE capitals IS NOT NULL;
    gw_codes := conflict_store.given('gw_codes', gw_codes);
    PERFORM conflict_store.unit_ids('country', gw_codes::text[]);
    chosen := coalesce(conflict_store.unit_ids(unit, conflict_store.given('codes', codes)), ARRAY(
        SELECT gid::bigint FROM conflict_store.cell_country WHERE unit = 'priogrid' AND layer = borders AND days @> day
          AND (gw_codes IS NULL OR gw_code = ANY (gw_codes))
        UNION ALL SELECT h3_id FROM conflict.h3 WHERE unit = 'h3'
        UNION ALL SELECT area_id FROM conflict.area WHERE layer = unit AND daterange(valid_from, valid_to) @> day));
    RETURN QUERY
    WITH place AS MATERIALIZED (
        SELECT * FROM conflict_store.unit_centres(unit, chosen)
        JOIN conflict_store.unit_countries(conflict_store.unlimited('{}'::text[]), unit, 'day', chosen,
                                           conflict_store.periods_touching('day', day, day + 1)) USING (unit_id)
        WHERE gw_codes IS NULL OR gw_code = ANY (gw_codes)
    ), country AS MATERIALIZED (
        SELECT own.gw_code, array_agg(a.area_id) FILTER (WHERE a.gw_code <> own.gw_code) AS abroad
        FROM (SELECT DISTINCT gw_code FROM place) AS own, conflict.area AS a
        WHERE a.layer = borders AND daterange(a.valid_from, a.valid_to) @> day
        GROUP BY own.gw_code HAVING bool_or(a.gw_code = own.gw_code)
    ), capital AS MATERIALIZED (
        SELECT * FROM conflict_store.capitals(capitals, borders, day)
    )
    SELECT unit_id, code, gw_code, longitude, latitude,
           conflict_store.km_to_abroad(ST_Point(longitude, latitude, 4326), borders, abroad),
           (SELECT min(conflict.haversine_km(place.longitude, place.latitude, c.longitude, c.latitude))
            FROM capital AS c WHERE c.gw_code = place.gw_code)
    FROM place LEFT JOIN country USING (gw_code) ORDER BY unit_id;
END $$;
COMMENT ON FUNCTION conflict.unit_geography IS
    'Each cell''s or area''s centre, with its distance to another country and to its capital on a day, by default today. '
    'capitals names a layer of features; without it they come from the borders, if those are CShapes.';

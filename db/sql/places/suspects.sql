-- A check of points against their countries.

-- Only a layer of countries shows where one ends.
CREATE OR REPLACE VIEW conflict_store.bordered_country AS
SELECT gw_code, array_agg(area_id) AS area_ids FROM conflict.area JOIN conflict.layer USING (layer)
WHERE level = 0 AND gw_code IS NOT NULL GROUP BY gw_code;

-- For each country without borders, a circle well around most of its events: {gw_code: [longitude, latitude, km]}.
CREATE OR REPLACE VIEW conflict_store.country_circles AS
WITH spot AS (
    SELECT DISTINCT gw_code, longitude, latitude FROM conflict.event_location
    WHERE gw_code NOT IN (SELECT gw_code FROM conflict_store.bordered_country)
), middle AS (
    SELECT gw_code, percentile_disc(0.5) WITHIN GROUP (ORDER BY longitude) AS longitude,
           percentile_disc(0.5) WITHIN GROUP (ORDER BY latitude) AS latitude
    FROM spot WHERE gw_code IS NOT NULL GROUP BY gw_code HAVING count(*) >= 10
), circle AS (
    SELECT gw_code, ARRAY[m.longitude, m.latitude, 500 + 2 * percentile_disc(0.8) WITHIN GROUP (
               ORDER BY conflict.haversine_km(m.longitude, m.latitude, spot.longitude, spot.latitude))] AS extent
    FROM middle AS m JOIN spot USING (gw_code) GROUP BY gw_code, m.longitude, m.latitude
)
SELECT jsonb_object_agg(gw_code, extent) AS circles FROM circle;

CREATE OR REPLACE FUNCTION conflict_store.is_in_circle(circle jsonb, longitude float8, latitude float8)
RETURNS boolean LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
    RETURN conflict.haversine_km((circle -> 0)::float8, (circle -> 1)::float8, longitude, latitude)
           <= (circle -> 2)::float8;
END $$;

CREATE OR REPLACE FUNCTION conflict_store.is_near_areas(area_ids bigint[], longitude float8, latitude float8)
RETURNS boolean LANGUAGE sql STABLE STRICT PARALLEL SAFE
RETURN EXISTS (
    SELECT FROM conflict_store.area_piece AS piece, conflict_store.longitude_reach(latitude, 1) AS reach
    WHERE piece.area_id = ANY (area_ids)
      AND (piece.geom && ST_Expand(ST_Point(longitude, latitude, 4326), reach, 1) OR abs(longitude) + reach > 180)
      -- Flat degrees never understate a distance, and are far quicker.
      AND (ST_DWithin(piece.geom, ST_Point(longitude, latitude, 4326), 0.89)
           OR ST_DWithin(ST_Segmentize(piece.geom, 1)::geography, ST_Point(longitude, latitude, 4326)::geography,
                         100000, false)));

-- Only the rows that a query asks for are judged, by the cheapest test first.
CREATE OR REPLACE VIEW conflict.suspect_location AS
SELECT l.location_id, l.source, l.source_event_id, l.country, l.longitude, l.latitude,
       CASE WHEN (l.longitude, l.latitude) = (0, 0) THEN 'at 0, 0'
            WHEN abs(l.longitude) > 90 THEN 'far outside its country'
            WHEN coalesce(conflict_store.is_near_areas(border.area_ids, l.latitude, l.longitude),
                          conflict_store.is_in_circle((TABLE conflict_store.country_circles) -> l.gw_code::text,
                                                      l.latitude, l.longitude))
            THEN 'longitude and latitude swapped'
            ELSE 'far outside its country' END AS reason,
       l.geom
FROM conflict.event_location AS l LEFT JOIN conflict_store.bordered_country AS border USING (gw_code)
WHERE CASE
    WHEN (l.longitude, l.latitude) = (0, 0) THEN true
    WHEN l.geo_precision = 7 OR l.gw_code IS NULL THEN false
    -- No point of a grid cell is 100 km from the country that holds most of it.
    WHEN l.priogrid_gid * 1000 + l.gw_code IN (
        SELECT gid * 1000 + gw_code FROM conflict_store.cell_country WHERE gw_code IS NOT NULL) THEN false
    WHEN border.gw_code IS NULL AND conflict_store.is_in_circle(
        (TABLE conflict_store.country_circles) -> l.gw_code::text, l.longitude, l.latitude) IS NOT FALSE THEN false
    WHEN EXISTS (SELECT FROM conflict.location_area AS link JOIN conflict.area AS a USING (area_id)
                 WHERE link.location_id = l.location_id AND a.gw_code = l.gw_code OFFSET 0) THEN false
    ELSE conflict_store.is_near_areas(border.area_ids, l.longitude, l.latitude) IS NOT TRUE END;

CALL conflict_store.describe('conflict.suspect_location',
    'Current locations whose point looks wrong. They are loaded and counted all the same. Far means over 100 km
     from the country in a level-0 layer; without one, far beyond the country''s other events.', $$
    reason: at 0, 0; longitude and latitude swapped; or far outside its country.
$$);

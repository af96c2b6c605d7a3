-- Variables of countries, grid cells and areas, and a check of points against their countries.

CALL conflict_store.describe('conflict.indicator', 'One value of a variable for a country, cell or area.', $$
    layer: country, priogrid, or the name of a polygon layer.
    code: The unit as text: a Gleditsch-Ward code, a gid or an area's code. An unmatched country keeps the file's code after its system, as in iso:WLD.
    year: The year. NULL for a static variable.
    variable: Name of the variable, in lower case.
    value: The value of a numeric variable.
    label: The value of a text variable.
    gw_code: Gleditsch-Ward code, in the country layer. NULL where unmatched.
$$);

CALL conflict_store.describe('conflict.indicator_variable', 'The variables in indicator, and where each came from.', $$
    layer: country, priogrid, or the name of a polygon layer.
    variable: Name of the variable.
    file_name: The file that it was last loaded from.
    loaded_at: When that was.
    stat: For a variable from a raster: sum, mean or max. NULL for one from a table.
$$);

CREATE OR REPLACE VIEW conflict_store.country_extent AS
WITH border AS (
    -- Only a layer of countries shows where one ends. Its outline may be rough, given the limit.
    SELECT gw_code, ST_Collect(ST_Simplify(geom, 0.02, true)) AS geom
    FROM conflict.area JOIN conflict.layer USING (layer) WHERE level = 0 AND gw_code IS NOT NULL GROUP BY gw_code
), spot AS (
    SELECT DISTINCT gw_code, longitude, latitude FROM conflict.event_location
    WHERE gw_code NOT IN (SELECT gw_code FROM border)
), middle AS (
    SELECT gw_code, percentile_disc(0.5) WITHIN GROUP (ORDER BY longitude) AS longitude,
           percentile_disc(0.5) WITHIN GROUP (ORDER BY latitude) AS latitude
    FROM spot GROUP BY gw_code HAVING count(*) >= 10
)
SELECT gw_code, geom, 100::float8 AS limit_km FROM border
UNION ALL
SELECT gw_code, ST_Point(m.longitude, m.latitude, 4326),
       500 + 2 * percentile_disc(0.8) WITHIN GROUP (
           ORDER BY conflict.haversine_km(m.longitude, m.latitude, spot.longitude, spot.latitude))
FROM middle AS m JOIN spot USING (gw_code) GROUP BY gw_code, m.longitude, m.latitude;

CREATE OR REPLACE VIEW conflict.suspect_location AS
WITH extent AS MATERIALIZED (SELECT * FROM conflict_store.country_extent),
spot AS MATERIALIZED (
    -- A location that is linked to its own country's border needs no measuring.
    SELECT DISTINCT gw_code, longitude, latitude FROM conflict.event_location AS l
    WHERE geo_precision < 7 AND NOT EXISTS (
        SELECT FROM conflict.location_area AS link JOIN conflict.area AS a USING (area_id)
        WHERE link.location_id = l.location_id AND a.gw_code = l.gw_code)
), far AS MATERIALIZED (
    SELECT spot.*, CASE WHEN abs(longitude) <= 90 THEN
        ST_DWithin(extent.geom::geography, ST_Point(latitude, longitude, 4326)::geography, limit_km * 1000, false)
        END AS fits_if_swapped
    FROM spot JOIN extent USING (gw_code)
    WHERE NOT ST_DWithin(extent.geom::geography, ST_Point(longitude, latitude, 4326)::geography, limit_km * 1000, false)
)
SELECT l.location_id, l.source, l.source_event_id, l.country, l.longitude, l.latitude,
       CASE WHEN (l.longitude, l.latitude) = (0, 0) THEN 'at 0, 0'
            WHEN far.fits_if_swapped THEN 'longitude and latitude swapped'
            ELSE 'far outside its country' END AS reason,
       l.geom
FROM conflict.event_location AS l LEFT JOIN far USING (gw_code, longitude, latitude)
WHERE (l.longitude, l.latitude) = (0, 0) OR far.gw_code IS NOT NULL;

CALL conflict_store.describe('conflict.suspect_location',
    'Current locations whose point looks wrong. They are loaded and counted all the same. Far means over 100 km
     from the country in a level-0 layer; without one, far beyond the country''s other events.', $$
    reason: at 0, 0; longitude and latitude swapped; or far outside its country.
$$);

-- Distances, areas and grid arithmetic. Standard bodies bind PostGIS when created, and still inline.

CREATE OR REPLACE FUNCTION conflict.haversine_km(lon1 float8, lat1 float8, lon2 float8, lat2 float8)
RETURNS float8 LANGUAGE sql IMMUTABLE PARALLEL SAFE
-- The cap guards against rounding at the antipodes; float8smaller keeps NULL, which least() would drop.
RETURN 2 * 6371.0088::float8 * asin(float8smaller(1, sqrt(
    sin(radians(lat2 - lat1) / 2) ^ 2
    + cos(radians(lat1)) * cos(radians(lat2)) * sin(radians(lon2 - lon1) / 2) ^ 2)));
COMMENT ON FUNCTION conflict.haversine_km IS
    'Great-circle distance in kilometres between two points in degrees, on a sphere of radius 6371.0088 km.';

CREATE OR REPLACE FUNCTION conflict.priogrid_gid(lon float8, lat float8)
RETURNS integer LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN abs(lon) <= 180 AND abs(lat) <= 90 THEN
    least(floor(lat * 2)::integer + 180, 359) * 720 + least(floor(lon * 2)::integer + 360, 719) + 1 END;
COMMENT ON FUNCTION conflict.priogrid_gid IS
    'The PRIO-GRID cell of a point. A point on an edge belongs to the cell north or east of it, as in GED; '
    'longitude 180 and latitude 90 stay in the last column and row. NULL off the globe.';

CREATE OR REPLACE FUNCTION conflict.area_km2(geom geometry)
RETURNS float8 LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ST_Area(ST_Transform(ST_Segmentize(ST_Transform(geom, 4326), 0.1), 6933)) / 1e6;
COMMENT ON FUNCTION conflict.area_km2 IS
    'Square kilometres on the WGS 84 ellipsoid, with edges running straight in longitude and latitude.';

-- A geometry without an SRID is taken for degrees.
CREATE OR REPLACE FUNCTION conflict_store.in_degrees(geom geometry)
RETURNS geometry LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE ST_SRID(geom) WHEN 4326 THEN geom WHEN 0 THEN ST_SetSRID(geom, 4326) ELSE ST_Transform(geom, 4326) END;

-- A distance as degrees of arc, with slack for rounding.
CREATE OR REPLACE FUNCTION conflict_store.radius_degrees(km float8)
RETURNS float8 LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN least(degrees(km / 6371.0088) + 1e-9, 180);

-- How many degrees of longitude a circle reaches to either side. Its radius is in degrees.
CREATE OR REPLACE FUNCTION conflict_store.longitude_reach(lat float8, radius float8)
RETURNS float8 LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN abs(lat) + radius > 89.999 THEN 180 ELSE degrees(asin(sin(radians(radius)) / cos(radians(lat)))) END;

CALL conflict_store.describe('conflict.priogrid', 'The 259,200 half-degree cells of PRIO-GRID.', $$
    gid: PRIO-GRID cell, from 1 in the south-west, counting east and then north.
    grid_row: Row of the cell, from 1 at the south pole.
    grid_col: Column of the cell, from 1 at 180 degrees west.
    longitude: Longitude of the cell's centre.
    latitude: Latitude of the cell's centre.
    area_km2: Area in square kilometres on the ellipsoid.
$$);

CALL conflict_store.describe('conflict.h3', 'The H3 cells at resolution 5 that hold a loaded location.', $$
    h3_id: The base cell and digits of the H3 index, which unlike the whole index survive a float.
$$);

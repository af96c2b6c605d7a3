-- Overlays: how much of each grid cell or area a polygon covers.

CALL conflict_store.declare_type('conflict.priogrid_share', 'The part of a cell that a polygon covers.', $$
    gid integer
    area_km2 float8: Square kilometres of the cell that are covered.
    share float8: That area as a share of the cell, from 0 to 1.
$$);

CALL conflict_store.declare_type('conflict.area_share', 'The part of an area that a polygon covers.', $$
    area_id bigint
    area_km2 float8: Square kilometres of the area that are covered.
    share float8: That part as a share of the area, from 0 to 1.
$$);

-- The grid columns, counted from Greenwich, that the parts of a geometry reach into.
CREATE OR REPLACE FUNCTION conflict_store.grid_columns(part geometry)
RETURNS int4range LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN int4range(floor(ST_XMin(part) * 2)::integer, ceil(ST_XMax(part) * 2)::integer);

-- The lower and upper edge of a row or column, a tenth of a millimetre inside it. ST_ClipByBox2D is fast,
-- but goes wrong where a vertex lies exactly on the box.
CREATE OR REPLACE FUNCTION conflict_store.low_edge(line integer)
RETURNS float8 LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN line * 0.5::float8 + 1.0371e-9::float8;
CREATE OR REPLACE FUNCTION conflict_store.high_edge(line integer)
RETURNS float8 LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN (line + 1) * 0.5::float8 - 1.0371e-9::float8;

-- It also goes wrong where a hole touches another ring.
CREATE OR REPLACE FUNCTION conflict_store.clip(shape geometry, box geometry, do_rings_touch boolean)
RETURNS geometry LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN do_rings_touch THEN ST_CollectionExtract(ST_Intersection(shape, box), 3)
            ELSE ST_ClipByBox2D(shape, box) END;

-- The polygon is cut into rows. In each, only the cells that its outline crosses need clipping.
-- The polygons in a geometry, in degrees. One that crosses itself has no inside to measure.
CREATE OR REPLACE FUNCTION conflict_store.valid_polygons(geom geometry)
RETURNS geometry LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE SET search_path FROM CURRENT AS $$
DECLARE
    shape CONSTANT geometry := ST_CollectionExtract(conflict_store.in_degrees(geom), 3);
BEGIN
    IF NOT ST_IsValid(shape, 0) THEN
        RAISE invalid_parameter_value USING MESSAGE = format(
            'The polygon is not valid: %s. Repair it with ST_MakeValid',
            ST_IsValidReason(shape));
    END IF;
    RETURN shape;
END $$;

CREATE OR REPLACE FUNCTION conflict.overlay_priogrid(geom geometry)
RETURNS SETOF conflict.priogrid_share LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 100
SET search_path FROM CURRENT SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    shape CONSTANT geometry := conflict_store.valid_polygons(geom);
    outline CONSTANT geometry := ST_Boundary(shape);
    do_rings_touch CONSTANT boolean := ST_NRings(shape) > ST_NumGeometries(shape) AND NOT ST_IsSimple(outline);
BEGIN
    IF ST_IsEmpty(shape) THEN
        RETURN;
    END IF;
    PERFORM conflict_store.require(
        ST_XMin(shape) > -180.001 AND ST_XMax(shape) < 180.001 AND ST_YMin(shape) > -90.001 AND ST_YMax(shape) < 90.001,
        'The polygon lies beyond longitude 180 or latitude 90. Set its SRID, or split it at the antimeridian');
    RETURN QUERY
    SELECT strip.first_gid + 360 + cell.grid_column, cell.share * strip.cell_km2, cell.share
    FROM (
        SELECT g.gid AS first_gid, g.area_km2 AS cell_km2, 4 / cosd(g.latitude) AS share_scale,
               0.3 * tand(abs(g.latitude) + 0.2) AS curvature,
               conflict_store.clip(shape, band.box, do_rings_touch) AS geom,
               (SELECT coalesce(range_agg(conflict_store.grid_columns(arc.geom)), '{}')
                FROM (SELECT (ST_Dump(ST_ClipByBox2D(outline, band.box))).geom) AS arc) AS crossed
        FROM generate_series(floor(ST_YMin(shape) * 2)::integer, ceil(ST_YMax(shape) * 2)::integer - 1) AS line,
        LATERAL (SELECT ST_MakeEnvelope(-181, conflict_store.low_edge(line), 181, conflict_store.high_edge(line),
                                        4326) AS box OFFSET 0) AS band,
        LATERAL (SELECT * FROM conflict.priogrid WHERE gid = (line + 180) * 720 + 1 LIMIT 1) AS g
        OFFSET 0
    ) AS strip, LATERAL (
        SELECT generate_series(lower(run), upper(run) - 1) AS grid_column, 1::float8 AS share
        FROM (SELECT unnest(range_agg(conflict_store.grid_columns(part.geom)) - strip.crossed) AS run
              FROM (SELECT (ST_Dump(strip.geom)).geom) AS part) AS inside
        UNION ALL
        -- Scaling by latitude is within 0.4% of the ellipsoid's area and much cheaper, except for slivers.
        SELECT grid_column, float8smaller(1, CASE
                   WHEN degrees2 < strip.curvature * least(ST_Perimeter(piece) / 2, 0.65) ^ 3
                   THEN ST_Area(piece::geography) / 1e6 / strip.cell_km2
                   ELSE degrees2 * strip.share_scale * cos(radians(ST_Y(ST_Centroid(piece)))) END)
        FROM (SELECT *, ST_Area(piece) AS degrees2 FROM (
            SELECT grid_column, conflict_store.clip(strip.geom, box, do_rings_touch) AS piece
            -- The box is a column of its own, or clip would not be inlined.
            FROM (SELECT grid_column, ST_MakeEnvelope(conflict_store.low_edge(grid_column), -91,
                                                      conflict_store.high_edge(grid_column), 91, 4326) AS box
                  FROM (SELECT generate_series(lower(run), upper(run) - 1) AS grid_column
                        FROM (SELECT unnest(strip.crossed) AS run) AS runs) AS edge OFFSET 0) AS boxed
            OFFSET 0) AS clipped OFFSET 0) AS sized
        WHERE degrees2 > 0
    ) AS cell
    WHERE cell.grid_column BETWEEN -360 AND 359;
END $$;
COMMENT ON FUNCTION conflict.overlay_priogrid IS
    'The PRIO-GRID cells that a valid polygon covers, with the square kilometres and the share of each.';

-- What a polygon covers of a layer's areas, in pieces that do not overlap within an area.
CREATE OR REPLACE FUNCTION conflict_store.covered_parts(shape geometry, layer text)
RETURNS TABLE (area_id bigint, geom geometry) LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 100
SET search_path FROM CURRENT SET jit = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    RETURN QUERY
    SELECT piece.area_id, CASE WHEN ST_Covers(part.geom, piece.geom) THEN piece.geom
                               ELSE ST_Intersection(part.geom, piece.geom) END
    FROM ST_Dump(ST_CollectionExtract(conflict_store.in_degrees(shape), 3)) AS part,
    LATERAL (SELECT p.area_id, p.geom FROM conflict_store.area_piece AS p
             WHERE p.layer = covered_parts.layer AND ST_Intersects(part.geom, p.geom) OFFSET 0) AS piece;
END $$;

CREATE OR REPLACE FUNCTION conflict.overlay_area(geom geometry, layer text)
RETURNS SETOF conflict.area_share LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 20 SET jit = off AS $$
BEGIN
    PERFORM conflict_store.require_layer(layer);
    RETURN QUERY
    SELECT a.area_id, least(covered.km2, a.area_km2), least(covered.km2 / a.area_km2, 1)
    FROM (SELECT part.area_id, sum(conflict.area_km2(part.geom)) AS km2
          FROM conflict_store.covered_parts(conflict_store.valid_polygons(overlay_area.geom),
              overlay_area.layer) AS part
          GROUP BY part.area_id) AS covered,
    LATERAL (SELECT * FROM conflict.area WHERE area.area_id = covered.area_id LIMIT 1) AS a
    WHERE covered.km2 > 0;
END $$;
COMMENT ON FUNCTION conflict.overlay_area IS
    'The areas of a layer that a valid polygon covers, with the square kilometres and the share of each.';

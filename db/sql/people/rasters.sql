-- Summing a stored raster over a polygon.
--
-- Each line of cells is kept as running totals from the west. Within a line, a polygon holds the total at its eastern
-- edge less that at its western edge. So it is enough to walk round the outline, adding the total where it runs north
-- and subtracting it where it runs south. The work grows with the outline and not with the area, and a cell on the
-- edge counts by the part that is covered.

-- A shape's polygons in degrees, with their outer rings anticlockwise.
CREATE OR REPLACE FUNCTION conflict_store.as_polygons(shape geometry)
RETURNS geometry LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ST_ForcePolygonCCW(ST_CollectionExtract(conflict_store.in_degrees(shape), 3));

CREATE OR REPLACE FUNCTION conflict_store.raster_extent(r conflict_store.raster)
RETURNS geometry LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ST_MakeEnvelope(r.west, r.north - r.n_lines * r.cell_height, r.west + r.n_columns * r.cell_width, r.north, 4326);

-- The sum over some polygons, and the square degrees of them that have data.
CREATE OR REPLACE FUNCTION conflict_store.walk_outline(r conflict_store.raster, shape geometry, OUT total float8,
    OUT known float8)
LANGUAGE plpgsql STABLE PARALLEL SAFE
SET search_path FROM CURRENT SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    in_cells CONSTANT geometry := ST_TransScale(shape, -r.west, -r.north, 1 / r.cell_width, -1 / r.cell_height);
BEGIN
    WITH edge AS (
        SELECT lag(x) OVER () AS x1, lag(y) OVER () AS y1, x AS x2, y AS y2, corner
        FROM (SELECT ST_X(geom), ST_Y(geom), path[cardinality(path)] FROM ST_DumpPoints(in_cells))
             AS point (x, y, corner)
    ), lined AS (
        SELECT x1, y1, y2, (x2 - x1) / (y2 - y1) AS slope, generate_series(
                   greatest(floor(least(y1, y2)), 0)::integer,
                   least(ceil(greatest(y1, y2)), r.n_lines)::integer - 1) AS line
        FROM edge WHERE corner > 1 AND y1 <> y2
    ), crossing AS MATERIALIZED (
        -- The part of an edge within one line.
        SELECT line, x1 + (entry - y1) * slope AS x, (exit - entry) * slope AS east, entry - exit AS north
        FROM lined, LATERAL (SELECT least(greatest(y1, line), line + 1) AS entry,
                                    least(greatest(y2, line), line + 1) AS exit) AS ends
    ), step AS MATERIALIZED (
        -- That is walked in steps of a third of a cell at most, and each is weighed at its middle.
        SELECT line::bigint * 1000000 + floor(x)::integer / 128 AS strip_key, x, north
        FROM (SELECT line, x + east * (generate_series(1, n_steps) - 0.5::float8) / n_steps AS x,
                     north / n_steps AS north
              FROM crossing, LATERAL (SELECT floor(abs(east) * 3)::integer + 1) AS cut (n_steps)) AS stepped
        WHERE x >= 0
    ), strip AS MATERIALIZED (
        -- Each is looked up once. For one that has no data, the last before it serves.
        SELECT strip_key, s.* FROM (SELECT DISTINCT strip_key FROM step) AS needed, LATERAL (
            SELECT first_column, sum_before, known_before, sums, s.known AS counts FROM conflict_store.raster_strip AS s
            WHERE (s.raster_id, s.line) = (r.raster_id, (strip_key / 1000000)::integer)
              AND first_column <= (strip_key % 1000000 * 128)::integer
            ORDER BY first_column DESC LIMIT 1) AS s
    )
    SELECT coalesce(sum(north * (sum_before + sums[cell + 1] + part * (sums[cell + 2]::float8 - sums[cell + 1]))), 0),
           coalesce(sum(north * (known_before + get_byte(counts, cell) * (1 - part)
                                 + get_byte(counts, cell + 1) * part)), 0)
           * r.cell_width * r.cell_height
    INTO total, known
    FROM (SELECT *, least(x - first_column - cell, 1) AS part
          FROM (SELECT *, least(floor(x)::integer - first_column, 127) AS cell FROM step JOIN strip USING (strip_key)
                -- Has the cell worked out once for a step.
                OFFSET 0) AS in_strip) AS in_cell;
    -- Large totals cancel, and leave a trace.
    total := round(total * 1e4) / 1e4 + 0;
END $$;

-- The same over all the files of a variable and year. cell_size is that of the coarsest, in square degrees.
CREATE OR REPLACE FUNCTION conflict_store.raster_sum(
    variable text, year integer, shape geometry, as_of timestamptz DEFAULT NULL,
    OUT total float8, OUT known float8, OUT cell_size float8)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    SELECT coalesce(sum(walk.total), 0), coalesce(sum(walk.known), 0),
           max(r.cell_width * r.cell_height) FILTER (WHERE walk.known > 1e-12)
    INTO total, known, cell_size
    FROM (SELECT * FROM conflict_store.raster AS r
          WHERE r.variable = raster_sum.variable AND r.year IS NOT DISTINCT FROM raster_sum.year
            AND (r.loaded_at > as_of) IS NOT TRUE AND conflict_store.raster_extent(r) && shape OFFSET 0) AS r,
         conflict_store.walk_outline(r, shape) AS walk;
END $$;

-- The parts of a shape that lie within the latest borders; all of it if none are loaded.
CREATE OR REPLACE FUNCTION conflict_store.land_parts(shape geometry, borders text)
RETURNS SETOF geometry LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 5 SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    latest CONSTANT date := (
        SELECT max(least(valid_to - 1, current_date)) FROM conflict.area WHERE layer = borders);
BEGIN
    RETURN QUERY
    SELECT shape WHERE borders IS NULL
    UNION ALL
    SELECT CASE WHEN ST_Covers(part.geom, piece.geom) THEN piece.geom ELSE ST_Intersection(part.geom, piece.geom) END
    FROM ST_Dump(shape) AS part, LATERAL (
        SELECT p.geom::geometry FROM conflict_store.area_piece AS p
        WHERE p.layer = borders AND p.geom && part.geom
          AND (SELECT daterange(valid_from, valid_to) @> latest FROM conflict.area AS a
              WHERE a.area_id = p.area_id) OFFSET 0) AS piece
    WHERE ST_Intersects(part.geom, piece.geom);
END $$;

-- A cell without data may be sea, or a country that the file leaves out. So a figure needs data on nine tenths of the
-- land, and borders tell what is land. known is in square degrees.
CREATE OR REPLACE FUNCTION conflict_store.is_land_known(shape geometry, known float8, borders text,
    least_share float8 DEFAULT 0.9)
RETURNS boolean LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN CASE WHEN coalesce(known, 0) <= 1e-12 THEN false WHEN known >= least_share * ST_Area(shape) THEN true
                ELSE known >= least_share * (
                    SELECT coalesce(sum(ST_Area(land)), 0) FROM conflict_store.land_parts(shape, borders) AS land) END;
END $$;

-- A raster's sum over a shape, or NULL if it lacks data there or the shape is smaller than min_cells of its cells.
CREATE OR REPLACE FUNCTION conflict_store.trusted_sum(
    variable text, year integer, shape geometry, borders text, min_cells float8 DEFAULT 10,
        as_of timestamptz DEFAULT NULL,
    OUT total float8, OUT cell_size float8)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
BEGIN
    SELECT s.total, s.cell_size INTO total, cell_size FROM conflict_store.raster_sum(variable, year, shape, as_of) AS s
    WHERE CASE WHEN ST_Area(shape) >= min_cells * s.cell_size
        THEN conflict_store.is_land_known(shape, s.known, borders) END;
END $$;

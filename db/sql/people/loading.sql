-- What loading a raster or a layer needs: each unit's sum, and a check that two files do not overlap.

-- The cells or areas that a raster of some year gives values to: dated areas as they stood at its end.
CREATE OR REPLACE FUNCTION conflict_store.units_under(layer text, year integer, extent geometry)
RETURNS TABLE (code text, geom geometry) LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    RETURN QUERY
    SELECT g.gid::text, g.geom::geometry FROM conflict.priogrid AS g
    WHERE units_under.layer = 'priogrid' AND ST_Intersects(g.geom, extent)
    UNION ALL
    SELECT a.code, a.geom::geometry FROM conflict.area AS a
    WHERE a.layer = units_under.layer AND ST_Intersects(a.geom, extent)
      AND daterange(a.valid_from, a.valid_to) @> coalesce(make_date(year, 12, 31), current_date);
END $$;

-- Brings a layer's sums of a stored raster up to date, unless the layer has its own variable of that name.
CREATE OR REPLACE PROCEDURE conflict_store.sum_raster(layer text, variable text, year integer)
LANGUAGE plpgsql SET search_path FROM CURRENT SET jit = off AS $$
#variable_conflict use_column
DECLARE
    borders CONSTANT text := conflict_store.border_layer();
    files record;
BEGIN
    IF EXISTS (SELECT FROM conflict.indicator_variable AS v
               WHERE (v.layer, v.variable) = (sum_raster.layer, sum_raster.variable) AND v.stat IS NULL) THEN
        RETURN;
    END IF;
    SELECT ST_Union(conflict_store.raster_extent(r)) AS extent, string_agg(file_name, ', ' ORDER BY file_name) AS names
    INTO files FROM conflict_store.raster AS r
        WHERE r.variable = sum_raster.variable AND r.year IS NOT DISTINCT FROM sum_raster.year;
    WITH summed AS MATERIALIZED (
        -- A raster as coarse as the grid still serves the grid.
        SELECT code, total FROM conflict_store.units_under(sum_raster.layer, sum_raster.year, files.extent),
             conflict_store.trusted_sum(sum_raster.variable, sum_raster.year, conflict_store.as_polygons(geom), borders,
                                        CASE sum_raster.layer WHEN 'priogrid' THEN 0.99 ELSE 10 END)
        WHERE total IS NOT NULL
    ), gone AS (
        DELETE FROM conflict.indicator AS i
        WHERE (i.layer, i.variable) = (sum_raster.layer, sum_raster.variable)
          AND i.year IS NOT DISTINCT FROM sum_raster.year
          AND i.code NOT IN (SELECT code FROM summed)
    )
    INSERT INTO conflict.indicator AS i (layer, variable, code, year, value)
    SELECT sum_raster.layer, sum_raster.variable, code, sum_raster.year, total FROM summed
    ON CONFLICT (layer, variable, code, year) DO UPDATE SET value = excluded.value WHERE i.value <> excluded.value;
    INSERT INTO conflict.indicator_variable (layer, variable, file_name, stat)
    VALUES (sum_raster.layer, sum_raster.variable, files.names, 'sum')
    ON CONFLICT (layer, variable) DO UPDATE SET file_name = excluded.file_name, loaded_at = now();
END $$;

-- Gives a layer that has been loaded the sums of every stored raster. New borders bear on those of all layers.
CREATE OR REPLACE PROCEDURE conflict_store.sum_rasters(layer text) LANGUAGE plpgsql AS $$
DECLARE
    due record;
BEGIN
    FOR due IN
        SELECT DISTINCT l.layer, r.variable, r.year
        FROM conflict_store.raster AS r, (SELECT l.layer FROM conflict.layer AS l UNION ALL SELECT 'priogrid') AS l
        WHERE (l.layer = sum_rasters.layer OR sum_rasters.layer = (SELECT conflict_store.border_layer()))
          AND r.variable NOT IN (SELECT conflict_store.kept_populations())
        ORDER BY 1, 2, 3
    LOOP
        CALL conflict_store.sum_raster(due.layer, due.variable, due.year);
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION conflict_store.has_data_at(r conflict_store.raster, longitude float8, latitude float8)
RETURNS boolean LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT EXISTS (
        SELECT FROM conflict_store.raster_strip AS s,
               LATERAL (SELECT floor((longitude - r.west) / r.cell_width)::integer AS x) AS cell
        WHERE (s.raster_id, s.line, s.first_column) = (r.raster_id,
            floor((r.north - latitude) / r.cell_height)::integer, x / 128 * 128)
          AND get_byte(s.known, x % 128 + 1) > get_byte(s.known, x % 128))
$$;

-- The share of the smaller raster's data that lies on the other's too, from 100 by 100 points of their overlap.
CREATE OR REPLACE FUNCTION conflict_store.shared_ground(a conflict_store.raster, b conflict_store.raster)
RETURNS float8 LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    common CONSTANT geometry := ST_Intersection(conflict_store.raster_extent(a), conflict_store.raster_extent(b));
BEGIN
    RETURN (SELECT avg((conflict_store.has_data_at(a, x, y)
      AND conflict_store.has_data_at(b, x, y))::integer) * ST_Area(common)
                   / least((conflict_store.walk_outline(a,
                       conflict_store.as_polygons(conflict_store.raster_extent(a)))).known,
                           (conflict_store.walk_outline(b,
                               conflict_store.as_polygons(conflict_store.raster_extent(b)))).known)
            FROM generate_series(0.005, 1, 0.01) AS east, generate_series(0.005, 1, 0.01) AS north,
                 LATERAL (SELECT ST_XMin(common) + east * (ST_XMax(common) - ST_XMin(common)) AS x,
                                 ST_YMin(common) + north * (ST_YMax(common) - ST_YMin(common)) AS y) AS point
            WHERE ST_Area(common) > 0);
END $$;

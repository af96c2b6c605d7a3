-- Linking the locations of every release to areas. A link rests on its own release alone, so it never changes.

CREATE OR REPLACE FUNCTION conflict.max_precision(level integer)
RETURNS integer LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE level WHEN 0 THEN 6 WHEN 1 THEN 4 ELSE 3 END;
COMMENT ON FUNCTION conflict.max_precision IS
    'The coarsest geo_precision that counts by default in a layer of an admin level: 6 for countries, '
    '4 for level 1, and 3 for level 2 and for layers without a level.';

-- The areas that cover each distinct point of some releases.
CREATE OR REPLACE FUNCTION conflict_store.covering_areas(release_ids integer[], layer text, days daterange)
RETURNS TABLE (longitude float8, latitude float8, area_id bigint, is_inside boolean)
LANGUAGE sql STABLE PARALLEL SAFE BEGIN ATOMIC
    -- The index of pieces is asked once for each grid cell, which costs far less than once for each point.
    WITH cell AS MATERIALIZED (
        SELECT points, ST_Envelope(ST_Collect(points)) AS box FROM (
            SELECT array_agg(ST_Point(longitude, latitude, 4326)) AS points
            FROM (SELECT DISTINCT priogrid_gid, longitude, latitude FROM conflict_store.location
                  WHERE release_id = ANY (release_ids)) AS spot
            GROUP BY priogrid_gid) AS gathered
    ), hit AS (
        SELECT ST_X(point) AS longitude, ST_Y(point) AS latitude, piece.area_id, bool_or(is_inside) AS is_inside_piece
        FROM cell,
        LATERAL (SELECT p.area_id, p.geom FROM conflict_store.area_piece AS p
                 WHERE p.layer = covering_areas.layer AND p.geom && cell.box AND (
                     SELECT daterange(a.valid_from, a.valid_to) && days FROM conflict.area AS a
                     WHERE a.area_id = p.area_id) OFFSET 0) AS piece,
        -- One piece at a time, so that PostGIS keeps its index of that piece's edges.
        LATERAL (SELECT point, ST_Contains(piece.geom, point) AS is_inside FROM unnest(cell.points) AS point
                 WHERE ST_Intersects(piece.geom, point) OFFSET 0) AS tested
        GROUP BY 1, 2, 3
    )
    SELECT longitude, latitude, area_id,
           -- The edge of a piece may be only a cut through the area.
           is_inside_piece OR (SELECT ST_Contains(whole.geom, ST_Point(longitude, latitude, 4326))
                               FROM conflict.area AS whole WHERE whole.area_id = hit.area_id)
    FROM hit;
END;

-- Leaves in pg_temp.new_link each area that a location lies inside, or one of those whose border it lies on.
-- In an admin layer it gets one area whatever the overlaps, so that totals add up.
CREATE OR REPLACE PROCEDURE conflict_store.link_covered(release_ids integer[], layer text, is_partition boolean)
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    -- Only a layer with dated areas is worth the look at every row.
    days CONSTANT daterange := CASE WHEN EXISTS (
        SELECT FROM conflict.area AS a
        WHERE a.layer = link_covered.layer AND coalesce(valid_from, valid_to) IS NOT NULL)
        THEN (SELECT daterange(min(date_start), max(date_start), '[]') FROM conflict_store.location
              WHERE release_id = ANY (release_ids)) ELSE '(,)' END;
BEGIN
    CREATE TEMP TABLE new_link AS
    WITH placed AS MATERIALIZED (
        SELECT hit.*, a.code, a.area_km2, daterange(a.valid_from, a.valid_to) AS in_force,
               count(*) OVER (PARTITION BY hit.longitude, hit.latitude) > 1 AS is_contested
        FROM conflict_store.covering_areas(release_ids, link_covered.layer, days) AS hit
        JOIN conflict.area AS a USING (area_id)
    ), candidate AS NOT MATERIALIZED (
        SELECT l.release_id, l.location_id, l.gw_code, l.geo_precision, placed.*,
               CASE WHEN is_inside THEN 'inside' ELSE 'border' END AS method, 0::float8 AS distance_km
        FROM conflict_store.location AS l JOIN placed USING (longitude, latitude)
        WHERE l.release_id = ANY (release_ids) AND placed.in_force @> l.date_start
    )
    SELECT release_id, location_id, gw_code, geo_precision, area_id, method, distance_km
    FROM candidate WHERE NOT is_contested
    UNION ALL
    SELECT release_id, location_id, gw_code, geo_precision, area_id, method, distance_km FROM (
        SELECT *, row_number() OVER (
            PARTITION BY release_id, location_id ORDER BY is_inside DESC, area_km2, code COLLATE "C") AS rank
        FROM candidate WHERE is_contested AND (SELECT bool_or(is_contested) FROM placed)
    ) AS ranked WHERE rank = 1 OR (is_inside AND NOT is_partition);
    ANALYZE pg_temp.new_link (release_id, location_id);
END $$;

-- Adds to pg_temp.new_link, for a location outside every area, the nearest one of its own country within 5 km.
CREATE OR REPLACE PROCEDURE conflict_store.link_offshore(release_ids integer[], layer text)
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    snap_km CONSTANT float8 := 5;
BEGIN
    WITH outside AS MATERIALIZED (
        SELECT release_id, location_id, gw_code, geo_precision, longitude, latitude, date_start
        FROM conflict_store.location AS l
        WHERE l.release_id = ANY (release_ids) AND l.gw_code IS NOT NULL AND NOT EXISTS (
            SELECT FROM pg_temp.new_link AS link
            WHERE (link.release_id, link.location_id) = (l.release_id, l.location_id))
    ), near AS MATERIALIZED (
        SELECT spot.longitude, spot.latitude, piece.area_id,
               min(ST_Distance(ST_Segmentize(piece.geom, 0.1)::geography, point::geography)) / 1000 AS km
        FROM (SELECT DISTINCT longitude, latitude FROM outside WHERE geo_precision < 7) AS spot
        CROSS JOIN LATERAL ST_Point(spot.longitude, spot.latitude, 4326) AS point
        JOIN conflict_store.area_piece AS piece ON piece.layer = link_offshore.layer
         AND ST_DWithin(piece.geom, point, snap_km / 110 / greatest(cosd(spot.latitude), 0.01))
        GROUP BY 1, 2, 3
    ),
    -- Where a layer does not say which country an area is in, the locations inside it do. A country with
    -- under a quarter of its locations in the layer is a neighbour, whose strays prove nothing.
    tally AS MATERIALIZED (
        SELECT release_id, area_id, gw_code, count(*) AS n FROM pg_temp.new_link GROUP BY 1, 2, 3
        UNION ALL
        SELECT release_id, NULL, gw_code, count(*) FROM outside GROUP BY 1, 3
    ), mapped_country AS (
        SELECT release_id, gw_code FROM tally GROUP BY release_id, gw_code
        HAVING 4 * sum(n) FILTER (WHERE area_id IS NOT NULL) >= sum(n)
    ), majority AS (
        SELECT DISTINCT ON (release_id, area_id) release_id, area_id, gw_code FROM tally
        ORDER BY release_id, area_id, n DESC, gw_code
    )
    INSERT INTO pg_temp.new_link
    SELECT DISTINCT ON (o.release_id, o.location_id)
           o.release_id, o.location_id, o.gw_code, o.geo_precision, a.area_id, 'snapped', near.km
    FROM outside AS o
    JOIN near USING (longitude, latitude)
    JOIN conflict.area AS a USING (area_id)
    LEFT JOIN majority USING (release_id, area_id)
    WHERE o.geo_precision < 7 AND near.km <= snap_km AND daterange(a.valid_from, a.valid_to) @> o.date_start
      AND coalesce(a.gw_code = o.gw_code,
                   majority.gw_code = o.gw_code AND (o.release_id, o.gw_code) IN (SELECT * FROM mapped_country))
    ORDER BY o.release_id, o.location_id, near.km, a.code COLLATE "C";
END $$;

-- Copies to conflict.location_area the links that some releases' current rows lack. NULL stands for every layer.
CREATE OR REPLACE PROCEDURE conflict_store.show_links(release_ids integer[], layer text)
LANGUAGE plpgsql SET enable_nestloop = off SET enable_mergejoin = off SET work_mem = '256MB' SET jit = off
SET plan_cache_mode = force_custom_plan SET default_statistics_target = 20 AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM conflict.layer) THEN
        RETURN;
    END IF;
    INSERT INTO conflict.location_area (location_id, area_id, layer, method, distance_km, is_precise_enough)
    SELECT link.location_id, link.area_id, link.layer, link.method, link.distance_km, link.is_precise_enough
    FROM conflict_store.area_link AS link JOIN conflict_store.current_location AS l USING (release_id, location_id)
    WHERE release_id = ANY (release_ids) AND (show_links.layer IS NULL OR link.layer = show_links.layer)
      AND NOT EXISTS (SELECT FROM conflict.location_area AS shown
                      WHERE (shown.location_id, shown.area_id) = (link.location_id, link.area_id))
    ORDER BY link.location_id;
    IF FOUND THEN
        ANALYZE conflict.location_area;
    END IF;
END $$;

-- Links the rows of some releases that have no area in a layer yet. NULL stands for every layer.
CREATE OR REPLACE PROCEDURE conflict_store.link_releases(release_ids integer[], layer text)
-- The statistics know nothing of a new layer's links, and a loop over them is quadratic.
LANGUAGE plpgsql SET enable_nestloop = off SET enable_mergejoin = off SET work_mem = '256MB' SET jit = off
SET plan_cache_mode = force_custom_plan SET default_statistics_target = 20 AS $$
DECLARE
    target record;
BEGIN
    FOR target IN SELECT l.layer, l.level, conflict.max_precision(l.level) FROM conflict.layer AS l
        WHERE l.layer = coalesce(link_releases.layer, l.layer)
    LOOP
        CALL conflict_store.link_covered(release_ids, target.layer, is_partition => target.level IS NOT NULL);
        IF target.level IS NOT NULL THEN
            CALL conflict_store.link_offshore(release_ids, target.layer);
        END IF;
        INSERT INTO conflict_store.area_link
            (release_id, location_id, area_id, layer, method, distance_km, is_precise_enough)
        SELECT release_id, location_id, area_id, target.layer, method, distance_km,
               geo_precision <= target.max_precision
        FROM pg_temp.new_link AS new WHERE NOT EXISTS (
            SELECT FROM conflict_store.area_link AS old
            WHERE (old.layer, old.release_id, old.location_id) = (target.layer, new.release_id, new.location_id)
              AND old.release_id = ANY (release_ids))
        -- Rows go into an index fastest in its own order.
        ORDER BY release_id, location_id;
        DROP TABLE pg_temp.new_link;
    END LOOP;
    IF FOUND THEN
        ANALYZE conflict_store.area_link (layer, release_id, location_id, area_id);
        CALL conflict_store.show_links(release_ids, layer);
    END IF;
END $$;

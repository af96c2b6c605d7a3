-- Linking the locations of every release to areas. A link rests on its own release alone, so it never changes.

CREATE OR REPLACE FUNCTION conflict.max_precision(level integer)
RETURNS integer LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE level WHEN 0 THEN 6 WHEN 1 THEN 4 ELSE 3 END;
COMMENT ON FUNCTION conflict.max_precision IS
    'The coarsest geo_precision that counts by default in a layer of an admin level: 6 for countries, '
    '4 for level 1, and 3 for level 2 and for layers without a level.';

-- A location gets each area that it lies inside, or one of those whose border it lies on.
-- In an admin layer it gets one area whatever the overlaps, so that totals add up.
CREATE OR REPLACE PROCEDURE conflict_store.link_covered(layer text, is_partition boolean)
LANGUAGE plpgsql SET search_path FROM CURRENT SET work_mem = '256MB' SET jit = off AS $$
DECLARE
    days CONSTANT daterange := (SELECT daterange(min(date_start), max(date_start), '[]') FROM pg_temp.unlinked);
BEGIN
    WITH spot AS MATERIALIZED (
        SELECT longitude, latitude, ST_Point(longitude, latitude, 4326) AS geom
        FROM (SELECT DISTINCT longitude, latitude FROM pg_temp.unlinked) AS distinct_spot
    ), boxed AS MATERIALIZED (
        SELECT piece.piece_id, array_agg(spot.geom) AS points
        FROM spot JOIN conflict_store.area_piece AS piece ON piece.layer = link_covered.layer
          AND piece.geom && spot.geom
        GROUP BY piece.piece_id
    ), hit AS (
        -- One piece at a time, so that PostGIS keeps its index of that piece's edges.
        SELECT ST_X(point) AS longitude, ST_Y(point) AS latitude, area_id, bool_or(is_inside) AS is_inside_piece
        FROM boxed,
        LATERAL (SELECT p.area_id, p.geom FROM conflict_store.area_piece AS p
                 WHERE p.piece_id = boxed.piece_id AND (
                     SELECT daterange(a.valid_from, a.valid_to) && days FROM conflict.area AS a
                     WHERE a.area_id = p.area_id) OFFSET 0) AS piece,
        LATERAL (SELECT point, ST_Contains(piece.geom, point) AS is_inside FROM unnest(boxed.points) AS point
                 WHERE ST_Intersects(piece.geom, point) OFFSET 0) AS tested
        GROUP BY 1, 2, 3
    ), placed AS MATERIALIZED (
        SELECT hit.longitude, hit.latitude, a.area_id, a.code, a.area_km2,
               daterange(a.valid_from, a.valid_to) AS in_force,
               count(*) OVER (PARTITION BY hit.longitude, hit.latitude) > 1 AS is_contested,
               -- The edge of a piece may be only a cut through the area.
               CASE WHEN hit.is_inside_piece THEN true
                    ELSE (SELECT ST_Contains(whole.geom, ST_Point(hit.longitude, hit.latitude, 4326))
                          FROM conflict.area AS whole WHERE whole.area_id = hit.area_id) END AS is_inside
        FROM hit JOIN conflict.area AS a USING (area_id)
    ), candidate AS NOT MATERIALIZED (
        SELECT u.release_id, u.location_id, u.is_precise_enough, placed.*
        FROM pg_temp.unlinked AS u JOIN placed USING (longitude, latitude)
        WHERE placed.in_force @> u.date_start
    ), chosen AS (
        SELECT release_id, location_id, area_id, is_inside, is_precise_enough FROM candidate WHERE NOT is_contested
        UNION ALL
        SELECT release_id, location_id, area_id, is_inside, is_precise_enough FROM (
            SELECT *, row_number() OVER (
                PARTITION BY release_id, location_id ORDER BY is_inside DESC, area_km2, code COLLATE "C") AS rank
            FROM candidate WHERE is_contested
        ) AS ranked WHERE rank = 1 OR (is_inside AND NOT is_partition)
    )
    INSERT INTO conflict_store.area_link
        (release_id, location_id, area_id, layer, method, distance_km, is_precise_enough)
    SELECT release_id, location_id, area_id, link_covered.layer, CASE WHEN is_inside THEN 'inside' ELSE 'border' END, 0,
           is_precise_enough
    FROM chosen;
END $$;

-- A location outside every area joins the nearest one of its own country within 5 km.
CREATE OR REPLACE PROCEDURE conflict_store.link_offshore(release_ids integer[], layer text)
LANGUAGE plpgsql SET search_path FROM CURRENT SET work_mem = '256MB' SET jit = off AS $$
DECLARE
    snap_km CONSTANT float8 := 5;
BEGIN
    WITH outside AS MATERIALIZED (
        SELECT * FROM pg_temp.unlinked AS u
        WHERE u.gw_code IS NOT NULL AND u.geo_precision < 7 AND NOT EXISTS (
            SELECT FROM conflict_store.area_link AS link
            WHERE (link.release_id, link.location_id, link.layer) = (u.release_id, u.location_id, link_offshore.layer))
    ), near AS MATERIALIZED (
        SELECT spot.longitude, spot.latitude, piece.area_id,
               min(ST_Distance(ST_Segmentize(piece.geom, 0.1)::geography, point::geography)) / 1000 AS km
        FROM (SELECT DISTINCT longitude, latitude FROM outside) AS spot
        CROSS JOIN LATERAL ST_Point(spot.longitude, spot.latitude, 4326) AS point
        JOIN conflict_store.area_piece AS piece ON piece.layer = link_offshore.layer
         AND ST_DWithin(piece.geom, point, snap_km / 110 / greatest(cosd(spot.latitude), 0.01))
        GROUP BY 1, 2, 3
    ),
    -- Where a layer does not say which country an area is in, the locations inside it do. A country with
    -- under a quarter of its locations in the layer is a neighbour, whose strays prove nothing.
    tally AS MATERIALIZED (
        SELECT l.release_id, link.area_id, l.gw_code, count(*) AS n
        FROM conflict_store.location AS l
        LEFT JOIN conflict_store.area_link AS link
          ON (link.release_id, link.location_id, link.layer) = (l.release_id, l.location_id, link_offshore.layer)
        WHERE l.release_id = ANY (release_ids) AND EXISTS (SELECT FROM near)
        GROUP BY 1, 2, 3
    ), mapped_country AS (
        SELECT release_id, gw_code FROM tally GROUP BY release_id, gw_code
        HAVING 4 * sum(n) FILTER (WHERE area_id IS NOT NULL) >= sum(n)
    ), majority AS (
        SELECT DISTINCT ON (release_id, area_id) release_id, area_id, gw_code FROM tally
        ORDER BY release_id, area_id, n DESC, gw_code
    )
    INSERT INTO conflict_store.area_link
        (release_id, location_id, area_id, layer, method, distance_km, is_precise_enough)
    SELECT DISTINCT ON (o.release_id, o.location_id)
           o.release_id, o.location_id, a.area_id, link_offshore.layer, 'snapped', near.km, o.is_precise_enough
    FROM outside AS o
    JOIN near USING (longitude, latitude)
    JOIN conflict.area AS a USING (area_id)
    LEFT JOIN majority USING (release_id, area_id)
    WHERE near.km <= snap_km AND daterange(a.valid_from, a.valid_to) @> o.date_start
      AND coalesce(a.gw_code = o.gw_code,
                   majority.gw_code = o.gw_code AND (o.release_id, o.gw_code) IN (SELECT * FROM mapped_country))
    ORDER BY o.release_id, o.location_id, near.km, a.code COLLATE "C";
END $$;

-- Copies to conflict.location_area the links that some releases' current rows lack. NULL stands for every layer.
CREATE OR REPLACE PROCEDURE conflict_store.show_links(release_ids integer[], layer text)
LANGUAGE plpgsql SET enable_nestloop = off SET enable_mergejoin = off SET work_mem = '256MB' SET jit = off
SET plan_cache_mode = force_custom_plan AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM conflict.layer) THEN
        RETURN;
    END IF;
    INSERT INTO conflict.location_area (location_id, area_id, layer, method, distance_km, is_precise_enough)
    SELECT link.location_id, link.area_id, link.layer, link.method, link.distance_km, link.is_precise_enough
    FROM conflict_store.area_link AS link JOIN conflict_store.current_location AS l USING (release_id, location_id)
    WHERE release_id = ANY (release_ids) AND (show_links.layer IS NULL OR link.layer = show_links.layer)
      AND NOT EXISTS (SELECT FROM conflict.location_area AS shown
                      WHERE (shown.location_id, shown.area_id) = (link.location_id, link.area_id));
    IF FOUND THEN
        ANALYZE conflict.location_area;
    END IF;
END $$;

-- Links the rows of some releases that have no area in a layer yet. NULL stands for every layer.
CREATE OR REPLACE PROCEDURE conflict_store.link_releases(release_ids integer[], layer text)
-- The statistics know nothing of a new layer's links, and a loop over them is quadratic.
LANGUAGE plpgsql SET enable_nestloop = off SET jit = off SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    target record;
BEGIN
    FOR target IN SELECT l.layer, l.level FROM conflict.layer AS l
        WHERE l.layer = coalesce(link_releases.layer, l.layer)
    LOOP
        CREATE TEMP TABLE unlinked AS
        SELECT l.release_id, l.location_id, l.longitude, l.latitude, l.date_start, l.gw_code,
               l.geo_precision <= conflict.max_precision(target.level) AS is_precise_enough, l.geo_precision
        FROM conflict_store.location AS l
        WHERE l.release_id = ANY (release_ids) AND NOT EXISTS (
            SELECT FROM conflict_store.area_link AS link
            WHERE (link.release_id, link.location_id, link.layer) = (l.release_id, l.location_id, target.layer));
        ANALYZE pg_temp.unlinked (longitude, latitude);

        CALL conflict_store.link_covered(target.layer, is_partition => target.level IS NOT NULL);
        IF target.level IS NOT NULL THEN
            CALL conflict_store.link_offshore(release_ids, target.layer);
        END IF;
        DROP TABLE pg_temp.unlinked;
    END LOOP;
    IF FOUND THEN
        ANALYZE conflict_store.area_link (layer, release_id, location_id, area_id);
        CALL conflict_store.show_links(release_ids, layer);
    END IF;
END $$;

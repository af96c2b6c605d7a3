-- Giving countries to rows that were stored without one.

-- Leaves in pg_temp.placed the country that the admin layers give to each row that names none. A pinned release
-- stays as it is.
CREATE OR REPLACE PROCEDURE conflict_store.find_countries(release_ids integer[])
LANGUAGE plpgsql SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    -- About 5 km, for points just off a coast.
    reach_degrees CONSTANT float8 := 0.045;
BEGIN
    CREATE TEMP TABLE placed AS
    WITH admin AS MATERIALIZED (
        SELECT a.area_id, a.gw_code, l.level, daterange(a.valid_from, a.valid_to) AS in_force
        FROM conflict.area AS a JOIN conflict.layer AS l USING (layer)
        WHERE l.level IS NOT NULL AND a.gw_code IS NOT NULL
    ), unplaced AS MATERIALIZED (
        SELECT l.release_id, l.record_number, l.longitude, l.latitude, l.date_start
        FROM conflict_store.location AS l
        WHERE l.release_id = ANY (release_ids) AND l.gw_code IS NULL AND l.country IS NULL AND l.geo_precision < 7
          AND EXISTS (SELECT FROM admin)
          AND NOT EXISTS (SELECT FROM conflict_store.pin WHERE pin.state -> 'release_ids' @> to_jsonb(l.release_id))
    ), near AS MATERIALIZED (
        SELECT spot.longitude, spot.latitude, piece.area_id, piece.degrees
        FROM (SELECT DISTINCT longitude, latitude FROM unplaced) AS spot,
             ST_Point(spot.longitude, spot.latitude, 4326) AS point,
             LATERAL (SELECT p.area_id, ST_Distance(p.geom, point) AS degrees FROM conflict_store.area_piece AS p
                      WHERE p.geom && ST_Expand(point, reach_degrees) OFFSET 0) AS piece
    )
    SELECT DISTINCT ON (u.release_id, u.record_number) u.release_id, u.record_number, admin.gw_code
    FROM unplaced AS u JOIN near USING (longitude, latitude) JOIN admin USING (area_id)
    WHERE admin.in_force @> u.date_start AND near.degrees <= CASE admin.level WHEN 0 THEN reach_degrees ELSE 0 END
    ORDER BY u.release_id, u.record_number, near.degrees, admin.level, admin.gw_code;
END $$;

-- Stores the countries in pg_temp.placed. A region starts at each of first_codes but the first.
CREATE OR REPLACE FUNCTION conflict_store.store_countries(regions text[], first_codes integer[])
RETURNS integer[] LANGUAGE plpgsql AS $$
DECLARE
    placed_ids CONSTANT integer[] := ARRAY(SELECT DISTINCT release_id FROM pg_temp.placed ORDER BY 1);
    indexed_id integer;
BEGIN
    IF cardinality(placed_ids) > 0 THEN
        ANALYZE pg_temp.placed;
        UPDATE conflict_store.location AS l
        SET gw_code = p.gw_code, region = coalesce(l.region, regions[1 + width_bucket(p.gw_code::integer, first_codes)])
        FROM pg_temp.placed AS p WHERE (l.release_id, l.record_number) = (p.release_id, p.record_number);
        FOR indexed_id IN SELECT release_id FROM conflict_store.snapshot WHERE release_id = ANY (placed_ids) LOOP
            DELETE FROM conflict_store.label WHERE release_id = indexed_id;
            CALL conflict_store.index_labels(indexed_id);
        END LOOP;
        -- Only a point with a country can snap to an area.
        CALL conflict_store.link_releases(placed_ids, NULL);
    END IF;
    DROP TABLE pg_temp.placed;
    RETURN placed_ids;
END $$;

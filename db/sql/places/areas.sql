-- Polygon layers.

-- Updates or deletes just those rows of conflict.location_area that a layer's new links contradict.
CREATE OR REPLACE PROCEDURE conflict_store.correct_shown_links(layer text)
LANGUAGE plpgsql SET enable_nestloop = off SET work_mem = '256MB' SET jit = off AS $$
BEGIN
    WITH wanted AS MATERIALIZED (
        SELECT link.* FROM conflict_store.area_link AS link
        JOIN conflict_store.current_location USING (release_id, location_id)
        WHERE link.layer = correct_shown_links.layer
    ), changed AS (
        UPDATE conflict.location_area AS shown
        SET (method, distance_km, is_precise_enough) = (w.method, w.distance_km, w.is_precise_enough)
        FROM wanted AS w
        WHERE (shown.location_id, shown.area_id) = (w.location_id, w.area_id)
          AND (shown.method, shown.distance_km, shown.is_precise_enough) <> (w.method, w.distance_km,
              w.is_precise_enough)
    )
    DELETE FROM conflict.location_area AS shown
    WHERE shown.layer = correct_shown_links.layer
      AND NOT EXISTS (SELECT FROM wanted AS w WHERE (w.location_id, w.area_id) = (shown.location_id, shown.area_id));
END $$;

-- Cuts up the areas that have no pieces yet, as those with a new polygon have not.
CREATE OR REPLACE PROCEDURE conflict_store.cut_areas(layer text)
-- The rows are few, but each is much work, so even a small table is worth sharing out.
LANGUAGE plpgsql SET search_path FROM CURRENT SET min_parallel_table_scan_size = 0 SET jit = off
SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    cut_ids CONSTANT bigint[] := ARRAY(
        SELECT DISTINCT area_id FROM conflict_store.area_piece AS p WHERE p.layer = cut_areas.layer);
BEGIN
    -- CREATE TABLE AS uses every core, which INSERT cannot.
    CREATE TEMP TABLE new_piece AS
    SELECT a.area_id, a.layer, (ST_Dump(ST_CollectionExtract(ST_Subdivide((ST_Dump(a.geom)).geom, 512), 3))).geom
    FROM conflict.area AS a
    WHERE a.layer = cut_areas.layer AND a.area_id <> ALL (cut_ids);
    INSERT INTO conflict_store.area_piece (area_id, layer, geom) SELECT * FROM pg_temp.new_piece ORDER BY geom;
    DROP TABLE pg_temp.new_piece;
END $$;

-- Finishes a layer whose rows in conflict.area have changed.
CREATE OR REPLACE PROCEDURE conflict_store.index_layer(layer text)
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    release_ids CONSTANT integer[] := ARRAY(SELECT release_id FROM conflict.release);
    was_linked CONSTANT boolean := EXISTS (
        SELECT FROM conflict.location_area AS link WHERE link.layer = index_layer.layer);
BEGIN
    ANALYZE conflict.area (area_id, layer, code, geom);
    CALL conflict_store.cut_areas(layer);
    ANALYZE conflict_store.area_piece;
    DELETE FROM conflict_store.area_link AS link WHERE link.layer = index_layer.layer;
    CALL conflict_store.link_releases(release_ids, layer);
    IF was_linked THEN
        CALL conflict_store.correct_shown_links(layer);
    END IF;
    CALL conflict_store.assign_cells(layer);
    CALL conflict_store.fill_in_borders(layer);
    CALL conflict_store.sum_rasters(layer);
END $$;

CALL conflict_store.describe('conflict.layer', 'One row per polygon layer.', $$
    level: Admin level 0, 1 or 2, or NULL for other polygons, which may overlap.
    file_name: Name of the file that was loaded.
    sha256: SHA-256 of the polygons and attributes as read.
    options: The options that it was loaded with.
    loaded_at: When it was loaded.
$$);

CALL conflict_store.describe('conflict.area', 'Polygons of every layer: admin units, parks and so on.', $$
    area_id: Key of the area, derived from its layer, code and first day.
    layer: Name of the polygon layer.
    code: The area's id in its file, as text.
    name: Name of the area.
    gw_code: Gleditsch-Ward code of its country, where the file tells it.
    valid_from: First day in force. NULL means always.
    valid_to: The day after the last one in force. NULL means still in force.
    repair: What was wrong with the polygon in the file, if it had to be repaired.
    properties: The feature's attributes in the file.
$$);

CALL conflict_store.describe('conflict.location_area', 'The areas that each current location lies in.', $$
    method: inside, border (on the edge; one of the areas that share it) or snapped (up to 5 km outside).
    distance_km: How far outside the area a snapped location lies; otherwise 0.
    is_precise_enough: Whether the location's geo_precision suits the layer's level. Filter on it before counting.
$$);

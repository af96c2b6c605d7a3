-- Polygon layers.

-- Finishes a layer whose rows in conflict.area are new.
CREATE OR REPLACE PROCEDURE conflict_store.index_layer(layer text)
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    release_ids CONSTANT integer[] := ARRAY(SELECT release_id FROM conflict.release);
BEGIN
    INSERT INTO conflict_store.area_piece (area_id, layer, geom)
    SELECT a.area_id, a.layer, piece.geom
    FROM conflict.area AS a, ST_Dump(a.geom) AS part, ST_Subdivide(part.geom, 256) AS cut,
         ST_Dump(ST_CollectionExtract(cut, 3)) AS piece
    WHERE a.layer = index_layer.layer;
    ANALYZE conflict.area (area_id, layer, code, geom), conflict_store.area_piece;
    DELETE FROM conflict.location_area AS link WHERE link.layer = index_layer.layer;
    DELETE FROM conflict_store.area_link AS link WHERE link.layer = index_layer.layer;
    CALL conflict_store.link_releases(release_ids, layer);
    CALL conflict_store.assign_cells(layer);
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

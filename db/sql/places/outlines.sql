-- The built-in outlines of countries, which stand in wherever no borders are loaded.

-- Keeps the outlines of the countries that a layer of borders lacks, less the land that it gives to others.
CREATE OR REPLACE PROCEDURE conflict_store.fill_in_borders(layer text)
LANGUAGE plpgsql SET search_path FROM CURRENT SET jit = off AS $$
#variable_conflict use_variable
BEGIN
    DELETE FROM conflict_store.outline AS old WHERE old.layer = layer;
    INSERT INTO conflict_store.outline (layer, gw_code, geom)
    SELECT layer, o.gw_code, (ST_Dump(ST_CollectionExtract(coalesce(ST_Difference(o.geom, (
               SELECT ST_Union(piece.geom) FROM conflict_store.area_piece AS piece
               JOIN conflict.area AS a USING (area_id)
               WHERE piece.layer = layer AND piece.geom && o.geom AND a.valid_to IS NULL)), o.geom), 3))).geom
    FROM conflict_store.outline AS o
    WHERE o.layer = '' AND EXISTS (SELECT FROM conflict.layer AS l WHERE l.layer = layer AND l.level = 0)
      AND coalesce(o.gw_code, 0) NOT IN (SELECT coalesce(a.gw_code, 0) FROM conflict.area AS a WHERE a.layer = layer);
END $$;

-- All countries' land, by a layer of borders or by NULL for none. Country 0 is land that belongs to no state.
CREATE OR REPLACE FUNCTION conflict_store.country_pieces(borders text)
RETURNS TABLE (piece_id bigint, gw_code integer, in_force daterange, geom geometry)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT piece.piece_id, coalesce(a.gw_code, 0), daterange(a.valid_from, a.valid_to), piece.geom
    FROM conflict_store.area_piece AS piece JOIN conflict.area AS a USING (area_id) WHERE piece.layer = borders
    UNION ALL
    SELECT piece_id, coalesce(gw_code, 0), '(,)', geom FROM conflict_store.outline WHERE layer = coalesce(borders, '')
$$;

-- Which layer gives the countries' borders, and which country each grid cell is in.

-- Records which country holds most of each cell, and when. index_layer calls it.
CREATE OR REPLACE PROCEDURE conflict_store.assign_cells(layer text)
LANGUAGE plpgsql SET search_path FROM CURRENT SET work_mem = '256MB' SET jit = off AS $$
BEGIN
    DELETE FROM conflict_store.cell_country AS old WHERE old.layer = assign_cells.layer;
    IF NOT EXISTS (SELECT FROM conflict.layer AS l WHERE l.layer = assign_cells.layer AND l.level = 0) THEN
        RETURN;
    END IF;
    WITH held AS (
        SELECT part.gid, a.gw_code, part.share, datemultirange(daterange(a.valid_from, a.valid_to)) AS days
        FROM conflict.area AS a, conflict.overlay_priogrid(a.geom) AS part
        WHERE a.layer = assign_cells.layer AND coalesce(a.valid_to > '1946-01-01', true)
    ), won AS (
        SELECT gid, gw_code, sum(share) FILTER (WHERE upper_inf(days)) OVER (PARTITION BY gid) AS land_share,
               days - coalesce(range_agg(days) OVER (
                   PARTITION BY gid ORDER BY share DESC, gw_code ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
               ), '{}') AS days
        FROM held
    )
    INSERT INTO conflict_store.cell_country (layer, gid, gw_code, days, land_share)
    SELECT assign_cells.layer, gid, gw_code, range_agg(days), least(max(land_share), 1)
    FROM won WHERE NOT isempty(days) GROUP BY gid, gw_code;
    ANALYZE conflict_store.cell_country;
END $$;

-- Of several level 0 layers, the one that names the most countries gives the borders.
CREATE OR REPLACE FUNCTION conflict_store.border_layer() RETURNS text LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT conflict_store.traced('layer', (
        SELECT l.layer FROM conflict.layer AS l
        WHERE l.level = 0 AND EXISTS (SELECT FROM conflict.area AS a WHERE a.layer = l.layer AND a.gw_code IS NOT NULL)
        -- Some functions ask once for each row, so countries are counted only where there is a choice.
        ORDER BY CASE WHEN count(*) OVER () > 1 THEN (
                     SELECT count(DISTINCT a.gw_code) FROM conflict.area AS a WHERE a.layer = l.layer) END DESC,
                 l.layer COLLATE "C"
        LIMIT 1))
$$;

-- The polygons of a layer and the options that they were read with, as one value.
CREATE OR REPLACE VIEW conflict_store.layer_version AS
SELECT layer, file_name, sha256 || ' ' || jsonb_strip_nulls(options)::text AS version FROM conflict.layer;

-- A pin draws only on the layers that were loaded when it was made.
CREATE OR REPLACE FUNCTION conflict_store.knows_layer(selection conflict_store.selection, layer text)
RETURNS boolean LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT selection.pinned IS NULL OR EXISTS (
        SELECT FROM conflict_store.layer_version AS v, jsonb_each(selection.pinned -> 'layers') AS pinned
        WHERE v.layer = knows_layer.layer AND v.version = pinned.value ->> 'version')
$$;

-- A pin keeps the borders that it was made with, under whatever name they are loaded now.
CREATE OR REPLACE FUNCTION conflict_store.borders_of(selection conflict_store.selection)
RETURNS text LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    pinned CONSTANT jsonb := selection.pinned -> 'layers' -> (selection.pinned ->> 'borders');
    layer text;
BEGIN
    IF selection.pinned IS NULL THEN
        RETURN conflict_store.border_layer();
    END IF;
    SELECT min(v.layer) INTO layer FROM conflict_store.layer_version AS v WHERE v.version = pinned ->> 'version';
    PERFORM conflict_store.require(pinned IS NULL OR layer IS NOT NULL, format(
        'The selection was pinned with the borders of %s, which have been replaced. Load that file again as another '
        'layer', pinned ->> 'file_name'));
    RETURN conflict_store.traced('layer', layer);
END $$;

-- Other polygons under the same name would give a pin other numbers.
CREATE OR REPLACE FUNCTION conflict_store.require_layer(layer text, selection conflict_store.selection)
RETURNS void LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT conflict_store.require_layer(layer);
    SELECT conflict_store.require(v.version = pinned ->> 'version', format(
        'The layer %L has been replaced since the selection was pinned. Load %s again as another layer, and name that',
        v.layer, pinned ->> 'file_name'))
    FROM conflict_store.layer_version AS v, jsonb_extract_path(selection.pinned, 'layers', v.layer) AS pinned
    WHERE v.layer = require_layer.layer AND pinned IS NOT NULL
$$;

CREATE OR REPLACE VIEW conflict.priogrid_country AS
SELECT c.gid, c.gw_code, lower(span) AS valid_from, upper(span) AS valid_to
FROM conflict_store.cell_country AS c, unnest(c.days) AS span
WHERE c.layer = (SELECT conflict_store.border_layer());

CALL conflict_store.describe('conflict.priogrid_country',
    'The country that holds most of each land cell since 1946, by the level 0 layer that names the most countries.', $$
    valid_from: First day on which it does. NULL means always.
    valid_to: The day after the last one. NULL means that it still does.
$$);

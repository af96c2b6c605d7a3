-- Which units touch, at an edge or a corner, and which are two steps apart.

-- Areas that touch, or countries whose borders do, and the days on which they do.
CREATE OR REPLACE FUNCTION conflict_store.touching(unit text, unit_ids bigint[], days daterange, borders text)
RETURNS TABLE (unit_id bigint, neighbour_id bigint, days_touching datemultirange)
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan SET jit = off
-- The planner takes these steps for a row each, and would loop over all pairs of areas.
SET enable_nestloop = off AS $$
DECLARE
    polygons text := CASE unit WHEN 'country' THEN borders ELSE unit END;
BEGIN
    RETURN QUERY
    WITH shape AS MATERIALIZED (
        SELECT a.area_id, CASE unit WHEN 'country' THEN a.gw_code ELSE a.area_id END AS id,
               daterange(a.valid_from, a.valid_to) AS in_force
        FROM conflict.area AS a WHERE a.layer = polygons AND daterange(a.valid_from, a.valid_to) && days
    ), touch AS MATERIALIZED (
        SELECT DISTINCT own.id, own.in_force, other.area_id
        FROM shape AS own JOIN conflict_store.area_piece AS piece USING (area_id)
        CROSS JOIN LATERAL (
            SELECT p.area_id FROM conflict_store.area_piece AS p
            WHERE p.layer = polygons AND p.area_id <> piece.area_id AND ST_Intersects(piece.geom, p.geom) OFFSET 0
        ) AS other
        WHERE own.id = ANY (unit_ids)
    )
    SELECT own.id, other.id, range_agg(own.in_force * other.in_force)
    FROM touch AS own JOIN shape AS other USING (area_id)
    WHERE own.id <> other.id AND own.in_force && other.in_force
    GROUP BY 1, 2;
END $$;

-- Only H3 cells with a location are stored, so rings go by distance. In cell widths, the centres of the first ring lie
-- 1 away, those of the second 1.7 to 2, and those of the third 2.6 or more.
CREATE OR REPLACE FUNCTION conflict_store.h3_rings(unit_ids bigint[])
RETURNS TABLE (unit_id bigint, neighbour_id bigint, ring integer) LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    ids bigint[];
    lons float8[];
    lats float8[];
    widths_km float8[];
    among conflict_store.near_index;
BEGIN
    SELECT array_agg(h3_id), array_agg(ST_X(centre)), array_agg(ST_Y(centre)), array_agg(sqrt(area_km2 * 2 / sqrt(3)))
    INTO ids, lons, lats, widths_km
    FROM conflict.h3, geometry(ST_Centroid(geom::geography, false)) AS centre;
    among := conflict_store.near_index(lons, lats, ARRAY(SELECT 0 FROM unnest(ids)), 50);
    RETURN QUERY
    SELECT ids[own], ids[item], CASE WHEN closeness >= conflict_store.least_closeness(1.35 * widths_km[own]) THEN 1
        ELSE 2 END
    FROM (SELECT n::integer FROM unnest(ids) WITH ORDINALITY AS cell (id, n)
          WHERE (id IN (SELECT unnest(unit_ids))) IS TRUE) AS asked (own),
         conflict_store.near(among, lons[own], lats[own], 2.32 * widths_km[own], 0, 0)
    WHERE item <> own;
END $$;

-- Countries touch where their polygons in the layer `borders` do.
CREATE OR REPLACE FUNCTION conflict_store.rings(unit text, unit_ids bigint[], days daterange, borders text DEFAULT NULL)
RETURNS TABLE (unit_id bigint, neighbour_id bigint, ring integer, in_force daterange)
LANGUAGE plpgsql STABLE ROWS 100000
SET search_path FROM CURRENT SET plan_cache_mode = force_custom_plan SET enable_nestloop = off SET jit = off AS $$
#variable_conflict use_column
BEGIN
    IF unit = 'priogrid' THEN
        RETURN QUERY
        SELECT gid, ((gid - 1) / 720 + north) * 720 + (gid + 719 + east) % 720 + 1, greatest(abs(north), abs(east)),
               daterange(NULL, NULL)
        FROM (SELECT DISTINCT unnest(unit_ids) AS gid) AS cell,
             generate_series(-2, 2) AS north, generate_series(-2, 2) AS east
        WHERE (north, east) <> (0, 0) AND (gid - 1) / 720 + north BETWEEN 0 AND 359;
    ELSIF unit = 'h3' THEN
        PERFORM conflict_store.require(count(*) = 0, format(
            'The H3 cell %s holds no loaded location, so its neighbours are unknown', min(conflict_store.h3_cell(id))))
        FROM unnest(unit_ids) AS id WHERE NOT EXISTS (SELECT FROM conflict.h3 WHERE h3_id = id);
        RETURN QUERY SELECT *, daterange(NULL, NULL) FROM conflict_store.h3_rings(unit_ids);
    ELSE
        RETURN QUERY
        WITH first AS MATERIALIZED (
            SELECT * FROM conflict_store.touching(unit, unit_ids, days, borders)
        ), onward AS (
            SELECT * FROM first UNION ALL
            SELECT * FROM conflict_store.touching(
                unit, ARRAY(SELECT neighbour_id FROM first EXCEPT SELECT unnest(unit_ids)), days, borders)
        ), second AS (
            SELECT first.unit_id, onward.neighbour_id, range_agg(first.days_touching * onward.days_touching) AS linked
            FROM first JOIN onward ON onward.unit_id = first.neighbour_id AND onward.neighbour_id <> first.unit_id
            GROUP BY 1, 2
        )
        SELECT unit_id, neighbour_id, 1, unnest(days_touching) FROM first
        UNION ALL
        SELECT unit_id, neighbour_id, 2, unnest(linked - coalesce(days_touching, '{}'))
        FROM second LEFT JOIN first USING (unit_id, neighbour_id);
    END IF;
END $$;

CALL conflict_store.declare_type('conflict.neighbour', 'A row of neighbours.', $$
    unit_id bigint: Key of the unit: gid, h3_id, gw_code or area_id.
    neighbour_id bigint: Key of its neighbour.
    ring integer: 1 if the two touch, 2 if they only share a neighbour.
    valid_from date: First day on which that holds. NULL means always.
    valid_to date: The day after the last one. NULL means that it still does.
$$);

CREATE OR REPLACE FUNCTION conflict.neighbours(unit text, codes text[] DEFAULT '{*}')
RETURNS SETOF conflict.neighbour LANGUAGE plpgsql STABLE AS $$
DECLARE
    borders CONSTANT text := CASE unit WHEN 'country' THEN conflict_store.border_layer() END;
BEGIN
    IF unit IS NULL OR unit NOT IN ('priogrid', 'h3', 'country') THEN
        PERFORM conflict_store.require_layer(unit);
    END IF;
    PERFORM conflict_store.require(unit <> 'country' OR borders IS NOT NULL,
                                   'No borders are loaded. Load them with `conflictgis load areas --level 0`');
    RETURN QUERY
    SELECT r.unit_id, r.neighbour_id, r.ring, lower(r.in_force), upper(r.in_force)
    FROM conflict_store.rings(unit, coalesce(conflict_store.unit_ids(unit, conflict_store.given('codes', codes)), ARRAY(
        SELECT gid::bigint FROM conflict.priogrid WHERE unit = 'priogrid'
        UNION ALL SELECT h3_id FROM conflict.h3 WHERE unit = 'h3'
        UNION ALL SELECT gw_code FROM conflict.country WHERE unit = 'country'
        UNION ALL SELECT area_id FROM conflict.area WHERE layer = unit)), '(,)', borders) AS r;
END $$;
COMMENT ON FUNCTION conflict.neighbours IS
    'The first and second ring of neighbours (queen contiguity) of a panel''s units, or of those in codes.';

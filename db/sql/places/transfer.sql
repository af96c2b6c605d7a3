-- Moving a variable from one set of polygons to another, by area or by weights.

CALL conflict_store.declare_type('conflict.layer_overlap', 'A row of overlay_layers.', $$
    from_code text: Code of the unit in the first layer; a gid for the grid.
    to_code text: Code of the unit in the second.
    area_km2 float8: Square kilometres that they have in common.
    from_share float8: That area as a share of the first unit; for a cell, of its land where borders are loaded.
    to_share float8: That area as a share of the second unit.
    valid_from date: First day on which both are in force. NULL means always.
    valid_to date: The day after the last one. NULL means that they still are.
$$);

CREATE OR REPLACE FUNCTION conflict.overlay_layers(from_layer text, to_layer text)
RETURNS SETOF conflict.layer_overlap LANGUAGE plpgsql STABLE ROWS 100000
SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    polygons text := CASE from_layer WHEN 'priogrid' THEN to_layer ELSE from_layer END;
    borders text := conflict_store.border_layer();
BEGIN
    PERFORM conflict_store.require_layer(polygons);
    IF from_layer = 'priogrid' THEN
        -- A coastal cell's people are not at sea. Where the layer shows more land than the borders do, it counts.
        RETURN QUERY
        WITH part AS (
            SELECT o.*, a.code, a.area_km2 AS whole_km2, a.valid_from, a.valid_to, l.level
            FROM conflict.area AS a JOIN conflict.layer AS l USING (layer), conflict.overlay_priogrid(a.geom) AS o
            WHERE a.layer = polygons
        ), land AS (
            SELECT gid, max(land_share) AS share FROM conflict_store.cell_country WHERE layer = borders GROUP BY gid
        )
        SELECT gid::text, part.code, part.area_km2, part.share / greatest(
                   part.share, CASE WHEN borders IS NULL THEN 1 ELSE land.share END,
                   sum(part.share) FILTER (WHERE part.level IS NOT NULL AND part.valid_to IS NULL)
                       OVER (PARTITION BY gid)),
               least(part.area_km2 / part.whole_km2, 1), part.valid_from, part.valid_to
        FROM part LEFT JOIN land USING (gid);
    ELSIF to_layer = 'priogrid' THEN
        RETURN QUERY
        SELECT a.code, o.gid::text, o.area_km2, o.area_km2 / sum(o.area_km2) OVER (PARTITION BY a.area_id), o.share,
               a.valid_from, a.valid_to
        FROM conflict.area AS a, conflict.overlay_priogrid(a.geom) AS o WHERE a.layer = polygons;
    ELSE
        PERFORM conflict_store.require_layer(to_layer);
        RETURN QUERY
        SELECT a.code, b.code, o.area_km2, least(o.area_km2 / a.area_km2, 1), o.share,
               greatest(a.valid_from, b.valid_from), least(a.valid_to, b.valid_to)
        FROM conflict.area AS a, conflict.overlay_area(a.geom, to_layer) AS o JOIN conflict.area AS b USING (area_id)
        WHERE a.layer = polygons AND daterange(a.valid_from, a.valid_to) && daterange(b.valid_from, b.valid_to);
    END IF;
END $$;
COMMENT ON FUNCTION conflict.overlay_layers IS
    'The overlaps between two layers, either of which may be ''priogrid'': the weights of an area-weighted transfer.';

-- The overlaps with the weight that lies in each, such as its people, and in the whole of its first unit.
CREATE OR REPLACE FUNCTION conflict_store.weighed_overlaps(from_layer text, to_layer text, c conflict_store.census,
    years integer[])
RETURNS TABLE (overlap conflict.layer_overlap, year integer, weight float8, from_weight float8)
LANGUAGE plpgsql STABLE ROWS 100000 SET search_path FROM CURRENT SET jit = off SET enable_nestloop = off AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    WITH pair AS MATERIALIZED (
        SELECT o AS overlap, CASE from_layer WHEN 'priogrid' THEN o.from_code::bigint ELSE a.area_id END AS from_id,
               CASE to_layer WHEN 'priogrid' THEN o.to_code::bigint ELSE b.area_id END AS to_id
        FROM conflict.overlay_layers(from_layer, to_layer) AS o
        LEFT JOIN conflict.area AS a ON (a.layer, a.code) = (from_layer, o.from_code)
                                    AND daterange(a.valid_from, a.valid_to) @> daterange(o.valid_from, o.valid_to)
        LEFT JOIN conflict.area AS b ON (b.layer, b.code) = (to_layer, o.to_code)
                                    AND daterange(b.valid_from, b.valid_to) @> daterange(o.valid_from, o.valid_to)
    ), counted AS MATERIALIZED (
        SELECT from_id, year, conflict_store.count_unit(c, from_layer, from_id, year, true) AS whole
        FROM (SELECT from_id, unnest(years) AS year FROM pair GROUP BY from_id) AS wanted
    )
    SELECT overlap, year, conflict_store.people_in_part(c, whole, ST_Intersection(
               (conflict_store.unit_shape(from_layer, from_id)).geom,
                   (conflict_store.unit_shape(to_layer, to_id)).geom),
               (overlap).from_share), (whole).people
    FROM pair JOIN counted USING (from_id) WHERE (whole).people IS NOT NULL;
END $$;

CALL conflict_store.declare_type('conflict.transferred_value', 'A row of transfer.', $$
    code text: Code of the receiving unit; a gid for the grid.
    year smallint: The year. NULL for a static variable.
    value float8: The variable in that unit.
    known_share float8: Share of the unit's area for which a value was known. Under 1, a sum is a lower bound.
$$);

CREATE OR REPLACE FUNCTION conflict.transfer(variable text, from_layer text, to_layer text, kind text,
    weights text DEFAULT NULL)
RETURNS SETOF conflict.transferred_value LANGUAGE plpgsql STABLE SET jit = off AS $$
DECLARE
    census conflict_store.census;
BEGIN
    PERFORM conflict_store.require(kind IN ('sum', 'mean'),
                'kind must be ''sum'', for a count such as population, or ''mean'', for a rate or level'),
            conflict_store.require(bool_or(i.variable = transfer.variable AND i.is_numeric), format(
                'The layer %L has no numeric variable %L. It has: %s', from_layer, transfer.variable,
                coalesce(string_agg(i.variable, ', ' ORDER BY i.variable) FILTER (WHERE i.is_numeric), 'none')))
    FROM (SELECT i.variable, count(i.value) > 0 AS is_numeric FROM conflict.indicator AS i
          WHERE i.layer = from_layer GROUP BY 1) AS i;
    PERFORM conflict_store.trace_variable(from_layer, variable);
    IF weights IS NOT NULL THEN
        census := conflict_store.census(weights);
    END IF;
    RETURN QUERY
    WITH given AS MATERIALIZED (
        SELECT i.code, i.year, i.value, conflict_store.census_year(census, make_date(i.year, 1, 1)) AS weight_year
        FROM conflict.indicator AS i
        WHERE (i.layer, i.variable) = (from_layer, transfer.variable) AND i.value IS NOT NULL
    ), overlap AS MATERIALIZED (
        SELECT o.*, NULL::integer AS weight_year, o.area_km2 AS weight, o.from_share AS weight_share
        FROM conflict.overlay_layers(from_layer, to_layer) AS o WHERE weights IS NULL
        UNION ALL
        -- A count in a unit without any weight goes by area, so that none of it is lost.
        SELECT (w.overlap).*, w.year, w.weight, coalesce(w.weight / nullif(w.from_weight, 0), (w.overlap).from_share)
        FROM conflict_store.weighed_overlaps(from_layer, to_layer, census,
            ARRAY(SELECT DISTINCT weight_year FROM given)) AS w
        WHERE weights IS NOT NULL
    )
    SELECT o.to_code, i.year,
           CASE kind WHEN 'sum' THEN sum(i.value * o.weight_share)
               ELSE sum(i.value * o.weight) / nullif(sum(o.weight), 0) END,
           least(sum(o.to_share), 1)
    FROM overlap AS o JOIN given AS i
      ON (i.code, coalesce(i.weight_year, 0)) = (o.from_code, coalesce(o.weight_year, 0))
    WHERE o.area_km2 > 0 AND daterange(o.valid_from, o.valid_to) @> coalesce(make_date(i.year, 12, 31), current_date)
    GROUP BY 1, 2 ORDER BY 1, 2;
END $$;
COMMENT ON FUNCTION conflict.transfer IS
    'A variable of conflict.indicator moved to another layer, by area or by the count named in weights, such as '
    '''population''. kind is ''sum'' for counts and ''mean'' for rates. Dated areas are taken as they stood on the last '
    'day of each year.';

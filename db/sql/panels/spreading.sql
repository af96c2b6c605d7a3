-- places => 'spread': sharing imprecise events among the units of their province or country.

-- Each location with its province, from the first level 1 layer that has one for it.
CREATE OR REPLACE FUNCTION conflict_store.province_links(selection conflict_store.selection)
RETURNS TABLE (location_id bigint, area_id bigint) LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT DISTINCT ON (link.location_id) link.location_id, link.area_id
    FROM conflict_store.locations(selection) AS l JOIN conflict_store.area_link AS link USING (release_id, location_id)
    JOIN conflict.area AS a USING (area_id)
    WHERE link.layer = ANY (ARRAY(SELECT conflict_store.traced('layer', layer) FROM conflict.layer
                                  WHERE level = 1 AND conflict_store.knows_layer(selection, layer)))
      -- A province's centre may lie just across a simplified border.
      AND coalesce(a.gw_code = l.gw_code, true)
    ORDER BY link.location_id, link.layer COLLATE "C"
$$;

-- The units of some regions, with their square kilometres there. A region is a province's area_id, or minus a
-- country's code. It is whole if they fill nine tenths of it. Else they would get the deaths of its other parts.
CREATE OR REPLACE FUNCTION conflict_store.region_units(
    selection conflict_store.selection, unit text, regions bigint[], days daterange)
RETURNS TABLE (region bigint, unit_id bigint, in_force daterange, km2 float8, share float8, is_whole boolean)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET jit = off SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_column
DECLARE
    borders CONSTANT text := conflict_store.borders_of(selection);
BEGIN
    RETURN QUERY
    WITH shape AS MATERIALIZED (
        SELECT area_id AS region, area_id, area_km2, daterange(valid_from, valid_to) AS in_force, geom
        FROM conflict.area WHERE area_id = ANY (regions)
        UNION ALL
        SELECT -gw_code, area_id, area_km2, daterange(valid_from, valid_to), geom FROM conflict.area
        WHERE layer = borders AND -gw_code = ANY (regions) AND daterange(valid_from, valid_to) && days
    ), part AS (
        SELECT shape.region, shape.area_km2 AS region_km2, shape.area_id, o.gid::bigint AS unit_id, shape.in_force,
               o.area_km2, o.share
        FROM shape, conflict.overlay_priogrid(shape.geom) AS o WHERE unit = 'priogrid'
        UNION ALL
        SELECT shape.region, shape.area_km2, shape.area_id, o.area_id,
               shape.in_force * daterange(a.valid_from, a.valid_to),
               o.area_km2, o.share
        FROM shape, conflict.overlay_area(shape.geom, unit) AS o JOIN conflict.area AS a USING (area_id)
        WHERE unit NOT IN ('priogrid', 'h3')
    ), judged AS (
        SELECT *, sum(area_km2) OVER (PARTITION BY region) >= 0.9 * (
                      SELECT sum(area_km2) FROM shape WHERE shape.region = part.region) AS is_whole,
               max(share) OVER (PARTITION BY region) AS most
        FROM part
    )
    -- Two layers never draw a border alike, so slivers of a neighbour's areas are left out.
    SELECT region, unit_id, in_force, area_km2, share, is_whole FROM judged WHERE unit = 'priogrid' OR share >= most / 2
    UNION ALL
    -- Without borders, a country is the areas that say they are in it.
    SELECT -a.gw_code, a.area_id, daterange(a.valid_from, a.valid_to), a.area_km2, 1, true FROM conflict.area AS a
    WHERE a.layer = unit AND -a.gw_code = ANY (regions) AND -a.gw_code NOT IN (SELECT region FROM shape);
END $$;

-- Each imprecise location's units, with weights that add up to 1. They follow the precise events of its region that had
-- ended by its own end; before the first of those, the people; and without a count of those, the land.
CREATE OR REPLACE FUNCTION conflict_store.spread_weights(
    selection conflict_store.selection, unit text, precisions integer[], first_day date, last_day date)
RETURNS TABLE (location_id bigint, unit_id bigint, weight float8) LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 100000
SET enable_nestloop = off SET work_mem = '256MB' SET jit = off SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_column
DECLARE
    census CONSTANT conflict_store.census := conflict_store.census(NULL, selection);
BEGIN
    RETURN QUERY
    WITH located AS MATERIALIZED (
        SELECT l.location_id, l.unit_id, l.geo_precision, l.date_start, l.date_end, p.area_id AS province,
               -l.gw_code::bigint AS country, l.geo_precision = ANY (precisions) AS is_precise
        FROM conflict_store.locations_by_unit(selection, unit) AS l
        LEFT JOIN conflict_store.province_links(selection) AS p USING (location_id)
    ), vague AS MATERIALIZED (
        SELECT coalesce(CASE WHEN geo_precision < 6 THEN province END, country) AS region, date_end AS day,
               array_agg(location_id) AS location_ids
        FROM located WHERE NOT is_precise
          AND daterange(date_start, date_end, '[]') && daterange(first_day, last_day, '[]')
        GROUP BY 1, 2
    ), history AS MATERIALIZED (
        SELECT region, unit_id, array_agg(date_end ORDER BY date_end) AS days, min(date_end) AS since
        FROM (SELECT unnest(ARRAY[province, country]) AS region, unit_id, date_end FROM located
              WHERE is_precise AND unit_id IS NOT NULL) AS precise
        GROUP BY region, unit_id
    ), unprecedented AS MATERIALIZED (
        SELECT vague.* FROM vague LEFT JOIN (SELECT region, min(since) AS since FROM history GROUP BY region) AS first
            USING (region)
        WHERE (day >= since) IS NOT TRUE
    ), land AS MATERIALIZED (
        -- Cells fill every region, so they are needed only for the events without a precedent.
        SELECT * FROM conflict_store.region_units(
            selection, unit, CASE WHEN unit IN ('priogrid', 'h3') THEN ARRAY(SELECT DISTINCT region FROM unprecedented)
                                  ELSE ARRAY(SELECT DISTINCT region FROM vague) END,
            (SELECT daterange(min(day), max(day), '[]') FROM vague))
    ), candidate AS MATERIALIZED (
        SELECT *, coalesce(conflict_store.census_year(census, day), 0) AS year
        FROM unprecedented JOIN land USING (region) WHERE in_force @> day
    ), counted AS MATERIALIZED (
        SELECT unit_id, year, (conflict_store.count_unit(census, unit, unit_id, nullif(year, 0))).people
        FROM (SELECT DISTINCT unit_id, year FROM candidate) AS wanted
    ), peopled AS MATERIALIZED (
        SELECT region, day, location_ids, unit_id, km2, share * people AS people FROM candidate
        JOIN counted USING (unit_id, year)
    ), weighed AS (
        SELECT region, day, location_ids, unit_id, width_bucket(day, days)::float8 AS mass
        FROM vague JOIN history USING (region) WHERE since <= day
        UNION ALL
        -- People serve if they are counted on nine tenths of the land: a grid of them lacks slivers of coast.
        SELECT region, day, location_ids, unit_id,
               CASE WHEN sum(people) OVER same > 0
                 AND sum(km2) FILTER (WHERE people IS NOT NULL) OVER same >= 0.9 * sum(km2) OVER same
                    THEN people ELSE km2 END
        FROM peopled WINDOW same AS (PARTITION BY region, day)
    )
    SELECT unnest(location_ids), unit_id, mass / sum(mass) OVER (PARTITION BY region, day) FROM weighed
    WHERE mass > 0 AND region NOT IN (SELECT region FROM land WHERE NOT is_whole);
END $$;

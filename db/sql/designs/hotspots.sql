-- Hot spots: Getis and Ord's Gi*, by unit and period.

CALL conflict_store.declare_type('conflict.gi_star_row', 'A row of gi_star.', $$
    unit_id bigint: Key of the unit: gid or area_id.
    period_start date: First day of the period.
    value float8: The unit's events or deaths.
    n_around integer: The unit and those that touch it, where covered.
    value_around float8: The sum of their values.
    z float8: Gi*, among the period's covered units. NULL where they all have one value.
$$);

CREATE OR REPLACE FUNCTION conflict.gi_star(
    source text, unit text DEFAULT 'priogrid', period text DEFAULT 'year', measure text DEFAULT 'events',
    max_precision integer DEFAULT NULL)
RETURNS SETOF conflict.gi_star_row LANGUAGE plpgsql STABLE ROWS 100000
SET enable_nestloop = off SET work_mem = '256MB' SET jit = off SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_column
BEGIN
    PERFORM conflict_store.require(measure IN ('events', 'deaths'), 'measure must be ''events'' or ''deaths'''),
            conflict_store.require(unit NOT IN ('h3', 'country'), 'Hot spots need priogrid or a layer of polygons'),
            conflict_store.require(unit <> 'priogrid' OR conflict_store.border_layer() IS NOT NULL,
                                   'Hot spots on the grid need borders. Load them with `conflictgis load areas --level 0`');
    PERFORM conflict_store.require(count(*) <= 5000000,
        'That is over 5 million unit-periods. Choose fewer countries or years')
    FROM (SELECT FROM conflict.panel(source, unit, period, zero_fill => true,
        max_precision => max_precision) LIMIT 5000001) AS p;
    RETURN QUERY
    WITH counted AS MATERIALIZED (
        SELECT p.unit_id, p.code, p.period_start, CASE measure WHEN 'events' THEN p.events
            ELSE p.deaths END::float8 AS value
        FROM conflict.panel(source, unit, period, zero_fill => true, max_precision => max_precision) AS p
        WHERE p.is_covered AND (measure = 'events' OR p.deaths IS NOT NULL)
    ), touching AS MATERIALIZED (
        SELECT unit_id, neighbour_id, daterange(valid_from, valid_to) AS days
        FROM conflict.neighbours(unit, ARRAY(SELECT DISTINCT code FROM counted)) WHERE ring = 1
        UNION ALL
        SELECT DISTINCT unit_id, unit_id, daterange(NULL, NULL) FROM counted
    ), around AS (
        SELECT t.unit_id, period_start, count(*)::float8 AS w, sum(value) AS total
        FROM touching AS t JOIN counted AS c ON c.unit_id = t.neighbour_id
        WHERE t.days @> period_start GROUP BY 1, 2
    ), whole AS (
        SELECT period_start, count(*)::float8 AS n, avg(value) AS mean, stddev_pop(value) AS spread FROM counted
        GROUP BY 1
    )
    SELECT unit_id, period_start, value, w::integer, total,
           CASE WHEN spread > 0 AND w < n THEN (total - mean * w) / (spread * sqrt(w * (n - w) / (n - 1))) END
    FROM counted JOIN around USING (unit_id, period_start) JOIN whole USING (period_start);
END $$;
COMMENT ON FUNCTION conflict.gi_star IS
    'Getis and Ord''s Gi* of events or deaths, for each covered unit and period. A unit and each that touches it weigh 1.';

CREATE OR REPLACE VIEW conflict_store.latest_hotspot AS
SELECT h.* FROM conflict_store.hotspot AS h
WHERE h.run_id = (SELECT max(run_id) FROM conflict_store.hotspot HAVING conflict_store.require_current(max(run_id)));

CREATE OR REPLACE VIEW conflict.hotspot AS
SELECT h.hotspot_id, h.run_id, h.unit_id, unit.code, unit.name, h.valid_from, h.valid_to, h.value, h.value_around, h.z,
       h.p_value, h.q_value, h.kind, unit.geom
FROM conflict_store.latest_hotspot AS h
JOIN (SELECT true, gid, gid::text, NULL, ST_Multi(geom)::geometry(MultiPolygon, 4326) FROM conflict.priogrid
      UNION ALL
      SELECT false, area_id, code, name, geom FROM conflict.area) AS unit (is_cell, unit_id, code, name, geom)
USING (is_cell, unit_id);

CALL conflict_store.describe('conflict.hotspot',
    'The latest hotspots run as a map: one row per covered unit and period.', $$
    hotspot_id: Key of the row.
    unit_id: Key of the unit: gid or area_id.
    code: The gid, or the area's code.
    name: Name of the area.
    valid_from: First day of the period.
    valid_to: The day after the period.
    value: The unit's events or deaths.
    value_around: Their sum over the unit and those that touch it.
    z: Gi*. NULL where all of the period's units have one value.
    p_value: Two-sided p value.
    q_value: The least false discovery rate, among the period's units, at which this one would be marked.
    kind: hot, cold or neither, at the run's false discovery rate.
$$);

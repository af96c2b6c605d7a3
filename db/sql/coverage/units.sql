-- The rule of coverage for many cells or areas at once.

-- For each unit: the days on which it is covered, and those on which its country is unknown.
CREATE OR REPLACE FUNCTION conflict_store.unit_coverage(
    selection conflict_store.selection, unit text, unit_ids bigint[], days daterange)
RETURNS TABLE (unit_id bigint, covered datemultirange, stateless datemultirange)
LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 10000 SET enable_nestloop = off SET jit = off AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    WITH held AS MATERIALIZED (
        SELECT u.unit_id, u.gw_code, (
            SELECT range_agg(daterange(conflict_store.period_start('day', lower(span)),
                                       conflict_store.period_start('day', upper(span)))) FROM unnest(u.periods) AS span
        ) AS days
        FROM conflict_store.unit_countries(selection, unit, 'day', unit_ids, conflict_store.periods_touching(
            'day', lower(unit_coverage.days), upper(unit_coverage.days))) AS u
    )
    SELECT held.unit_id, coalesce(range_agg(held.days * c.days), '{}'),
           coalesce(range_agg(held.days) FILTER (WHERE held.gw_code IS NULL), '{}')
    FROM held LEFT JOIN conflict_store.coverage_of(selection) AS c ON c.gw_code = coalesce(held.gw_code, 0)
    GROUP BY held.unit_id;
END $$;

-- How much of a selection is flagged as spillover, by region.

CALL conflict_store.declare_type('conflict.spillover_rate', 'A row of spillover_rates.', $$
    region text: The source's region, or 'all'.
    base text: What is counted: 'locations', or 'events', which are flagged when any of their locations is.
    sample text: 'all'; 'complete_window'; 'no_centroid_rows', left out of the count only; 'located', left out as witnesses too.
    n bigint: Number of locations or events.
    n_flagged bigint: How many of them are flagged.
    share float8: n_flagged divided by n.
$$);

CREATE OR REPLACE FUNCTION conflict.spillover_rates(
    source text, km float8 DEFAULT 250, days integer DEFAULT 90, within text DEFAULT 'world',
    location_ids bigint[] DEFAULT '{-1}')
RETURNS SETOF conflict.spillover_rate LANGUAGE plpgsql STABLE
SET enable_nestloop = off SET work_mem = '256MB' SET jit = off SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    selection CONSTANT conflict_store.selection := conflict_store.with_shorthand(source, location_ids => location_ids);
BEGIN
    RETURN QUERY
    WITH event AS (
        -- Each array has one entry per sample.
        SELECT region, n, n_flagged, count(*) AS n_events FROM (
            SELECT coalesce(l.region, 'unknown') AS region,
                   ARRAY[count(*), count(*) FILTER (WHERE f.is_window_complete),
                         count(f.is_spillover_located), count(f.is_spillover_located)] AS n,
                   ARRAY[sum(f.is_spillover::int), sum((f.is_spillover AND f.is_window_complete)::int),
                         sum((f.is_spillover AND NOT l.is_centroid)::int),
                             sum(f.is_spillover_located::int)] AS n_flagged
            FROM conflict_store.flag_spillover(selection, km, days, within, NULL, NULL) AS f
            JOIN conflict_store.locations(selection) AS l USING (location_id)
            GROUP BY l.event_id, 1
        ) AS one GROUP BY region, n, n_flagged
    )
    SELECT coalesce(e.region, 'all'), b.base, s.sample, sum(b.n * e.n_events)::bigint,
           sum(b.n_flagged * e.n_events)::bigint,
           sum(b.n_flagged * e.n_events)::float8 / nullif(sum(b.n * e.n_events), 0)
    FROM event AS e,
         unnest('{all, complete_window, no_centroid_rows, located}'::text[], e.n, e.n_flagged) AS s (sample, n,
             n_flagged),
         LATERAL (VALUES ('locations', s.n, coalesce(s.n_flagged, 0)),
                         ('events', least(s.n, 1), least(coalesce(s.n_flagged, 0), 1))) AS b (base, n, n_flagged)
    GROUP BY ROLLUP (e.region), b.base, s.sample
    ORDER BY e.region, b.base DESC, s.sample;
END $$;
COMMENT ON FUNCTION conflict.spillover_rates IS
    'The share of a source that find_spillover flags, by region, base and sample.';

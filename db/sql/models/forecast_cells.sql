-- The cells and months that a forecast works on.

-- Where the selected events that ended by a date were.
CREATE OR REPLACE FUNCTION conflict_store.event_places(source text, to_date date)
RETURNS TABLE (priogrid_gid integer, gw_code smallint, geo_precision smallint)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET plan_cache_mode = force_custom_plan SET jit = off AS $$
DECLARE
    selection CONSTANT conflict_store.selection := conflict_store.selection(source);
BEGIN
    RETURN QUERY SELECT DISTINCT l.priogrid_gid, l.gw_code, l.geo_precision
                 FROM conflict_store.locations(selection) AS l WHERE l.event_date_end <= to_date;
END $$;

-- The cells that come within two of a well-placed event that ended by a date.
CREATE OR REPLACE FUNCTION conflict_store.cells_near_events(source text, to_date date, gw_codes integer[])
RETURNS SETOF integer LANGUAGE sql STABLE AS $$
    WITH struck AS (
        SELECT DISTINCT l.priogrid_gid AS gid FROM conflict_store.event_places(source, to_date) AS l
        WHERE l.geo_precision <= 3 AND (gw_codes IS NULL OR l.gw_code = ANY (gw_codes))
    )
    SELECT gid FROM struck
    UNION
    SELECT neighbour_id::integer FROM conflict_store.rings('priogrid', ARRAY(SELECT gid::bigint FROM struck), '(,)')
$$;

-- The unbroken runs of whole months that a source covers for every country that had an event in the cells by a date.
CREATE OR REPLACE FUNCTION conflict_store.complete_months(source text, gids integer[], to_date date)
RETURNS TABLE (first_month integer, last_month integer) LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT conflict.month_id(conflict_store.period_start('month', lower(span))),
           conflict.month_id(conflict_store.period_start('month', upper(span) - 1))
    FROM conflict_store.selection(source) AS selection, unnest((
        SELECT range_intersect_agg(c.periods) FROM conflict_store.covered_periods(selection, 'month') AS c
        WHERE c.gw_code IN (SELECT coalesce(l.gw_code, 0) FROM conflict_store.event_places(source, to_date) AS l
                            JOIN unnest(gids) AS gid ON gid = l.priogrid_gid)
    )) AS span
    ORDER BY 1
$$;

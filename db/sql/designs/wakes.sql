-- Wakes: what happened around treatment and control events, before and after each.

CALL conflict_store.declare_type('conflict.wake_row', 'A row of wake_counts.', $$
    event_id bigint: The treatment or control event.
    is_treatment boolean: False for a control.
    km float8: The distance.
    days integer: The window on either side.
    dependent_before integer: Dependent events on its day and in the days before.
    dependent_trend integer: Those in the later half of these days, less those in the earlier half.
    dependent_after integer: Dependent events in the days after.
    same_before integer: Other events of its own kind, treatment or control, on its day and in the days before.
    same_after integer: The same in the days after.
    mixed_before integer: Events of the other kind on its day and in the days before.
    mixed_after integer: The same in the days after.
$$);

-- Each seeker's targets within the widest window, with the days from seeker to target and the first ring that holds it.
CREATE OR REPLACE FUNCTION conflict_store.wake_of(
    among conflict_store.near_index, targets conflict_store.points, event_id bigint, lon float8, lat float8,
        day integer,
    km float8[], ring_limits float8[], days integer)
RETURNS TABLE (kinds bigint[], lags integer[], rings integer[]) LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT array_agg(kind), array_agg(lag), array_agg(ring) FROM (
        SELECT targets.sides[item] AS kind, targets.first_days[item] - day AS lag,
               min(1 + width_bucket(-closeness, ring_limits)) AS ring
        FROM conflict_store.near(among, lon, lat, km[cardinality(km)], day - days, day + days)
        WHERE targets.event_ids[item] <> event_id
        GROUP BY targets.event_ids[item], 1, 2) AS found
$$;

CREATE OR REPLACE FUNCTION conflict.wake_counts(
    treatment text, control text, dependent text, km float8[], days integer[], max_precision integer DEFAULT 1)
RETURNS SETOF conflict.wake_row LANGUAGE plpgsql STABLE ROWS 100000
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan SET work_mem = '256MB' SET jit = off AS $$
#variable_conflict use_variable
DECLARE
    -- A point's side is its kind: 1 for a treatment, 2 for a control, 3 for a dependent event.
    selections CONSTANT conflict_store.selection[] := ARRAY[
        conflict_store.selection(treatment), conflict_store.selection(control), conflict_store.selection(dependent)];
    ring_limits CONSTANT float8[] := conflict_store.ring_limits(km);
    widest CONSTANT integer := days[cardinality(days)];
    points conflict_store.points;
    among conflict_store.near_index;
    sites conflict_store.site[];
    items integer[];
BEGIN
    PERFORM conflict_store.require_ascending('km', km, 0, 20100),
        conflict_store.require_ascending('days', days, 2, 100000);
    SELECT array_agg(p.lon), array_agg(p.lat), array_agg(p.first_day), array_agg(p.last_day), array_agg(p.location_id),
           array_agg(p.event_id), array_agg(kind::bigint)
    INTO points
    FROM generate_series(1, 3) AS kind, conflict_store.exact_points(selections[kind], max_precision, kind < 3) AS exact,
         conflict_store.each_point(exact) AS p;
    PERFORM conflict_store.require(false, format(
        'Event %s is both a treatment and a control. Choose two selections that share no event', p.event_id))
    FROM conflict_store.each_point(points) AS p WHERE p.side < 3 GROUP BY p.event_id HAVING count(*) > 1;
    among := conflict_store.near_index(points.longitudes, points.latitudes, points.first_days, 2 * km[cardinality(km)]);
    SELECT array_agg(conflict_store.site_at(lon, lat, NULL, NULL, day, day)), array_agg(item) INTO sites, items
    FROM conflict_store.each_point(points), conflict_store.day_of(first_day) AS day WHERE side < 3;
    RETURN QUERY
    SELECT p.event_id, p.side = 1, radius.km, span, counted.*
    FROM conflict_store.each_point(points) AS p
    LEFT JOIN conflict_store.site_gaps(selections[3], sites, ARRAY(SELECT km[cardinality(km)] FROM unnest(items)),
                                       -widest, widest) ON items[site_number] = p.item,
         conflict_store.day_of(p.first_day) AS day,
         conflict_store.wake_of(among, points, p.event_id, p.lon, p.lat, p.first_day, km, ring_limits, widest) AS wake,
         unnest(km) WITH ORDINALITY AS radius (km, ring), unnest(days) AS span,
         LATERAL (
             SELECT count(*) FILTER (WHERE kind = 3 AND lag <= 0)::integer,
                    count(*) FILTER (WHERE kind = 3 AND lag <= 0 AND -2 * lag < span)::integer
                    - count(*) FILTER (WHERE kind = 3 AND -2 * lag >= span)::integer,
                    count(*) FILTER (WHERE kind = 3 AND lag > 0)::integer,
                    count(*) FILTER (WHERE kind = p.side AND lag <= 0)::integer,
                    count(*) FILTER (WHERE kind = p.side AND lag > 0)::integer,
                    count(*) FILTER (WHERE kind = 3 - p.side AND lag <= 0)::integer,
                    count(*) FILTER (WHERE kind = 3 - p.side AND lag > 0)::integer
             FROM (SELECT unnest(wake.kinds), unnest(wake.lags), unnest(wake.rings)) AS found (kind, lag, ring)
             WHERE found.ring <= radius.ring AND abs(lag) <= span) AS counted
    WHERE p.side < 3 AND radius.km < conflict_store.covered_km(gap_km, gap_days, day - span, day + span);
END $$;
COMMENT ON FUNCTION conflict.wake_counts IS
    'For each treatment and control event, distance and window, the dependent events and other interventions before and '
    'after it. Only events of one known day are used, and those of the same day count as before. A wake that the '
    'dependent selection does not cover whole has no row.';

-- The nearest event to each row of some sites, in each window.

-- The selection's locations, dated by their events' last day.
CREATE OR REPLACE FUNCTION conflict_store.ended_points(
    selection conflict_store.selection, max_precision integer, first_date date, last_date date)
RETURNS conflict_store.points
LANGUAGE plpgsql STABLE PARALLEL SAFE SET plan_cache_mode = force_custom_plan SET jit = off AS $$
DECLARE
    points conflict_store.points;
BEGIN
    SELECT array_agg(l.longitude), array_agg(l.latitude), array_agg(conflict_store.day_number(l.event_date_end)),
           array_agg(l.location_id), array_agg(l.event_id)
    INTO points.longitudes, points.latitudes, points.first_days, points.location_ids, points.event_ids
    FROM conflict_store.locations(selection) AS l
    WHERE l.geo_precision <= ended_points.max_precision AND l.event_date_end BETWEEN first_date AND last_date;
    RETURN points;
END $$;

-- The arrays have one value for each window: NULL if no event lies within the distance that is covered.
CREATE OR REPLACE FUNCTION conflict_store.site_nearest(
    selection conflict_store.selection, sites conflict_store.site[], windows conflict_store.windows,
        max_precision integer)
RETURNS TABLE (row_number integer, nearest_km float8[], nearest_event_ids bigint[])
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 100000
SET plan_cache_mode = force_generic_plan SET jit = off SET work_mem = '256MB' AS $$
#variable_conflict use_column
DECLARE
    targets CONSTANT conflict_store.points := (
        SELECT conflict_store.ended_points(selection, max_precision, min(first_date) + windows.first_day,
                                           max(last_date) + windows.last_day) FROM unnest(sites));
    seekers conflict_store.points;
    site_numbers integer[];
    row_numbers integer[];
    among conflict_store.near_index;
BEGIN
    -- One seeker for each row and window, in that order.
    SELECT array_agg(lon), array_agg(lat), array_agg(conflict_store.day_number(w.first_date)),
           array_agg(conflict_store.day_number(w.last_date)), array_agg(s.ordinality),
           array_agg(s.row_numbers[date_number])
    INTO seekers.longitudes, seekers.latitudes, seekers.first_days, seekers.last_days, site_numbers, row_numbers
    FROM unnest(sites) WITH ORDINALITY AS s, conflict_store.each_window(windows, s.dates) AS w;
    IF EXISTS (SELECT FROM unnest(sites) WHERE shape IS NOT NULL) THEN
        among := conflict_store.near_index(targets.longitudes, targets.latitudes, targets.first_days,
                                           200 + (SELECT sqrt(avg(reach_km ^ 2)) FROM unnest(sites)));
    END IF;
    RETURN QUERY
    WITH site AS (
        SELECT *
        FROM unnest(sites) WITH ORDINALITY AS s JOIN (
            SELECT site_numbers[seeker] AS ordinality, array_agg(seeker) AS seeker_numbers,
                   array_agg(target) AS target_numbers
            FROM generate_subscripts(site_numbers, 1) AS seeker
            LEFT JOIN conflict_store.nearest(seekers, targets) USING (seeker)
            GROUP BY 1) AS found USING (ordinality)
    ), measured AS (
        SELECT site.ordinality AS site_number, best.*
        FROM site, LATERAL (
            SELECT array_agg(seeker) AS seeker_numbers, array_agg(coalesce(closer.km, found.km)) AS km,
                   array_agg(targets.event_ids[coalesce(closer.item, target)]) AS event_ids,
                       max(found.km) AS farthest_km
            FROM (SELECT seeker, target, CASE
                      WHEN shape IS NULL
                      THEN conflict.haversine_km(lon, lat, targets.longitudes[target], targets.latitudes[target])
                      ELSE conflict_store.km_to_shape(shape, targets.longitudes[target],
                          targets.latitudes[target]) END AS km
                  FROM unnest(site.seeker_numbers, site.target_numbers) AS pair (seeker, target)) AS found
            -- What is nearest to a shape's centre tells how far to look for what is nearest to the shape.
            LEFT JOIN LATERAL (
                SELECT item, conflict_store.km_to_shape(shape, targets.longitudes[item], targets.latitudes[item]) AS km
                FROM conflict_store.near(among, lon, lat, reach_km + found.km, seekers.first_days[seeker],
                                         seekers.last_days[seeker])
                WHERE shape IS NOT NULL AND target IS NOT NULL
                ORDER BY 2, targets.first_days[item] DESC, targets.location_ids[item] LIMIT 1) AS closer ON true
        ) AS best
    )
    SELECT row_numbers[seeker], array_agg(CASE WHEN is_known THEN found.km END ORDER BY seeker),
           array_agg(CASE WHEN is_known THEN event_id END ORDER BY seeker)
    FROM measured AS m LEFT JOIN conflict_store.site_gaps(
             selection, sites, ARRAY(SELECT coalesce(farthest_km, 0) FROM measured ORDER BY site_number),
             windows.first_day, windows.last_day) USING (site_number),
         LATERAL (SELECT unnest(m.seeker_numbers), unnest(m.km), unnest(m.event_ids)) AS found (seeker, km, event_id),
         LATERAL (SELECT found.km < conflict_store.covered_km(
             gap_km, gap_days, conflict_store.day_of(seekers.first_days[seeker]),
             conflict_store.day_of(seekers.last_days[seeker]))) AS coverage (is_known)
    GROUP BY 1;
END $$;

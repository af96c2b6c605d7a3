-- The nearest event to each row of some sites, in each window.

-- The selection's locations in some cells, or anywhere if those are NULL, dated by their events' last day.
CREATE OR REPLACE FUNCTION conflict_store.ended_points(
    selection conflict_store.selection, max_precision integer, gids integer[], first_date date, last_date date)
RETURNS conflict_store.points
LANGUAGE plpgsql STABLE PARALLEL SAFE SET plan_cache_mode = force_custom_plan SET jit = off AS $$
DECLARE
    points conflict_store.points;
BEGIN
    SELECT array_agg(l.longitude), array_agg(l.latitude), array_agg(conflict_store.day_number(l.event_date_end)),
           array_agg(l.location_id), array_agg(l.event_id)
    INTO points.longitudes, points.latitudes, points.first_days, points.location_ids, points.event_ids
    FROM conflict_store.locations(selection) AS l
    WHERE l.geo_precision <= ended_points.max_precision AND l.event_date_end BETWEEN first_date AND last_date
      AND (gids IS NULL OR l.priogrid_gid = ANY (gids));
    RETURN points;
END $$;

-- The nearest target to each seeker's site, a point or a shape, where it is within max_km.
CREATE OR REPLACE FUNCTION conflict_store.nearest_to_sites(
    sites conflict_store.site[], site_numbers integer[], seekers conflict_store.points, targets conflict_store.points,
    max_km float8, first_km float8)
RETURNS TABLE (seeker integer, km float8, event_id bigint) LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE ROWS 100000
SET plan_cache_mode = force_generic_plan SET jit = off SET work_mem = '256MB' AS $$
#variable_conflict use_column
DECLARE
    among conflict_store.near_index;
BEGIN
    IF EXISTS (SELECT FROM unnest(sites) WHERE shape IS NOT NULL) THEN
        among := conflict_store.near_index(targets.longitudes, targets.latitudes, targets.first_days,
                                           200 + (SELECT sqrt(avg(reach_km ^ 2)) FROM unnest(sites)));
    END IF;
    RETURN QUERY
    SELECT seeker, coalesce(closer.km, found.km), targets.event_ids[coalesce(closer.item, target)]
    FROM conflict_store.nearest(seekers, targets, max_km, first_km)
    JOIN unnest(sites) WITH ORDINALITY AS s ON s.ordinality = site_numbers[seeker]
    CROSS JOIN LATERAL (
        SELECT CASE WHEN shape IS NULL
                    THEN conflict.haversine_km(lon, lat, targets.longitudes[target], targets.latitudes[target])
                    ELSE conflict_store.km_to_shape(shape, targets.longitudes[target], targets.latitudes[target]) END
    ) AS found (km)
    -- What is nearest to a shape's centre tells how far to look for what is nearest to the shape.
    LEFT JOIN LATERAL (
        SELECT item, conflict_store.km_to_shape(shape, targets.longitudes[item], targets.latitudes[item]) AS km
        FROM conflict_store.near(among, lon, lat, reach_km + found.km, seekers.first_days[seeker],
                                 seekers.last_days[seeker])
        WHERE shape IS NOT NULL
        ORDER BY 2, targets.first_days[item] DESC, targets.location_ids[item] LIMIT 1) AS closer ON true
    WHERE coalesce(closer.km, found.km) <= max_km;
END $$;

-- The arrays have one value for each window: NULL if no event lies within the distance that is covered. Events around
-- the sites are read first, and those of the whole world only for the windows that have none there.
CREATE OR REPLACE FUNCTION conflict_store.site_nearest(
    selection conflict_store.selection, sites conflict_store.site[], windows conflict_store.windows,
    max_precision integer)
RETURNS TABLE (row_number integer, nearest_km float8[], nearest_event_ids bigint[])
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 100000
SET plan_cache_mode = force_generic_plan SET jit = off SET work_mem = '256MB' AS $$
DECLARE
    around_km CONSTANT float8 := 200;
    asked record;
    unmet record;
    seekers conflict_store.points;
    is_around boolean;
    hit record;
    kms float8[];
    event_ids bigint[];
BEGIN
    -- One question for each row and window, in that order.
    SELECT array_agg(s.ordinality::integer) AS site_numbers, array_agg(s.row_numbers[date_number]) AS row_numbers,
           array_agg(lon) AS lons, array_agg(lat) AS lats, array_agg(w.first_date) AS first_dates,
           array_agg(w.last_date) AS last_dates, array_agg('infinity'::float8) AS kms, array_agg(0::bigint) AS event_ids
    INTO asked FROM unnest(sites) WITH ORDINALITY AS s, conflict_store.each_window(windows, s.dates) AS w;
    kms := asked.kms;
    event_ids := asked.event_ids;
    FOREACH is_around IN ARRAY ARRAY[true, false] LOOP
        SELECT array_agg(n) AS numbers, array_agg(asked.site_numbers[n]) AS site_numbers,
               min(asked.first_dates[n]) AS first_date, max(asked.last_dates[n]) AS last_date
        INTO unmet FROM generate_subscripts(kms, 1) AS n WHERE kms[n] = 'infinity';
        EXIT WHEN unmet.numbers IS NULL;
        SELECT array_agg(asked.lons[n]), array_agg(asked.lats[n]),
               array_agg(conflict_store.day_number(asked.first_dates[n])),
               array_agg(conflict_store.day_number(asked.last_dates[n]))
        INTO seekers.longitudes, seekers.latitudes, seekers.first_days, seekers.last_days
        FROM unnest(unmet.numbers) AS n;
        FOR hit IN SELECT * FROM conflict_store.nearest_to_sites(
            sites, unmet.site_numbers, seekers,
            conflict_store.ended_points(
                selection, max_precision, CASE WHEN is_around THEN conflict_store.gids_around(sites, around_km) END,
                unmet.first_date, unmet.last_date),
            CASE WHEN is_around THEN around_km ELSE 20100 END, CASE WHEN NOT is_around THEN 2 * around_km END)
        LOOP
            kms[unmet.numbers[hit.seeker]] := hit.km;
            event_ids[unmet.numbers[hit.seeker]] := hit.event_id;
        END LOOP;
    END LOOP;
    RETURN QUERY
    SELECT asked.row_numbers[n], array_agg(CASE WHEN is_known THEN kms[n] END ORDER BY n),
           array_agg(CASE WHEN is_known THEN event_ids[n] END ORDER BY n)
    FROM generate_subscripts(kms, 1) AS n
    LEFT JOIN conflict_store.site_gaps(selection, sites, ARRAY(
        SELECT coalesce(max(nullif(km, 'infinity')), 0) FROM unnest(asked.site_numbers, kms) AS answer (site, km)
        GROUP BY site ORDER BY site), windows.first_day, windows.last_day) ON site_number = asked.site_numbers[n],
    LATERAL (SELECT kms[n] < conflict_store.covered_km(gap_km, gap_days, asked.first_dates[n], asked.last_dates[n]))
        AS coverage (is_known)
    GROUP BY 1;
END $$;

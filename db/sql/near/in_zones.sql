-- Whether each row of some sites lay in any zone of a fit.

-- Where and when the events lie that a group's zone on a day can rest on, with a margin for their reach.
CREATE OR REPLACE FUNCTION conflict_store.zone_reaches(fit_id integer)
RETURNS TABLE (group_id integer, days daterange, reach box) LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT y.group_id, daterange(make_date(min(y.year), 1, 1), make_date(max(y.year) + 1, 1, 1)),
           box(point(min(lon - margin), min(lat) - 1), point(max(lon + margin), max(lat) + 1))
    FROM conflict_store.zone_year AS y JOIN conflict.zone_group AS g USING (group_id),
         LATERAL (SELECT node % 7200 * 0.05::float8 - 180, node / 7200 * 0.05::float8 - 90
                  FROM (SELECT DISTINCT unnest(y.nodes)) AS nodes (node)) AS place (lon, lat),
         LATERAL (SELECT CASE WHEN abs(lon) > 170 OR abs(lat) > 80 THEN 360
             ELSE conflict_store.longitude_reach(lat, 1) END)
             AS around (margin)
    WHERE g.fit_id = zone_reaches.fit_id AND y.year > 0
    GROUP BY y.group_id
$$;

-- A point gets in_zone's answer. A line or polygon, for which the SVM has none, meets the last period that had ended.
CREATE OR REPLACE FUNCTION conflict_store.lies_in_zone(
    fit conflict.zone_fit, zoned conflict.zone_group, place geometry, on_date date)
RETURNS boolean LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN fit.step = 'none' THEN conflict_store.touches_zone(zoned.group_id, NULL, place)
            WHEN ST_GeometryType(place) = 'ST_Point' OR fit.method <> 'ocsvm' OR fit.step = 'day'
              OR fit.trailing_days IS NOT NULL
            THEN conflict_store.in_dated_zone(fit, zoned, place, on_date)
            ELSE conflict_store.touches_zone(
                zoned.group_id, (date_trunc(fit.step, (on_date + 1)::timestamp) - ('1 ' || fit.step)::interval)::date,
                    place) END;

CREATE OR REPLACE FUNCTION conflict_store.site_zones(sites conflict_store.site[], fit text)
RETURNS TABLE (row_number integer, is_in_zone boolean) LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE ROWS 100000
SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan SET jit = off AS $$
DECLARE
    settings CONSTANT conflict.zone_fit := conflict_store.require_fit(fit);
    selection CONSTANT conflict_store.selection := conflict_store.selection(settings.source);
BEGIN
    RETURN QUERY
    WITH reach AS MATERIALIZED (SELECT * FROM conflict_store.zone_reaches(settings.fit_id))
    SELECT r.row_number, CASE WHEN conflict_store.covered_km(gap_km, gap_days, r.day, r.day) > 0 THEN EXISTS (
               SELECT FROM unnest(candidates.groups, candidates.days) AS candidate (group_id, days)
               WHERE CASE WHEN candidate.days @> r.day THEN conflict_store.lies_in_zone(
                   settings, (SELECT g FROM conflict.zone_group AS g WHERE g.group_id = candidate.group_id), place,
                       r.day)
               END) END
    FROM unnest(sites) WITH ORDINALITY AS s
    LEFT JOIN conflict_store.site_gaps(selection, sites, array_fill(0, ARRAY[cardinality(sites)]), 0, 0)
        ON site_number = s.ordinality,
         conflict_store.place_of(s.lon, s.lat, s.shape) AS place,
         LATERAL (
             SELECT array_agg(group_id) AS groups, array_agg(days) AS days FROM (
                 SELECT group_id, range_agg(days) AS days FROM (
                     -- A period's polygon may stand for the next period too.
                     SELECT p.group_id, daterange(p.valid_from, p.valid_to + (p.valid_to - p.valid_from) + 3) AS days
                     FROM conflict_store.zone_polygon AS p
                     WHERE p.fit_id = settings.fit_id AND p.bound = 'estimate' AND p.geom && place
                       AND (p.valid_from IS NULL) = (settings.step = 'none')
                     UNION ALL
                     SELECT reach.group_id, reach.days FROM reach WHERE point(s.lon, s.lat) <@ reach.reach
                 ) AS possible GROUP BY group_id) AS by_group
         ) AS candidates,
         unnest(s.row_numbers, s.dates) AS r (row_number, day);
END $$;

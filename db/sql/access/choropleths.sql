-- A layer's areas by period, with their polygons, for time sliders. These are plain SQL without settings, so that
-- PostgreSQL inlines them and applies a slider's dates before it fetches any polygon. The rows without data come
-- first, because QGIS reads one row of every layer when it opens a project.

DO $$
DECLARE
    shared text := $columns$
        area_period_id bigint: Key of the row, derived from the area and the period.
        area_id bigint
        code text
        name text
        valid_from timestamp: Start of the period, or NULL for always. QGIS filters on the server only by timestamps.
        valid_to timestamp: Start of the next one, or NULL for never.
        is_latest boolean: Whether the row holds the last period that has data.
    $columns$;
BEGIN
    CALL conflict_store.declare_type('conflict.panel_map_row', 'A row of panel_map.', shared || $columns$
        events integer: As in panel.
        deaths float8: As in panel.
        is_covered boolean: Whether the source covers the area's country for the whole month.
        geom geometry(MultiPolygon, 4326)
    $columns$);
    CALL conflict_store.declare_type('conflict.exposure_map_row', 'A row of exposure_map.', shared || $columns$
        area_km2 float8: Square kilometres of the area that lie in any zone.
        share float8: That part as a share of the area, from 0 to 1.
        people float8: People in that part, as in area_exposure.
        geom geometry(MultiPolygon, 4326)
    $columns$);
END $$;

CREATE OR REPLACE FUNCTION conflict_store.area_period_id(area_id bigint, first_day date)
RETURNS bigint LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (area_id % 10000000000000) * 100000 + (first_day - DATE '1900-01-01');

-- Each area before and after the whole periods that hold some days.
CREATE OR REPLACE FUNCTION conflict_store.areas_outside(layer text, days daterange, period text)
RETURNS TABLE (
    area_period_id bigint, area_id bigint, code text, name text, valid_from timestamp, valid_to timestamp,
    geom geometry(MultiPolygon, 4326))
LANGUAGE sql STABLE AS $$
    SELECT conflict_store.area_period_id(a.area_id, DATE '1900-01-01' + lower_inf(side)::integer), a.area_id, a.code,
           a.name, lower(span)::timestamp, upper(span)::timestamp, a.geom
    FROM conflict_store.periods_touching(period, lower(days), upper(days)) AS known,
         unnest('{(,)}' - datemultirange(CASE WHEN isempty(days) IS NOT FALSE THEN 'empty' ELSE daterange(
             conflict_store.period_start(period, lower(known)),
                 conflict_store.period_start(period, upper(known))) END)) AS side,
         conflict.area AS a, LATERAL (SELECT side * daterange(a.valid_from, a.valid_to) AS span) AS in_force
    WHERE a.layer = areas_outside.layer AND NOT isempty(span)
$$;

CREATE OR REPLACE FUNCTION conflict.panel_map(source text, layer text)
RETURNS SETOF conflict.panel_map_row LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT area_period_id, area_id, code, name, valid_from, valid_to, false, NULL::integer, NULL::float8, false,
           geom::geometry(MultiPolygon, 4326)
    FROM (SELECT range_merge(range_agg(days)) AS days FROM conflict.selected_coverage(source)) AS covered,
         conflict_store.areas_outside(layer, covered.days, 'month')
    UNION ALL
    SELECT conflict_store.area_period_id(a.area_id, since), a.area_id, a.code, a.name, since, until,
           daterange(since, until) @> (SELECT max(upper(days)) - 1 FROM conflict.selected_coverage(source)),
           run.events, run.deaths, run.is_covered, a.geom
    FROM conflict_store.panel_runs(
             conflict_store.selection(source), layer, 'month', NULL, NULL, true, 'split', 'precise', NULL,
             -- Also those outside a selection's countries, which would look peaceful if they were not hatched.
             ARRAY(SELECT area_id FROM conflict.area WHERE area.layer = panel_map.layer), NULL) AS run
    JOIN conflict.area AS a ON a.area_id = run.unit_id AND a.layer = panel_map.layer,
    LATERAL (SELECT conflict_store.period_start('month', run.first) AS since,
                    conflict_store.period_start('month', run.last + 1) AS until) AS months;
END;
COMMENT ON FUNCTION conflict.panel_map IS
    'The monthly panel of a polygon layer, with its polygons. An area''s consecutive months without events are one '
    'row: 0 where they are covered, else NULL.';

-- The days that a fit's selection covers, from the first to the last.
CREATE OR REPLACE FUNCTION conflict_store.fit_days(fit conflict.zone_fit) RETURNS daterange
    LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT range_merge(conflict_store.covered_anywhere(conflict_store.selection(fit.source)))
$$;

CREATE OR REPLACE FUNCTION conflict.exposure_map(layer text, fit text DEFAULT 'default')
RETURNS SETOF conflict.exposure_map_row LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT a.area_period_id, a.area_id, a.code, a.name, a.valid_from, a.valid_to, false, NULL::float8, NULL::float8,
           NULL::float8, a.geom::geometry(MultiPolygon, 4326)
    FROM conflict.zone_fit AS f,
         conflict_store.areas_outside(exposure_map.layer, conflict_store.fit_days(f), f.step) AS a
    WHERE f.name = fit AND f.step <> 'none'
    UNION ALL
    SELECT conflict_store.area_period_id(a.area_id, period.first::date), a.area_id, a.code, a.name, period.first,
           period.next, period.is_latest, e.area_km2, e.share, e.people, a.geom
    FROM (
        SELECT first, first + length AS next, first + length >= upper(days) AS is_latest
        FROM conflict_store.require_fit(fit) AS f, conflict_store.fit_days(f) AS days,
             CAST('1 ' || nullif(f.step, 'none') AS interval) AS length,
             generate_series(date_trunc(nullif(f.step, 'none'), lower(days)::timestamp), upper(days) - 1,
                 length) AS first
    ) AS period
    CROSS JOIN conflict.area_exposure(layer, period.first::date, period.first::date, fit) AS e
    JOIN conflict.area AS a USING (area_id);
END;
COMMENT ON FUNCTION conflict.exposure_map IS
    'area_exposure in every period of a dated fit, with the polygons, and NULL before and after. A period is computed '
    'only if it is asked for.';

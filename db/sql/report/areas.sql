-- One month in each area of a layer, against the area's own past.

-- The admin unit one level up. A district's is the one that its file names, else that of a level-1 layer.
CREATE OR REPLACE FUNCTION conflict_store.parent_of(area conflict.area, gw_code smallint, day date)
RETURNS TABLE (code text, name text) LANGUAGE sql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS $$
    SELECT code, name FROM (
        SELECT 1 AS rank, 2 AS level, min(value) FILTER (WHERE key ~* '^(admin1pcode|adm1_pcode|gid_1)$') AS code,
               (array_agg(value ORDER BY key) FILTER (
                   WHERE key ~* '^(admin1name(_[a-z]{2})?|adm1_(name|[a-z]{2})|name_1)$' AND key !~* '_id$'))[1] AS name
        FROM jsonb_each_text(area.properties) WHERE btrim(value) <> ''
        UNION ALL
        SELECT 2, 2, above.code, coalesce(above.name, above.code)
        FROM conflict.area AS above JOIN conflict.layer AS l USING (layer)
        WHERE l.level = 1 AND daterange(above.valid_from, above.valid_to) @> day
          AND coalesce(above.gw_code = parent_of.gw_code, true)
            AND ST_Intersects(above.geom, ST_PointOnSurface(area.geom))
        UNION ALL
        SELECT 3, 1, c.iso3, c.name FROM conflict.country AS c
        WHERE c.gw_code = parent_of.gw_code AND daterange(c.valid_from, c.valid_to) @> day
    ) AS candidate
    WHERE name IS NOT NULL AND level = (SELECT coalesce(l.level, 1) FROM conflict.layer AS l WHERE l.layer = area.layer)
    ORDER BY rank, code LIMIT 1
$$;

CALL conflict_store.declare_type('conflict.area_change', 'A row of area_changes.', $$
    area_id bigint
    code text: The area's id in its file, as text.
    name text: Name of the area.
    parent_code text: Code of the admin unit one level up, or ISO letters of the country.
    parent_name text: Its name.
    gw_code smallint: Gleditsch-Ward code of the area's country.
    month date: First day of the month.
    events integer: Events placed in the area that ended in the month. NULL where the source is silent.
    deaths float8: Their known deaths. Those of an event that spans months are divided by days.
    civilian_deaths float8: Deaths of civilians. NULL if the source does not count them.
    has_unknown_deaths boolean: Whether an event's toll is unknown, which makes deaths a lower bound.
    is_covered boolean: Whether the source covers the area's country for the whole month.
    is_provisional boolean: Whether the month rests on candidate data there.
    earlier_events integer[]: Events in the baseline, oldest first: those of the 12 months before that are covered, and like this one final or provisional.
    usual_events float8: Their mean. NULL if the baseline has fewer than 3 months.
    usual_deaths float8: Mean deaths in the baseline.
    worse_from integer: The fewest events that would make the month worse.
    change text: worse, still worse, better or no clear change, by change_of. NULL if the baseline is too short.
    is_deaths_peak boolean: Whether deaths are at least 25, and more than in any month of the baseline.
    is_newly_affected boolean: Whether it has events after 12 months without any. NULL if that cannot be told.
    previous_month date: The last earlier month with an event there.
$$);

CREATE OR REPLACE FUNCTION conflict.area_changes(source text, layer text, month date DEFAULT NULL)
RETURNS SETOF conflict.area_change LANGUAGE plpgsql STABLE
SET jit = off SET enable_nestloop = off SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_column
DECLARE
    selection CONSTANT conflict_store.selection := conflict_store.selection(source);
    this_month CONSTANT date := conflict_store.report_month(source, month);
    civilians CONSTANT text := conflict_store.with_civilian_toll(source, this_month);
    unit CONSTANT text := layer;
    countries CONSTANT smallint[] := ARRAY(SELECT c.gw_code FROM conflict_store.coverage_of(selection) AS c);
    is_within_selection boolean;
    codes text[] := '{*}';
BEGIN
    PERFORM conflict_store.require_layer(unit);
    is_within_selection := NOT EXISTS (
        SELECT FROM conflict.area AS a WHERE a.layer = unit AND a.gw_code <> ALL (countries));
    -- Not the whole of a world layer for one country.
    IF NOT is_within_selection THEN
        codes := ARRAY(
            SELECT a.code FROM conflict.area AS a
            WHERE a.layer = unit AND (coalesce(a.gw_code = ANY (countries), true) OR a.area_id IN (
                SELECT p.unit_id FROM conflict.panel(source, unit, 'month', this_month, this_month) AS p)));
    END IF;
    RETURN QUERY
    WITH recent AS MATERIALIZED (
        SELECT p.*, coalesce(uncertain.days && conflict_store.month_days(p.period_start), false) AS is_provisional
        FROM conflict.panel(source, unit, 'month', conflict_store.month_after(this_month, -12), this_month, true,
                            codes => codes) AS p
        LEFT JOIN conflict_store.provisional_days(selection) AS uncertain ON uncertain.gw_code = coalesce(p.gw_code, 0)
    ), present AS MATERIALIZED (
        -- An area abroad stays if it holds one of the events, so that the rows add up.
        SELECT * FROM recent
        WHERE period_start = this_month AND (is_within_selection OR gw_code = ANY (countries) OR events IS NOT NULL)
    ), baseline AS (
        SELECT unit_id, count(*) AS covered_months,
               array_agg(past.events ORDER BY past.period_start) FILTER (WHERE is_alike) AS events,
               array_agg(past.deaths) FILTER (WHERE is_alike) AS deaths
        FROM present JOIN recent AS past USING (unit_id),
             LATERAL (SELECT past.is_provisional = present.is_provisional AS is_alike) AS kind
        WHERE past.period_start < this_month AND past.is_covered AND present.is_covered GROUP BY unit_id
    ), previous AS (
        SELECT unit_id, max(period_start) AS month
        FROM conflict.panel(source, unit, 'month', NULL, this_month - 1) WHERE events > 0 GROUP BY unit_id
    ), civilian AS (
        SELECT unit_id, deaths
        FROM conflict.panel(coalesce(civilians, source), unit, 'month', this_month, this_month, true, codes => codes)
        WHERE civilians IS NOT NULL
    )
    SELECT unit_id, p.code, p.name, parent.code, parent.name, p.gw_code, this_month, p.events, p.deaths,
           civilian.deaths,
           p.has_unknown_deaths, p.is_covered, p.is_provisional, b.events, conflict_store.usual(b.events),
           conflict_store.usual(b.deaths), conflict.worse_from(b.events), conflict.change_of(p.events, b.events),
           conflict_store.is_peak(p.deaths, b.deaths),
           CASE WHEN p.events = 0 OR previous.month >= conflict_store.month_after(this_month, -12) THEN false
                WHEN b.covered_months = 12 AND cardinality(b.events) >= 3 THEN true END,
           previous.month
    FROM present AS p JOIN conflict.area AS a ON a.area_id = p.unit_id
    LEFT JOIN baseline AS b USING (unit_id) LEFT JOIN previous USING (unit_id) LEFT JOIN civilian USING (unit_id)
    LEFT JOIN LATERAL conflict_store.parent_of(a, p.gw_code, this_month) AS parent ON true
    ORDER BY p.code;
END $$;
COMMENT ON FUNCTION conflict.area_changes IS
    'One row per area of a layer in a selection''s countries: a month''s events and deaths (by default the last '
    'complete month), and whether they are worse or better than in its own 12 months before. panel_left_out has the rest.';

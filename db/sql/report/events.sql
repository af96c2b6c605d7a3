-- A month's events, and the actors in them.

CALL conflict_store.declare_type('conflict.month_event', 'A row of month_events.', $$
    event_id bigint
    source text
    source_event_id text: The publisher's id of the event.
    date_start date: First day.
    date_end date: Last day, inclusive.
    country text: The country as the source codes it.
    areas text: Names of the layer's areas that it is placed in. NULL if its place is too rough, or outside them.
    event_type text: The source's kind of event, in words.
    actor_1 text: The first side, or the actor.
    actor_2 text: The second side, or the target.
    deaths float8: Its deaths in the month: divided by days, if it spans several. NULL where unknown.
    civilian_deaths float8: Its deaths of civilians, divided likewise. NULL if the source does not count them.
    is_candidate boolean: Whether the data is provisional, as UCDP's monthly candidate files are.
    is_within_month boolean: Whether it began and ended in the month, so that all of its deaths count.
$$);

CREATE OR REPLACE FUNCTION conflict.month_events(source text, layer text DEFAULT NULL, month date DEFAULT NULL)
RETURNS SETOF conflict.month_event LANGUAGE plpgsql STABLE SET jit = off SET enable_nestloop = off AS $$
#variable_conflict use_column
DECLARE
    days CONSTANT daterange := conflict_store.month_days(conflict_store.report_month(source, month));
    chosen CONSTANT text := jsonb_build_object('source', source, 'from', lower(days), 'to', upper(days) - 1);
    civilians CONSTANT text := conflict_store.with_civilian_toll(chosen, lower(days));
    unit CONSTANT text := layer;
BEGIN
    RETURN QUERY
    WITH placed AS (
        SELECT l.event_id, string_agg(DISTINCT coalesce(a.name, a.code), ', ') AS areas
        FROM conflict.selected_links(chosen, unit) AS link
        JOIN conflict.selected_locations(chosen) AS l USING (location_id) JOIN conflict.area AS a USING (area_id)
        WHERE unit IS NOT NULL AND link.is_precise_enough GROUP BY l.event_id
    ), civilian AS (
        SELECT event_id, deaths FROM conflict.selected_events(civilians) WHERE civilians IS NOT NULL
    )
    SELECT event_id, e.source, e.source_event_id, e.date_start, e.date_end, e.country, placed.areas, e.event_type,
           e.actor_1, e.actor_2, e.deaths * share, civilian.deaths * share, e.is_candidate, share = 1
    FROM conflict.selected_events(chosen) AS e LEFT JOIN placed USING (event_id) LEFT JOIN civilian USING (event_id),
         LATERAL (SELECT (least(e.date_end + 1, upper(days)) - greatest(e.date_start, lower(days)))::float8
                         / (e.date_end + 1 - e.date_start) AS share) AS within
    ORDER BY 11 DESC NULLS LAST, e.date_start, event_id;
END $$;
COMMENT ON FUNCTION conflict.month_events IS
    'The events that overlap a month (by default the last complete one), deadliest first, with their areas in a layer.';

CALL conflict_store.declare_type('conflict.month_actor', 'A row of month_actors.', $$
    actor_id bigint: Key of the actor.
    name text: Its name.
    events integer: Events of the month that it took part in, alone or in a coalition.
    opponents text: The other sides in them.
    previous_date date: Last day of its last earlier event in the selection.
    is_new boolean: Whether it had no event there in the 12 months before. NULL if that cannot be told.
$$);

CREATE OR REPLACE FUNCTION conflict.month_actors(source text, month date DEFAULT NULL)
RETURNS SETOF conflict.month_actor
LANGUAGE plpgsql STABLE SET jit = off SET enable_nestloop = off SET work_mem = '256MB' AS $$
#variable_conflict use_column
DECLARE
    days CONSTANT daterange := conflict_store.month_days(conflict_store.report_month(source, month));
    chosen CONSTANT text := source;
    -- An actor may be missing from earlier months only because nobody looked, or because final data leaves it out.
    is_past_known CONSTANT boolean := (
        SELECT bool_and(t.is_covered) AND bool_or(t.month = lower(days) AND t.change IS NOT NULL)
        FROM conflict.monthly_totals(source, lower(days), 13) AS t);
BEGIN
    RETURN QUERY
    SELECT a.actor_id, a.name, count(DISTINCT event_id) FILTER (WHERE e.date_end <@ days)::integer,
           string_agg(DISTINCT CASE a.side WHEN 1 THEN e.actor_2
               ELSE e.actor_1 END, '; ') FILTER (WHERE e.date_end <@ days),
           max(e.date_end) FILTER (WHERE e.date_end < lower(days)),
           CASE WHEN bool_or(e.date_end <@ daterange(conflict_store.month_after(lower(days), -12), lower(days)))
               THEN false
                WHEN is_past_known THEN true END
    FROM conflict.selected_actors(chosen) AS a JOIN conflict.selected_events(chosen) AS e USING (event_id)
    WHERE a.kind = 'organisation' AND a.role <> 'affiliation' AND e.date_end < upper(days)
      -- In these the second side is a target, such as a bridge.
      AND (a.side = 1 OR a.source NOT IN ('scad', 'icews'))
    GROUP BY a.actor_id, a.name HAVING bool_or(e.date_end <@ days) ORDER BY 3 DESC, 2;
END $$;
COMMENT ON FUNCTION conflict.month_actors IS
    'The organisations that took part in the events of a month (by default the last complete one), and which are new.';

-- Actors, the events that they took part in, and who fights whom.

CREATE OR REPLACE VIEW conflict.event_actor AS
SELECT l.event_id, l.source, a.actor_id, a.name, a.kind, a.side, a.role
FROM conflict_store.current_location AS l
JOIN conflict_store.lineup_actors(ARRAY(SELECT unnest(release_ids) FROM conflict_store.source)) AS a USING (lineup_id)
WHERE l.is_first;

CREATE OR REPLACE VIEW conflict.actor AS
SELECT actor_id, source, name, kind FROM conflict.event_actor GROUP BY actor_id, source, name, kind;

DO $$
DECLARE
    shared text := $columns$
        actor_id: Key of the actor. For GED it is UCDP's id, where a loaded file gives one; else it follows from the name.
        name: Name of the actor, as the highest release has it.
        kind: organisation, coalition, civilians, crowd or unidentified.
    $columns$;
BEGIN
    CALL conflict_store.describe('conflict.actor', 'One row per actor of the current events, for every source.',
        shared);
    CALL conflict_store.describe('conflict.event_actor',
        'One row per current event, side and actor on that side, with the members of coalitions.', shared || $more$
        side: 1 or 2, as in actor_1 and actor_2.
        role: main (the side as it is named), member (of that coalition, or its ally) or affiliation (of victims or a crowd).
    $more$);
END $$;

CREATE OR REPLACE FUNCTION conflict_store.event_actors(selection conflict_store.selection)
RETURNS SETOF conflict.event_actor LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 100000
SET plan_cache_mode = force_custom_plan SET enable_nestloop = off SET work_mem = '256MB' SET jit = off AS $$
BEGIN
    RETURN QUERY
    SELECT l.event_id, l.source, a.actor_id, a.name, a.kind, a.side, a.role
    FROM conflict_store.locations(selection) AS l
    JOIN conflict_store.lineup_actors(selection.release_ids) AS a USING (lineup_id)
    WHERE l.is_first;
END $$;

CREATE OR REPLACE FUNCTION conflict.selected_actors(source text)
RETURNS SETOF conflict.event_actor LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT * FROM conflict_store.event_actors(conflict_store.selection(source))
$$;
COMMENT ON FUNCTION conflict.selected_actors IS 'The rows of event_actor for a selection.';

CALL conflict_store.declare_type('conflict.actor_pair', 'A row of actor_pairs.', $$
    actor_id bigint: The actor whose name sorts first.
    name text: Its name.
    other_actor_id bigint: The actor on the other side.
    other_name text: Its name.
    events integer: Events in which the two faced each other, alone or in coalitions.
    events_share float8: Those events, each divided among the pairs that met in it. Sum this over pairs.
    deaths_share float8: Their known deaths, divided likewise. NULL if no toll is known.
    first_date date: First day of the first such event.
    last_date date: Last day of the last.
$$);

CREATE OR REPLACE FUNCTION conflict.actor_pairs(source text, organisations_only boolean DEFAULT true)
RETURNS SETOF conflict.actor_pair LANGUAGE plpgsql STABLE PARALLEL SAFE
SET plan_cache_mode = force_custom_plan SET enable_nestloop = off SET work_mem = '256MB' SET jit = off AS $$
#variable_conflict use_column
DECLARE
    selection CONSTANT conflict_store.selection := conflict_store.selection(source);
BEGIN
    RETURN QUERY
    WITH tally AS (
        SELECT lineup_id, count(*) AS events, sum(event_deaths) AS deaths, min(event_date_start) AS first_date,
               max(event_date_end) AS last_date
        FROM conflict_store.locations(selection) WHERE is_first GROUP BY lineup_id
    ), party AS MATERIALIZED (
        SELECT * FROM conflict_store.lineup_actors(selection.release_ids)
        WHERE role <> 'affiliation' AND kind <> 'coalition' AND (kind = 'organisation' OR NOT organisations_only)
    ), pair AS (
        SELECT *, count(*) OVER (PARTITION BY lineup_id) AS n_pairs FROM (
            SELECT DISTINCT lineup_id, a.actor_id, a.name, b.actor_id AS other_id, b.name AS other_name
            FROM party AS a JOIN party AS b USING (lineup_id)
            WHERE a.side <> b.side AND (a.name COLLATE "C", a.actor_id) <= (b.name, b.actor_id)
        ) AS facing
    )
    SELECT actor_id, name, other_id, other_name, sum(events)::integer, sum(events::float8 / n_pairs),
           sum(deaths::float8 / n_pairs), min(first_date), max(last_date)
    FROM pair JOIN tally USING (lineup_id)
    GROUP BY 1, 2, 3, 4 ORDER BY 5 DESC, 2, 4;
END $$;
COMMENT ON FUNCTION conflict.actor_pairs IS
    'Who fights whom in a selection: one row per pair of actors on opposite sides, with coalitions taken apart. '
    'organisations_only => false adds civilians, crowds and unidentified actors.';

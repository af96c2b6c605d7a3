-- From the names in a selection to keys. These read only small tables, so that checking a selection is quick.

-- The one key that a name stands for in each source.
CREATE OR REPLACE FUNCTION conflict_store.require_unshared(kind text, name text, sources text[], ids bigint[],
    hints text[])
RETURNS void LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT conflict_store.require(false,
           format('%s %ss of %s are named %L. Give the id of one: %s', count(*), kind, source,
                                                name, string_agg(format('%s (%s)', id, hints), '; ' ORDER BY id)))
    FROM (SELECT source, id, string_agg(DISTINCT hint, ', ') AS hints
          FROM unnest(sources, ids, hints) AS match (source, id, hint) GROUP BY source, id) AS named
    GROUP BY source HAVING count(*) > 1
$$;

-- The lineups with one of some actors on either side, alone or in a coalition.
CREATE OR REPLACE FUNCTION conflict_store.lineups_with(release_ids integer[], actors text[])
RETURNS integer[] LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE SET jit = off AS $$
DECLARE
    actor text;
    actor_ids bigint[] := '{}';
    matches bigint[];
BEGIN
    FOREACH actor IN ARRAY actors LOOP
        matches := ARRAY(SELECT DISTINCT m.actor_id FROM conflict_store.mentions(release_ids) AS m
                         WHERE lower(m.name) = ANY (ARRAY(
                             SELECT lower(btrim(actor)) UNION SELECT lower(k.name) FROM conflict_store.mention AS k
                             WHERE k.actor_id = conflict_store.as_id(actor)))
                           AND (lower(m.name) = lower(btrim(actor)) OR m.actor_id = conflict_store.as_id(actor)));
        IF cardinality(matches) = 0 THEN
            PERFORM conflict_store.refuse_unknown('actor', actor, ARRAY(
                SELECT m.name FROM conflict_store.mention AS m WHERE m.release_id = ANY (release_ids)));
        ELSIF cardinality(matches) > 1 THEN
            PERFORM conflict_store.require_unshared('actor', actor, array_agg(m.source), array_agg(m.actor_id),
                array_agg(c.name))
            FROM conflict_store.mentions(release_ids) AS m JOIN conflict_store.lineup AS l USING (lineup_id)
            LEFT JOIN conflict.country AS c USING (gw_code) WHERE lower(m.name) = lower(btrim(actor));
        END IF;
        actor_ids := actor_ids || matches;
    END LOOP;
    -- An actor may have had other names in other releases.
    RETURN ARRAY(SELECT DISTINCT m.lineup_id FROM conflict_store.mentions(release_ids) AS m
                 WHERE lower(m.name) = ANY (ARRAY(SELECT DISTINCT lower(k.name) FROM conflict_store.mention AS k
                                                  WHERE k.actor_id = ANY (actor_ids)))
                   AND m.actor_id = ANY (actor_ids) AND m.role <> 'affiliation');
END $$;

CREATE OR REPLACE FUNCTION conflict_store.dyads_or_conflicts(release_ids integer[], kind text)
RETURNS TABLE (source text, id bigint, name text, hint text) LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT r.source, CASE kind WHEN 'dyad' THEN d.dyad_id ELSE d.conflict_id END,
           CASE kind WHEN 'dyad' THEN d.name ELSE d.conflict_name END, CASE kind WHEN 'dyad' THEN d.conflict_name
               ELSE d.name END
    FROM conflict_store.dyad AS d JOIN conflict.release AS r USING (release_id) WHERE d.release_id = ANY (release_ids)
$$;

CREATE OR REPLACE FUNCTION conflict_store.dyad_or_conflict_ids(release_ids integer[], kind text, names text[])
RETURNS bigint[] LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
    wanted text;
    wanted_id bigint;
    matches record;
    ids bigint[] := '{}';
BEGIN
    FOREACH wanted IN ARRAY names LOOP
        wanted_id := conflict_store.as_id(wanted);
        SELECT array_agg(d.source) AS sources, array_agg(d.id) AS ids, array_agg(d.hint) AS hints INTO matches
        FROM conflict_store.dyads_or_conflicts(release_ids, kind) AS d
        WHERE d.id = wanted_id OR lower(d.name) = lower(btrim(wanted));
        IF matches.ids IS NULL THEN
            PERFORM conflict_store.refuse_unknown(kind, wanted, ARRAY(
                SELECT d.name FROM conflict_store.dyads_or_conflicts(release_ids, kind) AS d));
        END IF;
        PERFORM conflict_store.require_unshared(kind, wanted, matches.sources, matches.ids, matches.hints);
        ids := ids || ARRAY(SELECT DISTINCT unnest(matches.ids));
    END LOOP;
    RETURN ids;
END $$;

CREATE OR REPLACE FUNCTION conflict_store.labels(release_ids integer[], key text)
RETURNS text[] LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    RETURN ARRAY(SELECT DISTINCT l.label FROM conflict_store.label AS l
                 WHERE l.release_id = ANY (release_ids) AND l.key = labels.key);
END $$;

-- The known spellings of some names, in any case.
CREATE OR REPLACE FUNCTION conflict_store.spellings(kind text, names text[], known text[])
RETURNS text[] LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
    PERFORM conflict_store.refuse_unknown(kind, name, known) FROM unnest(names) AS name
    WHERE NOT EXISTS (SELECT FROM unnest(known) AS spelling WHERE lower(btrim(spelling)) = lower(btrim(name)));
    RETURN ARRAY(SELECT DISTINCT spelling FROM unnest(known) AS spelling
                 WHERE lower(btrim(spelling)) IN (SELECT lower(btrim(name)) FROM unnest(names) AS name));
END $$;

CREATE OR REPLACE FUNCTION conflict_store.violence_codes(release_ids integer[], names text[])
RETURNS smallint[] LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
DECLARE
    words CONSTANT text[] := '{state-based, non-state, one-sided}';
    coded CONSTANT text[] := conflict_store.labels(release_ids, 'violence');
BEGIN
    PERFORM conflict_store.require(cardinality(coded) > 0 OR cardinality(release_ids) = 0,
                                   'These events have no type of violence, as GED''s do. Choose by event_type instead');
    RETURN ARRAY(SELECT coalesce(array_position(words, name), conflict_store.as_id(name))
                 FROM unnest(conflict_store.spellings('type of violence', names, words || '{1, 2, 3}'
                     || coded)) AS name);
END $$;

-- Countries by a usual name, ISO letters, a Gleditsch-Ward code or the source's own name.
CREATE OR REPLACE FUNCTION conflict_store.countries(
    release_ids integer[], names text[], OUT gw_codes smallint[], OUT uncoded text[])
LANGUAGE plpgsql STABLE STRICT PARALLEL SAFE AS $$
BEGIN
    WITH known AS MATERIALIZED (
        SELECT unnest(ARRAY[c.name, c.iso3, c.gw_code::text]) AS name, c.gw_code FROM conflict.country AS c
        UNION
        SELECT unnest(ARRAY[l.label, nullif(l.code, 0)::text]), nullif(l.code, 0)::smallint
        FROM conflict_store.label AS l
        WHERE l.release_id = ANY (release_ids) AND l.key = 'country'
    )
    SELECT coalesce(array_agg(DISTINCT gw_code) FILTER (WHERE gw_code IS NOT NULL), '{}'),
           array_agg(name) FILTER (WHERE gw_code IS NULL)
    INTO gw_codes, uncoded
    FROM known JOIN unnest(conflict_store.spellings('country', names, ARRAY(SELECT name FROM known))) AS name
        USING (name);
END $$;

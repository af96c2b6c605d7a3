-- Several selections as one, in which an event counts once.

-- The events of a later selection that an earlier one has too, by key or as the other half of a pair. Each earlier
-- event takes at most one, so two massacres in one town on one day stay two.
CREATE OR REPLACE FUNCTION conflict_store.repeated_events(
    earlier conflict_store.selection, later conflict_store.selection, km float8, days integer)
RETURNS bigint[] LANGUAGE plpgsql STABLE PARALLEL SAFE SET plan_cache_mode = force_custom_plan SET jit = off AS $$
DECLARE
    repeated bigint[] := ARRAY(SELECT event_id FROM conflict_store.locations(earlier)
                               WHERE earlier.sources && later.sources
                               INTERSECT SELECT event_id FROM conflict_store.locations(later)
                               WHERE earlier.sources && later.sources);
BEGIN
    earlier.sources := ARRAY(SELECT unnest(earlier.sources) EXCEPT SELECT unnest(later.sources));
    -- Each round takes the pairs that are each other's closest, and leaves the rest to the next.
    WHILE cardinality(earlier.sources) > 0 AND earlier.event_ids IS DISTINCT FROM '{}' LOOP
        WITH link AS MATERIALIZED (SELECT * FROM conflict_store.event_links(earlier, later, km, days, NULL, 3))
        SELECT repeated || ARRAY(SELECT other_event_id FROM link WHERE is_best),
               coalesce(array_agg(DISTINCT event_id), '{}'), array_agg(DISTINCT other_event_id)
        INTO repeated, earlier.event_ids, later.event_ids
        FROM link AS open
        WHERE NOT EXISTS (SELECT FROM link WHERE is_best AND link.event_id = open.event_id)
          AND NOT EXISTS (SELECT FROM link WHERE is_best AND link.other_event_id = open.other_event_id);
    END LOOP;
    RETURN repeated;
END $$;

-- A union is covered where some part is, and no part that asks about that country and day is silent.
CREATE OR REPLACE FUNCTION conflict_store.union_coverage(parts conflict_store.selection[])
RETURNS jsonb LANGUAGE plpgsql STABLE PARALLEL SAFE SET enable_nestloop = off SET jit = off AS $$
BEGIN
    RETURN (
        WITH asked AS MATERIALIZED (
            SELECT n, unnest(coalesce((parts[n]).gw_codes, ARRAY(SELECT generate_series(0, 999)::smallint))) AS gw_code,
                   multirange(daterange((parts[n]).first_day, (parts[n]).last_day + 1)) AS days
            FROM generate_subscripts(parts, 1) AS n
        ), covered AS MATERIALIZED (
            SELECT n, c.* FROM generate_subscripts(parts, 1) AS n, conflict_store.coverage_of(parts[n]) AS c
        )
        SELECT conflict_store.packed_coverage(array_agg(gw_code), array_agg(days)) FROM (
            SELECT gw_code, range_agg(asked.days) - range_agg(asked.days - coalesce(covered.days, '{}')) AS days
            FROM asked LEFT JOIN covered USING (n, gw_code) GROUP BY gw_code
        ) AS united);
END $$;

CREATE OR REPLACE FUNCTION conflict_store.standing_keys(selection conflict_store.selection)
RETURNS int8multirange LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT coalesce(selection.standing_keys, conflict_store.row_keys(conflict_store.unlimited(selection.sources)))
$$;

CREATE OR REPLACE FUNCTION conflict_store.united(parts conflict_store.selection[], link jsonb)
RETURNS conflict_store.selection LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    km CONSTANT text := coalesce(link ->> 'km', '25');
    days CONSTANT integer := coalesce(conflict_store.whole_number(link, 'days', 0, 100000), 1);
    whole conflict_store.selection := conflict_store.unlimited('{}'::text[], NULL, '{}');
    part conflict_store.selection;
    repeated conflict_store.selection;
BEGIN
    PERFORM conflict_store.require(
        jsonb_typeof(link) = 'object' AND link - '{km, days}'::text[] = '{}' AND km ~ '^[0-9]{1,5}(\.[0-9]+)?$',
        '"link" must look like {"km": 25, "days": 1}');
    whole.row_keys := '{}';
    whole.toll := (parts[1]).toll;
    whole.violence := '{}';
    whole.pinned := (parts[1]).pinned;
    IF EXISTS (SELECT FROM unnest(parts) AS p WHERE p.standing_keys IS NOT NULL) THEN
        whole.standing_keys := '{}';
    END IF;
    FOREACH part IN ARRAY parts LOOP
        repeated := part;
        repeated.event_ids := conflict_store.repeated_events(whole, part, km::float8, days);
        whole.row_keys := whole.row_keys + (conflict_store.row_keys(part) - conflict_store.row_keys(repeated));
        IF whole.standing_keys IS NOT NULL THEN
            whole.standing_keys := whole.standing_keys + conflict_store.standing_keys(part);
        END IF;
        whole.sources := whole.sources || ARRAY(SELECT unnest(part.sources) EXCEPT SELECT unnest(whole.sources));
        whole.release_ids := whole.release_ids || ARRAY(
            SELECT id FROM unnest(part.release_ids) AS id WHERE id <> ALL (whole.release_ids));
        whole.candidate_ids := whole.candidate_ids || part.candidate_ids;
        whole.violence := CASE WHEN whole.violence IS NOT NULL AND part.violence IS NOT NULL
                               THEN whole.violence || part.violence END;
        whole.pinned := jsonb_set(whole.pinned, '{releases}', (part.pinned -> 'releases')
            || (whole.pinned -> 'releases'));
    END LOOP;
    whole.coverage := conflict_store.union_coverage(parts);
    SELECT CASE WHEN count(DISTINCT p.toll) = 1 THEN min(p.toll) END,
           CASE WHEN bool_and(p.first_day IS NOT NULL) THEN min(p.first_day) END,
           CASE WHEN bool_and(p.last_day IS NOT NULL) THEN max(p.last_day) END
    INTO whole.toll, whole.first_day, whole.last_day FROM unnest(parts) AS p;
    RETURN whole;
END $$;

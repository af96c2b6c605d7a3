-- The arguments by which some functions choose events, folded into their selection.

-- actors and targets match any part of a side's name. The sides of a GED clash are not an attacker and a target.
CREATE OR REPLACE FUNCTION conflict_store.side_matches(parts text[], side text, other_side text,
    type_of_violence smallint)
RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN parts IS NULL OR EXISTS (
    SELECT FROM unnest(parts) AS part
    WHERE strpos(lower(side), lower(part)) > 0
      OR (type_of_violence IN (1, 2) AND strpos(lower(other_side), lower(part)) > 0));

CREATE OR REPLACE FUNCTION conflict_store.with_shorthand(
    source text, event_types text[] DEFAULT '{*}', event_ids bigint[] DEFAULT '{-1}',
    location_ids bigint[] DEFAULT '{-1}', types_of_violence integer[] DEFAULT '{-1}', actors text[] DEFAULT '{*}',
    targets text[] DEFAULT '{*}', gw_codes integer[] DEFAULT '{-1}')
RETURNS conflict_store.selection LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    s conflict_store.selection := conflict_store.selection(source);
    limits CONSTANT jsonb := jsonb_strip_nulls(jsonb_build_object(
        'event_type', conflict_store.given('event_types', event_types),
        'event_ids', conflict_store.given('event_ids', event_ids),
        'location_ids', conflict_store.given('location_ids', location_ids),
        'country', conflict_store.given('gw_codes', gw_codes),
        'violence', conflict_store.given('types_of_violence', types_of_violence)));
BEGIN
    actors := conflict_store.given('actors', actors);
    targets := conflict_store.given('targets', targets);
    IF limits = '{}' AND actors IS NULL AND targets IS NULL THEN
        RETURN s;
    END IF;
    s := conflict_store.narrowed(s, limits);
    IF actors IS NOT NULL OR targets IS NOT NULL THEN
        EXECUTE $query$
            SELECT coalesce(range_agg(conflict_store.row_span(release_id, record_number)), '{}')
            FROM conflict_store.locations($1)
            WHERE conflict_store.side_matches($2, actor_1, actor_2, type_of_violence)
              AND conflict_store.side_matches($3, actor_2, actor_1, type_of_violence)
        $query$ INTO s.row_keys USING s, actors, targets;
    END IF;
    RETURN conflict_store.with_whole_events(s);
END $$;

-- One event in two sources.

CREATE OR REPLACE FUNCTION conflict.link_events(
    source text, other_source text, km float8 DEFAULT 25, days integer DEFAULT 1, types jsonb DEFAULT NULL,
    max_precision integer DEFAULT 3)
RETURNS SETOF conflict.event_link LANGUAGE plpgsql STABLE AS $$
DECLARE
    selection CONSTANT conflict_store.selection := conflict_store.selection(source);
    other CONSTANT conflict_store.selection := conflict_store.selection(other_source);
BEGIN
    PERFORM conflict_store.require(types IS NULL OR (jsonb_typeof(types) = 'object' AND types <> '{}'),
                                   'types must look like ''{"a type": ["a type of the other source"]}''');
    -- Each type as its source spells it.
    SELECT jsonb_object_agg(own_type, conflict_store.spellings(
               'event type', conflict_store.listed(types, key), conflict_store.labels(other.release_ids, 'event_type')))
    INTO types
    FROM jsonb_object_keys(types) AS key, unnest(conflict_store.spellings(
        'event type', ARRAY[key], conflict_store.labels(selection.release_ids, 'event_type'))) AS own_type;
    RETURN QUERY SELECT * FROM conflict_store.event_links(selection, other, km, days, types, max_precision);
END $$;
COMMENT ON FUNCTION conflict.link_events IS
    'Pairs of events from two sources that may be one: within km and days of each other. types maps each event_type '
    'of the first source to those of the second that it may match.';

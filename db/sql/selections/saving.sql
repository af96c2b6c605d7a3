-- Saved selections, their pins and their layers.

CALL conflict_store.describe('conflict.selection', 'One row per saved selection.', $$
    name: What to give as a source. Its layer is the view selection_NAME.
    definition: Its keys, as they were saved.
    is_pinned: Whether it keeps the rows, coverage and citation that it had when it was saved.
    saved_at: When that was.
$$);

-- A loader may save selections but not create views, so it borrows the owner's right.
CREATE OR REPLACE FUNCTION conflict_store.keep_selection_layer() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    layer CONSTANT text := format('conflict.%I', 'selection_' || coalesce(NEW.name, OLD.name));
    public_column record;
BEGIN
    IF TG_OP = 'DELETE' THEN
        EXECUTE format('DROP VIEW IF EXISTS %s', layer);
        RETURN NULL;
    END IF;
    EXECUTE format('CREATE VIEW %s AS SELECT * FROM conflict.selected_locations(%L)', layer, NEW.name);
    EXECUTE format('COMMENT ON VIEW %s IS %L', layer, format('The locations of the saved selection %s.', NEW.name));
    FOR public_column IN SELECT attname, col_description(attrelid, attnum) AS comment FROM pg_attribute
                         WHERE attrelid = 'conflict.event_location'::regclass AND attnum > 0 LOOP
        EXECUTE format('COMMENT ON COLUMN %s.%I IS %L', layer, public_column.attname, public_column.comment);
    END LOOP;
    RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION conflict_store.keep_selection_layer FROM PUBLIC;

CREATE OR REPLACE TRIGGER keep_selection_layer AFTER INSERT OR DELETE ON conflict.selection FOR EACH ROW
EXECUTE FUNCTION conflict_store.keep_selection_layer();

-- Stores a selection's rows, coverage and citation as they are now, and the layers that go with them.
CREATE OR REPLACE FUNCTION conflict_store.keep_pin(name text, s conflict_store.selection) RETURNS void
LANGUAGE sql AS $$
    INSERT INTO conflict_store.pin (name, standing_keys, row_keys, state)
    SELECT name, conflict_store.standing_keys(s), conflict_store.row_keys(s), jsonb_strip_nulls(jsonb_build_object(
        'sources', s.sources, 'release_ids', s.release_ids, 'candidate_ids', s.candidate_ids, 'toll', s.toll,
        'trimmed', s.trimmed, 'first_day', s.first_day, 'last_day', s.last_day, 'gw_codes', s.gw_codes,
        'uncoded_countries', s.uncoded_countries, 'violence', s.violence,
        'coverage', (SELECT conflict_store.packed_coverage(array_agg(c.gw_code), array_agg(c.days))
                     FROM conflict_store.coverage_of(s) AS c),
        'pinned', coalesce(s.pinned, jsonb_build_object(
            'releases', (SELECT coalesce(jsonb_object_agg(r.release_id, jsonb_populate_record(
                             NULL::conflict.cited_release, to_jsonb(r))), '{}')
                         FROM conflict.release AS r WHERE r.release_id = ANY (s.release_ids)),
            'layers', (SELECT jsonb_object_agg(v.layer, v) FROM conflict_store.layer_version AS v),
            'borders', conflict_store.border_layer(), 'saved_at', clock_timestamp()))))
$$;

CREATE OR REPLACE PROCEDURE conflict.save_selection(
    name text, source text, pin boolean DEFAULT false, replace boolean DEFAULT false)
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
    selection conflict_store.selection;
BEGIN
    PERFORM conflict_store.require(name ~ '^[a-z][a-z0-9_]{0,39}$', format(
                '%L cannot name a selection. Use up to 40 lower-case letters, digits and underscores, starting with a letter', name)),
            conflict_store.require(NOT EXISTS (SELECT FROM conflict_store.source AS s WHERE s.source = name)
                                   AND to_regclass(format('conflict_store.%I', name || '_record')) IS NULL,
                                   format('%L is the name of a source. Pick another', name)),
            conflict_store.require(replace OR NOT EXISTS (SELECT FROM conflict.selection AS s WHERE s.name = name),
                                   format('A selection named %L exists. Pick another name, or replace it', name));
    -- No load can commit while a pin is being stored.
    PERFORM FROM conflict_store.source WHERE pin FOR SHARE;
    selection := conflict_store.selection(source);
    INSERT INTO conflict.selection AS s (name, definition, is_pinned)
    VALUES (name, CASE WHEN source ~ '^\s*\{' THEN source::jsonb WHEN source ~ '^\s*\['
        THEN jsonb_build_object('source', source::jsonb)
                       ELSE jsonb_build_object('source', source) END, pin)
    ON CONFLICT ON CONSTRAINT selection_pkey
    DO UPDATE SET definition = excluded.definition, is_pinned = excluded.is_pinned, saved_at = clock_timestamp();
    DELETE FROM conflict_store.pin AS p WHERE p.name = name;
    PERFORM conflict_store.keep_pin(name, selection) WHERE pin;
    -- Only now can it be seen to refer to itself.
    PERFORM conflict_store.selection(name);
END $$;
COMMENT ON PROCEDURE conflict.save_selection IS
    'Saves a selection under a name, with a layer conflict.selection_NAME. A pin keeps its rows, coverage and citation '
    'whatever is loaded, amended or disabled later.';

CREATE OR REPLACE PROCEDURE conflict.drop_selection(name text) LANGUAGE plpgsql AS $$
#variable_conflict use_variable
BEGIN
    PERFORM conflict_store.require(false, format('The selection %L builds on %L. Drop it first', s.name, name))
    FROM conflict.selection AS s
    WHERE NOT s.is_pinned AND jsonb_path_exists(s.definition, '$.**.source[*] ? (@ == $name)',
        jsonb_build_object('name', name));
    DELETE FROM conflict.selection AS s WHERE s.name = name;
    IF NOT FOUND THEN
        PERFORM conflict_store.refuse_unknown('selection', name, ARRAY(SELECT s.name FROM conflict.selection AS s));
    END IF;
    CALL conflict_store.drop_unpinned_populations();
END $$;
COMMENT ON PROCEDURE conflict.drop_selection IS 'Deletes a saved selection and its layer. Its events stay.';

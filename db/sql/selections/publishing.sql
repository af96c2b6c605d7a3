-- A public view of the current rows and its functions for other rows, all from one query.

CREATE OR REPLACE PROCEDURE conflict_store.publish_function(
    name text, arguments text, selection text, view_name text, query text, summary text)
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format($function$
        CREATE OR REPLACE FUNCTION conflict.%1$I(%2$s) RETURNS SETOF conflict.%3$I
        LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 100000 SET search_path FROM CURRENT
        SET plan_cache_mode = force_custom_plan SET work_mem = '256MB' SET jit = off AS %4$L;
        COMMENT ON FUNCTION conflict.%1$I IS %5$L
    $function$, name, arguments, view_name, format(
        E'#variable_conflict use_column\nDECLARE selection conflict_store.selection := %s;\nBEGIN RETURN QUERY %s; END',
        selection, replace(query, 'conflict_store.location AS l', 'conflict_store.locations(selection) AS l')),
            summary);
END $$;

-- Makes conflict.NAME and conflict.NAME_as_of from a query over "conflict_store.location AS l". `selected` names a
-- function that gives the same for a selection.
CREATE OR REPLACE PROCEDURE conflict_store.publish(name text, query text, selected text DEFAULT NULL)
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE OR REPLACE VIEW conflict.%I AS %s', name,
                   replace(query, 'conflict_store.location AS l', 'conflict_store.current_location AS l'));
    CALL conflict_store.publish_function(
        name || '_as_of', 'release_id integer, alone boolean DEFAULT false', 'conflict_store.as_of(release_id, alone)',
        name, query, format('The rows of %s for one source as of a release: from it and the releases below it that were '
                            'active when it was loaded, or from its file alone. They never change.', name));
    IF selected IS NOT NULL THEN
        CALL conflict_store.publish_function(
            selected, 'source text', 'conflict_store.selection(source)', name, query,
            format('The rows of %s for a selection, with its toll as the deaths.', name));
    END IF;
END $$;

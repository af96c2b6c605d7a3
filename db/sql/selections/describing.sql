-- What goes with a selection's events: its coverage, its links to areas, and the releases to cite.

CALL conflict_store.declare_type('conflict.covered_row', 'A row of selected_coverage.', $$
    gw_code smallint: Gleditsch-Ward code of the country; 0 for any place whose country is unknown, if the whole world is covered.
    days datemultirange: The days covered.
$$);

CREATE OR REPLACE FUNCTION conflict.selected_coverage(source text)
RETURNS SETOF conflict.covered_row LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    selection CONSTANT conflict_store.selection := conflict_store.selection(source);
BEGIN
    RETURN QUERY SELECT * FROM conflict_store.coverage_of(selection);
END $$;
COMMENT ON FUNCTION conflict.selected_coverage IS
    'The days on which the sources of a selection looked, by country, within its countries and dates.';

CREATE OR REPLACE FUNCTION conflict.selected_links(source text, layer text)
RETURNS SETOF conflict.location_area LANGUAGE plpgsql STABLE PARALLEL SAFE ROWS 100000
SET plan_cache_mode = force_custom_plan SET work_mem = '256MB' SET jit = off AS $$
DECLARE
    selection CONSTANT conflict_store.selection := conflict_store.selection(source);
BEGIN
    PERFORM conflict_store.require_layer(layer, selection);
    RETURN QUERY
    SELECT link.location_id, link.area_id, link.distance_km, link.is_precise_enough, link.layer, link.method
    FROM conflict_store.locations(selection) AS l JOIN conflict_store.area_link AS link USING (release_id, location_id)
    WHERE link.layer = selected_links.layer AND link.release_id = ANY (selection.release_ids);
END $$;
COMMENT ON FUNCTION conflict.selected_links IS 'The rows of location_area for a selection and a layer, in any release.';

CALL conflict_store.declare_type('conflict.cited_release', 'A row of selected_releases.', $$
    release_id integer
    source text
    version text: The publisher's version, where known.
    file_name text: Name of the file that was loaded.
    sha256 text: SHA-256 of that file.
    citation text: How to cite the data.
$$);

-- A selection without events rests on the releases that say so.
CREATE OR REPLACE FUNCTION conflict_store.cited_releases(selection conflict_store.selection)
RETURNS SETOF conflict.cited_release LANGUAGE plpgsql STABLE PARALLEL SAFE
SET plan_cache_mode = force_custom_plan SET jit = off AS $$
DECLARE
    used_ids integer[];
BEGIN
    IF cardinality(selection.release_ids) > 1 THEN
        SELECT array_agg(release_id) INTO used_ids
        FROM (SELECT DISTINCT l.release_id FROM conflict_store.locations(selection) AS l) AS used;
    END IF;
    RETURN QUERY
    SELECT cited.* FROM conflict.release AS r, jsonb_populate_record(
        NULL::conflict.cited_release,
            coalesce(selection.pinned -> 'releases' -> r.release_id::text, to_jsonb(r))) AS cited
    WHERE r.release_id = ANY (coalesce(used_ids, selection.release_ids)) ORDER BY r.source, r.release_id;
END $$;

CREATE OR REPLACE FUNCTION conflict.selected_releases(source text)
RETURNS SETOF conflict.cited_release LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT * FROM conflict_store.cited_releases(conflict_store.selection(source))
$$;
COMMENT ON FUNCTION conflict.selected_releases IS
    'The releases that the events of a selection come from. For a pin, as they were described when it was made.';

CREATE OR REPLACE FUNCTION conflict.citation(source text) RETURNS text LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT string_agg(DISTINCT r.citation, E'\n') FROM conflict.selected_releases(citation.source) AS r
$$;
COMMENT ON FUNCTION conflict.citation IS 'How to cite the releases that the events of a selection come from, one per line.';

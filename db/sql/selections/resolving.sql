-- From what a user gives as `source` to a checked selection.

-- A whole source: as it stands now, or as some of its releases alone give it.
CREATE OR REPLACE FUNCTION conflict_store.whole_source(source text, release_ids bigint[])
RETURNS conflict_store.selection LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    s conflict_store.selection := conflict_store.unlimited(ARRAY[source]);
BEGIN
    IF release_ids IS NULL THEN
        s.release_ids := (SELECT stored.release_ids FROM conflict_store.source AS stored
                          WHERE stored.source = whole_source.source);
    ELSE
        s.release_ids := ARRAY(SELECT r.release_id FROM conflict_store.ranked_release AS r
                               WHERE r.source = whole_source.source AND r.release_id = ANY (release_ids)
                               ORDER BY r.rank);
        PERFORM conflict_store.require(cardinality(s.release_ids) > 0, format(
            'None of those releases is of %s. `conflictgis release list` shows them', source));
        s.standing_keys := conflict_store.standing_keys(source, s.release_ids);
        s.coverage := (SELECT conflict_store.packed_coverage(array_agg(c.gw_code), array_agg(c.days))
                       FROM conflict_store.declared_coverage(s.release_ids) AS c);
    END IF;
    s.candidate_ids := ARRAY(SELECT r.release_id FROM conflict.release AS r
                             WHERE r.release_id = ANY (s.release_ids) AND r.is_candidate);
    RETURN s;
END $$;

CREATE OR REPLACE FUNCTION conflict_store.pinned(name text)
RETURNS conflict_store.selection LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    pin conflict_store.pin := (SELECT p FROM conflict_store.pin AS p WHERE p.name = pinned.name);
    s conflict_store.selection := jsonb_populate_record(NULL::conflict_store.selection, pin.state);
BEGIN
    PERFORM conflict_store.require(false, format('The pin %L rests on release %s, which has been purged', name, id))
    FROM unnest(s.release_ids) AS id WHERE NOT EXISTS (SELECT FROM conflict.release AS r WHERE r.release_id = id);
    s.standing_keys := pin.standing_keys;
    s.row_keys := pin.row_keys;
    RETURN s;
END $$;

-- A definition is a name, a list or an object. release_ids are those that an object around it chose.
CREATE OR REPLACE FUNCTION conflict_store.resolved(definition jsonb, release_ids bigint[], depth integer)
RETURNS conflict_store.selection LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
#variable_conflict use_variable
DECLARE
    known_keys CONSTANT text[] := '{source, releases, link, actor, dyad, conflict, violence, event_type, country, from, to,
        max_precision, max_date_precision, min_deaths, event_ids, location_ids, columns, deaths}';
    name CONSTANT text := definition #>> '{}';
    saved conflict.selection;
    sources jsonb;
    s conflict_store.selection;
BEGIN
    PERFORM conflict_store.require(depth < 30, 'The selection refers to itself, or is nested too deeply');
    IF jsonb_typeof(definition) = 'string' THEN
        IF EXISTS (SELECT FROM conflict_store.source AS stored WHERE stored.source = name) THEN
            RETURN conflict_store.whole_source(name, release_ids);
        ELSIF name ~ '^\s*[{[]' THEN
            RETURN conflict_store.resolved(name::jsonb, release_ids, depth + 1);
        END IF;
        SELECT * INTO saved FROM conflict.selection AS listed WHERE listed.name = name;
        IF NOT FOUND THEN
            PERFORM conflict_store.refuse_unknown('source or selection', name, ARRAY(
                SELECT stored.source FROM conflict_store.source AS stored UNION SELECT listed.name
                FROM conflict.selection AS listed));
        ELSIF saved.is_pinned THEN
            PERFORM conflict_store.require(release_ids IS NULL,
                format('%L is pinned, so it takes no other "releases"', name));
            RETURN conflict_store.pinned(name);
        END IF;
        RETURN conflict_store.resolved(saved.definition, release_ids, depth + 1);
    ELSIF jsonb_typeof(definition) = 'array' THEN
        definition := jsonb_build_object('source', definition);
    END IF;
    PERFORM conflict_store.require(jsonb_typeof(definition) = 'object',
                                   'A source is a name, a saved selection''s name, or a JSON object with a "source"');
    PERFORM conflict_store.refuse_unknown('key of a selection', key, known_keys)
    FROM jsonb_object_keys(definition - known_keys) AS key;

    sources := definition -> 'source';
    IF definition ? 'releases' THEN
        PERFORM conflict_store.require(release_ids IS NULL, 'The selection names "releases" twice. Keep one');
        release_ids := conflict_store.listed_ids(definition, 'releases');
        sources := coalesce(sources, (SELECT jsonb_agg(DISTINCT r.source) FROM conflict.release AS r
                                      WHERE r.release_id = ANY (release_ids)));
    END IF;
    PERFORM conflict_store.require(false, format('There is no release %s. `conflictgis release list` shows them', id))
    FROM unnest(release_ids) AS id WHERE NOT EXISTS (SELECT FROM conflict.release AS r WHERE r.release_id = id);
    PERFORM conflict_store.require(sources <> '[]', 'The selection names no source. Give one, as in {"source": "ged"}');

    IF jsonb_typeof(sources) = 'array' AND jsonb_array_length(sources) > 1 THEN
        s := conflict_store.united(ARRAY(
            SELECT conflict_store.resolved(part, release_ids, depth + 1) FROM jsonb_array_elements(sources) AS part
        ), coalesce(definition -> 'link', '{}'));
    ELSE
        PERFORM conflict_store.require(NOT definition ? 'link', '"link" goes with a list of sources');
        s := conflict_store.resolved(CASE jsonb_typeof(sources) WHEN 'array' THEN sources -> 0 ELSE sources END,
                                     release_ids, depth + 1);
    END IF;
    PERFORM conflict_store.require(NOT definition ? 'releases' OR release_ids <@ s.release_ids::bigint[],
                                   format('Not all of those releases are of %s', array_to_string(s.sources, ' or ')));
    RETURN conflict_store.with_whole_events(conflict_store.narrowed(s, definition));
END $$;

CREATE OR REPLACE FUNCTION conflict_store.selection(source text)
RETURNS conflict_store.selection LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    RETURN conflict_store.resolved(to_jsonb(conflict_store.traced('selection', source)), NULL, 0);
END $$;

-- Whether a text is meant as a selection, where it could also name something else.
CREATE OR REPLACE FUNCTION conflict_store.is_selection(name text) RETURNS boolean
    LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT name ~ '^\s*[{[]' OR name IN (
        SELECT s.source FROM conflict_store.source AS s UNION ALL SELECT s.name FROM conflict.selection AS s)
$$;

-- The rows that stood when a release was loaded, or those of its file alone.
CREATE OR REPLACE FUNCTION conflict_store.as_of(release_id integer, alone boolean)
RETURNS conflict_store.selection LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    s conflict_store.selection := conflict_store.unlimited(ARRAY[conflict_store.source_of(release_id)]);
BEGIN
    SELECT kept.release_ids, kept.candidate_ids, kept.standing_keys INTO s.release_ids, s.candidate_ids, s.standing_keys
    FROM conflict_store.snapshot AS kept WHERE kept.release_id = as_of.release_id;
    IF alone THEN
        s.release_ids := ARRAY[release_id];
        s.standing_keys := conflict_store.standing_keys(s.sources[1], s.release_ids);
    END IF;
    PERFORM conflict_store.require(false,
        format('The data as of release %s had rows of release %s, which has been purged',
                                                 as_of.release_id, id))
    FROM unnest(s.release_ids) AS id WHERE NOT EXISTS (SELECT FROM conflict.release AS r WHERE r.release_id = id);
    PERFORM conflict_store.traced('selection', jsonb_build_object('releases', s.release_ids)::text);
    RETURN s;
END $$;

-- Narrowing a selection by the keys of a JSON object.

CREATE OR REPLACE FUNCTION conflict_store.row_keys(selection conflict_store.selection)
RETURNS int8multirange LANGUAGE plpgsql STABLE PARALLEL SAFE
SET plan_cache_mode = force_custom_plan SET work_mem = '256MB' SET jit = off AS $$
BEGIN
    RETURN (SELECT coalesce(range_agg(conflict_store.row_span(l.release_id, l.record_number)), '{}')
            FROM conflict_store.locations(selection) AS l);
END $$;

-- Stops if a selected row comes from a release that lacks something, since it would count as if it had none of it.
CREATE OR REPLACE FUNCTION conflict_store.require_of_releases(
    selection conflict_store.selection, having_ids integer[], what text)
RETURNS void LANGUAGE plpgsql STABLE PARALLEL SAFE SET plan_cache_mode = force_custom_plan SET jit = off AS $$
DECLARE
    lacking_ids CONSTANT integer[] := ARRAY(SELECT unnest(selection.release_ids) EXCEPT SELECT unnest(having_ids));
BEGIN
    IF cardinality(lacking_ids) > 0 THEN
        PERFORM conflict_store.require(false, format(
            'Release %s of %s (%s) has no %s', r.release_id, r.source, r.file_name, what))
        FROM conflict.release AS r WHERE r.release_id = CASE WHEN cardinality(having_ids) = 0 THEN lacking_ids[1] ELSE (
            SELECT l.release_id FROM conflict_store.locations(selection) AS l
            WHERE l.release_id = ANY (lacking_ids) LIMIT 1) END;
    END IF;
END $$;

-- The columns that a selection can choose by: a publisher's own, and those that a user kept.
CREATE OR REPLACE FUNCTION conflict_store.stored_columns(release_ids integer[])
RETURNS TABLE (release_id integer, name text, records regclass) LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT r.release_id, unnest(CASE WHEN records IS NULL THEN conflict_store.kept_columns(r.release_id)
        ELSE r.columns END),
           records
    FROM conflict.release AS r, to_regclass(format('conflict_store.%I', r.source || '_record')) AS records
    WHERE r.release_id = ANY (release_ids)
$$;

-- A query for the release_id, record_number and value of such a column, under any of its spellings.
CREATE OR REPLACE FUNCTION conflict_store.cells_query(release_ids integer[], names text[])
RETURNS text LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT string_agg(DISTINCT CASE
               WHEN c.records IS NULL
               THEN format('SELECT release_id, record_number, value FROM conflict_store.kept_value WHERE name = %L',
                   c.name)
               ELSE format('SELECT release_id, record_number, %I::text AS value FROM %s', c.name, c.records)
           END, ' UNION ALL ')
    FROM conflict_store.stored_columns(release_ids) AS c WHERE c.name = ANY (names)
$$;

-- The selected rows that have one of some values in such a column.
CREATE OR REPLACE FUNCTION conflict_store.rows_with_values(
    selection conflict_store.selection, column_name text, wanted text[])
RETURNS int8multirange LANGUAGE plpgsql STABLE PARALLEL SAFE SET DateStyle = 'ISO' SET jit = off AS $$
DECLARE
    names CONSTANT text[] := conflict_store.spellings('column', ARRAY[column_name], ARRAY(
        SELECT c.name FROM conflict_store.stored_columns(selection.release_ids) AS c));
    having_ids integer[];
    cells CONSTANT text := conflict_store.cells_query(selection.release_ids, names);
    known text[];
    row_keys int8multirange;
BEGIN
    SELECT array_agg(c.release_id) INTO having_ids
    FROM conflict_store.stored_columns(selection.release_ids) AS c WHERE c.name = ANY (names);
    PERFORM conflict_store.require_of_releases(
        selection, having_ids, format('column %s. Choose other releases, or another column', names[1]));

    EXECUTE format('SELECT array_agg(DISTINCT value) FROM (%s) AS cell WHERE release_id = ANY ($1)', cells)
    INTO known USING selection.release_ids;
    EXECUTE format('SELECT range_agg(conflict_store.row_span(release_id, record_number)) FROM (%s) AS cell '
                   'WHERE release_id = ANY ($1) AND value = ANY ($2)', cells)
    INTO row_keys
    USING selection.release_ids, conflict_store.spellings('value of ' || names[1], wanted, coalesce(known, '{}'));
    RETURN coalesce(row_keys, '{}');
END $$;

CREATE OR REPLACE FUNCTION conflict_store.narrowed(base conflict_store.selection, limits jsonb)
RETURNS conflict_store.selection LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    s conflict_store.selection := base;
    column_name text;
    row_keys int8multirange;
BEGIN
    -- A least toll and a list of countries cannot be merged with a second one, so the rows that pass them are noted.
    IF (base.min_deaths IS NOT NULL AND limits ? 'deaths') OR (base.gw_codes IS NOT NULL AND limits ? 'country') THEN
        s.row_keys := conflict_store.row_keys(base);
        s.min_deaths := NULL;
    END IF;
    IF limits ? 'country' THEN
        SELECT conflict_store.in_both(s.gw_codes, c.gw_codes), c.uncoded INTO s.gw_codes, s.uncoded_countries
        FROM conflict_store.countries(s.release_ids, conflict_store.listed(limits, 'country')) AS c;
    END IF;
    s.first_day := greatest(s.first_day, lower(conflict_store.named_days(limits, 'from')));
    s.last_day := least(s.last_day, upper(conflict_store.named_days(limits, 'to')) - 1);
    IF s.first_day > s.last_day THEN
        PERFORM conflict_store.require(false,
            format('The selection would begin on %s, after its end on %s', s.first_day, s.last_day));
    END IF;
    s.lineup_ids := conflict_store.in_both(
        s.lineup_ids, conflict_store.lineups_with(s.release_ids, conflict_store.listed(limits, 'actor')));
    s.dyad_ids := conflict_store.in_both(
        s.dyad_ids, conflict_store.dyad_or_conflict_ids(s.release_ids, 'dyad', conflict_store.listed(limits, 'dyad')));
    s.conflict_ids := conflict_store.in_both(s.conflict_ids, conflict_store.dyad_or_conflict_ids(
        s.release_ids, 'conflict', conflict_store.listed(limits, 'conflict')));
    s.violence := conflict_store.in_both(
        s.violence, conflict_store.violence_codes(s.release_ids, conflict_store.listed(limits, 'violence')));
    IF limits ? 'event_type' THEN
        s.event_types := conflict_store.in_both(s.event_types, conflict_store.spellings(
            'event type', conflict_store.listed(limits, 'event_type'),
                conflict_store.labels(s.release_ids, 'event_type')));
    END IF;
    s.max_precision := least(s.max_precision, conflict_store.whole_number(limits, 'max_precision', 1, 7));
    s.max_date_precision := least(s.max_date_precision,
        conflict_store.whole_number(limits, 'max_date_precision', 1, 5));
    s.event_ids := conflict_store.in_both(s.event_ids, conflict_store.listed_ids(limits, 'event_ids'));
    s.location_ids := conflict_store.in_both(s.location_ids, conflict_store.listed_ids(limits, 'location_ids'));

    IF limits ? 'columns' THEN
        PERFORM conflict_store.require(jsonb_typeof(limits -> 'columns') = 'object' AND limits -> 'columns' <> '{}',
                                       '"columns" must look like {"a column": ["a value"]}');
        FOR column_name IN SELECT jsonb_object_keys(limits -> 'columns') LOOP
            row_keys := conflict_store.rows_with_values(s, column_name,
                conflict_store.listed(limits -> 'columns', column_name));
            s.row_keys := coalesce(s.row_keys * row_keys, row_keys);
        END LOOP;
    END IF;
    IF limits ? 'deaths' THEN
        s.toll := (conflict_store.spellings('toll', ARRAY[(limits -> 'deaths') #>> '{}'],
            '{best, low, high, civilians}'))[1];
        IF s.toll <> 'best' THEN
            PERFORM conflict_store.require_of_releases(s, ARRAY(
                SELECT l.release_id FROM conflict_store.label AS l
                WHERE l.release_id = ANY (s.release_ids) AND (l.key, l.label) = ('deaths', s.toll)
            ), format('%L toll. Leave out "deaths", or choose releases that have it', s.toll));
        END IF;
    END IF;
    PERFORM conflict_store.require(s.toll IS NOT NULL,
        'The listed selections sum different tolls. Say which with "deaths"');
    s.min_deaths := greatest(s.min_deaths, conflict_store.whole_number(limits, 'min_deaths', 0, 100000000));
    RETURN s;
END $$;

-- An event that keeps only some of its locations divides its deaths among those, as in a file of just those rows.
CREATE OR REPLACE FUNCTION conflict_store.with_whole_events(selection conflict_store.selection)
RETURNS conflict_store.selection LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    IF EXISTS (SELECT FROM conflict.release AS r
               WHERE r.release_id = ANY (selection.release_ids) AND r.n_locations > r.n_events) THEN
        selection.trimmed := NULL;
        EXECUTE $query$
            SELECT jsonb_object_agg(event_id, kept) FROM (
                SELECT event_id, jsonb_build_array(min(record_number), count(*)) AS kept
                FROM conflict_store.locations($1)
                WHERE n_locations > 1 GROUP BY event_id HAVING count(*) < min(n_locations)
            ) AS event
        $query$ INTO selection.trimmed USING selection;
    END IF;
    RETURN selection;
END $$;

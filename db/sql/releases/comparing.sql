-- Comparing releases.

-- The events that both releases have and that differ, in the columns that both files have. NULL means all events.
CREATE OR REPLACE FUNCTION conflict_store.differences(old_id integer, new_id integer, event_ids bigint[])
RETURNS TABLE (event_id bigint, changed_columns text[])
-- A small release is not yet in the statistics, and nested loops over its supposed single row take minutes.
LANGUAGE plpgsql STABLE SET work_mem = '256MB' SET jit = off SET enable_nestloop = off AS $$
DECLARE
    source text := (SELECT r.source FROM conflict.release AS r WHERE r.release_id = new_id);
    records regclass := to_regclass(format('conflict_store.%I', source || '_record'));
    tests text;
BEGIN
    -- Coordinates count as equal within two metres, the rounding of Stata's float.
    SELECT string_agg(format(
               CASE WHEN attname IN ('longitude', 'latitude') THEN 'CASE WHEN abs(a.%1$I - b.%1$I) > 2e-5 THEN %2$L END'
                    ELSE 'CASE WHEN a.%1$I IS DISTINCT FROM b.%1$I THEN %2$L END' END,
               attname, replace(attname, 'event_deaths', 'deaths')), ', ' ORDER BY attnum)
    INTO tests
    FROM pg_catalog.pg_attribute, conflict.release AS old, conflict.release AS new
    WHERE (old.release_id, new.release_id) = (old_id, new_id)
      AND attrelid = coalesce(records, 'conflict_store.location'::regclass)
      AND CASE WHEN records IS NULL
               THEN attname::text = ANY ('{date_start, date_end, longitude, latitude, geo_precision, event_deaths,
                                           event_deaths_high, dyad_id, country, event_type, actor_1, actor_2}')
               ELSE attname::text = ANY (old.columns) AND attname::text = ANY (new.columns)
                    AND attname NOT IN ('data_id', 'timestamp') END;

    RETURN QUERY EXECUTE format($query$
        WITH pair AS MATERIALIZED (
            SELECT new.event_id, new.record_number, old.record_number AS old_record_number, new.n_locations,
                   old.n_locations AS old_n_locations, old.location_id = new.location_id AS is_same_place
            FROM conflict_store.location AS old JOIN conflict_store.location AS new USING (source, event_id)
            WHERE source = $1 AND old.release_id = $2 AND new.release_id = $3
              AND ($4 IS NULL OR event_id = ANY ($4))
        ), change AS (
            SELECT pair.event_id, unnest(array_remove(ARRAY[%2$s], NULL)) AS name
            FROM pair
            JOIN %1$s AS a ON (a.release_id, a.record_number) = ($2, pair.old_record_number)
            JOIN %1$s AS b ON (b.release_id, b.record_number) = ($3, pair.record_number)
            WHERE pair.is_same_place
            UNION
            SELECT pair.event_id, k.name
            FROM pair, LATERAL (
                SELECT name FROM conflict_store.kept_value
                WHERE (release_id, record_number) IN (($2, pair.old_record_number), ($3, pair.record_number))
                GROUP BY name HAVING count(*) = 1 OR min(value) <> max(value)) AS k
            WHERE cardinality($5) > 0 AND k.name = ANY ($5)
            UNION
            SELECT event_id, 'locations' FROM pair WHERE n_locations + old_n_locations > 2 OR NOT is_same_place
            GROUP BY event_id
            HAVING count(*) FILTER (WHERE is_same_place) < greatest(max(n_locations), max(old_n_locations))
        )
        SELECT event_id, array_agg(name ORDER BY name) FROM change GROUP BY event_id
    $query$, coalesce(records, 'conflict_store.location'::regclass), tests)
    USING source, old_id, new_id, event_ids,
          ARRAY(SELECT unnest(conflict_store.kept_columns(old_id)) INTERSECT SELECT unnest(
              conflict_store.kept_columns(new_id)));
END $$;

-- The current events within a release's coverage that it does not have.
CREATE OR REPLACE FUNCTION conflict_store.lacking(own_release_id integer)
RETURNS TABLE (release_id integer, event_id bigint) LANGUAGE plpgsql STABLE SET jit = off AS $$
DECLARE
    extent conflict_store.release_extent :=
        (SELECT e FROM conflict_store.release_extent AS e WHERE e.release_id = own_release_id);
BEGIN
    RETURN QUERY EXECUTE $query$
        SELECT l.release_id, l.event_id FROM conflict_store.current_location AS l
        WHERE l.source = $2 AND l.is_first AND l.release_id <> ($1).release_id
          AND l.event_date_start >= ($1).valid_from AND conflict_store.covers($1, l.gw_code, l.event_date_end)
          AND NOT EXISTS (
              SELECT FROM conflict_store.location AS own
              WHERE (own.source, own.release_id, own.event_id) = ($2, ($1).release_id, l.event_id))
    $query$ USING extent, conflict_store.source_of(own_release_id);
END $$;

CALL conflict_store.declare_type('conflict.event_change', 'An event on which two releases differ.', $$
    event_id bigint
    source_event_id text
    change text: added, changed, withdrawn, or not covered (it lies outside the coverage of the new release).
    changed_columns text[]: For a changed event, the publisher's columns that differ.
    is_in_shared_coverage boolean: Whether both releases cover the event's country and date.
    country text
    date_start date
    old_deaths integer: Deaths in the old release.
    new_deaths integer: Deaths in the new release.
$$);

CREATE OR REPLACE FUNCTION conflict.compare_releases(old_release_id integer, new_release_id integer)
RETURNS SETOF conflict.event_change LANGUAGE sql STABLE SET work_mem = '256MB' SET jit = off AS $$
    SELECT conflict_store.require(
        conflict_store.source_of(old_release_id) = conflict_store.source_of(new_release_id),
        'The two releases are of different sources');

    WITH compared AS (
        SELECT event_id, coalesce(new.source_event_id, old.source_event_id) AS source_event_id,
               old.release_id IS NULL AS is_added, new.release_id IS NULL AS is_gone,
               coalesce(new.gw_code, old.gw_code) AS gw_code, coalesce(new.country, old.country) AS country,
               coalesce(new.event_date_start, old.event_date_start) AS date_start,
               coalesce(new.event_date_end, old.event_date_end) AS date_end,
               old.event_deaths AS old_deaths, new.event_deaths AS new_deaths
        FROM (SELECT * FROM conflict_store.location WHERE release_id = old_release_id AND is_first) AS old
        FULL JOIN (SELECT * FROM conflict_store.location WHERE release_id = new_release_id AND is_first) AS new
            USING (event_id)
    )
    SELECT c.event_id, c.source_event_id,
           CASE WHEN c.is_added THEN 'added' WHEN NOT c.is_gone THEN 'changed'
                WHEN c.date_start >= new.valid_from AND conflict_store.covers(new, c.gw_code, c.date_end)
                     OR c.event_id IN (SELECT w.event_id FROM conflict_store.withdrawal AS w
                         WHERE w.release_id = new_release_id)
                THEN 'withdrawn' ELSE 'not covered' END,
           d.changed_columns,
           (conflict_store.covers(old, c.gw_code, c.date_end)
             AND conflict_store.covers(new, c.gw_code, c.date_end)) IS TRUE,
           c.country, c.date_start, c.old_deaths, c.new_deaths
    FROM compared AS c
    LEFT JOIN conflict_store.differences(old_release_id, new_release_id, NULL) AS d USING (event_id)
    LEFT JOIN conflict_store.release_extent AS old ON old.release_id = old_release_id
    LEFT JOIN conflict_store.release_extent AS new ON new.release_id = new_release_id
    WHERE c.is_added OR c.is_gone OR d.event_id IS NOT NULL
$$;
COMMENT ON FUNCTION conflict.compare_releases IS
    'The events on which the files of two releases of one source differ, whether or not they are active.';

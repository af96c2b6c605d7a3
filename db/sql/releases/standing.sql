-- Which release speaks for each event, and keeping the current rows in step with that.

-- Releases of one tier are checked to agree. The fuller file goes first and then the hash decides, so that the
-- order of loading never does.
CREATE OR REPLACE VIEW conflict_store.ranked_release AS
SELECT release_id, source, is_active, is_complete,
       row_number() OVER (ORDER BY NOT is_candidate, as_of, is_complete, cardinality(columns), sha256,
                                   read_options::text)::integer AS rank,
       dense_rank() OVER (ORDER BY NOT is_candidate, as_of, is_complete)::integer AS tier
FROM conflict.release;

-- A release's coverage in one row. NULL stands for every country.
CREATE OR REPLACE VIEW conflict_store.release_extent AS
SELECT release_id, array_agg(gw_code ORDER BY gw_code) FILTER (WHERE gw_code IS NOT NULL) AS gw_codes,
       min(valid_from) AS valid_from, max(valid_to) AS valid_to
FROM conflict_store.coverage GROUP BY release_id;

CREATE OR REPLACE FUNCTION conflict_store.covers(extent conflict_store.release_extent, gw_code smallint, day date)
RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN day >= (extent).valid_from AND day < (extent).valid_to
   AND ((extent).gw_codes IS NULL OR coalesce(gw_code, 0::smallint) = ANY ((extent).gw_codes));

CREATE OR REPLACE FUNCTION conflict_store.source_of(release_id integer)
RETURNS text LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT conflict_store.require(count(*) > 0, format('There is no release %s', source_of.release_id))
    FROM conflict.release AS r WHERE r.release_id = source_of.release_id;

    SELECT r.source FROM conflict.release AS r WHERE r.release_id = source_of.release_id
$$;

-- The events that stand when only the given releases count, each with the release that it is taken from.
-- event_ids narrows the answer; NULL means all.
CREATE OR REPLACE FUNCTION conflict_store.standing_events(source text, release_ids integer[], event_ids bigint[])
RETURNS TABLE (release_id integer, event_id bigint) LANGUAGE sql STABLE PARALLEL SAFE AS $$
    WITH chosen AS MATERIALIZED (
        SELECT * FROM conflict_store.ranked_release AS r
        WHERE r.source = standing_events.source AND r.release_id = ANY (release_ids)
    ), highest AS (
        SELECT DISTINCT ON (l.event_id) l.release_id, l.event_id, l.gw_code, l.event_date_end, chosen.tier
        FROM conflict_store.location AS l JOIN chosen USING (release_id)
        WHERE l.source = standing_events.source AND l.is_first AND (event_ids IS NULL OR l.event_id = ANY (event_ids))
        ORDER BY l.event_id, chosen.rank DESC
    ), complete AS MATERIALIZED (
        SELECT release_id, extent, chosen.tier
        FROM conflict_store.release_extent AS extent JOIN chosen USING (release_id) WHERE chosen.is_complete
    )
    -- A release does not lack an event whose row it had to reject.
    SELECT h.release_id, h.event_id FROM highest AS h
    WHERE NOT EXISTS (
        SELECT FROM complete AS c
        WHERE c.tier > h.tier AND conflict_store.covers(c.extent, h.gw_code, h.event_date_end)
          AND NOT EXISTS (SELECT FROM conflict.rejected_row AS rejected
                          WHERE (rejected.event_id, rejected.release_id) = (h.event_id, c.release_id)))
$$;

-- The events that stand when a release is the highest, or is alone.
CREATE OR REPLACE FUNCTION conflict_store.events_as_of(release_id integer, alone boolean)
RETURNS TABLE (from_release_id integer, event_id bigint)
LANGUAGE plpgsql STABLE PARALLEL SAFE SET work_mem = '256MB' SET jit = off ROWS 100000 AS $$
BEGIN
    RETURN QUERY EXECUTE 'SELECT * FROM conflict_store.standing_events($1, $2, NULL)'
    USING conflict_store.source_of(events_as_of.release_id), ARRAY(
        SELECT lower.release_id FROM conflict_store.ranked_release AS lower, conflict_store.ranked_release AS own
        WHERE own.release_id = events_as_of.release_id
          AND (lower.release_id = own.release_id OR NOT alone AND lower.is_active AND lower.tier <= own.tier));
END $$;

-- Makes conflict.NAME and conflict.NAME_as_of from one query, which calls conflict_store.location l and ends
-- in a WHERE clause.
CREATE OR REPLACE PROCEDURE conflict_store.publish(name text, query text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE OR REPLACE VIEW conflict.%I AS %s AND l.is_current', name, query);
    EXECUTE format($function$
        CREATE OR REPLACE FUNCTION conflict.%1$I(release_id integer, alone boolean DEFAULT false)
        RETURNS SETOF conflict.%2$I LANGUAGE sql STABLE PARALLEL SAFE SET search_path FROM CURRENT AS %3$L;
        COMMENT ON FUNCTION conflict.%1$I IS
            'The rows of %2$s for one source as of a release: from it and the active releases below it, or from '
            'its file alone.'
    $function$, name || '_as_of', name,
    format('SELECT conflict_store.source_of($1); %s AND (l.release_id, l.event_id) IN (%s)',
           query, 'SELECT * FROM conflict_store.events_as_of($1, $2)'));
END $$;

-- Samples a source's tables anew when a tenth of their rows have changed. Autovacuum takes a finer sample later.
CREATE OR REPLACE PROCEDURE conflict_store.analyze_source(source text, n_changed bigint)
LANGUAGE plpgsql SET default_statistics_target = 20 AS $$
DECLARE
    records regclass := to_regclass(format('conflict_store.%I', source || '_record'));
BEGIN
    IF 10 * n_changed > (SELECT reltuples FROM pg_catalog.pg_class
                         WHERE oid = format('conflict_store.%I', 'location_of_' || source)::regclass) THEN
        ANALYZE conflict_store.location;
        IF records IS NOT NULL THEN
            EXECUTE format('ANALYZE %s (release_id, record_number)', records);
        END IF;
    END IF;
END $$;

-- Notes a new revision of a source and updates what is kept beside its current rows.
CREATE OR REPLACE PROCEDURE conflict_store.record_change(source text, first_date date, last_date date)
LANGUAGE plpgsql AS $$
#variable_conflict use_column
BEGIN
    WITH next AS (
        INSERT INTO conflict_store.source AS s VALUES (record_change.source, 1)
        ON CONFLICT (source) DO UPDATE SET revision = s.revision + 1 RETURNING s.source, s.revision
    )
    INSERT INTO conflict_store.source_change
    SELECT source, revision, record_change.first_date, record_change.last_date FROM next
    WHERE record_change.first_date IS NOT NULL;

    DELETE FROM conflict_store.covered_days WHERE source = record_change.source;
    INSERT INTO conflict_store.covered_days (source, gw_code, days)
    SELECT record_change.source, code, range_agg(daterange(c.valid_from, c.valid_to))
    FROM conflict.release AS r
    JOIN conflict_store.coverage AS c USING (release_id)
    CROSS JOIN generate_series(coalesce(c.gw_code, 0), coalesce(c.gw_code, 999)) AS code
    WHERE r.source = record_change.source AND r.is_active
    GROUP BY code;

    ANALYZE conflict_store.covered_days (source, gw_code), conflict_store.dyad (dyad_id), conflict.release;
    CALL conflict_store.link_locations(record_change.source, NULL);
END $$;

-- Makes a source's current rows those of its active releases, and leaves the rows that came and went in
-- pg_temp.flipped. event_ids are the only events that can have changed; NULL means all.
CREATE OR REPLACE PROCEDURE conflict_store.resolve(source text, event_ids bigint[] DEFAULT NULL)
LANGUAGE plpgsql SET work_mem = '256MB' SET jit = off AS $$
#variable_conflict use_column
DECLARE
    changed record;
BEGIN
    IF to_regclass('pg_temp.flipped') IS NOT NULL THEN
        DROP TABLE pg_temp.flipped;
    END IF;
    EXECUTE $query$
        CREATE TEMP TABLE flipped ON COMMIT DROP AS
        SELECT l.release_id, l.record_number, l.location_id, l.event_id, l.is_first, l.gw_code, l.event_deaths,
               l.date_start, l.is_current AS was_current
        FROM conflict_store.location AS l
        LEFT JOIN conflict_store.standing_events($1, $2, $3) AS standing USING (release_id, event_id)
        WHERE l.source = $1 AND ($3 IS NULL OR l.event_id = ANY ($3))
          AND l.is_current <> (standing.event_id IS NOT NULL)
    $query$ USING resolve.source, ARRAY(SELECT release_id FROM conflict.release WHERE is_active), event_ids;
    ANALYZE pg_temp.flipped (release_id, record_number, location_id, event_id, is_first, was_current);

    -- Old rows go first, since a location may be current only once.
    UPDATE conflict_store.location AS l SET is_current = false FROM pg_temp.flipped AS f
    WHERE l.source = resolve.source AND (l.release_id, l.record_number) = (f.release_id, f.record_number)
      AND f.was_current;
    UPDATE conflict_store.location AS l SET is_current = true FROM pg_temp.flipped AS f
    WHERE l.source = resolve.source AND (l.release_id, l.record_number) = (f.release_id, f.record_number)
      AND NOT f.was_current;
    DELETE FROM conflict.location_area AS link USING pg_temp.flipped AS f
    WHERE link.location_id = f.location_id AND f.was_current;
    DELETE FROM conflict_store.spillover_flag AS flag USING pg_temp.flipped AS f
    WHERE flag.location_id = f.location_id AND f.was_current;

    SELECT count(*) AS n, min(date_start) AS first_date, max(date_start) AS last_date INTO changed
    FROM pg_temp.flipped;
    CALL conflict_store.analyze_source(resolve.source, changed.n);
    CALL conflict_store.record_change(resolve.source, changed.first_date, changed.last_date);
END $$;

-- Resolves after a change to some releases of one source. Extracts can only affect their own events.
CREATE OR REPLACE PROCEDURE conflict_store.resolve_after(release_ids integer[], was_complete boolean)
LANGUAGE plpgsql AS $$
DECLARE
    source text := conflict_store.source_of(release_ids[1]);
    event_ids bigint[];
BEGIN
    IF (SELECT NOT was_complete AND NOT bool_or(r.is_complete) AND sum(r.n_events) < 50000
        FROM conflict.release AS r WHERE r.release_id = ANY (release_ids)) THEN
        event_ids := ARRAY(SELECT l.event_id FROM conflict_store.location AS l
                           WHERE l.release_id = ANY (release_ids) AND l.is_first);
    END IF;
    CALL conflict_store.resolve(source, event_ids);
END $$;

CREATE OR REPLACE VIEW conflict.coverage AS
SELECT c.release_id, coalesce(c.gw_code, state.gw_code) AS gw_code, c.valid_from, c.valid_to
FROM conflict_store.coverage AS c
LEFT JOIN (SELECT DISTINCT gw_code, first_year, last_year FROM conflict.country) AS state
  ON c.gw_code IS NULL AND int4range(state.first_year, state.last_year, '[]')
     && int4range(extract(year FROM c.valid_from)::integer, extract(year FROM c.valid_to - 1)::integer, '[]')
WHERE c.gw_code IS DISTINCT FROM 0;

CALL conflict_store.describe('conflict.release', 'One row per loaded file of events. Files are never deleted.', $$
    version: The publisher's version, where known.
    as_of: The date that ranks the release: from its version, else as given, else the file's last date.
    is_complete: Whether the release also retires older events that it lacks, within its coverage.
    is_active: Whether the release counts towards the current state.
    file_name: Name of the file that was loaded.
    sha256: SHA-256 of that file.
    n_events: Number of events loaded.
    n_locations: Number of event-location pairs loaded.
    n_rejected: Number of rows in rejected_row.
    loaded_at: When it was loaded.
    citation: How to cite the data.
    columns: The columns of the source's layout that the file has.
    read_options: The options that it was read with.
    declared: What its user has said of it: version, date, coverage and so on.
$$);

CALL conflict_store.describe('conflict.coverage', 'The countries and dates that each release reports on.', $$
    valid_from: First day covered.
    valid_to: The day after the last one covered.
$$);

CALL conflict_store.describe('conflict.rejected_row', 'Rows of loaded files that gave no event.', $$
    record_number: Position of the row in the file, from 1 after the header.
    event_id: Key of the row's event, if its id could be read. The release does not withdraw that event.
    reason: Why it was not loaded.
    row_as_read: The row's fields as text.
$$);

CALL conflict_store.describe('conflict.run', 'One row per job: a load, a refresh or an analysis.', $$
    run_id: The job that wrote the row; see run.
    job: What was run.
    parameters: Its settings.
    release_ids: The releases that were active when it began.
    product_version: The version of conflictgis that ran it.
    started_at: When it began.
    finished_at: When it ended.
    outcome: running, succeeded, failed or interrupted.
    message: Why it failed.
$$);

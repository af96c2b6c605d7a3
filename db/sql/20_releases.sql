-- Which release speaks for each event, and keeping the current rows in step with that.

CREATE OR REPLACE VIEW conflict_store.ranked_release AS
SELECT release_id, source, is_active, is_complete,
       -- The hash breaks ties, so that the order of loading never does.
       row_number() OVER (ORDER BY NOT is_candidate, as_of, is_complete, sha256)::integer AS rank
FROM conflict.release;

-- The events that stand when only the given releases count, each with the release that it is taken from.
CREATE OR REPLACE FUNCTION conflict_store.standing_events(source text, release_ids integer[])
RETURNS TABLE (release_id integer, event_id bigint) LANGUAGE sql STABLE PARALLEL SAFE AS $$
    WITH chosen AS MATERIALIZED (
        SELECT * FROM conflict_store.ranked_release AS r
        WHERE r.source = standing_events.source AND r.release_id = ANY (release_ids)
    ), highest AS (
        SELECT DISTINCT ON (l.event_id) l.release_id, l.event_id, l.gw_code, l.event_date_end, chosen.rank
        FROM conflict_store.location AS l JOIN chosen USING (release_id)
        WHERE l.source = standing_events.source AND l.is_first
        ORDER BY l.event_id, chosen.rank DESC
    ), complete AS MATERIALIZED (
        SELECT c.gw_code, c.valid_from, c.valid_to, chosen.rank
        FROM conflict_store.coverage AS c JOIN chosen USING (release_id) WHERE chosen.is_complete
    )
    SELECT h.release_id, h.event_id FROM highest AS h
    WHERE NOT EXISTS (
            SELECT FROM complete AS c WHERE c.gw_code = h.gw_code AND c.rank > h.rank
            AND h.event_date_end >= c.valid_from AND h.event_date_end < c.valid_to)
      AND NOT EXISTS (
            SELECT FROM complete AS c WHERE c.gw_code IS NULL AND c.rank > h.rank
            AND h.event_date_end >= c.valid_from AND h.event_date_end < c.valid_to)
$$;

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

    ANALYZE conflict_store.location, conflict_store.covered_days, conflict_store.dyad, conflict.release;
    CALL conflict_store.link_locations(record_change.source, NULL);
END $$;

-- Makes a source's current rows those of its active releases. Call it after any change to them.
CREATE OR REPLACE PROCEDURE conflict_store.resolve(source text)
LANGUAGE plpgsql SET work_mem = '256MB' SET jit = off AS $$
#variable_conflict use_column
DECLARE
    changed record;
BEGIN
    ANALYZE conflict_store.location (release_id, event_id, is_current, is_first);
    CREATE TEMP TABLE flipped AS
    SELECT l.release_id, l.location_id, l.date_start, l.is_current AS was_current
    FROM conflict_store.location AS l
    LEFT JOIN conflict_store.standing_events(
        resolve.source, ARRAY(SELECT release_id FROM conflict.release WHERE is_active)) AS standing
        USING (release_id, event_id)
    WHERE l.source = resolve.source AND l.is_current <> (standing.event_id IS NOT NULL);
    ANALYZE pg_temp.flipped;

    -- Old rows go first, since a location may be current only once.
    UPDATE conflict_store.location AS l SET is_current = false FROM pg_temp.flipped AS f
    WHERE l.source = resolve.source AND (l.release_id, l.location_id) = (f.release_id, f.location_id)
      AND f.was_current;
    UPDATE conflict_store.location AS l SET is_current = true FROM pg_temp.flipped AS f
    WHERE l.source = resolve.source AND (l.release_id, l.location_id) = (f.release_id, f.location_id)
      AND NOT f.was_current;
    DELETE FROM conflict.location_area AS link USING pg_temp.flipped AS f
    WHERE link.location_id = f.location_id AND f.was_current;
    DELETE FROM conflict_store.spillover_flag AS flag USING pg_temp.flipped AS f
    WHERE flag.location_id = f.location_id AND f.was_current;

    SELECT min(date_start) AS first_date, max(date_start) AS last_date INTO changed FROM pg_temp.flipped;
    DROP TABLE pg_temp.flipped;
    CALL conflict_store.record_change(resolve.source, changed.first_date, changed.last_date);
END $$;

CREATE OR REPLACE VIEW conflict.coverage AS
SELECT c.release_id, coalesce(c.gw_code, state.gw_code) AS gw_code, c.valid_from, c.valid_to
FROM conflict_store.coverage AS c
LEFT JOIN (SELECT DISTINCT gw_code, first_year, last_year FROM conflict.country) AS state
  ON c.gw_code IS NULL AND int4range(state.first_year, state.last_year, '[]')
     && int4range(extract(year FROM c.valid_from)::integer, extract(year FROM c.valid_to - 1)::integer, '[]');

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
$$);

CALL conflict_store.describe('conflict.coverage', 'The countries and dates that each release reports on.', $$
    valid_from: First day covered.
    valid_to: The day after the last one covered.
$$);

CALL conflict_store.describe('conflict.rejected_row', 'Rows of loaded files that gave no event.', $$
    record_number: Position of the row in the file, from 1 after the header.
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

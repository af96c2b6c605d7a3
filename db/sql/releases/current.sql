-- Keeping a source's current rows in step with its active releases. Only this file and the stage set is_current.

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

CREATE OR REPLACE PROCEDURE conflict_store.note_current_releases(source text) LANGUAGE sql AS $$
    UPDATE conflict_store.source AS s SET release_ids = ARRAY(
        SELECT r.release_id FROM conflict_store.ranked_release AS r
        WHERE r.source = s.source AND r.is_active AND EXISTS (
            SELECT FROM conflict_store.current_location AS l
            WHERE (l.source, l.release_id) = (r.source, r.release_id) OFFSET 0)
        ORDER BY r.rank)
    WHERE s.source = note_current_releases.source;

    DELETE FROM conflict_store.covered_days AS c WHERE c.source = note_current_releases.source;
    INSERT INTO conflict_store.covered_days (source, gw_code, days)
    SELECT note_current_releases.source, c.gw_code, c.days FROM conflict_store.declared_coverage(ARRAY(
        SELECT r.release_id FROM conflict.release AS r WHERE r.source = note_current_releases.source AND r.is_active
    )) AS c;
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

    CALL conflict_store.note_current_releases(record_change.source);
    ANALYZE conflict_store.covered_days (source, gw_code), conflict_store.dyad (dyad_id), conflict.release;
    CALL conflict_store.index_new_releases();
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
               l.date_start, l.dyad_id AS changed_dyad_id, l.is_current AS was_current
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
    -- Tables cannot refuse a stale read as views do, so the overlays of the changed dyads' zones become unknown.
    WITH outdated AS (
        UPDATE conflict_store.overlaid_zone SET fingerprint = ''
        WHERE fingerprint <> '' AND zone_id IN (SELECT changed_dyad_id FROM pg_temp.flipped) RETURNING zone_id
    ), cells AS (
        UPDATE conflict.zone_priogrid SET area_km2 = NULL, share = NULL WHERE zone_id IN (SELECT zone_id FROM outdated)
    )
    UPDATE conflict.zone_area SET area_km2 = NULL, share = NULL WHERE zone_id IN (SELECT zone_id FROM outdated);

    SELECT count(*) AS n, min(date_start) AS first_date, max(date_start) AS last_date,
           array_agg(DISTINCT release_id) FILTER (WHERE NOT was_current) AS risen_ids
    INTO changed FROM pg_temp.flipped;
    CALL conflict_store.analyze_source(resolve.source, changed.n);
    CALL conflict_store.record_change(resolve.source, changed.first_date, changed.last_date);
    CALL conflict_store.show_links(changed.risen_ids, NULL);
END $$;

-- Resolves after a change to some releases of one source. Extracts can only affect the events that they name.
CREATE OR REPLACE PROCEDURE conflict_store.resolve_after(release_ids integer[], was_complete boolean)
LANGUAGE plpgsql AS $$
DECLARE
    source text := conflict_store.source_of(release_ids[1]);
    event_ids bigint[];
BEGIN
    IF (SELECT NOT was_complete AND NOT bool_or(r.is_complete) AND sum(r.n_events) < 50000
        FROM conflict.release AS r WHERE r.release_id = ANY (release_ids)) THEN
        event_ids := ARRAY(SELECT l.event_id FROM conflict_store.location AS l
                           WHERE l.release_id = ANY (release_ids) AND l.is_first
                           UNION ALL
                           SELECT w.event_id FROM conflict_store.withdrawal AS w
                           WHERE w.release_id = ANY (release_ids));
    END IF;
    CALL conflict_store.resolve(source, event_ids);
END $$;

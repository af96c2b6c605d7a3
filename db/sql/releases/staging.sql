-- The database's half of a load: the loader copies checked rows to a stage, and they are stored from there.

-- Makes the stage and returns its name. It has the columns of conflict_store.location, and fills those that follow
-- from others. For a source's first release it is the future partition itself, so that each row is written once.
CREATE OR REPLACE FUNCTION conflict_store.open_stage(release_id integer, source text) RETURNS text
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    part CONSTANT text := format('conflict_store.%I', 'location_of_' || source);
    is_partition CONSTANT boolean := to_regclass(part) IS NULL AND has_schema_privilege('conflict_store', 'CREATE');
    stage CONSTANT text := CASE WHEN is_partition THEN part ELSE 'pg_temp.staged' END;
BEGIN
    PERFORM conflict_store.require(NOT EXISTS (SELECT FROM conflict.selection AS s WHERE s.name = source), format(
        'A saved selection is named %L. Drop it, or give the source another name', source));
    EXECUTE format('CREATE TABLE %s (%s)', stage, (
        SELECT string_agg(concat_ws(' ', attname, format_type(atttypid, atttypmod),
                                    CASE WHEN attnotnull THEN 'NOT NULL' END, rule), ', ' ORDER BY attnum)
        FROM pg_attribute LEFT JOIN (VALUES
            ('release_id', format('DEFAULT %s', release_id)),
            ('source', format('DEFAULT %L', source)),
            ('is_current', format('DEFAULT %L', is_partition)),
            ('is_first', 'DEFAULT true'),
            ('n_locations', 'DEFAULT 1'),
            ('geom', 'GENERATED ALWAYS AS (ST_Point(longitude, latitude, 4326)) STORED'),
            ('priogrid_gid', 'GENERATED ALWAYS AS (conflict.priogrid_gid(longitude, latitude)) STORED')
        ) AS filled (name, rule) ON name = attname
        WHERE attrelid = 'conflict_store.location'::regclass AND attnum > 0 AND NOT attisdropped));
    RETURN stage;
END $$;

-- Each staged row stands for an event of its own. Those of one event now get its dates, and share its deaths.
CREATE OR REPLACE PROCEDURE conflict_store.gather_events(stage regclass) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format($update$
        UPDATE %1$s AS s
        SET is_first = s.record_number = e.first_record, n_locations = e.n, event_date_start = e.date_start,
            event_date_end = e.date_end, event_deaths = e.deaths, deaths_share = e.deaths::float8 / e.n,
            event_deaths_low = e.low, event_deaths_high = e.high, event_deaths_civilians = e.civilians
        FROM (
            SELECT event_id, count(*) AS n, min(record_number) AS first_record, max(event_deaths) AS deaths,
                   min(date_start) AS date_start, max(date_end) AS date_end, max(event_deaths_low) AS low,
                   max(event_deaths_high) AS high, max(event_deaths_civilians) AS civilians
            FROM %1$s GROUP BY event_id HAVING count(*) > 1
        ) AS e WHERE s.event_id = e.event_id
    $update$, stage);
END $$;

-- Returns whether the release is its source's first, and so is current already. Any other must be resolved.
CREATE OR REPLACE FUNCTION conflict_store.store_staged(release_id integer, stage regclass) RETURNS boolean
LANGUAGE plpgsql SET work_mem = '256MB' SET jit = off AS $$
DECLARE
    release CONSTANT conflict.release := (
        SELECT r FROM conflict.release AS r WHERE r.release_id = store_staged.release_id);
    dates record;
BEGIN
    IF release.n_locations > release.n_events THEN
        CALL conflict_store.gather_events(stage);
    END IF;
    IF stage = to_regclass('pg_temp.staged') THEN
        INSERT INTO conflict_store.location SELECT * FROM pg_temp.staged;
        DROP TABLE pg_temp.staged;
        CALL conflict_store.analyze_source(release.source, release.n_locations);
        RETURN false;
    END IF;

    EXECUTE format('ALTER TABLE %s %s', stage, (
        SELECT string_agg(format('ALTER %I DROP %s', attname,
                                 CASE attgenerated WHEN 's' THEN 'EXPRESSION' ELSE 'DEFAULT' END), ', ')
        FROM pg_attribute WHERE attrelid = stage AND atthasdef));
    -- Attaching builds the indexes and blocks no reader.
    EXECUTE format('ALTER TABLE conflict_store.location ATTACH PARTITION %s FOR VALUES IN (%L)', stage, release.source);
    CALL conflict_store.analyze_source(release.source, release.n_locations);
    EXECUTE format('SELECT min(date_start) AS first_date, max(date_start) AS last_date FROM %s WHERE is_current', stage)
    INTO dates;
    CALL conflict_store.record_change(release.source, dates.first_date, dates.last_date);
    RETURN true;
END $$;

-- The database's half of a load: the loader copies checked rows to pg_temp.staged, and they are stored here.

CREATE OR REPLACE PROCEDURE conflict_store.open_stage() LANGUAGE plpgsql AS $$
BEGIN
    -- Binary COPY converts nothing, so every whole number is a bigint here.
    CREATE TEMP TABLE staged (
        record_number bigint, location_id bigint, event_id bigint, longitude float8, latitude float8,
        date_start date, date_end date, geo_precision bigint, is_centroid boolean, deaths bigint,
        dyad_id bigint, conflict_id bigint, gw_code bigint, type_of_violence bigint, date_precision bigint,
        h3_cell text, source_event_id text, region text, country text, event_type text, actor_1 text,
        actor_2 text, deaths_low bigint, deaths_high bigint, deaths_civilians bigint, actor_1_id bigint,
        actor_2_id bigint, partners_1 text, partners_2 text
    ) ON COMMIT DROP;
END $$;

-- Returns whether the release is its source's first, and so is current already. Any other must be resolved.
CREATE OR REPLACE FUNCTION conflict_store.store_staged(release_id integer) RETURNS boolean
-- Neither the stage nor the new lineups have statistics, and only hashing joins them quickly.
LANGUAGE plpgsql SET search_path FROM CURRENT SET work_mem = '256MB' SET jit = off SET enable_mergejoin = off AS $$
DECLARE
    source text := (SELECT r.source FROM conflict.release AS r WHERE r.release_id = store_staged.release_id);
    part text := format('conflict_store.%I', 'location_of_' || source);
    is_new_source boolean := to_regclass(part) IS NULL;
    dates record;
    n_rows bigint;
BEGIN
    PERFORM conflict_store.require(NOT EXISTS (SELECT FROM conflict.selection AS s WHERE s.name = source), format(
        'A saved selection is named %L. Drop it, or give the source another name', source));
    IF is_new_source THEN
        EXECUTE format('CREATE TABLE %s (LIKE conflict_store.location)', part);
    END IF;
    INSERT INTO conflict_store.lineup
        (release_id, gw_code, actor_1_id, actor_1, partners_1, actor_2_id, actor_2, partners_2)
    SELECT store_staged.release_id, * FROM (
        SELECT DISTINCT coalesce(gw_code, 0), coalesce(actor_1_id, 0), coalesce(actor_1, ''), coalesce(partners_1, ''),
                        coalesce(actor_2_id, 0), coalesce(actor_2, ''), coalesce(partners_2, '')
        FROM pg_temp.staged
        EXCEPT SELECT gw_code, actor_1_id, actor_1, partners_1, actor_2_id, actor_2, partners_2
        FROM conflict_store.lineup AS known WHERE known.release_id = store_staged.release_id) AS distinct_lineup;
    -- An event's deaths repeat on each of its rows, so they are counted once and shared out.
    EXECUTE format($insert$
        INSERT INTO %s (
            release_id, source, is_current, record_number, location_id, event_id, source_event_id, longitude, latitude,
                geom,
            priogrid_gid, h3_cell, geo_precision, is_centroid, date_start, date_end, date_precision, is_first,
            n_locations, event_date_start, event_date_end, event_deaths, deaths_share, dyad_id, conflict_id,
            gw_code, type_of_violence, region, country, event_type, actor_1, actor_2, event_deaths_low,
            event_deaths_high, event_deaths_civilians, lineup_id)
        SELECT $1, $2, $3, s.record_number, s.location_id, s.event_id, s.source_event_id, s.longitude, s.latitude,
               ST_Point(s.longitude, s.latitude, 4326), conflict.priogrid_gid(s.longitude, s.latitude),
               s.h3_cell, s.geo_precision, s.is_centroid, s.date_start, s.date_end, s.date_precision,
               coalesce(s.record_number = e.first_record, true), coalesce(e.n, 1),
               coalesce(e.date_start, s.date_start), coalesce(e.date_end, s.date_end),
               coalesce(e.deaths, s.deaths), coalesce(e.deaths::float8 / e.n, s.deaths), s.dyad_id,
               s.conflict_id, s.gw_code, s.type_of_violence, s.region, s.country, s.event_type, s.actor_1,
               s.actor_2, coalesce(e.low, s.deaths_low), coalesce(e.high, s.deaths_high),
               coalesce(e.civilians, s.deaths_civilians), lineup.lineup_id
        FROM pg_temp.staged AS s
        LEFT JOIN conflict_store.lineup ON lineup.release_id = $1 AND (
            lineup.gw_code, lineup.actor_1_id, lineup.actor_1, lineup.partners_1,
            lineup.actor_2_id, lineup.actor_2, lineup.partners_2
        ) = (coalesce(s.gw_code, 0), coalesce(s.actor_1_id, 0), coalesce(s.actor_1, ''), coalesce(s.partners_1, ''),
             coalesce(s.actor_2_id, 0), coalesce(s.actor_2, ''), coalesce(s.partners_2, ''))
        LEFT JOIN (
            SELECT event_id, count(*) AS n, min(record_number) AS first_record, max(deaths) AS deaths,
                   min(date_start) AS date_start, max(date_end) AS date_end, max(deaths_low) AS low,
                   max(deaths_high) AS high, max(deaths_civilians) AS civilians
            FROM pg_temp.staged WHERE location_id <> event_id GROUP BY event_id
        ) AS e USING (event_id)
    $insert$, part) USING release_id, source, is_new_source;
    GET DIAGNOSTICS n_rows = ROW_COUNT;

    IF is_new_source THEN
        -- With one release all rows are current. Attaching builds the indexes and blocks no reader.
        EXECUTE format('ALTER TABLE conflict_store.location ATTACH PARTITION %s FOR VALUES IN (%L)', part, source);
    END IF;
    CALL conflict_store.analyze_source(source, n_rows);
    IF is_new_source THEN
        SELECT min(date_start) AS first_date, max(date_start) AS last_date INTO dates FROM pg_temp.staged;
        CALL conflict_store.record_change(source, dates.first_date, dates.last_date);
    END IF;
    DROP TABLE pg_temp.staged;
    RETURN is_new_source;
END $$;

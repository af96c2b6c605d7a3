-- Removing a release for good. The caller first disables it, so that none of its rows is current.

-- Whether a job's selection took events from a source. One that no longer works may have.
CREATE OR REPLACE FUNCTION conflict_store.may_read(selection text, source text) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN source = ANY ((conflict_store.selection(selection)).sources);
EXCEPTION WHEN OTHERS THEN
    RETURN true;
END $$;

CREATE OR REPLACE FUNCTION conflict_store.purge_fits(release_id integer) RETURNS text[] LANGUAGE sql AS $$
    WITH gone AS (
        DELETE FROM conflict.zone_fit AS fit USING conflict.run
        WHERE run.run_id = fit.run_id AND release_id = ANY (run.release_ids)
          AND conflict_store.may_read(fit.source, conflict_store.source_of(release_id))
        RETURNING fit.name
    )
    SELECT ARRAY(SELECT name FROM gone ORDER BY 1)
$$;

-- An analysis's tables go with its run. 0.1.0 listed every active release in a run, whatever it read.
CREATE OR REPLACE FUNCTION conflict_store.purge_runs(release_id integer) RETURNS integer[] LANGUAGE sql AS $$
    WITH gone AS (
        DELETE FROM conflict.run USING conflict_store.source_of(release_id) AS source
        WHERE release_id = ANY (run.release_ids)
          AND run_id IN (SELECT run_id FROM conflict.score UNION SELECT run_id FROM conflict.estimate
                         UNION SELECT run_id FROM conflict_store.forecast_fit UNION SELECT run_id
                             FROM conflict.validation_unit)
          AND (product_version <> '0.1.0' OR (job, source) = ('severity', 'scad')
               OR jsonb_path_exists(parameters, '$.** ? (@ == $source)', jsonb_build_object('source', source)))
        RETURNING run_id
    )
    SELECT ARRAY(SELECT run_id FROM gone ORDER BY 1)
$$;

CREATE OR REPLACE PROCEDURE conflict_store.purge_rows(purged_id integer) LANGUAGE plpgsql SET jit = off AS $$
DECLARE
    source_name CONSTANT text := conflict_store.source_of(purged_id);
    purged_keys CONSTANT int8multirange := conflict_store.standing_keys(source_name, ARRAY[purged_id]);
    cells CONSTANT text[] := ARRAY(SELECT DISTINCT h3_cell FROM conflict_store.location WHERE release_id = purged_id);
    held regclass;
BEGIN
    FOR held IN
        SELECT c.oid FROM pg_catalog.pg_class AS c JOIN pg_catalog.pg_attribute AS a ON a.attrelid = c.oid
        WHERE c.relnamespace = 'conflict_store'::regnamespace AND c.relkind IN ('r', 'p') AND NOT c.relispartition
          AND a.attname = 'release_id'
        UNION ALL VALUES ('conflict.rejected_row'::regclass::oid), ('conflict.release'::regclass::oid)
    LOOP
        EXECUTE format('DELETE FROM %s WHERE release_id = $1', held) USING purged_id;
        -- The planner's samples of a table hold some of its values.
        EXECUTE format('ANALYZE %s', held);
    END LOOP;
    DELETE FROM conflict.h3 WHERE h3_cell IN (SELECT unnest(cells) EXCEPT SELECT h3_cell FROM conflict_store.location);

    -- A later release's past is whole without this one, unless it took a row from it.
    UPDATE conflict_store.snapshot SET release_ids = array_remove(release_ids, purged_id)
    WHERE purged_id = ANY (release_ids) AND NOT standing_keys && purged_keys;

    IF NOT EXISTS (SELECT FROM conflict.release WHERE source = source_name) THEN
        DELETE FROM conflict_store.source_change WHERE source = source_name;
        DELETE FROM conflict_store.refreshed WHERE source = source_name;
        DELETE FROM conflict_store.source WHERE source = source_name;
        -- ANALYZE leaves the samples of an empty table as they were.
        IF has_schema_privilege('conflict_store', 'CREATE') THEN
            EXECUTE format('DROP TABLE conflict_store.%I', 'location_of_' || source_name);
        END IF;
    END IF;
END $$;

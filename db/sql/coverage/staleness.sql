-- Whether a job's results are older than their events.

-- What a run notes of a selection that it reads: the revisions of its sources, unless it is pinned, and when the saved
-- selections in it were saved.
CREATE OR REPLACE FUNCTION conflict_store.stamp(source text) RETURNS jsonb LANGUAGE sql STABLE PARALLEL SAFE AS $$
    WITH RECURSIVE used (name, saved_at, text) AS (
        SELECT NULL, NULL::timestamptz, format('"%s"', stamp.source)
        UNION
        SELECT s.name, s.saved_at, CASE WHEN NOT s.is_pinned THEN s.definition::text END
        FROM used JOIN conflict.selection AS s ON strpos(used.text, format('"%s"', s.name)) > 0
    )
    SELECT jsonb_build_object(
        'source', stamp.source,
        'revisions', (SELECT coalesce(jsonb_object_agg(stored.source, stored.revision), '{}')
                      FROM conflict_store.source AS stored
                      WHERE stored.source = ANY (selection.sources) AND selection.pinned IS NULL),
        'saved', (SELECT coalesce(jsonb_object_agg(name, extract(epoch FROM saved_at)::text), '{}') FROM used
            WHERE name IS NOT NULL))
    FROM conflict_store.selection(stamp.source) AS selection
$$;

-- Why a run's results are out of date, or NULL. A job that read several selections can be asked about one.
CREATE OR REPLACE FUNCTION conflict_store.staleness(run_id integer, source text DEFAULT NULL)
RETURNS text LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    RETURN (
        SELECT reason FROM conflict.run, jsonb_array_elements(run.selections) AS stamp, LATERAL (
            SELECT format('the events of %s changed', seen.key) AS reason FROM jsonb_each(stamp -> 'revisions') AS seen
            WHERE NOT EXISTS (SELECT FROM conflict_store.source AS s
                WHERE (s.source, s.revision) = (seen.key, seen.value::integer))
            UNION ALL
            SELECT format('the selection %s changed', seen.key) FROM jsonb_each_text(stamp -> 'saved') AS seen
            WHERE NOT EXISTS (SELECT FROM conflict.selection AS s
                              WHERE (s.name, extract(epoch FROM s.saved_at)) = (seen.key, seen.value::numeric))
        ) AS change
        WHERE run.run_id = staleness.run_id AND (staleness.source IS NULL OR stamp ->> 'source' = staleness.source)
        LIMIT 1);
END $$;

CREATE OR REPLACE FUNCTION conflict.is_stale(run_id integer) RETURNS boolean LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT conflict_store.staleness(r.run_id) IS NOT NULL FROM conflict.run AS r WHERE r.run_id = is_stale.run_id
$$;
COMMENT ON FUNCTION conflict.is_stale IS
    'Whether the events that a run read have changed since. A run on a pinned selection stays current.';

-- Stands in a WHERE clause, so it is true unless it stops the query. Its cost makes it the last test of a row.
CREATE OR REPLACE FUNCTION conflict_store.require_current(run_id integer) RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE COST 10000 AS $$
DECLARE
    reason CONSTANT text := conflict_store.staleness(run_id);
BEGIN
    PERFORM conflict_store.require(false, format(
        'The results of run %s are stale, since %s. Run `conflictgis %s` again', r.run_id, reason, r.job))
    FROM conflict.run AS r WHERE r.run_id = require_current.run_id AND reason IS NOT NULL;
    RETURN true;
END $$;

CREATE OR REPLACE FUNCTION conflict_store.require_current_fit(name text, run_id integer, source text) RETURNS boolean
LANGUAGE plpgsql STABLE PARALLEL SAFE COST 10000 AS $$
DECLARE
    reason CONSTANT text := conflict_store.staleness(run_id, source);
BEGIN
    IF reason IS NOT NULL THEN
        PERFORM conflict_store.require(false,
            format('The zones %L are stale, since %s. Run `conflictgis refresh`', name, reason));
    END IF;
    RETURN true;
END $$;

-- The further columns of a user's own log that it was loaded to keep.

CREATE OR REPLACE FUNCTION conflict_store.kept_columns(release_id integer)
RETURNS text[] LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT ARRAY(SELECT jsonb_array_elements_text(r.read_options -> 'keep') FROM conflict.release AS r
                 WHERE r.release_id = kept_columns.release_id)
$$;

CREATE OR REPLACE VIEW conflict.event_column AS
SELECT l.event_id, l.source, kept.name, kept.value
FROM conflict_store.current_location AS l JOIN conflict_store.kept_value AS kept USING (release_id, record_number);

CALL conflict_store.describe('conflict.event_column', 'One row per current event and filled column that --keep stored.', $$
    name: The column, as --keep named it.
    value: Its text.
$$);

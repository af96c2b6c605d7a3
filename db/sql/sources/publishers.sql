-- A view of the current rows in its own columns for each publisher, such as conflict.ged.
-- The columns are declared in the publisher's module in etl/sources, and handed over by db/layouts.py.

DO $$
DECLARE
    layout record;
BEGIN
    FOR layout IN
        SELECT * FROM jsonb_to_recordset(current_setting('conflictgis.layouts')::jsonb)
            AS declared (source text, summary text, select_list text, comments text)
    LOOP
        CALL conflict_store.publish(layout.source, format(
            'SELECT %s FROM conflict_store.location AS l
             LEFT JOIN conflict_store.%I AS r USING (release_id, record_number)
             WHERE l.source = %L', layout.select_list, layout.source || '_record', layout.source));
        CALL conflict_store.describe(format('conflict.%I', layout.source)::regclass, layout.summary, layout.comments);
    END LOOP;
END $$;

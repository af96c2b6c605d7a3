-- Migrations run before these functions exist, so what they leave to be derived is derived here.

DO $$
DECLARE
    source text;
BEGIN
    FOR source IN SELECT s.source FROM conflict_store.source AS s LOOP
        CALL conflict_store.note_current_releases(source);
    END LOOP;
    CALL conflict_store.index_new_releases();
END $$;

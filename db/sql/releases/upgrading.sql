-- Migrations run before these functions exist, so what they leave to be derived is derived here.

DO $$
DECLARE
    source text;
    layer text;
BEGIN
    FOR source IN SELECT s.source FROM conflict_store.source AS s LOOP
        CALL conflict_store.note_current_releases(source);
    END LOOP;
    CALL conflict_store.index_new_releases();
    FOR layer IN SELECT l.layer FROM conflict.layer AS l WHERE l.level = 0
                 EXCEPT SELECT o.layer FROM conflict_store.outline AS o LOOP
        CALL conflict_store.fill_in_borders(layer);
    END LOOP;
END $$;

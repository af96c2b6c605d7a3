-- Rights of the owner's companions, OWNER_reader and OWNER_loader, where those roles exist.
-- They are named after the owner so that two teams on one server never get each other's data.

-- Only a table's owner may add a partition, so a loader's first release of a source borrows that right.
CREATE OR REPLACE FUNCTION conflict_store.add_partition_for_loader() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    part text := format('conflict_store.%I', 'location_of_' || NEW.source);
BEGIN
    IF to_regclass(part) IS NULL THEN
        EXECUTE format('CREATE TABLE %s (LIKE conflict_store.location)', part);
        EXECUTE format('ALTER TABLE conflict_store.location ATTACH PARTITION %s FOR VALUES IN (%L)', part, NEW.source);
    END IF;
    RETURN NULL;
END $$;
REVOKE ALL ON FUNCTION conflict_store.add_partition_for_loader FROM PUBLIC;

CREATE OR REPLACE TRIGGER add_partition_for_loader AFTER INSERT ON conflict.release FOR EACH ROW
WHEN (NOT has_schema_privilege('conflict_store', 'CREATE'))
EXECUTE FUNCTION conflict_store.add_partition_for_loader();

DO $$
DECLARE
    companion record;
BEGIN
    FOR companion IN
        SELECT rolname, rights FROM pg_roles JOIN (VALUES
            ('_reader', 'SELECT'),
            ('_loader', 'SELECT, INSERT, UPDATE, DELETE'
                || CASE WHEN current_setting('server_version_num')::integer >= 170000 THEN ', MAINTAIN' ELSE '' END)
        ) AS kind (suffix, rights) ON rolname = current_user || suffix
    LOOP
        EXECUTE format($grant$
            GRANT USAGE ON SCHEMA conflict, conflict_store TO %1$I;
            GRANT %2$s ON ALL TABLES IN SCHEMA conflict, conflict_store TO %1$I;
            ALTER DEFAULT PRIVILEGES IN SCHEMA conflict, conflict_store GRANT %2$s ON TABLES TO %1$I;
            REVOKE INSERT, UPDATE, DELETE ON conflict_store.alembic_version FROM %1$I;
        $grant$, companion.rolname, companion.rights);
        IF companion.rights <> 'SELECT' THEN
            EXECUTE format('GRANT USAGE ON ALL SEQUENCES IN SCHEMA conflict, conflict_store TO %I', companion.rolname);
        END IF;
    END LOOP;
END $$;

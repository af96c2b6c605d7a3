-- Helpers for the other files, which are applied in the order of order.txt after every upgrade.

COMMENT ON SCHEMA conflict IS 'Conflict events and what conflictgis derives from them.';

-- Comments on a table, view or type and on its columns, given as lines of "name: comment".
CREATE OR REPLACE PROCEDURE conflict_store.describe(relation regclass, summary text, columns text DEFAULT '')
LANGUAGE plpgsql AS $$
DECLARE
    line text[];
BEGIN
    EXECUTE format('COMMENT ON %s %s IS %L',
        (SELECT CASE relkind WHEN 'v' THEN 'VIEW' WHEN 'c' THEN 'TYPE' ELSE 'TABLE' END
         FROM pg_class WHERE oid = relation), relation, regexp_replace(summary, '\s+', ' ', 'g'));
    FOR line IN SELECT regexp_matches(columns, '^\s*(\w+)[^:]*: (.+)$', 'gn') LOOP
        EXECUTE format('COMMENT ON COLUMN %s.%I IS %L', relation, line[1], line[2]);
    END LOOP;
END $$;

-- Creates a function's row type, or appends what it lacks, from lines of "name type[: comment]".
CREATE OR REPLACE PROCEDURE conflict_store.declare_type(type_name text, summary text, columns text)
LANGUAGE plpgsql AS $$
DECLARE
    line text[];
BEGIN
    IF to_regtype(type_name) IS NULL THEN
        EXECUTE format('CREATE TYPE %s AS ()', type_name);
    END IF;
    FOR line IN SELECT regexp_matches(columns, '^\s*(\w+) ([^:]+)', 'gn') LOOP
        IF NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = type_name::regclass AND attname = line[1]) THEN
            EXECUTE format('ALTER TYPE %s ADD ATTRIBUTE %I %s', type_name, line[1], line[2]);
        END IF;
    END LOOP;
    CALL conflict_store.describe(type_name::regclass, summary, columns);
END $$;

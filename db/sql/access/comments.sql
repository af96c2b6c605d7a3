-- One name means one quantity: a public column without a comment takes its namesake's from the core relations.

DO $$
DECLARE
    missing record;
BEGIN
    FOR missing IN
        SELECT DISTINCT ON (bare.attrelid, bare.attname)
               bare.attrelid::regclass AS relation, bare.attname, col_description(core.oid, namesake.attnum) AS comment
        FROM pg_attribute AS bare
        JOIN pg_class AS c ON c.oid = bare.attrelid AND c.relnamespace = 'conflict'::regnamespace
                          AND c.relkind IN ('r', 'p', 'v', 'c')
        CROSS JOIN unnest('{conflict.event, conflict.event_location, conflict.priogrid, conflict.area, conflict.run,
                            conflict.spillover_flags}'::regclass[]) WITH ORDINALITY AS core (oid, rank)
        JOIN pg_attribute AS namesake ON namesake.attrelid = core.oid AND namesake.attname = bare.attname
        WHERE bare.attnum > 0 AND col_description(bare.attrelid, bare.attnum) IS NULL
          AND col_description(core.oid, namesake.attnum) IS NOT NULL AND pg_has_role(c.relowner, 'USAGE')
        ORDER BY bare.attrelid, bare.attname, core.rank
    LOOP
        EXECUTE format('COMMENT ON COLUMN %s.%I IS %L', missing.relation, missing.attname, missing.comment);
    END LOOP;
END $$;

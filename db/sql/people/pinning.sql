-- Keeping the population that a pin counts with, when a load is about to change it. The copy is the variable NAME@N.

-- Copies a layer's own figures, or without a layer the rasters of a year, if a pin was made while they were loaded.
CREATE OR REPLACE PROCEDURE conflict_store.keep_pinned_population(variable text, layer text, year integer)
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
    pins CONSTANT text[] := ARRAY(
        SELECT p.name FROM conflict_store.pin AS p, CAST(p.state #>> '{pinned, saved_at}' AS timestamptz) AS saved_at
        WHERE variable = ANY (conflict_store.population_names()) AND CASE
            WHEN layer IS NOT NULL THEN conflict_store.has_own(layer, variable, saved_at)
            ELSE EXISTS (SELECT FROM conflict_store.raster AS r WHERE r.variable = variable
                         AND r.year IS NOT DISTINCT FROM year AND r.loaded_at <= saved_at) END);
    copy CONSTANT text := variable || '@' || (
        SELECT coalesce(max(split_part(kept, '@', 2)::integer), 0) + 1 FROM conflict_store.kept_populations() AS kept);
BEGIN
    IF pins = '{}' THEN
        RETURN;
    ELSIF layer IS NOT NULL THEN
        INSERT INTO conflict.indicator_variable (layer, variable, file_name, loaded_at)
        SELECT layer, copy, v.file_name, v.loaded_at FROM conflict.indicator_variable AS v
        WHERE (v.layer, v.variable) = (layer, variable);
        INSERT INTO conflict.indicator (layer, variable, code, year, value)
        SELECT layer, copy, i.code, i.year, i.value FROM conflict.indicator AS i
        WHERE (i.layer, i.variable) = (layer, variable);
    ELSE
        WITH file AS MATERIALIZED (
            SELECT r, nextval(pg_get_serial_sequence('conflict_store.raster', 'raster_id')) AS copy_id
            FROM conflict_store.raster AS r WHERE r.variable = variable AND r.year IS NOT DISTINCT FROM year
        ), copied AS (
            INSERT INTO conflict_store.raster
            SELECT c.*
            FROM file, jsonb_populate_record(r, jsonb_build_object('raster_id', copy_id, 'variable', copy)) AS c
        )
        INSERT INTO conflict_store.raster_strip
        SELECT c.* FROM file JOIN conflict_store.raster_strip AS s ON s.raster_id = (r).raster_id,
                        jsonb_populate_record(s, jsonb_build_object('raster_id', copy_id)) AS c;
    END IF;
    UPDATE conflict_store.pin AS p SET state = jsonb_set(
        p.state, '{pinned, populations}', coalesce(p.state #> '{pinned, populations}', '[]') || to_jsonb(copy))
    WHERE p.name = ANY (pins);
END $$;

CREATE OR REPLACE FUNCTION conflict_store.kept_populations() RETURNS SETOF text LANGUAGE sql STABLE AS $$
    SELECT variable
    FROM (SELECT variable FROM conflict_store.raster UNION SELECT variable FROM conflict.indicator_variable) AS loaded
    WHERE substring(variable FROM '^(.*)@\d+$') = ANY (conflict_store.population_names())
$$;

CREATE OR REPLACE PROCEDURE conflict_store.drop_unpinned_populations() LANGUAGE plpgsql AS $$
DECLARE
    unused CONSTANT text[] := ARRAY(
        SELECT kept FROM conflict_store.kept_populations() AS kept
        WHERE NOT EXISTS (SELECT FROM conflict_store.pin WHERE state #> '{pinned, populations}' ? kept));
BEGIN
    IF unused <> '{}' THEN
        DELETE FROM conflict_store.raster WHERE variable = ANY (unused);
        DELETE FROM conflict.indicator WHERE variable = ANY (unused);
        DELETE FROM conflict.indicator_variable WHERE variable = ANY (unused);
    END IF;
END $$;

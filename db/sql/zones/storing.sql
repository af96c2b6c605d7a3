-- Storing the zones that `conflictgis zones fit` has staged in temporary tables.

-- A polygon's key packs its bound, its first day since year 1 and its group. A static estimate's is its group_id.
CREATE OR REPLACE FUNCTION conflict_store.zone_key(group_id integer, bound text, valid_from date)
RETURNS bigint LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (CASE bound WHEN 'estimate' THEN 0 WHEN 'lower' THEN 1000000 WHEN 'upper' THEN 2000000 END
        + coalesce(valid_from - DATE '0001-01-01' + 1, 0)) * 300000000::bigint + group_id;

-- Makes the polygons and models of some groups those that are staged, but for the years that are staged as kept.
-- A polygon that is the same is left alone.
CREATE OR REPLACE PROCEDURE conflict_store.store_staged_zones(fit_id integer, group_ids integer[])
LANGUAGE plpgsql SET search_path FROM CURRENT SET jit = off SET plan_cache_mode = force_custom_plan AS $$
#variable_conflict use_column
BEGIN
    ANALYZE conflict.zone_fit, conflict.zone_group (group_id, fit_id, group_key, dyad_id),
            pg_temp.staged_zone (group_key, bound, valid_from), pg_temp.staged_year (group_key, year, is_kept);
    CREATE TEMP TABLE kept_year AS
    SELECT g.group_id, s.year FROM pg_temp.staged_year AS s JOIN conflict.zone_group AS g USING (group_key)
    WHERE g.fit_id = store_staged_zones.fit_id AND s.is_kept;

    DELETE FROM conflict_store.zone_polygon WHERE fitted_zone_id IN (
        SELECT fitted_zone_id FROM conflict_store.zone_polygon
        WHERE group_id = ANY (group_ids)
          AND (group_id, coalesce(date_part('year', valid_from)::integer, 0)) NOT IN (TABLE pg_temp.kept_year)
        EXCEPT
        SELECT conflict_store.zone_key(g.group_id, s.bound, s.valid_from)
        FROM pg_temp.staged_zone AS s JOIN conflict.zone_group AS g USING (group_key)
        WHERE g.fit_id = store_staged_zones.fit_id);
    INSERT INTO conflict_store.zone_polygon AS old
        (fitted_zone_id, fit_id, group_id, bound, valid_from, valid_to, n_events, gamma, nu, area_km2, geom)
    SELECT conflict_store.zone_key(g.group_id, s.bound, s.valid_from), g.fit_id, g.group_id, s.bound, s.valid_from,
           s.valid_to, s.n_events, s.gamma, s.nu, s.area_km2, ST_Multi(ST_SetSRID(s.geom, 4326))
    FROM pg_temp.staged_zone AS s JOIN conflict.zone_group AS g USING (group_key)
    WHERE g.fit_id = store_staged_zones.fit_id
    ON CONFLICT (fitted_zone_id) DO UPDATE
    SET (valid_to, n_events, gamma, nu, area_km2, geom)
      = (excluded.valid_to, excluded.n_events, excluded.gamma, excluded.nu, excluded.area_km2, excluded.geom)
    WHERE (old.valid_to, old.n_events, old.gamma, old.nu, old.geom)
          IS DISTINCT FROM (excluded.valid_to, excluded.n_events, excluded.gamma, excluded.nu, excluded.geom);

    DELETE FROM conflict_store.zone_year
    WHERE group_id = ANY (group_ids) AND (group_id, year) NOT IN (TABLE pg_temp.kept_year);
    INSERT INTO conflict_store.zone_year (group_id, year, fingerprint, nodes, days, weights, scales, length_km)
    SELECT g.group_id, s.year, s.fingerprint, s.nodes, s.days, s.weights, s.scales, s.length_km
    FROM pg_temp.staged_year AS s JOIN conflict.zone_group AS g USING (group_key)
    WHERE g.fit_id = store_staged_zones.fit_id AND NOT s.is_kept;

    DELETE FROM conflict_store.zone_model WHERE group_id = ANY (group_ids);
    INSERT INTO conflict_store.zone_model (group_id, first_date, last_date, length_km, length_longitude,
                                           length_latitude, length_days, x, y, z, t, coefficient)
    SELECT g.group_id, first_date, last_date, length_km, length_longitude, length_latitude, length_days,
           x, y, z, t, coefficient
    FROM pg_temp.staged_model JOIN conflict.zone_group AS g USING (group_key)
    WHERE g.fit_id = store_staged_zones.fit_id;

    DROP TABLE pg_temp.kept_year;
    ANALYZE conflict_store.zone_polygon (fit_id, group_id, bound, valid_from, geom);
END $$;

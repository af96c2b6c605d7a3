-- The stored overlays of the default static zones.

-- Redoes the stored overlays of the zones and layers that changed. Returns how many zones it overlaid.
CREATE OR REPLACE FUNCTION conflict_store.refresh_overlays(rebuild boolean) RETURNS integer
LANGUAGE plpgsql SET search_path FROM CURRENT SET jit = off AS $$
DECLARE
    n_zones integer;
BEGIN
    CREATE TEMP TABLE wanted_overlay AS
    SELECT z.zone_id, target.layer, z.hash || target.version AS fingerprint
    FROM (SELECT p.fitted_zone_id AS zone_id, md5(ST_AsBinary(p.geom)) AS hash
          FROM conflict_store.zone_polygon AS p JOIN conflict.zone_fit AS f USING (fit_id)
          WHERE f.name = 'default' AND p.bound = 'estimate' AND p.valid_from IS NULL OFFSET 0) AS z,
         (SELECT '', '' UNION ALL
          SELECT layer, sha256 || extract(epoch FROM loaded_at) FROM conflict.layer) AS target (layer, version);

    WITH stale AS (
        DELETE FROM conflict_store.overlaid_zone AS done
        WHERE rebuild OR NOT EXISTS (
            SELECT FROM pg_temp.wanted_overlay AS w
            WHERE (w.zone_id, w.layer, w.fingerprint) = (done.zone_id, done.layer, done.fingerprint))
        RETURNING zone_id, layer
    ), cells AS (
        DELETE FROM conflict.zone_priogrid WHERE zone_id IN (SELECT zone_id FROM stale WHERE layer = '')
    )
    DELETE FROM conflict.zone_area WHERE (zone_id, layer) IN (SELECT zone_id, layer FROM stale);

    WITH missing AS (
        INSERT INTO conflict_store.overlaid_zone SELECT * FROM pg_temp.wanted_overlay
        ON CONFLICT DO NOTHING RETURNING zone_id, layer
    ), todo AS MATERIALIZED (
        SELECT zone_id, layer, p.geom
        FROM missing JOIN conflict_store.zone_polygon AS p ON p.fitted_zone_id = missing.zone_id
    ), cells AS (
        INSERT INTO conflict.zone_priogrid (zone_id, gid, area_km2, share)
        SELECT zone_id, o.gid, o.area_km2, o.share
        FROM todo, conflict.overlay_priogrid(todo.geom) AS o WHERE todo.layer = ''
    ), areas AS (
        INSERT INTO conflict.zone_area (zone_id, area_id, layer, area_km2, share)
        SELECT zone_id, o.area_id, layer, o.area_km2, o.share
        FROM (SELECT * FROM todo WHERE layer <> '' OFFSET 0) AS todo, conflict.overlay_area(geom, layer) AS o
    )
    SELECT count(DISTINCT zone_id) INTO n_zones FROM missing;
    DROP TABLE pg_temp.wanted_overlay;
    RETURN n_zones;
END $$;

CALL conflict_store.describe('conflict.zone_priogrid', 'The PRIO-GRID cells that each static zone covers.', $$
    zone_id: The zone; see zone.
    area_km2: Square kilometres of the cell that lie in the zone.
    share: That area as a share of the cell. Zones overlap: for a total, use priogrid_exposure.
$$);

CALL conflict_store.describe('conflict.zone_area', 'The areas of every layer that each static zone covers.', $$
    zone_id: The zone; see zone.
    area_km2: Square kilometres of the area that lie in the zone.
    share: That part as a share of the area. Zones overlap: for a total, use area_exposure.
$$);
